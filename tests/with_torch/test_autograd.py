"""What PyTorch expects of any layer."""

import copy
import io
import os
import subprocess
import sys

import pytest

torch = pytest.importorskip("torch")

from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import flashgat
from flashgat import _handles
from torch_models import KINDS, Model, inputs

each_kind = pytest.mark.parametrize("kind", KINDS)


def gradients(model, output, x, **options):
    return torch.autograd.grad(output.square().sum(), [x, *model.parameters()], **options)


def seeded(model, run=None):
    """The output and gradients of one call, from a fixed seed."""
    x, values = inputs()
    torch.manual_seed(5)
    output = (model if run is None else run)(x, values)
    return output, gradients(model, output, x)


@each_kind
@pytest.mark.parametrize("attention", [False, True])
def test_float64_gradients_equal_finite_differences(kind, attention):
    model = Model(kind, dropout=0.3).double()
    names, parameters = zip(*model.named_parameters(), strict=True)

    def run(x, values, *given):
        torch.manual_seed(0)
        state = dict(zip(names, given, strict=True))
        return torch.func.functional_call(model, state, (x, values, attention))

    assert torch.autograd.gradcheck(run, (*inputs(dtype=torch.float64), *parameters))


@each_kind
def test_dropout_follows_the_seed_and_the_mode(kind):
    model = Model(kind, dropout=0.5)
    assert_close(seeded(model), seeded(model), rtol=0, atol=0)
    assert not torch.equal(model(*inputs()), model(*inputs()))
    assert_close(seeded(model.eval()), seeded(Model(kind)), rtol=0, atol=0)


@each_kind
def test_two_calls_before_backward_and_backward_twice(kind):
    model = Model(kind, dropout=0.5)
    _, expected = seeded(model)
    x, values = inputs()
    torch.manual_seed(5)
    first, _second = model(x, values), model(*inputs(2))
    assert_close(gradients(model, first, x, retain_graph=True), expected)
    assert_close(gradients(model, first, x), expected)


@each_kind
def test_the_output_may_be_changed_in_place(kind):
    model = Model(kind)
    changed = seeded(model, lambda *given: model(*given).mul_(3).relu_())
    assert_close(changed, seeded(model, lambda *given: (3 * model(*given)).relu()))


@each_kind
def test_under_checkpointing_and_hooks_that_copy_saved_tensors(kind):
    model = Model(kind, dropout=0.5)
    expected = seeded(model)
    assert_close(seeded(model, lambda *x: checkpoint(model, *x, use_reentrant=False)), expected)
    with torch.autograd.graph.saved_tensors_hooks(lambda t: t.detach().clone(), lambda t: t):
        assert_close(seeded(model), expected)

    x, values = inputs()
    torch.manual_seed(5)
    checkpoint(model, x, values, use_reentrant=True).square().sum().backward()
    assert_close([x.grad, *(p.grad for p in model.parameters())], list(expected[1]))


@each_kind
def test_a_second_derivative_is_an_error(kind):
    model, (x, values) = Model(kind), inputs()
    output = model(x, values).sum()
    (slope,) = torch.autograd.grad(output, x, create_graph=True)
    with pytest.raises(RuntimeError, match="no second derivative"):
        (output + slope.square().sum()).backward()


@each_kind
def test_tensors_need_not_be_contiguous(kind):
    model = Model(kind)

    def strided(x, values):
        return model(x.T.contiguous().T, torch.stack([values, values], 1)[:, 0]).T.contiguous().T

    assert_close(seeded(model, strided), seeded(model))


@each_kind
def test_a_module_can_be_saved_and_copied_after_use(kind):
    model, file = Model(kind), io.BytesIO()
    expected = seeded(model)
    torch.save(model, file)
    file.seek(0)
    assert_close(seeded(torch.load(file, weights_only=False)), expected)
    assert_close(seeded(copy.deepcopy(model)), expected)


@each_kind
def test_compiles_whole(kind):
    torch.compiler.reset()
    model = Model(kind, dropout=0.5)
    traced = torch.compile(model, fullgraph=True, backend="aot_eager")
    assert_close(seeded(model, traced), seeded(model))
    compiled = torch.compile(model.eval(), fullgraph=True)
    for _ in range(2):
        assert_close(seeded(model, compiled), seeded(model))
    with torch.no_grad():
        assert_close(compiled(*inputs(), True), model(*inputs(), True))


