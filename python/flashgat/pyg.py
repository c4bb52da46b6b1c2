"""PyG's GATConv and GATv2Conv on the native layer.

They are subclasses of the originals, so parameters, checkpoints and PyG's tools need no change.
"""

from typing import Any

import torch
import torch_geometric.nn
from torch import Tensor
from torch_geometric import EdgeIndex
from torch_geometric.utils import add_self_loops, remove_self_loops, to_edge_index
from torch_geometric.utils.sparse import set_sparse_value

from flashgat._attend import attend
from flashgat._core import UsageError
from flashgat._edge_index import graph_handle
from flashgat._gpu import is_usable
from flashgat._modules import is_plain, is_watched, weight_and_bias
from flashgat._operands import Form, Operands

__all__ = ["GATConv", "GATv2Conv"]

_STEPS = ("propagate", "edge_updater", "edge_update", "message", "aggregate", "update")
_HOOKS = [
    f"_{step}_forward_{kind}"
    for step in ("propagate", "edge_update", "message", "aggregate")
    for kind in ("hooks", "pre_hooks")
]


class _Native:
    """Put before PyG's class."""

    # What explain mode goes back to. The parent's is generated code that cannot explain.
    propagate = torch_geometric.nn.MessagePassing.propagate
    _redefines_steps = False

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        # Those of ours have been judged already, before PyG wrote generated steps into them.
        cls._redefines_steps = any(
            vars(kind).get("_redefines_steps", any(step in vars(kind) for step in _STEPS))
            for kind in cls.__mro__
            if not kind.__module__.startswith(("torch.", "torch_geometric."))
        )


class GATConv(_Native, torch_geometric.nn.GATConv):
    """A drop-in for `torch_geometric.nn.GATConv`, whose documentation applies."""

    # PyG reads these two lines. It looks no further, since its own class has the same name.
    # edge_updater_type: (alpha: OptPairTensor, edge_attr: OptTensor)
    # propagate_type: (x: OptPairTensor, alpha: Tensor)

    def forward(
        self,
        x: Tensor | tuple[Tensor, Tensor | None],
        edge_index: Tensor,
        edge_attr: Tensor | None = None,
        size: tuple[int, int] | None = None,
        return_attention_weights: bool | None = None,
    ) -> Any:
        if _needs_pyg(self, x, edge_index):
            return super().forward(x, edge_index, edge_attr, size, return_attention_weights)
        return _forward(self, x, edge_index, edge_attr, size, return_attention_weights)


class GATv2Conv(_Native, torch_geometric.nn.GATv2Conv):
    """A drop-in for `torch_geometric.nn.GATv2Conv`, whose documentation applies."""

    # edge_updater_type: (x: PairTensor, edge_attr: OptTensor)
    # propagate_type: (x: PairTensor, alpha: Tensor)

    def forward(
        self,
        x: Tensor | tuple[Tensor, Tensor],
        edge_index: Tensor,
        edge_attr: Tensor | None = None,
        return_attention_weights: bool | None = None,
    ) -> Any:
        if _needs_pyg(self, x, edge_index):
            return super().forward(x, edge_index, edge_attr, return_attention_weights)
        assert isinstance(x, Tensor) or x[1] is not None, "GATv2 needs the receivers' features"
        assert edge_attr is None or self.lin_edge is not None, "edge_attr needs edge_dim"
        return _forward(self, x, edge_index, edge_attr, None, return_attention_weights)


def _needs_pyg(layer: Any, x: Any, edge_index: Any) -> bool:
    """Whether the call asks for something that only PyG's own steps can do."""
    senders = x if isinstance(x, Tensor) else x[0]
    return (
        layer._redefines_steps
        or bool(layer.explain)
        or not isinstance(edge_index, Tensor)
        or not _has_back_end(senders)
        or senders.layout != torch.strided
        or torch.jit.is_tracing()
        or _is_altered(layer)
        or any(getattr(layer, hooks) for hooks in _HOOKS)
        or any(linear is not None and _is_hooked(linear) for linear in _linears(layer))
    )


def _has_back_end(features: Tensor) -> bool:
    if features.device.type != "cuda":
        return features.device.type == "cpu"
    return features.dtype != torch.float64 and is_usable(features.device.index)


def _is_altered(layer: Any) -> bool:
    linears = _linears(layer)
    return (
        layer.aggr not in ("add", "sum")
        or layer.flow != "source_to_target"
        or any(step in layer.__dict__ for step in _STEPS[2:])
        or not all(m is None or is_plain(m, torch_geometric.nn.Linear) for m in linears)
        or (layer.lin_edge is not None and layer.lin_edge.bias is not None)
    )


