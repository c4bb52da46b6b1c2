"""Reading a layer's submodules in place of running them, which is right only for plain ones."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def is_plain(module: Any, kind: Any) -> bool:
    """Whether the module computes what `kind` does."""
    return type(module).forward is kind.forward


def is_watched(module: nn.Module) -> bool:
    return bool(module._forward_hooks or module._backward_hooks or module._backward_pre_hooks)


def weight_and_bias(linear: Any, rows: Tensor | None) -> tuple[Any, Any]:
    """`rows` is what the projection would be given, if that is known."""
    if linear is None:
        return None, None
    if linear._forward_pre_hooks:  # which is where lazy, pruned and normed weights are made
        linear(linear.weight.new_empty(0, linear.weight.size(1)) if rows is None else rows[:0])
    return linear.weight, linear.bias


def native_activation(activation: Any) -> str | None:
    """The native layer's name for a callable, or None if it has no such activation."""
    if activation is None:
        return "none"
    if not isinstance(activation, nn.Module):
        relu = activation is F.relu or activation is torch.relu
        return "relu" if relu else "elu" if activation is F.elu else None
    if is_watched(activation):
        return None
    if is_plain(activation, nn.ELU) and activation.alpha == 1:
        return "elu"
    return "relu" if is_plain(activation, nn.ReLU) else None
