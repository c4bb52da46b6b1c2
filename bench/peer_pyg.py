"""PyG's side of each benchmark. Prints one JSON object.

Usage: peer_pyg.py layer FOLDER gat|gatv2 MODE... | train FOLDER EPOCHS MODE...
The modes are eager, compiled, sparse (features), drop-in (flashgat's layers instead) and fresh (a
new edge_index for each step).
"""

import importlib
import json
import sys
from typing import Any

import torch
import torch.nn.functional as F

from timing import Result, Tensors, load, set_weights, time_layer, time_training

WEIGHT_NAMES = {
    "lin.weight": "weight",
    "att_src": "sender_vector",
    "att_dst": "receiver_vector",
    "lin_l.weight": "weight",
    "lin_r.weight": "receiver_weight",
    "att": "sender_vector",
}


def conv_type(kind: str, modes: list[str]) -> Any:
    layers = importlib.import_module("flashgat.pyg" if "drop-in" in modes else "torch_geometric.nn")
    return layers.GATConv if kind == "gat" else layers.GATv2Conv


class TwoLayers(torch.nn.Module):
    def __init__(self, conv: Any, inputs: int, classes: int) -> None:
        super().__init__()
        self.hidden = conv(inputs, 8, 8, dropout=0.6, add_self_loops=False)
        self.output = conv(64, classes, 1, dropout=0.6, add_self_loops=False)

    def forward(self, rows: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
        if rows.layout == torch.sparse_csr:
            values = F.dropout(rows.values(), 0.6, self.training)
            rows = torch.sparse_csr_tensor(
                rows.crow_indices(), rows.col_indices(), values, rows.shape
            )
        else:
            rows = F.dropout(rows, 0.6, self.training)
        rows = F.elu(self.hidden(rows, edges))
        return self.output(F.dropout(rows, 0.6, self.training), edges)


def edge_index(data: Tensors) -> torch.Tensor:
    """Sorted by receiver, which PyG's scatter is fastest on."""
    edges = torch.stack([data["senders"], data["receivers"]]).long()
    return edges[:, edges[1].argsort(stable=True)]


def layer(data: Tensors, kind: str, modes: list[str]) -> Result:
    heads, width = data["sender_vector"].shape
    inputs, device = data["features"].shape[1], data["features"].device
    conv = conv_type(kind, modes)(inputs, width, heads, add_self_loops=False).to(device)
    set_weights(conv, WEIGHT_NAMES, data)
    forward = torch.compile(conv) if "compiled" in modes else conv
    edges = edge_index(data)
    given = edges.clone if "fresh" in modes else lambda: edges
    return time_layer(conv, lambda features: forward(features, given()), data)


def train(data: Tensors, epochs: str, modes: list[str]) -> Result:
    features = data["features"].to_sparse_csr() if "sparse" in modes else data["features"]
    model = TwoLayers(conv_type("gat", modes), features.shape[1], int(data["labels"].max()) + 1)
    model.to(features.device)
    forward = torch.compile(model) if "compiled" in modes else model
    edges = edge_index(data)
    return time_training(model, lambda: forward(features, edges), data, int(epochs))


if __name__ == "__main__":
    benchmark, folder, argument = sys.argv[1:4]
    print(
        json.dumps(
            {"layer": layer, "train": train}[benchmark](load(folder), argument, sys.argv[4:])
        )
    )
