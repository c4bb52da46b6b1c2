"""Graphs, and the ways to make them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from flashgat import _core, _handles
from flashgat._arrays import Floats, Ids, integers
from flashgat._core import Error


class Graph:
    """Directed edges, each from a sender to a receiver. An edge's id is its position.

    `nodes` is the node count, or (senders, receivers) for a bipartite graph. It defaults to the
    largest id plus one. A graph copies its edges and never changes.
    """

    sender_count: int
    receiver_count: int
    edge_count: int

    def __init__(
        self, senders: ArrayLike, receivers: ArrayLike, nodes: int | tuple[int, int] | None = None
    ) -> None:
        ends = integers(senders, "senders"), integers(receivers, "receivers")
        if nodes is None:
            nodes = max(int(ids.max(initial=-1)) for ids in ends) + 1
        sender_count, receiver_count = np.broadcast_to(nodes, 2).tolist()
        self._adopt(_core.Graph(sender_count, receiver_count, *ends))

    def _adopt(self, native: _core.Graph) -> Graph:
        # Plain attributes, which torch.compile can read.
        self._native = native
        self._handle = _handles.issue(native)
        self.sender_count = native.sender_count
        self.receiver_count = native.receiver_count
        self.edge_count = native.edge_count
        return self

    @classmethod
    def _of(cls, native: _core.Graph) -> Graph:
        return cls.__new__(cls)._adopt(native)

    @classmethod
    def from_scipy(cls, adjacency: Any) -> Graph:
        """From a sparse matrix in which row i receives from each column j that is not zero."""
        receivers, senders = (adjacency.copy() != 0).nonzero()  # SciPy compares in place
        return cls(senders, receivers, adjacency.shape[::-1])

    @classmethod
    def from_networkx(cls, graph: Any) -> Graph:
        """Numbers the nodes in the order of `graph.nodes`. An undirected edge goes both ways."""
        number = {node: index for index, node in enumerate(graph)}
        edges = [(number[u], number[v]) for u, v in graph.to_directed(as_view=True).edges()]
        senders, receivers = np.array(edges, dtype=np.int32).reshape(-1, 2).T
        return cls(senders, receivers, len(number))

    @classmethod
    def from_dgl(cls, graph: Any) -> Graph:
        """From a DGL graph or block with one type of edge. Edge ids are kept."""
        senders, receivers = graph.edges(order="eid")
        return cls(senders.cpu(), receivers.cpu(), (graph.num_src_nodes(), graph.num_dst_nodes()))

    @classmethod
    def from_padded(
        cls, adjacency: ArrayLike, sizes: ArrayLike | None = None, hops: int = 1
    ) -> Graph:
        """From adjacency matrices [B, N, N], of which matrix b uses its first sizes[b] nodes.

        Node b·N + i receives from itself and from the nodes within `hops` steps. An entry above 0
        is a step, and a negative one is an error. Padding nodes see only themselves.
        """
        return cls._of(_core.from_padded_adjacency(*_padded(adjacency, sizes), hops))

    @classmethod
    def from_padded_bias(cls, bias: ArrayLike, sizes: ArrayLike | None = None) -> Graph:
        """From masks as `adj_to_bias` makes them: 0 is an edge and a negative number is none."""
        return cls._of(_core.from_padded_bias(*_padded(bias, sizes)))

    @classmethod
    def batch(cls, graphs: Iterable[Graph]) -> Graph:
        """One graph that holds the given ones side by side."""
        return cls._of(_core.batch([graph._native for graph in graphs]))

    @property
    def senders(self) -> Ids:
        return self._native.senders

    @property
    def receivers(self) -> Ids:
        return self._native.receivers

    def with_self_loops(self) -> Graph:
        """The edges that are not loops, in their order, then one loop for each node."""
        return self._of(self._native.with_self_loops())

    def merge_duplicates(self) -> Graph:
        """Each distinct edge once, ordered by receiver and then by sender."""
        return self._of(self._native.merge_duplicates())

    def symmetrise(self) -> Graph:
        """Each distinct edge once in each direction."""
        return self._of(self._native.symmetrise())

    def k_hop(self, hops: int) -> Graph:
        """An edge wherever a path of at most `hops` edges leads, so loops too."""
        return self._of(self._native.k_hop(hops))

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self.senders, self.receivers, (self.sender_count, self.receiver_count))

    def __repr__(self) -> str:
        same = self.sender_count == self.receiver_count
        nodes = self.sender_count if same else (self.sender_count, self.receiver_count)
        return f"Graph(nodes={nodes}, edges={self.edge_count})"


def adj_to_bias(adj: ArrayLike, sizes: ArrayLike | None = None, nhood: int = 1) -> Floats:
    """Masks shaped like `adj`: 0 on the edges of `Graph.from_padded`, and -1e9 elsewhere."""
    return _core.adj_to_bias(*_padded(adj, sizes), nhood).reshape(np.shape(adj))


def native_graph(graph: Graph) -> _core.Graph:
    if not isinstance(graph, Graph):
        raise TypeError(f"the graph must be a flashgat.Graph, got {type(graph).__name__}")
    return graph._native


def _padded(matrices: ArrayLike, sizes: ArrayLike | None) -> tuple[Floats, Any]:
    batch = np.ascontiguousarray(matrices, dtype=np.float32)
    if batch.ndim != 3 or batch.shape[1] != batch.shape[2]:
        raise Error(f"a padded batch must be [B, N, N], got the shape {batch.shape}")
    count, side, _ = batch.shape
    used = integers([side] * count if sizes is None else sizes, "sizes")
    return batch.reshape(count * side, side), np.ascontiguousarray(used, dtype=np.int64)
