"""The native passes as functions of tensors, and as operators that torch.compile can trace."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from flashgat import _core, _gpu, _handles
from flashgat._operands import Call, Form, Operands, capsules

LIBRARY = torch.library.Library("flashgat", "DEF")

_RESULTS = ("output", "attention")
_SCHEMA_TYPES = {int: "SymInt", float: "float", bool: "bool", str: "str"}
_FIRST_PARAMETER = Operands._fields.index("weight")

# A Form and a Call travel through the dispatcher as their fields.
SCALARS = ", ".join(
    f"{_SCHEMA_TYPES[kind]} {name}"
    for name, kind in (Form.__annotations__ | Call.__annotations__).items()
)


def define(schema: str, real: Callable[..., Any], shapes: Callable[..., Any]) -> Any:
    # A replay would run none of the Python that resolves handles.
    tags = [torch.Tag.cudagraph_unsafe] if hasattr(torch.Tag, "cudagraph_unsafe") else []
    name = LIBRARY.define(schema, tags=tags)
    LIBRARY.impl(name, real, "CPU")
    LIBRARY.impl(name, real, "CUDA")
    # Handles stay on the CPU whatever the other tensors' device, which a meta kernel cannot say.
    fake = getattr(torch.library, "register_fake", None) or torch.library.impl_abstract
    fake(f"flashgat::{name}", shapes, lib=LIBRARY)
    return getattr(torch.ops.flashgat, name).default


def is_traced() -> bool:
    """Whether something follows torch's operators, and so would miss a direct call."""
    return torch.compiler.is_compiling() or torch._C._len_torch_dispatch_stack() > 0


def unpack(scalars: tuple[Any, ...]) -> tuple[Form, Call]:
    return Form(*scalars[: len(Form._fields)]), Call(*scalars[len(Form._fields) :])


def _empty_results(senders: Tensor, form: Form, call: Call) -> tuple[Tensor, Tensor]:
    width = form.width if form.average_heads else form.heads * form.width
    return (
        senders.new_empty(call.receiver_count * call.samples, width),
        senders.new_empty(call.attention_count * call.samples, form.heads),
    )


def gradient_places(operands: list[Tensor | None], wanted: int) -> list[int]:
    """The operands whose gradients a backward pass returns: all parameters and some inputs."""
    return [
        place
        for place, operand in enumerate(operands)
        if operand is not None and (place >= _FIRST_PARAMETER or wanted >> place & 1)
    ]


def _empty_gradients(operands: list[Any], call: Call) -> list[Tensor]:
    chosen = (operands[place] for place in gradient_places(operands, call.wanted))
    return [operand.new_empty(operand.shape) for operand in chosen]


def _check_in_degrees(graph: _core.Block) -> None:
    if (node := graph.isolated_receiver()) >= 0:
        raise getattr(sys.modules.get("dgl"), "DGLError", _core.Error)(
            f"There are 0-in-degree nodes in the graph, such as node {node}, whose output would "
            "ignore their features. Add self-loops, or set allow_zero_in_degree."
        )


def _forward(
    graph: Tensor, seed: Tensor | None, operands: list[Any], *scalars: Any
) -> tuple[Tensor, Tensor, Tensor]:
    """The output, the attention, and a handle on what the backward pass needs."""
    form, call = unpack(scalars)
    native = _gpu.block_for(_handles.resolve(graph), operands[0])
    if seed is not None and _gpu.is_capturing(operands[0]):
        raise _core.Error("a CUDA graph would replay one dropout mask; capture without dropout")
    if not form.allow_zero_in_degree:
        if _gpu.is_capturing(operands[0]):
            raise _core.Error("a CUDA graph cannot check the in-degrees; set allow_zero_in_degree")
        _check_in_degrees(native)
    output, attention = _empty_results(operands[0], form, call)
    record = _core.forward(
        native,
        form,
        call,
        None if seed is None else int(seed),
        capsules(Operands._fields, operands),
        capsules(_RESULTS, (output, attention if call.returns_attention else None)),
        torch.get_num_threads(),
    )
    return output, attention, torch.from_numpy(_handles.issue(record if call.wanted else None))


def _forward_shapes(
    graph: Tensor, seed: Tensor | None, operands: list[Any], *scalars: Any
) -> tuple[Tensor, Tensor, Tensor]:
    return *_empty_results(operands[0], *unpack(scalars)), graph.new_empty(1)


def _backward(
    record: Tensor,
    upstream: list[Tensor | None],
    graph: Tensor,
    seed: Tensor | None,
    operands: list[Any],
    *scalars: Any,
) -> list[Tensor]:
    # A hook that copies saved tensors lets the record go. It can be made again.
    native = _handles.resolve(record)
    if native is None:
        record = _forward(graph, seed, operands, *scalars)[2]
        native = _handles.resolve(record)
    _, call = unpack(scalars)
    gradients = _empty_gradients(operands, call)
    names = [Operands._fields[place] for place in gradient_places(operands, call.wanted)]
    native.backward(
        capsules(Operands._fields, operands),
        capsules(_RESULTS, upstream),
        capsules(names, gradients),
        torch.get_num_threads(),
    )
    return gradients


def _backward_shapes(*arguments: Any) -> list[Tensor]:
    return _empty_gradients(arguments[4], unpack(arguments[5:])[1])


class Kernels(NamedTuple):
    forward: Callable[..., tuple[Tensor, Tensor, Tensor]]
    backward: Callable[..., list[Tensor]]


ARGUMENTS = f"Tensor graph, Tensor? seed, Tensor?[] operands, {SCALARS}"
DIRECT = Kernels(_forward, _backward)  # spares the dispatcher's time
TRACEABLE = Kernels(
    define(f"forward({ARGUMENTS}) -> (Tensor, Tensor, Tensor)", _forward, _forward_shapes),
    define(
        f"backward(Tensor record, Tensor?[] upstream, {ARGUMENTS}) -> Tensor[]",
        _backward,
        _backward_shapes,
    ),
)
