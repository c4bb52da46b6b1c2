import numpy as np
import pandas as pd
import pytest

import flashgat

QUICK = {"epochs": 3, "baseline": False}


def paths(count=200):
    """Paths of 2 to 9 nodes, each with one feature."""
    random = np.random.default_rng(0)
    sizes = random.integers(2, 10, count)
    graphs = [flashgat.Graph(np.arange(size - 1), np.arange(1, size)) for size in sizes]
    owners = np.repeat(np.arange(count), sizes)
    return graphs, owners, random.standard_normal((len(owners), 1))


def grouped_edges():
    random = np.random.default_rng(0)
    first = random.integers(90, size=900)
    return first, random.integers(10, size=900) * 6 + first % 6


def test_a_label_for_each_graph_is_a_graph_task():
    graphs, owners, features = paths()
    labels = np.where(np.bincount(owners, features[:, 0]) > 0, "up", "down")
    data = flashgat.Dataset(flashgat.Graph.batch(graphs), features, labels, graph_of_node=owners)
    trained = flashgat.train(data, epochs=40)
    assert trained.report["roc_auc"]["model"] == trained.test > 0.9

    predictor = flashgat.Predictor(trained.model, data)
    assert np.mean(predictor.predict() == labels) > 0.85
    alone = flashgat.Predictor(trained.model, graphs[7], features[owners == 7])
    np.testing.assert_allclose(alone.logits(), predictor.logits([7]), atol=1e-5)
    assert predictor.embeddings().shape[0] == len(predictor.ids) == 200
    assert predictor.node_embeddings().shape[0] == len(owners)
    with pytest.raises(flashgat.Error, match="graph 200, but the data has 200 graphs"):
        predictor.logits([200])


def test_graph_regression_reads_edge_features_and_cross_validates():
    graphs, owners, features = paths()
    graph = flashgat.Graph.batch(graphs)
    data = flashgat.Dataset(
        graph,
        features,
        np.bincount(owners) + 0.5,
        graph_of_node=owners,
        task="regression",
        edge_features=np.ones(graph.edge_count),
    )
    folds = flashgat.cross_validate(data, 3, epochs=40, pooling="sum")
    assert [fold.metric for fold in folds] == ["mae"] * 3
    assert all(fold.test < fold.report["mae"]["constant"] / 2 for fold in folds)
    with pytest.raises(flashgat.Error, match="1 features for each edge"):
        folds[0].model.predict(graphs[0], features[owners == 0])


def test_frames_of_graphs():
    _, owners, features = paths(40)
    nodes = pd.DataFrame({"id": range(len(owners)), "compound": owners + 100, "x": features[:, 0]})
    inside = np.flatnonzero(np.diff(owners) == 0)
    edges = {"source": inside, "target": inside + 1}
    graphs = pd.DataFrame({"compound": range(100, 140), "toxic": [True, False] * 20})
    trained = flashgat.train(flashgat.Tables(edges, nodes, graphs=graphs), **QUICK)
    columns = trained.model.predict_table(flashgat.Tables(edges, nodes))
    assert columns["id"].tolist() == [str(number) for number in range(100, 140)]


@pytest.mark.parametrize("bipartite", [False, True])
def test_links_from_arrays(bipartite):
    senders, receivers = grouped_edges()
    graph = flashgat.Graph(senders, receivers, (90, 60) if bipartite else 90)
    trained = flashgat.train(flashgat.Dataset(graph, task="link"))
    assert trained.test > 0.8
    assert trained.report["hits@20"]["model"] > 0.5

    predictor = flashgat.Predictor(trained.model, graph)
    top = pd.DataFrame(predictor.top_links(2, nodes=[4, 80]))
    assert top[["id", "rank"]].values.tolist() == [[4, 1], [4, 2], [80, 1], [80, 2]]
    assert (top.prediction % 6 == top.id % 6).all()
    np.testing.assert_allclose(
        predictor.link_probabilities(top.id, top.prediction), top.probability, atol=1e-5
    )
    assert [len(rows) for rows in predictor.sides] == [90, 60 if bipartite else 90]
    with pytest.raises(flashgat.UsageError, match="scores pairs"):
        predictor.predict()


def test_links_from_frames_keep_their_ids():
    users, items = grouped_edges()
    tables = flashgat.Tables({"user": users + 5, "item": items})
    model = flashgat.train(tables, task="link", **QUICK).model
    top = pd.DataFrame(model.predict_table(tables))
    assert len(top) == 900
    assert set(top.prediction) <= set(map(str, items))
    logits = flashgat.Predictor(model, tables).link_logits(top.id, top.prediction)
    np.testing.assert_allclose(logits, top.logit, atol=1e-4)
    assert set(model.evaluate(tables)) == {"roc_auc", "hits@1", "hits@10", "hits@20", "mrr"}


def test_the_links_of_a_named_set():
    trained = flashgat.train("demo", task="link", seed=2, **QUICK)
    assert trained.model.evaluate(flashgat.Tables("demo"))["roc_auc"]["model"] == trained.test


def test_published_graphs_load_as_arrays(data_folder):
    data = flashgat.load_dataset(data_folder / "tu/MUTAG.zip")
    assert (data.task, len(data.labels), len(data.edge_features)) == ("graph", 188, 7442)
    from_file = flashgat.train(data_folder / "tu/MUTAG.zip", **QUICK)
    assert flashgat.train(data, **QUICK).history[-1].train_loss == from_file.history[-1].train_loss


def test_explanations_use_the_tables_ids(tmp_path):
    users, items = grouped_edges()
    tables = flashgat.Tables({"user": users + 500, "item": items}, task="link")
    predictor = flashgat.Predictor(flashgat.train(tables, **QUICK).model, tables)
    edges = pd.DataFrame(predictor.explain(507))
    assert set(edges.source) == set(map(str, items[users == 7]))
    assert edges.change.is_monotonic_decreasing
    predictor.save_attention(tmp_path / "attention.csv", nodes=[507])
    means = (
        pd.read_csv(tmp_path / "attention.csv", dtype={"source": str})
        .groupby("source")
        .attention.mean()
    )
    np.testing.assert_allclose(means[edges.source], edges.attention, atol=1e-6)
    assert [len(heads) for heads in predictor.entropy()] == [4, 4]