def _linears(layer: Any) -> tuple[Any, Any, Any, Any]:
    """The projections of senders, receivers (None if shared), edges and the residual."""
    if hasattr(layer, "share_weights"):
        return layer.lin_l, None if layer.share_weights else layer.lin_r, layer.lin_edge, layer.res
    shared = layer.lin
    return layer.lin_src if shared is None else shared, layer.lin_dst, layer.lin_edge, layer.res


def _is_hooked(linear: Any) -> bool:
    lazy = isinstance(linear.weight, torch.nn.parameter.UninitializedParameter)
    return is_watched(linear) or (bool(linear._forward_pre_hooks) and not lazy)


def describe(layer: Any) -> tuple[Form, Operands]:
    """A layer of PyG's or of this module, without inputs."""
    if layer.lin_edge is not None or _is_altered(layer):
        raise UsageError("a model cannot hold edge features, or another aggr, flow or projection")
    return _form(layer), _operands(layer, None, None, None)


def _form(layer: Any) -> Form:
    return Form(
        heads=layer.heads,
        width=layer.out_channels,
        slope=float(layer.negative_slope),
        feature_dropout=0.0,
        attention_dropout=float(layer.dropout) if layer.training else 0.0,
        identity_residual=False,
        average_heads=not layer.concat,
        pyg=True,
        activation="none",
        allow_zero_in_degree=True,
    )


def _operands(layer: Any, senders: Any, receivers: Any, edges: Any, lone: bool = False) -> Operands:
    """`lone` is for (x, None), where scores have no receiver term and there is no residual."""
    of_senders, of_receivers, of_edges, of_residual = _linears(layer)
    own = senders if receivers is None else receivers
    is_gat = not hasattr(layer, "share_weights")
    receiver_vector = layer.att_dst if is_gat else None

    # In PyG's order, in which lazy projections draw their weights.
    residual = weight_and_bias(None if lone else of_residual, own)
    sending = weight_and_bias(of_senders, senders)
    if lone:
        receiver_vector = torch.zeros_like(layer.att_dst)
        receiving = receiver_vector.view(-1, 1), None
    else:
        receiving = weight_and_bias(of_receivers, own)
    return Operands(
        senders,
        receivers,
        None,
        edges,
        *sending,
        *receiving,
        layer.att_src if is_gat else layer.att,
        receiver_vector,
        None if edges is None else weight_and_bias(of_edges, edges)[0],
        layer.att_edge if is_gat and edges is not None else None,
        *residual,
        layer.bias,
    )


def _node_counts(x: Any, size: Any) -> tuple[int, int]:
    pair = (x, x) if isinstance(x, Tensor) else x
    counts = [None if rows is None else rows.size(0) for rows in pair]
    for count, stated in zip(counts, size or ()):  # noqa: B905
        if count is not None and stated is not None and count != stated:
            raise ValueError(
                f"Encountered tensor with size {count} in dimension 0, but expected size {stated}."
            )
    if counts[1] is None:
        counts[1] = counts[0] if size is None or size[1] is None else size[1]
    return counts[0], counts[1]  # type: ignore[return-value]


def _forward(layer: Any, x: Any, given: Tensor, edge_attr: Any, size: Any, returns: Any) -> Any:
    senders, receivers = (x, None) if isinstance(x, Tensor) else x
    assert senders.dim() == 2, f"Static graphs not supported in '{type(layer).__name__}'"
    returns, sparse = isinstance(returns, bool), given.layout != torch.strided
    counts = _node_counts(x, (given.size(1), given.size(0)) if sparse else size)
    lone = receivers is None and not isinstance(x, Tensor)
    if lone:
        receivers = senders.new_zeros(counts[1], 1)

    # The native graph adds its own loops. PyG's are needed only to fill or to return the edges.
    edges = given.as_tensor() if isinstance(given, EdgeIndex) else given
    loops, looped = layer.add_self_loops, given
    if loops and (returns or (layer.lin_edge is not None and (sparse or edge_attr is not None))):
        looped, edge_attr = remove_self_loops(given, edge_attr)
        looped, edge_attr = add_self_loops(looped, edge_attr, layer.fill_value, min(counts))
        loops = not sparse
    if sparse:
        entries, values = to_edge_index(looped)
        edges = entries.flip(0)  # a sparse adjacency has a row for each receiver
        edge_attr = values if edge_attr is None and values.dim() > 1 else edge_attr
    if layer.lin_edge is None:
        edge_attr = None
    elif edge_attr is not None and edge_attr.dim() == 1:
        edge_attr = edge_attr.view(-1, 1)

    output, attention = attend(
        graph_handle(
            edges, counts, loops, given, 0 if sparse or looped is given else looped.size(1)
        ),
        _form(layer),
        _operands(layer, senders, receivers, edge_attr, lone),
        counts[1],
        (edges if sparse else looped).size(1) if returns else None,
    )
    if not returns:
        return output
    return output, (set_sparse_value(looped, attention) if sparse else looped, attention)
