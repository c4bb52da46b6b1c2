"""PyG's side of the graph and link benchmarks, with the models of the general recipe.

Usage: peer_tasks.py FOLDER EPOCHS eager|compiled. Prints one JSON object.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GATConv, global_add_pool, global_max_pool, global_mean_pool
from torch_geometric.utils import add_self_loops, degree, negative_sampling, to_undirected

from timing import Tensors, load


class Encoder(torch.nn.Module):
    def __init__(self, inputs: int, edge_inputs: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.convs = torch.nn.ModuleList(
            GATConv(width, 16, 4, add_self_loops=False, edge_dim=edge_inputs or None, residual=True)
            for width in (inputs, 64)
        )
        self.norms = torch.nn.ModuleList(torch.nn.LayerNorm(64) for _ in range(2))

    def forward(self, rows: torch.Tensor, edges: torch.Tensor, values: Any) -> torch.Tensor:
        rows = F.relu(self.norms[0](self.convs[0](rows, edges, values)))
        rows = F.dropout(rows, self.dropout, self.training)
        return F.relu(self.norms[1](self.convs[1](rows, edges, values)))


def with_log_degree(features: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
    logs = degree(edges[1], len(features)).log()
    return torch.cat([features, ((logs - logs.mean()) / logs.std())[:, None]], 1)


def small_graphs(data: Tensors) -> list[Data]:
    """Each with its loops and both directions, made beforehand."""
    edges = torch.stack([data["senders"], data["receivers"]]).long()
    edges, values = to_undirected(edges, data["edge_features"], reduce="mean")
    edges, values = add_self_loops(edges, values, 0.0, len(data["features"]))
    whole = Data(
        with_log_degree(data["features"], edges), edges, values if values.numel() else None
    )
    graphs = [whole.subgraph(data["graph_of_node"] == g) for g in range(len(data["labels"]))]
    for graph, label in zip(graphs, data["labels"], strict=True):
        graph.y = label[None]
    return graphs


def graph_epoch(data: Tensors, wrap: Callable[[Any], Any]) -> Callable[[], None]:
    graphs = small_graphs(data)
    training = [graphs[g] for g in data["train"]]
    loader = DataLoader(training, 64, shuffle=True)
    (validation,) = DataLoader([graphs[g] for g in data["validation"]], len(graphs))
    typical = statistics.mean(graph.num_nodes for graph in training)
    encoder = Encoder(graphs[0].x.shape[1], data["edge_features"].shape[1], 0.3)
    head = torch.nn.Sequential(torch.nn.Dropout(0.3), torch.nn.Linear(192, 2))
    model, encode = torch.nn.ModuleList([encoder, head]), wrap(encoder)
    optimiser = torch.optim.Adam(model.parameters(), 0.003)

    def loss(batch: Any) -> torch.Tensor:
        rows = encode(batch.x, batch.edge_index, batch.edge_attr)
        sums = global_add_pool(rows, batch.batch) / typical
        pooled = global_mean_pool(rows, batch.batch), sums, global_max_pool(rows, batch.batch)
        return F.cross_entropy(head(torch.cat(pooled, 1)), batch.y)

    def epoch() -> None:
        model.train()
        for batch in loader:
            optimiser.zero_grad()
            loss(batch).backward()
            optimiser.step()
        model.eval()
        with torch.no_grad():
            loss(validation)

    return epoch


def link_epoch(data: Tensors, wrap: Callable[[Any], Any]) -> Callable[[], None]:
    nodes, width = data["features"].shape
    edges = torch.stack([data["senders"], data["receivers"]]).long()
    pairs, held_out = (
        edges[:, data[name]].sort(0).values.unique(dim=1) for name in ("train", "validation")
    )
    known, loops = to_undirected(edges), torch.arange(nodes).expand(2, -1)
    scored = held_out, negative_sampling(known, nodes, held_out.shape[1])

    def messages(some: torch.Tensor) -> torch.Tensor:
        return torch.cat([some, some.flip(0), loops], 1)

    visible = messages(pairs)
    given = with_log_degree(
        data["features"] if width else torch.eye(nodes), visible
    ).to_sparse_csr()
    first, encoder, last = (
        torch.nn.Linear(given.shape[1], 64),
        Encoder(64, 0, 0.1),
        torch.nn.Linear(64, 64),
    )
    model, encode = torch.nn.ModuleList([first, encoder, last]), wrap(encoder)
    popularity, bias = (torch.zeros(size, requires_grad=True) for size in (64, 1))
    optimiser = torch.optim.Adam([*model.parameters(), popularity, bias], 0.01, weight_decay=1e-4)

    def loss(graph: torch.Tensor, positives: torch.Tensor, negatives: torch.Tensor) -> torch.Tensor:
        kept = F.dropout(given.values(), 0.8, model.training)
        rows = first(
            torch.sparse_csr_tensor(given.crow_indices(), given.col_indices(), kept, given.shape)
        )
        rows = encode(F.dropout(rows, 0.1, model.training), graph, None)
        rows = last(F.dropout(rows, 0.1, model.training))
        rows = rows - rows.mean(0) + popularity
        a, b = torch.cat([positives, negatives], 1)
        logits = (
            (rows.index_select(0, a) * rows.index_select(0, b)).sum(1)
            + bias
            - popularity @ popularity
        )
        return F.binary_cross_entropy_with_logits(
            logits, (torch.arange(len(a)) < positives.shape[1]).float()
        )

    def epoch() -> None:
        model.train()
        hidden = torch.rand(pairs.shape[1]) < 0.3
        negatives = negative_sampling(known, nodes, int(hidden.sum()))
        optimiser.zero_grad()
        loss(messages(pairs[:, ~hidden]), pairs[:, hidden], negatives).backward()
        optimiser.step()
        model.eval()
        with torch.no_grad():
            loss(visible, *scored)

    return epoch


def main(folder: str, epochs: str, mode: str) -> None:
    data = load(folder)
    wrap: Callable[[Any], Any] = (
        (lambda model: torch.compile(model, dynamic=True))
        if mode == "compiled"
        else lambda model: model
    )
    epoch = (graph_epoch if "labels" in data else link_epoch)(data, wrap)
    times = []
    for _ in range(2 + int(epochs)):
        start = time.perf_counter()
        epoch()
        times.append(time.perf_counter() - start)
    print(json.dumps({"ms": 1000 * statistics.median(times[2:])}))


if __name__ == "__main__":
    main(*sys.argv[1:])
