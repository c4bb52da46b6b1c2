"""From PyG's edge_index to a prepared graph, which is kept for as long as the tensor lives."""

import weakref
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from flashgat import _core, _handles
from flashgat._kernels import define, is_traced


class _Prepared:
    def __init__(self, graph: _core.Graph, owner: Tensor) -> None:
        self.graph = graph
        self.looped: _core.Graph | None = None
        self._owner = weakref.ref(owner, partial(_cache.pop, id(owner)))


_cache: dict[int, _Prepared] = {}


def _ends(edges: Tensor) -> list[Any]:
    return [to_dlpack(row) for row in edges.unbind()]


def _prepare(
    edges: Tensor, senders: int, receivers: int, loops: bool, owner: Tensor | None = None
) -> Tensor:
    owner = edges if owner is None else owner
    if edges.dtype not in (torch.int32, torch.int64):
        edges = edges.long()
    # Nothing short of comparing every edge notices a change that was made through NumPy.
    known = _cache.get(id(owner))
    if (
        known is None
        or (known.graph.sender_count, known.graph.receiver_count) != (senders, receivers)
        or not known.graph.has_edges(*_ends(edges))
    ):
        try:
            graph = _core.Graph(senders, receivers, *_ends(edges))
        except _core.Error as error:
            raise IndexError(f"Found invalid indices in 'edge_index'. {error}") from None
        known = _cache[id(owner)] = _Prepared(graph, owner)
    if loops and known.looped is None:
        known.looped = known.graph.with_self_loops()
    return torch.from_numpy(_handles.issue(known.looped if loops else known.graph))


define(
    "graph(Tensor edges, SymInt senders, SymInt receivers, bool loops) -> Tensor",
    _prepare,
    lambda edges, *_: edges.new_empty(1, dtype=torch.int64),
)


def graph_handle(edges: Tensor, senders: int, receivers: int, loops: bool, owner: Tensor) -> Tensor:
    """`owner` is the user's tensor, which `edges` is or was made from."""
    if edges.is_floating_point() or edges.dtype == torch.bool:
        raise ValueError(f"Expected 'edge_index' to be of integer type (got '{edges.dtype}')")
    if edges.dim() != 2 or edges.size(0) != 2:
        raise ValueError(
            f"Expected 'edge_index' to have the shape [2, E] (got {list(edges.shape)})"
        )
    if is_traced():
        return torch.ops.flashgat.graph(edges, senders, receivers, loops)
    return _prepare(edges, senders, receivers, loops, owner)
