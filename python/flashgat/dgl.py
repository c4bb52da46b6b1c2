"""DGL's GATConv and GATv2Conv on the native layer.

They take a DGL graph or a `flashgat.Graph`, and do not need DGL to be installed.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from flashgat._attend import attend
from flashgat._core import Error
from flashgat._edge_index import graph_handle
from flashgat._graph import Graph
from flashgat._modules import is_plain, native_activation, weight_and_bias
from flashgat._operands import Form, Operands

__all__ = ["GATConv", "GATv2Conv"]

Activation = Callable[[Tensor], Tensor]
Features: TypeAlias = Tensor | tuple[Tensor, Tensor]


class _Conv(nn.Module):
    """Attributes have DGL's names, and are made in its order, so a seed gives the same weights."""

    def __init__(
        self, in_feats: Any, out_feats: int, num_heads: int, allow_zero_in_degree: bool
    ) -> None:
        super().__init__()
        widths = in_feats if isinstance(in_feats, tuple) else (in_feats, in_feats)
        self._in_src_feats, self._in_dst_feats = widths
        self._out_feats = out_feats
        self._num_heads = num_heads
        self._allow_zero_in_degree = allow_zero_in_degree

    def _projection(self, inputs: int, bias: bool) -> nn.Linear:
        return nn.Linear(inputs, self._num_heads * self._out_feats, bias=bias)

    def _vector(self) -> nn.Parameter:
        return nn.Parameter(torch.empty(1, self._num_heads, self._out_feats))

    def _add_steps(
        self, rates: tuple[float, float], slope: float, residual: bool, bias: bool
    ) -> None:
        self.feat_drop, self.attn_drop = map(nn.Dropout, rates)
        self.leaky_relu = nn.LeakyReLU(slope)
        self.res_fc: nn.Module | None = None
        if residual:
            fits = self._in_dst_feats == self._num_heads * self._out_feats
            self.res_fc = nn.Identity() if fits else self._projection(self._in_dst_feats, bias)

    def _draw(self, *parts: nn.Module | Tensor | None) -> None:
        for part in (*parts, self.res_fc):
            weight = part.weight if isinstance(part, nn.Linear) else part
            if isinstance(weight, Tensor):
                nn.init.xavier_normal_(weight, gain=math.sqrt(2))
            if isinstance(part, nn.Linear) and part.bias is not None:
                nn.init.zeros_(part.bias)

    def set_allow_zero_in_degree(self, set_value: bool) -> None:
        """Whether a node that no edge enters gets a sum of 0 rather than an error."""
        self._allow_zero_in_degree = set_value

    def _attend(self, graph: Any, feat: Features, edge_weight: Any, get_attention: bool) -> Any:
        graph = _prepared(graph)
        senders, receivers = feat if isinstance(feat, tuple) else (feat, None)
        between = senders.shape[1:-1]
        if receivers is not None and receivers.shape[1:-1] != between:
            raise Error(f"the features' middle axes differ: {senders.shape}, {receivers.shape}")
        if edge_weight is not None:
            if edge_weight.shape[1:] not in ((), (1,)):
                raise Error(f"edge_weight must be [E] or [E, 1], got {list(edge_weight.shape)}")
            edge_weight = edge_weight.reshape(-1, 1).to(
                torch.promote_types(senders.dtype, torch.float32)
            )
        inputs = _rows(senders), None if receivers is None else _rows(receivers), edge_weight
        form, operands = describe(self, *inputs)
        output, attention = attend(
            _handle(graph),
            form,
            operands,
            graph.receiver_count,
            graph.edge_count if get_attention else None,
            math.prod(between),
        )
        output = output.view(graph.receiver_count, *between, form.heads, form.width)
        if self.activation and form.activation == "none":
            output = self.activation(output)
        if not get_attention:
            return output
        return output, attention.view(graph.edge_count, *between, form.heads, 1)


class GATConv(_Conv):
    """A drop-in for `dgl.nn.GATConv`: Veličković et al., "Graph Attention Networks", 2018."""

    def __init__(
        self,
        in_feats: int | tuple[int, int],
        out_feats: int,
        num_heads: int,
        feat_drop: float = 0.0,
        attn_drop: float = 0.0,
        negative_slope: float = 0.2,
        residual: bool = False,
        activation: Activation | None = None,
        allow_zero_in_degree: bool = False,
        bias: bool = True,
    ) -> None:
        super().__init__(in_feats, out_feats, num_heads, allow_zero_in_degree)
        if isinstance(in_feats, tuple):
            self.fc_src, self.fc_dst = (self._projection(width, False) for width in in_feats)
        else:
            self.fc = self._projection(in_feats, False)
        self.attn_l, self.attn_r = self._vector(), self._vector()
        self._add_steps((feat_drop, attn_drop), negative_slope, residual, bias)
        self.has_linear_res = isinstance(self.res_fc, nn.Linear)
        self.has_explicit_bias = bias and not self.has_linear_res
        self.bias = (
            nn.Parameter(torch.empty(num_heads * out_feats)) if self.has_explicit_bias else None
        )
        self.reset_parameters()
        self.activation = activation

    def reset_parameters(self) -> None:
        """Xavier-normal weights with a gain of √2, and biases of 0."""
        projections = [self.fc] if hasattr(self, "fc") else [self.fc_src, self.fc_dst]
        self._draw(*projections, self.attn_l, self.attn_r)
        if self.bias is not None:
            nn.init.zeros_(self.bias)

    def forward(
        self,
        graph: Any,
        feat: Features,
        edge_weight: Tensor | None = None,
        get_attention: bool = False,
    ) -> Any:
        """From [N, …, F], or a (senders, receivers) pair of those, to [N, …, H, C].

        `edge_weight` has one number for each edge. Attention is returned as [E, …, H, 1].
        """
        return self._attend(graph, feat, edge_weight, get_attention)


