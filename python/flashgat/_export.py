"""From trained PyTorch layers to a model that runs without PyTorch."""

import importlib
from collections.abc import Iterable, Sequence
from typing import Any

from flashgat import _core
from flashgat._core import UsageError
from flashgat._model import Model

_HOMES = ("dgl.", "torch_geometric.", "flashgat.")


def export(
    layers: Iterable[Any],
    *,
    activation: Any = None,
    self_loops: bool | None = None,
    normalise_features: bool = False,
    multi_label: bool = False,
    class_names: Sequence[object] = (),
) -> Model:
    """A model from GATConv or GATv2Conv layers, DGL's, PyG's or flashgat's, run one after another.

    `activation` is what your own code applies between the layers: ELU, ReLU or None. The heads of
    DGL's layers are concatenated, but averaged in the last.

    The model prepares raw data itself. `self_loops` gives each node exactly one loop: it follows
    PyG's `add_self_loops`, and for DGL's layers it is on by default, as `dgl.AddSelfLoop` in its
    examples. `normalise_features` divides each row by the sum of its absolute values.
    """
    stack = list(layers)
    loops = {layer.add_self_loops for layer in stack if _is_pyg(layer)} | {self_loops}
    if loops >= {True, False}:
        raise UsageError("export: self_loops and the add_self_loops of all layers must agree")
    described = [
        _describe(layer, index, activation, last=index == len(stack) - 1)
        for index, layer in enumerate(stack)
    ]
    names = [str(name) for name in class_names]
    looped = False not in loops
    native = _core.Model.from_layers(described, looped, normalise_features, multi_label, names)
    if len(native.class_names) == 1 and not multi_label:
        raise UsageError("export: one logit cannot choose among classes; pass multi_label=True")
    return Model(native)


def _is_pyg(layer: Any) -> bool:
    return hasattr(layer, "add_self_loops")


def _describe(layer: Any, index: int, between: Any, last: bool) -> tuple[Any, dict[str, Any]]:
    from flashgat._modules import native_activation  # these need torch
    from flashgat._operands import capsules

    def refuse(reason: str) -> UsageError:
        return UsageError(f"export: layer {index} {reason}")

    kind = type(layer)
    if kind.__name__ not in ("GATConv", "GATv2Conv") or not kind.__module__.startswith(_HOMES):
        raise refuse(f"must be a GATConv or a GATv2Conv, and no subclass, got {kind.__name__}")
    pyg = _is_pyg(layer)
    form, operands = importlib.import_module("flashgat.pyg" if pyg else "flashgat.dgl").describe(
        layer
    )

    steps = [None if pyg else layer.activation, None if last else between]
    activations = [native_activation(step) for step in steps if step is not None] or ["none"]
    if None in activations or len(activations) > 1:
        raise refuse("must be followed by one activation at most, ELU or ReLU")
    form = form._replace(activation=activations[0])
    if last and not pyg:
        if form.heads > 1 and form.activation != "none":
            raise refuse("applies its activation before its heads are averaged")
        form = form._replace(average_heads=True)
    tensors = [None if tensor is None else tensor.detach().float().cpu() for tensor in operands]
    return form, capsules(operands._fields, tensors)
