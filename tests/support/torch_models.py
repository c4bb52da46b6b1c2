"""One model for each drop-in that can be imported, all called alike."""

import importlib.util

import torch

import flashgat
import flashgat.dgl

NODES, EDGES, INPUTS = 9, 30, 4
KINDS = ["dgl.GATConv", "dgl.GATv2Conv"]
if importlib.util.find_spec("torch_geometric"):
    import flashgat.pyg

    KINDS += ["pyg.GATConv", "pyg.GATv2Conv"]


class Model(torch.nn.Module):
    """From features and one value an edge to [nodes, 6] and, if asked, [edges, 2] of attention."""

    def __init__(self, kind, dropout=0.0):
        super().__init__()
        torch.manual_seed(0)
        self.kind = kind
        self.edges = torch.randint(NODES, (2, EDGES))
        self.graph = flashgat.Graph(*self.edges, NODES)
        library, name = kind.split(".")
        conv = getattr(getattr(flashgat, library), name)
        options = {"feat_drop": dropout, "attn_drop": dropout, "allow_zero_in_degree": True}
        if library == "pyg":
            options = {"dropout": dropout, "edge_dim": 1, "add_self_loops": False}
        self.conv = conv(INPUTS, 3, 2, residual=True, **options)

    def forward(self, x, values, attention=False):
        if self.kind.startswith("pyg"):
            result = self.conv(x, self.edges, values, return_attention_weights=attention or None)
            return (result[0], result[1][1]) if attention else result
        weights = [values] if self.kind == "dgl.GATConv" else []
        result = self.conv(self.graph, x, *weights, get_attention=attention)
        return (result[0].flatten(1), result[1].flatten(1)) if attention else result.flatten(1)


def inputs(seed=1, dtype=torch.float32):
    random = torch.Generator().manual_seed(seed)
    shapes = (NODES, INPUTS), (EDGES,)
    return [torch.randn(shape, generator=random).to(dtype).requires_grad_() for shape in shapes]
