"""The drop-ins on a GPU against themselves on the CPU, where a seed gives the same masks."""

import contextlib
import copy
import subprocess
import sys
from functools import partial
from random import Random
from types import SimpleNamespace
from unittest import mock

import pytest

torch = pytest.importorskip("torch")

from torch.testing import assert_close

import flashgat
from flashgat import _core, _edge_index, _gpu
from torch_models import KINDS, Model, inputs

EMULATED = flashgat.gpu_names() == ["emulation"]
REAL = bool(flashgat.gpu_names()) and torch.cuda.is_available()

pytestmark = pytest.mark.skipif(not (EMULATED or REAL), reason="there is no GPU")
needs_hardware = pytest.mark.skipif(not REAL, reason="there is no GPU, only its emulation")
each_kind = pytest.mark.parametrize("kind", KINDS)
each_pyg_layer = pytest.mark.parametrize("name", [k[4:] for k in KINDS if k.startswith("pyg")])
close = partial(assert_close, rtol=1e-4, atol=1e-4, check_device=False)


@contextlib.contextmanager
def on_gpu():
    """Gives the device to move to. The emulation's tensors are the CPU's."""
    if REAL:
        yield "cuda"
        return
    gpu = _core.Gpu(0, 0, partial(torch.empty, dtype=torch.uint8))
    with mock.patch.object(_gpu, "gpu_of", return_value=gpu):
        yield "cpu"


def moved(model, device):
    model = copy.deepcopy(model).to(device)
    model.edges = model.edges.to(device)
    return model


def results(layer, arguments, device, **options):
    """The outputs, and the gradients of the inputs and parameters."""
    given = [a.detach().to(device).requires_grad_(a.requires_grad) for a in arguments]
    torch.manual_seed(5)
    outputs = torch.utils._pytree.tree_leaves(layer(*given, **options))
    loss = sum(out.sin().sum() for out in outputs if out.is_floating_point())
    sources = [t for t in (*given, *layer.parameters()) if t.requires_grad]
    return outputs, torch.autograd.grad(loss, sources, allow_unused=True)


def pyg_layer(name, *arguments, **options):
    layer = getattr(flashgat.pyg, name)(*arguments, **options)
    layer.propagate = None  # so that handing over to PyG fails
    return layer


@each_kind
@pytest.mark.parametrize("attention", [False, True])
def test_results_and_masks_are_the_cpus(kind, attention):
    model = Model(kind, dropout=0.3)
    expected = results(model, inputs(), "cpu", attention=attention)
    with on_gpu() as device:
        close(results(moved(model, device), inputs(), device, attention=attention), expected)


@each_pyg_layer
@pytest.mark.parametrize("seed", range(25))
def test_random_options_of_pygs_give_the_cpus_results(name, seed):
    pick = Random(seed).choice
    torch.manual_seed(seed)
    options = {
        "concat": pick([True, False]),
        "dropout": pick([0.0, 0.4]),
        "add_self_loops": pick([True, True, False]),
        "edge_dim": pick([None, None, 2]),
        "residual": pick([True, False]),
    }
    layer = pyg_layer(name, 5, pick([3, 8, 16]), pick([1, 4]), **options)
    count = pick([0, 60, 3000])
    edges = torch.randint(20, (count, 2), dtype=pick([torch.int32, torch.int64])).T
    arguments = [torch.randn(20, 5, requires_grad=True), edges]
    if options["edge_dim"]:
        arguments = [arguments[0], edges.long(), torch.randn(count, 2, requires_grad=True)]
    returns = {"return_attention_weights": pick([None, None, True])}
    expected = results(layer, arguments, "cpu", **returns)
    with on_gpu() as device:
        close(results(layer.to(device), arguments, device, **returns), expected)


@each_pyg_layer
def test_a_graph_is_built_once_and_again_after_a_change(name):
    layer, x, edges = pyg_layer(name, 4, 4), torch.randn(9, 4), torch.randint(9, (2, 30))
    expected = layer(x, edges), layer(x, edges.flip(0))
    with on_gpu() as device:
        layer, x, edges = layer.to(device), x.to(device), edges.to(device, copy=True)
        close(layer(x, edges), expected[0])
        built = list(_edge_index._built[id(edges)].blocks.values())
        close(layer(x, edges), expected[0])
        assert list(_edge_index._built[id(edges)].blocks.values()) == built
        edges.copy_(edges.flip(0))
        close(layer(x, edges), expected[1])
        with torch.inference_mode():
            close(layer(x, edges.clone()), expected[1])