class GATv2Conv(_Conv):
    """A drop-in for `dgl.nn.GATv2Conv`: Brody et al., "How Attentive are GATs?", 2022."""

    def __init__(
        self,
        in_feats: int | tuple[int, int],
        out_feats: int,
        num_heads: int,
        feat_drop: float = 0.0,
        attn_drop: float = 0.0,
        negative_slope: float = 0.2,
        residual: bool = False,
        activation: Activation | None = None,
        allow_zero_in_degree: bool = False,
        bias: bool = True,
        share_weights: bool = False,
    ) -> None:
        super().__init__(in_feats, out_feats, num_heads, allow_zero_in_degree)
        self.fc_src = self._projection(self._in_src_feats, bias)
        shares = share_weights and not isinstance(in_feats, tuple)
        self.fc_dst = self.fc_src if shares else self._projection(self._in_dst_feats, bias)
        self.attn = self._vector()
        self._add_steps((feat_drop, attn_drop), negative_slope, residual, bias)
        self.activation = activation
        self.share_weights = share_weights
        self.bias = bias
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Xavier-normal weights with a gain of √2, and biases of 0."""
        self._draw(self.fc_src, None if self.share_weights else self.fc_dst, self.attn)

    def forward(self, graph: Any, feat: Features, get_attention: bool = False) -> Any:
        """From [N, F], or a (senders, receivers) pair, to [N, H, C] and attention [E, H, 1]."""
        return self._attend(graph, feat, None, get_attention)


def describe(
    layer: Any, senders: Any = None, receivers: Any = None, edge_weights: Any = None
) -> tuple[Form, Operands]:
    """A layer of DGL's or of this module. An activation that is not native is left out."""
    is_gat = hasattr(layer, "attn_l")
    if hasattr(layer, "fc"):
        of_senders, of_receivers = layer.fc, None
    else:
        shares = not is_gat and layer.share_weights and receivers is None
        of_senders, of_receivers = layer.fc_src, None if shares else layer.fc_dst
    identity = layer.res_fc is not None and _is_identity(layer.res_fc)
    own = senders if receivers is None else receivers
    form = Form(
        heads=layer._num_heads,
        width=layer._out_feats,
        slope=float(_plain(layer.leaky_relu, nn.LeakyReLU).negative_slope),
        feature_dropout=_rate(layer.feat_drop),
        attention_dropout=_rate(layer.attn_drop),
        identity_residual=identity,
        average_heads=False,
        pyg=False,
        activation=native_activation(layer.activation) or "none",
        allow_zero_in_degree=bool(layer._allow_zero_in_degree),
    )
    return form, Operands(
        senders,
        receivers,
        edge_weights,
        None,
        *_parameters(of_senders, senders),
        *_parameters(of_receivers, own),
        layer.attn_l if is_gat else layer.attn,
        layer.attn_r if is_gat else None,
        None,
        None,
        *_parameters(None if identity else layer.res_fc, own),
        layer.bias if is_gat else None,
    )


def _plain(module: Any, kind: Any) -> Any:
    if not is_plain(module, kind):
        raise Error(f"the layer needs a plain torch.nn.{kind.__name__}, got {type(module)}")
    return module


def _is_identity(module: Any) -> bool:
    return is_plain(module, nn.Identity) or type(module).__name__ == "Identity"  # or DGL's


def _parameters(linear: Any, rows: Tensor | None) -> tuple[Any, Any]:
    return weight_and_bias(None if linear is None else _plain(linear, nn.Linear), rows)


def _rate(dropout: Any) -> float:
    drops = dropout.training and not _is_identity(dropout)
    return float(_plain(dropout, nn.Dropout).p) if drops else 0.0


def _rows(features: Tensor) -> Tensor:
    dense = features if features.layout == torch.strided else features.to_dense()
    return dense if dense.dim() == 2 else dense.reshape(-1, dense.size(-1))


class _GpuGraph:
    """The edges of a DGL graph that lies on a GPU, where they stay."""

    def __init__(self, graph: Any) -> None:
        self.edges = torch.stack(graph.edges(order="eid"))
        self.sender_count, self.receiver_count = graph.num_src_nodes(), graph.num_dst_nodes()
        self.edge_count = self.edges.size(1)


def _handle(graph: Graph | _GpuGraph) -> Tensor:
    if isinstance(graph, Graph):
        return torch.from_numpy(graph._handle)
    return graph_handle(graph.edges, (graph.sender_count, graph.receiver_count), False, graph.edges)


def _attach(graph: Any) -> None:
    # Whatever changes a DGL graph's edges replaces its index or clears this cache.
    if "flashgat" not in graph._graph._cache:
        on_gpu = graph.device.type == "cuda"
        graph._graph._cache["flashgat"] = _GpuGraph(graph) if on_gpu else Graph.from_dgl(graph)


def _attach_while_tracing(context: Any) -> None:
    graph = context.get_local("graph")._i_will_not_complain_if_bc_breaks_VariableTracker().value
    _attach(graph)
    # The tracer hashes what it reads, and DGL's own hash of an index always raises.
    index_type: Any = type(graph._graph)
    index_type.__hash__ = object.__hash__


def _prepared(graph: Any) -> Graph | _GpuGraph:
    if isinstance(graph, Graph):
        return graph
    if torch.compiler.is_compiling():
        # DGL's calls cannot be traced, so they are made beforehand. The test below becomes a guard
        # that has a graph without this step compiled anew.
        torch._dynamo.comptime.comptime(_attach_while_tracing)
        assert "flashgat" in graph._graph._cache
    else:
        _attach(graph)
    return graph._graph._cache["flashgat"]
