"""From PyG's edge_index to a prepared graph, which is kept for as long as the tensor lives."""

import weakref
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from flashgat import _core, _gpu, _handles
from flashgat._kernels import define, is_traced


class _Prepared:
    def __init__(self, graph: _core.Graph, owner: Tensor) -> None:
        self.graph = graph
        self.looped: _core.Graph | None = None
        self._owner = weakref.ref(owner, partial(_cache.pop, id(owner)))


class _Built:
    """The blocks that GPUs have built from one state of a tensor, by stream and arguments."""

    def __init__(self, edges: Tensor, state: object) -> None:
        self.state = state
        self.blocks: dict[object, _core.Block] = {}
        self._owner = weakref.ref(edges, partial(_built.pop, id(edges)))


_cache: dict[int, _Prepared] = {}
_built: dict[int, _Built] = {}


def _as_ids(edges: Tensor) -> Tensor:
    return edges if edges.dtype in (torch.int32, torch.int64) else edges.long()


def _build(gpu: _core.Gpu, edges: Tensor, *arguments: Any) -> _core.Block:
    """Never waits for the GPU, so it is torch's count of changes that tells a new graph."""
    ids = to_dlpack(_as_ids(edges))
    if edges.is_inference() or _gpu.is_capturing(edges):  # no count, or none that replays heed
        return gpu.build(ids, *arguments)
    state = edges._version, edges.data_ptr(), edges.shape, edges.stride()
    known = _built.get(id(edges))
    if known is None or known.state != state:
        known = _built[id(edges)] = _Built(edges, state)
    block = known.blocks.get((gpu, arguments))
    if block is None:
        block = known.blocks[gpu, arguments] = gpu.build(ids, *arguments)
    else:
        block.confirm(ids)
    return block


def _ends(edges: Tensor) -> list[Any]:
    return [to_dlpack(row) for row in edges.unbind()]


def _prepare(
    edges: Tensor,
    senders: int,
    receivers: int,
    loops: bool,
    looped_count: int = 0,
    owner: Tensor | None = None,
) -> Tensor:
    if gpu := _gpu.gpu_of(edges):
        block = _build(gpu, edges, senders, receivers, loops, looped_count)
        return torch.from_numpy(_handles.issue(block))
    owner = edges if owner is None else owner
    edges = _as_ids(edges)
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
    "graph(Tensor edges, SymInt senders, SymInt receivers, bool loops, SymInt looped=0) -> Tensor",
    _prepare,
    lambda edges, *_: edges.new_empty(1, dtype=torch.int64, device="cpu"),
)


def graph_handle(
    edges: Tensor, counts: tuple[int, int], loops: bool, owner: Tensor, looped_count: int = 0
) -> Tensor:
    """`owner` is the user's tensor, which `edges` is or was made from.

    Edge values on a GPU need `looped_count`: how many edges there are once the loops are added.
    """
    if edges.is_floating_point() or edges.dtype == torch.bool:
        raise ValueError(f"Expected 'edge_index' to be of integer type (got '{edges.dtype}')")
    if edges.dim() != 2 or edges.size(0) != 2:
        raise ValueError(
            f"Expected 'edge_index' to have the shape [2, E] (got {list(edges.shape)})"
        )
    if is_traced():
        return torch.ops.flashgat.graph(edges, *counts, loops, looped_count)
    return _prepare(edges, *counts, loops, looped_count, owner)
