"""The native layer as a differentiable PyTorch function."""

from functools import partial
from typing import Any, NoReturn

import torch
from torch import Tensor

from flashgat._core import Error
from flashgat._kernels import (
    ARGUMENTS,
    DIRECT,
    LIBRARY,
    TRACEABLE,
    Kernels,
    gradient_places,
    is_traced,
)
from flashgat._operands import Form, Operands

_HALVES = (torch.float16, torch.bfloat16)


class _FirstOrderOnly(torch.autograd.Function):
    """Ties a gradient to what it depends on, so that it cannot be taken for a constant."""

    @staticmethod
    def forward(ctx: Any, gradient: Tensor, *sources: Tensor | None) -> Tensor:
        return gradient.clone()

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> NoReturn:
        raise Error("flashgat's layers have no second derivative")


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, kernels: Kernels, graph: Tensor, seed: Any, scalars: Any, *operands: Any
    ) -> tuple[Tensor, Tensor]:
        output, attention, record = kernels.forward(graph, seed, list(operands), *scalars)
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(record, *operands)
        ctx.call = kernels, graph, seed, scalars, output.shape
        return output, attention

    @staticmethod
    def backward(ctx: Any, of_output: Any, of_attention: Any) -> tuple[Tensor | None, ...]:
        kernels, graph, seed, scalars, shape = ctx.call
        record, *operands = ctx.saved_tensors
        *_, returns_attention, _, wanted = scalars
        upstream = [
            operands[0].new_zeros(shape) if of_output is None else of_output,
            of_attention if returns_attention else None,
        ]
        with torch.no_grad():
            found = kernels.backward(record, upstream, graph, seed, operands, *scalars)
        if torch.is_grad_enabled():
            found = [_FirstOrderOnly.apply(gradient, *upstream, *operands) for gradient in found]
        by_place = dict(zip(gradient_places(operands, wanted), found, strict=True))
        return None, None, None, None, *map(by_place.get, range(len(operands)))


def _run(kernels: Kernels, graph: Tensor, seed: Any, operands: list[Any], *scalars: Any) -> Any:
    needs = (operand is not None and operand.requires_grad for operand in operands)
    wanted = (
        sum(need << place for place, need in enumerate(needs)) if torch.is_grad_enabled() else 0
    )
    if not wanted and torch.autograd.forward_ad._current_level < 0:  # _Attend refuses tangents
        return kernels.forward(graph, seed, operands, *scalars)[:2]
    return _Attend.apply(kernels, graph, seed, (*scalars[:-1], wanted), *operands)


# torch.compile's front end sees this one operator, and its back end the two passes within.
LIBRARY.define(f"attend({ARGUMENTS}) -> (Tensor, Tensor)")
LIBRARY.impl("attend", partial(_run, TRACEABLE), "CompositeImplicitAutograd")


def _widened(dtype: torch.dtype) -> torch.dtype:
    return torch.float32 if dtype in _HALVES else dtype


def attend(
    graph: Tensor,
    form: Form,
    operands: Operands,
    receiver_count: int,
    attention_count: int | None = None,
    samples: int = 1,
) -> tuple[Tensor, Tensor]:
    """The output rows, and [attention_count · samples, H] of attention unless that is None.

    `graph` is a handle. Half precision is widened first, so that sums are taken in float32.
    """
    senders, weight = operands.senders, operands.weight
    assert senders is not None and weight is not None
    if senders.device != weight.device or senders.device.type not in ("cpu", "cuda"):
        raise Error(
            "features and weights must both be on the CPU or on one CUDA device, got "
            f"{senders.device} and {weight.device}"
        )
    if torch.jit.is_tracing():
        raise Error("flashgat's layers cannot be traced by TorchScript; use torch.export")
    tensors = [t.float() if t is not None and t.dtype in _HALVES else t for t in operands]
    if _widened(senders.dtype) != _widened(weight.dtype):
        raise Error(f"the features are {senders.dtype}, but the weights are {weight.dtype}")
    drops = form.feature_dropout > 0 or form.attention_dropout > 0
    seed = torch.randint(1 << 62, (), device="cpu") if drops else None
    returns = attention_count is not None
    scalars = *form, receiver_count, attention_count if returns else 0, returns, samples, 0
    if is_traced():
        output, attention = torch.ops.flashgat.attend(graph, seed, tensors, *scalars)
    else:
        output, attention = _run(DIRECT, graph, seed, tensors, *scalars)
    if weight.dtype in _HALVES and senders.dtype == weight.dtype:
        return output.to(weight.dtype), attention.to(weight.dtype)
    return output, attention
