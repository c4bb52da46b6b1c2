"""A PyTorch layer and one call of it, in the native layer's terms."""

from typing import Any, NamedTuple

from torch import Tensor
from torch.utils.dlpack import to_dlpack


class Operands(NamedTuple):
    """Inputs and parameters. Projections are [outputs, inputs], as torch keeps them."""

    senders: Tensor | None = None
    receivers: Tensor | None = None  # if None, they are the first senders
    edge_weights: Tensor | None = None
    edge_features: Tensor | None = None

    weight: Tensor | None = None
    weight_bias: Tensor | None = None
    receiver_weight: Tensor | None = None  # if None, `weight` serves both sides
    receiver_bias: Tensor | None = None
    sender_vector: Tensor | None = None
    receiver_vector: Tensor | None = None  # if None, the score is GATv2's
    edge_projection: Tensor | None = None
    edge_vector: Tensor | None = None
    residual_weight: Tensor | None = None
    residual_bias: Tensor | None = None
    bias: Tensor | None = None


class Form(NamedTuple):
    """The options that do not follow from which operands there are."""

    heads: int
    width: int
    slope: float
    feature_dropout: float
    attention_dropout: float
    identity_residual: bool
    average_heads: bool
    pyg: bool  # residual and bias come after the mean over heads
    activation: str
    allow_zero_in_degree: bool


class Call(NamedTuple):
    receiver_count: int
    attention_count: int  # the edges, if attention is to be returned
    returns_attention: bool
    samples: int
    wanted: int  # bit i says that operand i needs a gradient

    @property
    def wants_senders(self) -> bool:
        return bool(self.wanted & 1 << Operands._fields.index("senders"))


def capsules(names: Any, tensors: Any) -> dict[str, Any]:
    """The tensors that are there, by name, as the native module takes them."""
    return {
        name: to_dlpack(tensor.contiguous())
        for name, tensor in zip(names, tensors, strict=True)
        if tensor is not None
    }
