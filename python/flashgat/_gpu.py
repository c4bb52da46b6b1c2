"""The native back end for each CUDA stream that PyTorch's layers run on."""

import warnings
import weakref
from functools import cache, partial

import torch
from torch import Tensor

from flashgat import _core

_placed: weakref.WeakKeyDictionary[_core.Graph, dict[_core.Gpu, _core.Block]]
_placed = weakref.WeakKeyDictionary()


@cache
def _open(index: int, stream: int) -> _core.Gpu:
    empty = partial(torch.empty, dtype=torch.uint8, device=torch.device("cuda", index))
    return _core.Gpu(index, stream, empty)


def gpu_of(tensor: Tensor) -> _core.Gpu | None:
    """The current stream of the tensor's GPU, or None on the CPU."""
    if not tensor.is_cuda:
        return None
    index = tensor.get_device()
    return _open(index, torch._C._cuda_getCurrentRawStream(index))


def is_capturing(tensor: Tensor) -> bool:
    """Whether a CUDA graph is recording, whose replays will run no Python."""
    return tensor.is_cuda and torch.cuda.is_current_stream_capturing()


@cache
def _opens(index: int) -> bool:
    try:
        _open(index, 0)
    except _core.Error as error:
        warnings.warn(f"flashgat leaves CUDA tensors to PyG: {error}", stacklevel=1)
        return False
    return True


def is_usable(index: int) -> bool:
    return _opens(index)


# As torch.compiler.assume_constant_result does, which takes a second to import.
is_usable._dynamo_marked_constant = True  # type: ignore[attr-defined]


def block_for(graph: _core.Graph | _core.Block, features: Tensor) -> _core.Block:
    """The graph where the features are. One of the host's is uploaded once for each stream."""
    gpu = gpu_of(features)
    if isinstance(graph, _core.Block):
        if not graph.is_on(gpu):
            raise _core.Error(f"the graph must be on {features.device}, as the features are")
        return graph
    if gpu is None:
        return _core.Block.of(graph)
    copies = _placed.setdefault(graph, {})
    if gpu not in copies:
        if is_capturing(features):
            raise _core.Error(
                "run the layer once on a stream, and then capture with torch.cuda.graph(stream=...)"
            )
        copies[gpu] = gpu.place(graph)
    return copies[gpu]
