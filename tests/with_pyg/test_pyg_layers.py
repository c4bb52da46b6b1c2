"""flashgat.pyg against PyG."""

import gc
import subprocess
from random import Random

import pytest

torch = pytest.importorskip("torch")
pyg = pytest.importorskip("torch_geometric")

import numpy as np
import torch.nn.functional as F
from torch.testing import assert_close

import flashgat
import flashgat.pyg
from comparing import assert_same, assert_same_signatures, random_features, twins
from flashgat import _edge_index

each_layer = pytest.mark.parametrize("name", ["GATConv", "GATv2Conv"])
pytestmark = pytest.mark.filterwarnings("ignore:Sparse")


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def both(name, *arguments, **options):
    return twins(getattr(pyg.nn, name), getattr(flashgat.pyg, name), *arguments, **options)


def native_only(layer):
    layer.propagate = None  # so that handing over to PyG fails
    return layer


def random_edges(senders, receivers=None, count=40):
    ends = (torch.randint(nodes, (count,)) for nodes in (senders, receivers or senders))
    return torch.stack(list(ends))


class Two(torch.nn.Module):
    def __init__(self, kind, inputs, **options):
        super().__init__()
        self.hidden, self.output = kind(inputs, 4, 2, **options), kind(8, 3, **options)

    def forward(self, x, edge_index):
        return self.output(F.elu(self.hidden(x, edge_index)), edge_index)


def both_models(name, inputs, **options):
    kinds = (getattr(module, name) for module in (pyg.nn, flashgat.pyg))
    return twins(*(lambda kind=kind: Two(kind, inputs, **options) for kind in kinds))


@each_layer
def test_the_arguments_are_pygs(name):
    assert_same_signatures(getattr(pyg.nn, name), getattr(flashgat.pyg, name))


@each_layer
@pytest.mark.parametrize("seed", range(100))
def test_random_options_give_pygs_results_and_gradients(name, seed):
    random = Random(seed)
    pick = random.choice
    given = pick(["one", "one", "pair", "lone" if name == "GATConv" else "pair"])
    own_inputs = pick([None, 5 if given == "one" else 3])
    size = 12, 12 if given == "one" else pick([7, 18])
    options = {
        "heads": pick([1, 2, 3, 8]),
        "concat": pick([False, True]),
        "negative_slope": pick([0.2, -0.5]),
        "add_self_loops": pick([False, True]),
        "edge_dim": pick([None, 1, 3]),
        "fill_value": pick(["mean", "max", 2.0]) if size[1] <= size[0] else 2.0,  # or PyG fails
        "bias": pick([False, True]),
        "residual": pick([False, True]),
    }
    if name == "GATv2Conv" and not own_inputs:
        options["share_weights"] = pick([False, True])
    theirs, ours = both(name, (5, own_inputs) if own_inputs else 5, pick([1, 7, 16]), **options)

    torch.manual_seed(seed)
    senders = random_features(random, size[0], 5)
    receivers = random_features(random, size[1], own_inputs or 5)
    x = {"one": senders, "pair": (senders, receivers), "lone": (senders, None)}[given]
    edges = random_edges(*size, count=pick([0, 40, 40, 40]))
    values = None
    if options["edge_dim"] and pick([False, True, True]):
        values = torch.randn(edges.size(1), options["edge_dim"]).squeeze(1).requires_grad_()
    extra = {"size": size} if given == "lone" else {}
    returns = pick([None, True])
    seen = []

    def call(layer):
        result = layer(x, edges, values, return_attention_weights=returns, **extra)
        if not returns:
            return [result]
        seen.append(result[1][0])
        return [result[0], result[1][1]]

    assert_same(theirs, native_only(ours), call, [senders, receivers, values])
    assert not seen or torch.equal(*seen)