def like_a_dgl_graph(edges, nodes):
    """All that the layers ask of one that lies on a GPU."""
    return SimpleNamespace(
        device=torch.device("cuda"),
        edges=lambda order: edges.unbind(),
        num_src_nodes=lambda: nodes,
        num_dst_nodes=lambda: nodes,
        _graph=SimpleNamespace(_cache={}),
    )


def test_dgls_graphs_stay_on_the_gpu_and_take_extra_axes():
    layer, x = flashgat.dgl.GATConv(4, 8, 2), torch.randn(6, 3, 4, requires_grad=True)
    edges = torch.stack([torch.arange(12) // 2, torch.arange(12) % 6])
    graph = flashgat.Graph(*edges, 6)
    expected = torch.autograd.grad(layer(graph, x).sin().sum(), x)
    with on_gpu() as device:
        layer, edges = layer.to(device), edges.to(device)
        output = layer(like_a_dgl_graph(edges, 6), x.to(device))
        close(torch.autograd.grad(output.sin().sum(), x), expected)
        with pytest.raises(Exception, match="0-in-degree"):
            layer(like_a_dgl_graph(edges[:, :3], 6), x.to(device))
        with pytest.raises(flashgat.Error, match="float64"):
            layer.double()(graph, x.to(device).double())


@pytest.mark.parametrize("change", ["edges[0, 3] = 9", "run(); edges.data[0, 3] = 1"])
def test_bad_or_secretly_changed_edges_stop_the_gpu(change):
    script = f"""
import torch, flashgat.dgl, test_cuda
with test_cuda.on_gpu() as device:
    layer = flashgat.dgl.GATConv(4, 4, 1, allow_zero_in_degree=True).to(device)
    graph = test_cuda.like_a_dgl_graph(torch.zeros(2, 5, dtype=torch.long, device=device), 9)
    edges = flashgat.dgl._prepared(graph).edges
    run = lambda: layer(graph, torch.ones(9, 4, device=device)).sum().item()
    {change}
    run()
"""
    setup = f"import sys; sys.path = {sys.path}"
    process = subprocess.run([sys.executable, "-c", setup + script], capture_output=True, text=True)
    assert process.returncode != 0
    assert ("knowledge" if "data" in change else "out of range") in process.stderr


@needs_hardware
@each_pyg_layer
def test_a_fresh_graph_runs_on_the_current_stream_without_waiting(name):
    layer = pyg_layer(name, 16, 8, 2).cuda()
    x, edges = torch.randn(500, 16).cuda(), torch.randint(500, (2, 4000)).cuda()
    expected = results(layer, [x, edges], "cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        results(layer, [x, edges], "cuda")  # fills this stream's share of torch's allocator
        torch.cuda._sleep(2_000_000_000)  # about a second
        found = results(layer, [x.clone(), edges.clone()], "cuda")
        assert not stream.query()
    stream.synchronize()
    assert_close(found, expected, rtol=0, atol=0)


@needs_hardware
@each_pyg_layer
def test_a_captured_call_follows_edges_that_are_overwritten(name):
    layer = pyg_layer(name, 16, 8, 2, dropout=0.5).cuda().eval()
    x, edges = torch.randn(50, 16).cuda(), torch.randint(50, (2, 400)).cuda()
    with torch.no_grad():
        layer(x, edges)
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            output = layer(x, edges)
        edges.copy_(torch.randint(50, (2, 400)))
        graph.replay()
        close(output, layer(x, edges))
        with pytest.raises(flashgat.Error, match="mask"), torch.cuda.graph(torch.cuda.CUDAGraph()):
            layer.train()(x, edges)


@needs_hardware
@each_kind
def test_compiled_and_half_precision_models_run(kind):
    model = Model(kind)
    expected = results(model, inputs(), "cpu")
    model = moved(model, "cuda")
    compiled = torch.compile(model, fullgraph=True, backend="aot_eager")
    close(results(compiled, inputs(), "cuda"), expected)
    halves = [tensor.bfloat16() for tensor in inputs()]
    found = results(model.bfloat16(), halves, "cuda")[0][0]
    assert_close(found.float().cpu(), expected[0][0], rtol=0.05, atol=0.05)


@needs_hardware
@each_pyg_layer
def test_float64_is_left_to_pyg_and_mixed_devices_are_refused(name):
    layer, x, edges = getattr(flashgat.pyg, name)(4, 4), torch.randn(9, 4), torch.randint(9, (2, 9))
    expected = layer(x, edges)
    close(layer.cuda().double()(x.cuda().double(), edges.cuda()).float(), expected)
    with pytest.raises(flashgat.Error, match="CUDA device"):
        layer.float()(x, edges)
    with pytest.raises(flashgat.Error, match="must be on cpu"):
        layer.cpu()(x, edges.cuda())
