import pickle

import networkx
import numpy as np
import pytest
import scipy.sparse

import flashgat
from flashgat import Graph


def edges(graph):
    return list(zip(graph.senders.tolist(), graph.receivers.tolist(), strict=True))


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint8, np.uint64, ">i4"])
def test_from_columns_of_any_integer_type(dtype):
    graph = Graph(*np.array([[1, 0], [4, 0]], dtype=dtype).T)
    assert (edges(graph), repr(graph)) == ([(1, 0), (4, 0)], "Graph(nodes=5, edges=2)")


def test_its_edges_are_read_only_and_outlive_it():
    senders = Graph([1, 2], [0, 0]).with_self_loops().senders
    assert (senders.tolist(), senders.flags.writeable) == ([1, 2, 0, 1, 2], False)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([0.5], [1]), "must be integers"),
        (([[0]], [1]), "one axis"),
        (([0, 1], [1]), "both ends"),
        (([0], [3], 3), "receiver 3"),
        (([-1], [0]), "sender -1"),
        (([2**32], [0], 3), "out of range"),
    ],
)
def test_bad_edges_are_named(arguments, words):
    with pytest.raises(flashgat.Error, match=words):
        Graph(*arguments)


def test_a_scipy_row_receives_from_its_columns():
    matrix = scipy.sparse.coo_array(([1, 0, 2, 3], ([0, 0, 1, 1], [2, 1, 0, 0])), shape=(2, 3))
    graph = Graph.from_scipy(matrix)
    assert (edges(graph), graph.sender_count, graph.receiver_count) == ([(2, 0), (0, 1)], 3, 2)
    assert matrix.nnz == 4


def test_networkx_keeps_its_node_order_and_directions():
    pairs = [("b", "a"), ("a", "a"), ("b", "a")]
    assert edges(Graph.from_networkx(networkx.DiGraph(pairs))) == [(0, 1), (1, 1)]
    assert edges(Graph.from_networkx(networkx.Graph(pairs))) == [(0, 1), (1, 0), (1, 1)]
    assert edges(Graph.from_networkx(networkx.MultiDiGraph(pairs))) == [(0, 1), (0, 1), (1, 1)]
    assert Graph.from_networkx(networkx.empty_graph(3)).sender_count == 3


@pytest.mark.parametrize("hops", [0, 1, 3])
def test_padded_batches_equal_matrix_powers(hops):
    adjacency, sizes = np.random.default_rng(0).random((3, 6, 6)) < 0.2, [6, 4, 0]
    used = np.arange(6) < np.array(sizes)[:, None]
    steps = (adjacency & used[:, :, None] & used[:, None, :]) + np.eye(6)
    reach = np.linalg.matrix_power(steps, hops) > 0
    bias = flashgat.adj_to_bias(adjacency, sizes, hops)
    np.testing.assert_array_equal(bias, np.where(reach, 0, -1e9))
    expected = edges(Graph.from_scipy(scipy.sparse.block_diag(list(reach), "csr")))
    assert edges(Graph.from_padded(adjacency, sizes, hops)) == expected
    assert edges(Graph.from_padded_bias(bias, sizes)) == expected


def test_transforms_batching_and_pickling():
    graph = Graph([0, 0, 1], [1, 1, 2])
    assert edges(graph.merge_duplicates()) == [(0, 1), (1, 2)]
    assert edges(graph.symmetrise()) == [(1, 0), (0, 1), (2, 1), (1, 2)]
    assert (0, 2) in edges(graph.k_hop(2))
    assert edges(Graph.batch([graph, graph]))[3:] == [(3, 4), (3, 4), (4, 5)]
    assert edges(pickle.loads(pickle.dumps(graph))) == edges(graph)
