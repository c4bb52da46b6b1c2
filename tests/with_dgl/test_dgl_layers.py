"""flashgat.dgl against DGL."""

from random import Random

import pytest

torch = pytest.importorskip("torch")
dgl = pytest.importorskip("dgl")

import torch.nn.functional as F
from torch.nn.utils import prune
from torch.testing import assert_close

import flashgat
import flashgat.dgl
from comparing import assert_same, assert_same_signatures, random_features, twins

each_layer = pytest.mark.parametrize("name", ["GATConv", "GATv2Conv"])


def both(name, *arguments, **options):
    return twins(getattr(dgl.nn, name), getattr(flashgat.dgl, name), *arguments, **options)


def random_graph(kind, idtype):
    def edges(senders, receivers):
        return torch.randint(senders, (40,)), torch.randint(receivers, (40,))

    if kind == "batch":
        return dgl.batch([dgl.graph(edges(n, n), num_nodes=n, idtype=idtype) for n in (5, 16)])
    if kind == "block":
        return dgl.create_block(edges(15, 9), num_src_nodes=15, num_dst_nodes=9, idtype=idtype)
    if kind == "bipartite":
        return dgl.heterograph({("u", "e", "v"): edges(8, 19)}, {"u": 8, "v": 19}, idtype=idtype)
    return dgl.graph(edges(17, 17), num_nodes=17, idtype=idtype)


@each_layer
def test_the_arguments_are_dgls(name):
    assert_same_signatures(getattr(dgl.nn, name), getattr(flashgat.dgl, name))


@each_layer
@pytest.mark.parametrize("seed", range(100))
def test_random_options_give_dgls_results_and_gradients(name, seed):
    random = Random(seed)
    pick = random.choice
    heads, width = pick([1, 2, 3, 8]), pick([1, 4, 7, 16])
    inputs = pick([5, heads * width])
    kind = pick(["plain", "batch", "block", "bipartite"])
    paired = kind == "bipartite" or pick([False, False, True])
    own_inputs = pick([None, 3, heads * width]) if paired else None
    options = {
        "negative_slope": pick([0.2, -0.5, 1.5]),
        "residual": pick([False, True]),
        "activation": pick([None, F.elu, torch.nn.ReLU(), torch.tanh, torch.nn.PReLU()]),
        "bias": pick([False, True]),
        "allow_zero_in_degree": True,
    }
    if name == "GATv2Conv":
        options["share_weights"] = pick([False, True])
    theirs, ours = both(
        name, (inputs, own_inputs) if own_inputs else inputs, width, heads, **options
    )

    torch.manual_seed(seed)
    graph = random_graph(kind, pick([torch.int32, torch.int64]))
    between = pick([(), (), (2,), (2, 3)]) if name == "GATConv" else ()
    senders = random_features(random, graph.num_src_nodes(), *between, inputs)
    receivers = random_features(random, graph.num_dst_nodes(), *between, own_inputs or inputs)
    weighted = name == "GATConv" and not between and pick([False, True])
    extra = {"edge_weight": torch.randn(graph.num_edges(), requires_grad=True)} if weighted else {}
    attention = pick([False, True])

    def call(layer):
        feat = (senders, receivers) if paired else senders
        result = layer(graph, feat, get_attention=attention, **extra)
        return result if attention else [result]

    assert_same(theirs, ours, call, [senders, receivers, *extra.values()])


@each_layer
def test_a_node_without_edges_is_dgls_error_until_allowed(name):
    theirs, ours = both(name, 3, 2, 2)
    graph, x = dgl.graph(([0], [1])), torch.randn(2, 3)
    with pytest.raises(dgl.DGLError, match="0-in-degree nodes"):
        ours(graph, x)
    for layer in (theirs, ours):
        layer.set_allow_zero_in_degree(True)
    assert_close(ours(graph, x), theirs(graph, x))


