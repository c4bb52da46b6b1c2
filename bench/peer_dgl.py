"""DGL's side of each benchmark. Prints one JSON object.

Usage: peer_dgl.py layer FOLDER gat|gatv2 MODE... | train FOLDER EPOCHS MODE... | ppi FOLDER EPOCHS
The mode drop-in takes flashgat's layers instead, fresh builds a new graph for each step, and dense
leaves no zeros in the features.
"""

import importlib
import json
import statistics
import sys
import time

import dgl
import torch
import torch.nn.functional as F

from timing import Result, Tensors, load, set_weights, time_layer, time_training

MODES = sys.argv[4:]
layers = importlib.import_module("flashgat.dgl" if "drop-in" in MODES else "dgl.nn")
GATConv, GATv2Conv = layers.GATConv, layers.GATv2Conv

WEIGHT_NAMES = {
    "fc.weight": "weight",
    "attn_l": "sender_vector",
    "attn_r": "receiver_vector",
    "fc_src.weight": "weight",
    "fc_dst.weight": "receiver_weight",
    "attn": "sender_vector",
}


class Stack(torch.nn.Module):
    def __init__(self, *layers: torch.nn.Module) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(layers)

    def forward(self, graph: dgl.DGLGraph, rows: torch.Tensor) -> torch.Tensor:
        for layer in self.layers:
            rows = layer(graph, rows.flatten(1))
        return rows.mean(1)


def build_graph(data: Tensors) -> dgl.DGLGraph:
    graph = dgl.graph((data["senders"], data["receivers"]), idtype=torch.int32)
    graph.create_formats_()
    return graph


def layer(data: Tensors, kind: str) -> Result:
    heads, width = data["sender_vector"].shape
    conv = (GATConv if kind == "gat" else GATv2Conv)(data["features"].shape[1], width, heads)
    set_weights(conv, WEIGHT_NAMES, data)
    if "fresh" in MODES:
        ends = data["senders"], data["receivers"]
        return time_layer(conv, lambda features: conv(dgl.graph(ends), features), data)
    graph = build_graph(data)
    return time_layer(conv, lambda features: conv(graph, features), data)


def train(data: Tensors, epochs: str) -> Result:
    if "dense" in MODES:
        data["features"] += 1e-9
    model = Stack(
        GATConv(data["features"].shape[1], 8, 8, 0.6, 0.6, activation=F.elu),
        GATConv(64, int(data["labels"].max()) + 1, 1, 0.6, 0.6),
    )
    graph = build_graph(data)
    return time_training(model, lambda: model(graph, data["features"]), data, int(epochs))


def ppi_batches(data: Tensors, split: str) -> list[dgl.DGLGraph]:
    whole = dgl.graph(tuple(data[f"{split}_edges"]))
    whole.ndata.update(features=data[f"{split}_features"], labels=data[f"{split}_labels"])
    owner = data[f"{split}_graph"]
    batches = [whole.subgraph(torch.isin(owner, two)).int() for two in owner.unique().split(2)]
    for batch in batches:
        batch.create_formats_()
    return batches


def ppi(data: Tensors, epochs: str) -> Result:
    """The paper's architecture, with the same linear residual and the batches built beforehand."""
    middle = GATConv(1024, 256, 4, activation=F.elu)
    middle.res_fc = torch.nn.Linear(1024, 1024)
    model = Stack(GATConv(50, 256, 4, activation=F.elu), middle, GATConv(1024, 121, 6))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.005)
    training, validation = ppi_batches(data, "train"), ppi_batches(data, "valid")

    def loss(batch: dgl.DGLGraph) -> torch.Tensor:
        labels = batch.ndata["labels"]
        known = ~labels[:, 0].isnan()
        logits = model(batch, batch.ndata["features"])
        return F.binary_cross_entropy_with_logits(logits[known], labels[known])

    times = []
    for _ in range(int(epochs)):
        start = time.perf_counter()
        for batch in training:
            optimiser.zero_grad()
            loss(batch).backward()
            optimiser.step()
        with torch.no_grad():
            for batch in validation:
                loss(batch)
        times.append(time.perf_counter() - start)
    return {"ms": 1000 * statistics.median(times[1:])}


if __name__ == "__main__":
    benchmark, folder, argument = sys.argv[1:4]
    run = {"layer": layer, "train": train, "ppi": ppi}[benchmark]
    print(json.dumps(run(load(folder), argument)))