@each_kind
def test_autocast_keeps_float32_sums(kind):
    model, (x, values) = Model(kind), inputs(dtype=torch.bfloat16)
    with torch.autocast("cpu"):
        output = model(x, values)
    assert_close(output, model(x.float(), values.float()), rtol=0, atol=0)
    assert gradients(model, output, x)[0].dtype == torch.bfloat16


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_hub_of_a_million_sums_to_one_in_half_precision(dtype):
    count = 1_000_000
    graph = flashgat.Graph(torch.arange(count), torch.zeros(count, dtype=torch.int32), (count, 1))
    layer = flashgat.dgl.GATConv(1, 1, 1).to(dtype)
    torch.nn.init.ones_(layer.fc.weight)
    output = layer(graph, torch.ones(count, 1, dtype=dtype))
    assert (output.dtype, output.item()) == (dtype, pytest.approx(1, rel=0.01))


@each_kind
def test_backward_frees_what_forward_kept(kind):
    model = Model(kind)
    held = len(_handles._held)
    output = model(*inputs()).sum()
    assert len(_handles._held) > held
    output.backward()
    del output
    assert len(_handles._held) <= held


def test_edge_weights_are_one_number_an_edge_with_extra_axes_too():
    model, (x, values) = Model("dgl.GATConv"), inputs()
    stacked = model.conv(model.graph, torch.stack([x, 2 * x], 1), values[:, None])
    assert_close(stacked[:, 1].flatten(1), model(2 * x, values))
    with pytest.raises(flashgat.Error, match=r"\[E\] or \[E, 1\]"):
        model(x, torch.ones(len(values), 2))


@each_kind
def test_inputs_that_do_not_fit_are_errors(kind):
    model, (x, values) = Model(kind), inputs()
    for wrong in (x[:, :3], x[:2], x.double(), x.long()):
        with pytest.raises((RuntimeError, IndexError)):
            model(wrong, values)


@each_kind
@pytest.mark.filterwarnings("ignore")
def test_tracers_and_tangents_get_the_right_answer_or_an_error(kind):
    model, given, other = Model(kind).requires_grad_(False), inputs(), inputs(2)
    with torch.no_grad():
        assert_close(make_fx(model)(*given)(*other), model(*other))
        if kind.startswith("pyg"):
            assert_close(torch.jit.trace(model, given)(*other), model(*other))
        else:
            with pytest.raises(flashgat.Error, match="TorchScript"):
                torch.jit.trace(model, given)
    x, values = (tensor.detach() for tensor in given)
    with forward_ad.dual_level(), pytest.raises(NotImplementedError):
        model(forward_ad.make_dual(x, x), values)


def test_a_dgl_layers_parts_are_honoured_or_refused():
    class Shifted(torch.nn.ReLU):
        def forward(self, x):
            return x + 1

    model, (x, values) = Model("dgl.GATConv"), inputs()
    plain = model(x, values)
    model.conv.feat_drop, model.conv.activation = torch.nn.Identity(), Shifted()
    assert_close(model(x.to_sparse(), values), plain + 1)
    model.conv.res_fc = torch.nn.Sequential(model.conv.res_fc)
    with pytest.raises(flashgat.Error, match="plain torch.nn.Linear"):
        model(x, values)


def run_python(*words, **options):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen([sys.executable, *map(str, words)], env=environment, **options)


def test_torchs_thread_pool_is_the_only_one():
    script = """
import os, flashgat.dgl, torch
torch.set_num_threads(3)
x = torch.randn(20000, 64).exp()
threads = os.listdir("/proc/self/task")
flashgat.dgl.GATConv(64, 8, 8)(flashgat.Graph([], [], 20000).with_self_loops(), x).sum().backward()
assert os.listdir("/proc/self/task") == threads
"""
    assert run_python("-c", script).wait() == 0


def test_two_processes_average_their_gradients(tmp_path):
    script = """
import os, sys, torch
from torch_models import KINDS, Model, inputs
rank = int(sys.argv[1])
os.environ["GLOO_SOCKET_IFNAME"] = "lo"
torch.distributed.init_process_group("gloo", "file://" + sys.argv[2], rank=rank, world_size=2)
for kind in KINDS:
    alone, shared = Model(kind), torch.nn.parallel.DistributedDataParallel(Model(kind))
    for step in range(2):
        shared(*inputs(rank)).square().sum().backward()
        sum(alone(*inputs(seed)).square().sum() / 2 for seed in range(2)).backward()
    for ours, expected in zip(shared.parameters(), alone.parameters()):
        torch.testing.assert_close(ours.grad, expected.grad)
torch.distributed.destroy_process_group()
"""
    ranks = [run_python("-c", script, rank, tmp_path / "meeting") for rank in range(2)]
    assert [rank.wait(120) for rank in ranks] == [0, 0]