@each_layer
def test_inside_hetero_graph_conv(name):
    graph = dgl.heterograph(
        {
            ("user", "follows", "user"): ([0, 1, 2, 0], [1, 2, 0, 2]),
            ("user", "plays", "game"): ([0, 1, 2], [0, 0, 1]),
        }
    )
    relations = zip(both(name, 4, 3, 2), both(name, (4, 5), 3, 2), strict=True)
    convs = [dgl.nn.HeteroGraphConv({"follows": a, "plays": b}) for a, b in relations]
    x = {"user": torch.randn(3, 4, requires_grad=True), "game": torch.randn(2, 5)}
    assert_same(*convs, lambda conv: list(conv(graph, x).values()), x.values())


def test_a_graph_that_gains_edges_is_prepared_again():
    theirs, ours = both("GATConv", 3, 2, 2)
    graph, x = dgl.rand_graph(9, 20).add_self_loop(), torch.randn(9, 3)
    for _ in range(2):
        assert_close(ours(graph, x), theirs(graph, x))
        assert_close(ours(graph.add_self_loop(), x), theirs(graph.add_self_loop(), x))
        graph.add_edges([0, 1], [2, 3])


def test_compiles_whole_on_dgl_graphs():
    theirs, ours = both("GATConv", 3, 2, 2, activation=F.elu)
    compiled, x = torch.compile(ours, fullgraph=True, backend="aot_eager"), torch.randn(9, 3)
    for _ in range(2):
        graph = dgl.rand_graph(9, 20).add_self_loop()
        assert_close(compiled(graph, x), theirs(graph, x))


def test_a_pruned_projection_follows_its_updates():
    layers = both("GATConv", 6, 2, 2)
    for layer in layers:
        prune.l1_unstructured(layer.fc, "weight", 0.5)
        layer.fc.weight_orig.data *= 2
    graph, x = dgl.rand_graph(9, 20).add_self_loop(), torch.randn(9, 6)
    assert_same(*layers, lambda layer: [layer(graph, x)])


@each_layer
def test_dgls_own_layers_export_with_their_logits(name):
    hidden = both(name, 5, 4, 3, activation=F.elu, residual=True)[0]
    output = both(name, 12, 3, 4, residual=True)[0]
    raw, x = dgl.rand_graph(20, 150), torch.randn(20, 5)
    raw.add_edges([0, 0], [1, 1])
    for loops, graph in ((True, dgl.AddSelfLoop()(raw)), (False, raw)):
        model = flashgat.export([hidden, output], self_loops=loops)
        logits = flashgat.Predictor(model, flashgat.Graph.from_dgl(raw), x).logits()
        assert_close(torch.tensor(logits), output(graph, hidden(graph, x).flatten(1)).mean(1))


def test_the_citation_model_reaches_its_accuracy(data_folder):
    data = flashgat.load_dataset("cora", data_folder)
    graph = dgl.graph((data.graph.senders.copy(), data.graph.receivers.copy())).add_self_loop()
    x, labels = F.normalize(torch.tensor(data.features), p=1), torch.tensor(data.labels)

    def accuracy(seed):
        torch.manual_seed(seed)
        hidden = flashgat.dgl.GATConv(1433, 8, 8, 0.6, 0.6, activation=F.elu)
        output = flashgat.dgl.GATConv(64, 7, 1, 0.6, 0.6)
        model = torch.nn.ModuleList([hidden, output])
        optimiser = torch.optim.Adam(model.parameters(), lr=0.005, weight_decay=5e-4)
        for _ in range(200):
            optimiser.zero_grad()
            logits = output(graph, hidden(graph, x).flatten(1)).mean(1)
            F.cross_entropy(logits[data.train], labels[data.train]).backward()
            optimiser.step()
        model.eval()
        logits = output(graph, hidden(graph, x).flatten(1)).mean(1)
        return (logits.argmax(1) == labels)[data.test].float().mean().item()

    assert sum(map(accuracy, range(5))) / 5 == pytest.approx(0.819, abs=0.01)
