import dataclasses
import json
import os
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import scipy.sparse
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal

import flashgat


@pytest.fixture(scope="module")
def demo():
    return flashgat.load_dataset("demo")


@pytest.fixture(scope="module")
def numbers(demo):
    return np.unique(demo.labels, return_inverse=True)[1]


@pytest.fixture(scope="module")
def model():
    return flashgat.train("demo", epochs=30).model


def losses(data, **options):
    return [epoch.train_loss for epoch in flashgat.train(data, epochs=5, **options).history]


def test_settings_mean_what_the_programs_flags_do(program):
    flags = "--heads 2,3 --score gatv2 --share-weights --learning-rate 0.01 --epochs 9 --seed 3"
    command = [program, "train", "--dataset", "demo", "--json", *flags.split()]
    printed = json.loads(subprocess.check_output(command))
    settings = {"heads": [2, 3], "score": "gatv2", "share_weights": True, "learning_rate": 0.01}
    trained = flashgat.train("demo", epochs=9, seed=3, **settings)
    assert (trained.metric, trained.test) == (printed["metric"], printed["test"])
    assert [e.train_loss for e in trained.history] == [e["train_loss"] for e in printed["history"]]
    assert "learning_rate (X)" in flashgat.train.__doc__
    with pytest.raises(flashgat.UsageError, match="unknown recipe option"):
        flashgat.train("demo", hedas=2)


def test_every_form_of_the_same_data_trains_alike(demo, numbers):
    expected = losses("demo")
    names = demo.labels
    unseen = ~np.isin(np.arange(len(names)), demo.train)
    for changes in (
        {},
        {"features": scipy.sparse.coo_matrix(demo.features)},
        {"features": np.asfortranarray(demo.features, dtype=np.float64)},
        {"labels": 1000 * numbers[:, None] + 7},
        {"labels": np.where(unseen, np.nan, numbers)},
        {"labels": np.where(unseen, -1, numbers)},
        {"labels": [np.nan if gone else name for gone, name in zip(unseen, names, strict=True)]},
        {"train": ~unseen},
    ):
        assert_allclose(losses(dataclasses.replace(demo, **changes)), expected, rtol=1e-6)


def test_without_splits_nodes_are_dealt_and_predictions_are_labels(demo, numbers):
    names = 2000 - numbers
    trained = flashgat.train(flashgat.Dataset(demo.graph, demo.features, names), epochs=40)
    assert min(trained.validation, trained.test) > 0.85
    assert np.mean(trained.model.predict(demo.graph, demo.features) == names) > 0.85


def test_held_out_labels_never_join_the_default_training_split(demo):
    changed = demo.labels.copy()
    changed[demo.test] = changed[0]
    given = [
        flashgat.Dataset(demo.graph, demo.features, y, test=demo.test)
        for y in (demo.labels, changed)
    ]
    assert losses(given[0]) == losses(given[1])


def test_several_labels_for_each_node(demo, numbers):
    labels = np.stack([numbers < 2, numbers % 2 == 0], 1)
    trained = flashgat.train(dataclasses.replace(demo, labels=labels))
    assert trained.metric == "micro_f1"
    assert np.mean(trained.model.predict(demo.graph, demo.features) == labels) > 0.85


def test_bad_data_is_named(demo, numbers):
    for changes, words in [
        ({"labels": numbers + 0.5}, "must be classes"),
        ({"labels": np.where(numbers > 1, 1, -1)}, "-1 means missing"),
        ({"labels": demo.labels[:-1]}, "labels"),
        ({"features": demo.features[0]}, r"\[nodes, F\]"),
        ({"features": demo.features * np.nan}, "NaN"),
        ({"test": demo.train}, "again in the test split"),
        ({"test": numbers % 2}, "looks like a mask"),
        ({"test": [2**32]}, "test has node 4294967296"),
    ]:
        with pytest.raises(flashgat.Error, match=words):
            flashgat.train(dataclasses.replace(demo, **changes))


def test_a_saved_model_predicts_the_same_for_all_or_some_nodes(demo, model, tmp_path):
    model.save(tmp_path / "model")
    logits = flashgat.Predictor(model, demo.graph, demo.features).logits()
    loaded = flashgat.Predictor(flashgat.load(tmp_path / "model"), demo.graph, demo.features)
    assert_array_equal(loaded.logits(), logits)
    assert_array_equal(loaded.predict([7, 3]), model.classes[logits[[7, 3]].argmax(1)])
    assert_allclose(loaded.probabilities(), scipy.special.softmax(logits, 1), atol=1e-6)
    copied = pickle.loads(pickle.dumps(model))
    assert_array_equal(copied.predict(demo.graph, demo.features), loaded.predict())
    assert loaded.predict([]).shape == (0,)
    with pytest.raises(flashgat.Error, match="missing"):
        flashgat.load(tmp_path / "missing")


def test_embeddings_and_attention(demo, model):
    embeddings = model.embeddings(demo.graph, demo.features)
    assert embeddings.shape == (len(demo.labels), 64)
    assert_allclose(model.embeddings(demo.graph, demo.features, [5]), embeddings[[5]], atol=1e-6)
    graph, layers = model.attention(demo.graph, demo.features)
    assert [layer.shape for layer in layers] == [(graph.edge_count, 8), (graph.edge_count, 1)]
    assert_allclose(np.bincount(graph.receivers, layers[0][:, 3]), 1, atol=1e-5)


def test_the_bar_shows_only_when_asked_or_watched(capsys):
    flashgat.train("demo", epochs=3)
    assert capsys.readouterr() == ("", "")
    flashgat.train("demo", epochs=3, progress=True)
    assert "epoch 0, loss" in capsys.readouterr().err


def test_another_thread_can_run_and_interrupt_training():
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        flashgat.train("demo", epochs=10**9)


def test_a_model_that_reads_labels_must_be_given_them():
    data = flashgat.load_dataset("demo")
    model = flashgat.train(data, label_input="always", epochs=1).model
    assert flashgat.Predictor(model, data).predict().shape == (3000,)
    with pytest.raises(flashgat.UsageError, match="Dataset"):
        model.predict(data.graph, data.features)


def test_numpy_is_the_only_package_needed():
    script = "import sys, flashgat; print(*{'torch', 'scipy', 'networkx'} & set(sys.modules))"
    folder = os.path.dirname(flashgat.__path__[0])
    assert subprocess.check_output([sys.executable, "-c", script], cwd=folder) == b"\n"