@each_layer
@pytest.mark.parametrize("loops", [False, True])
@pytest.mark.parametrize("form", ["coo", "csr", "csc", "EdgeIndex", "int32"])
def test_other_forms_of_adjacency(name, loops, form):
    theirs, ours = both(name, 5, 3, 2, add_self_loops=loops)
    edges, x = pyg.utils.coalesce(random_edges(12)), torch.randn(12, 5, requires_grad=True)
    forms = {"EdgeIndex": pyg.EdgeIndex(edges, sparse_size=(12, 12)), "int32": edges.int()}
    given = forms.get(form)
    if given is None:
        given = getattr(pyg.utils, f"to_torch_{form}_tensor")(edges.flip(0), size=12)
    assert_same(
        theirs,
        native_only(ours),
        lambda layer: [layer(x, edges if layer is theirs else given)],
        [x],
    )
    if form in ("coo", "csr"):
        assert_close(*(layer(x, given, return_attention_weights=True) for layer in (ours, theirs)))


@each_layer
def test_lazy_widths_are_set_by_the_first_call(name):
    options = {"heads": 2, "edge_dim": -1, "residual": True}
    arguments = (torch.randn(9, 5), torch.randn(7, 6)), random_edges(9, 7), torch.randn(40, 3)
    outputs = []
    for module, prepare in ((pyg.nn, lambda layer: layer), (flashgat.pyg, native_only)):
        torch.manual_seed(0)
        outputs.append(prepare(getattr(module, name)((-1, -1), 4, **options))(*arguments))
    assert_close(*outputs)


@each_layer
def test_heterogeneous_models(name):
    follows, plays = ("user", "follows", "user"), ("user", "plays", "game")
    edges = {follows: random_edges(9), plays: random_edges(9, 4)}
    x = {"user": torch.randn(9, 5, requires_grad=True), "game": torch.randn(4, 5)}
    relations = zip(both(name, 5, 3), both(name, (5, 5), 3, add_self_loops=False), strict=True)
    convs = [pyg.nn.HeteroConv({follows: a, plays: b}) for a, b in relations]
    models = both_models(name, 5, add_self_loops=False)
    converted = [pyg.nn.to_hetero(model, (list(x), list(edges))) for model in models]
    converted[1].load_state_dict(converted[0].state_dict())
    for theirs, ours in (convs, converted):
        assert_same(theirs, ours, lambda model: list(model(x, edges).values()), x.values())


@each_layer
@pytest.mark.parametrize("algorithm", ["GNNExplainer", "AttentionExplainer"])
def test_explainers_give_pygs_masks(name, algorithm):
    x, edges = torch.randn(12, 5), random_edges(12)

    def mask(model):
        torch.manual_seed(0)
        config = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
        method = getattr(pyg.explain, algorithm)(*([5] if algorithm == "GNNExplainer" else []))
        explainer = pyg.explain.Explainer(model, method, "model", config, edge_mask_type="object")
        return explainer(x, edges, index=int(edges[1, 0])).edge_mask

    theirs, ours = map(mask, both_models(name, 5))
    assert theirs.any()
    assert_close(ours, theirs)


def test_what_only_pyg_can_do_is_handed_over():
    def doubled(kind):
        class Doubled(kind):
            def message(self, x_j, alpha):
                return 2 * alpha.unsqueeze(-1) * x_j

        return Doubled

    class Halves:
        def update(self, inputs):
            return inputs / 2

    class Shifted(pyg.nn.Linear):
        def forward(self, x):
            return super().forward(x) + 1

    def halved(kind):
        class Halved(Halves, kind):
            pass

        return Halved

    replaced, patched, shifted = both("GATConv", 5, 3), both("GATConv", 5, 3), Shifted(5, 3)
    for layer in replaced:
        layer.lin = shifted
    for layer in patched:
        layer.message = lambda x_j, alpha: x_j
    hooked, observed = both("GATConv", 5, 3), both("GATConv", 5, 3)
    for layer in hooked:
        layer.register_message_forward_hook(lambda _, inputs, out: out + 1)
    for layer in observed:
        layer.lin.register_forward_hook(lambda _, inputs, out: out + 1)
    x, edges = torch.randn(12, 5), random_edges(12)
    for theirs, ours in (
        hooked,
        observed,
        replaced,
        patched,
        twins(halved(pyg.nn.GATConv), halved(flashgat.pyg.GATConv), 5, 3),
        twins(doubled(pyg.nn.GATConv), doubled(flashgat.pyg.GATConv), 5, 3),
        both("GATConv", 5, 3, aggr="max"),
        both("GATConv", 5, 3, flow="target_to_source"),
    ):
        assert_close(ours(x, edges), theirs(x, edges))


@pytest.mark.parametrize(
    ("error", "edges", "extra"),
    [
        (IndexError, [[0, 12], [1, 1]], {}),
        (IndexError, [[-1], [1]], {}),
        (IndexError, [[2**32], [1]], {}),
        (ValueError, [[0.0], [1.0]], {}),
        (ValueError, [[0], [1], [2]], {}),
        (ValueError, [[0], [1]], {"size": (5, 12)}),
    ],
)
def test_bad_edges_raise_pygs_kind_of_error(error, edges, extra):
    for layer in both("GATConv", 5, 3, add_self_loops=False):
        with pytest.raises(error):
            layer(torch.randn(12, 5), torch.tensor(edges), **extra)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_cached_graph_is_never_stale(mode):
    theirs, ours = both("GATConv", 5, 3)
    x, memory = torch.randn(14, 5), np.zeros((2, 40), dtype=np.int64)
    with mode():
        edges = torch.from_numpy(memory)
        for step in range(8):
            memory[step % 2, -step] = step
            edges = torch.from_numpy(memory) if step % 3 == 2 else edges
            rows = x[: 12 + step // 4]
            assert_close(ours(rows, edges), theirs(rows, edges))


def test_a_graph_is_kept_for_as_long_as_its_tensor():
    layer, x, edges = flashgat.pyg.GATConv(5, 3), torch.randn(12, 5), random_edges(12)
    layer(x, edges)
    key, first = id(edges), _edge_index._cache[id(edges)]
    layer(x, edges)
    assert _edge_index._cache[key] is first
    del edges
    gc.collect()
    assert key not in _edge_index._cache


def test_compiles_whole_with_loops_edge_features_and_attention():
    theirs, ours = both("GATConv", 5, 3, 2, edge_dim=2)
    compiled = torch.compile(ours, fullgraph=True, backend="aot_eager")
    for nodes in (12, 15, 9):
        x, values = torch.randn(nodes, 5, requires_grad=True), torch.randn(3 * nodes, 2)
        arguments = x, random_edges(nodes, count=3 * nodes), values, None, True

        def call(layer, arguments=arguments):
            output, (_, attention) = layer(*arguments)
            return output, attention

        assert_same(theirs, compiled, call, [x])


@each_layer
def test_an_exported_stack_gives_its_logits_in_the_program(name, program, tmp_path):
    data = flashgat.load_dataset("demo")
    hidden = both(name, data.features.shape[1], 4, 2, residual=True)[0]
    output = both(name, 8, 3, 2, concat=False, residual=True)[1]
    model = flashgat.export([hidden, output], activation=F.relu, class_names="abc")
    model.save(tmp_path / "model")
    command = [program, "predict", "--dataset", "demo", "--model", tmp_path / "model"]
    header, *lines = subprocess.check_output(command, text=True).splitlines()
    assert header == "id,prediction,p_a,p_b,p_c"

    edges = torch.tensor(np.stack([data.graph.senders, data.graph.receivers])).long()
    expected = output(hidden(torch.tensor(data.features), edges).relu(), edges).softmax(1)
    written = np.loadtxt(lines, delimiter=",", usecols=(2, 3, 4), dtype=np.float32)
    assert_close(torch.tensor(written), expected)


def test_export_refuses_what_a_model_file_cannot_hold():
    conv = flashgat.pyg.GATConv

    class Own(conv):
        pass

    for layers, options, words in [
        ([conv(5, 3, edge_dim=2)], {}, "edge features"),
        ([conv(5, 3), conv(3, 3, add_self_loops=False)], {}, "must agree"),
        ([conv(5, 3), conv(3, 3)], {"activation": torch.tanh}, "ELU or ReLU"),
        ([conv(5, 3), torch.nn.Linear(3, 3)], {}, "got Linear"),
        ([conv(5, 1)], {}, "multi_label=True"),
        ([Own(5, 3)], {}, "no subclass"),
        ([conv(5, 3), conv(4, 3)], {}, "must take 3 inputs"),
    ]:
        with pytest.raises(flashgat.UsageError, match=words):
            flashgat.export(layers, **options)
