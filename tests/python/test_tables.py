import _thread
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest

pd = pytest.importorskip("pandas")

import flashgat

EXAMPLES = Path(__file__).parents[2] / "examples" / "churn"
FILES = EXAMPLES / "calls.csv", EXAMPLES / "customers.csv"


@pytest.fixture
def frames():
    """With pandas' own types for numbers, dates, booleans, categories and empty cells."""
    calls = pd.read_csv(FILES[0], dtype={"from": str, "to": str})
    types = {"id": str, "plan": "category", "complaints": "Int64"}
    options = {"keep_default_na": False, "na_values": "", "parse_dates": ["joined"]}
    return calls, pd.read_csv(FILES[1], dtype=types, **options).set_index("id")


def train(*parts, target="churned", **settings):
    return flashgat.train(flashgat.Tables(*parts, target=target, **settings), epochs=6)


def test_frames_files_and_the_program_give_one_model(frames, program, tmp_path):
    words = "--edges", FILES[0], "--nodes", FILES[1], "--target", "churned", "--epochs", "6"
    subprocess.run([program, "train", *words, "--out", tmp_path / "cli"], check=True)
    for parts in (frames, FILES):
        trained = train(*parts)
        trained.model.save(tmp_path / "python")
        assert (tmp_path / "python").read_bytes() == (tmp_path / "cli").read_bytes()
    assert set(trained.report["roc_auc"]) == {"model", "constant", "without_graph"}
    assert "binary classification" in trained.summary
    assert trained.model.evaluate(flashgat.Tables(*frames))["roc_auc"]["model"] == trained.test


def test_predictions_come_back_by_id(frames):
    model, tables = train(*frames).model, flashgat.Tables(*frames)
    table = pd.DataFrame(model.predict_table(tables)).set_index("id")
    assert list(table.columns) == ["prediction", "p_no", "p_yes"]
    assert list(table.index) == sorted(frames[1].index)
    some = list(table.index[[7, 3]])
    chances = flashgat.Predictor(model, tables).probabilities(some)
    np.testing.assert_allclose(chances[:, 1], table.p_yes[some], atol=1e-6)
    assert model.embeddings(tables).shape == (600, 64)
    assert len(model.attention(tables).layers) == 2
    assert train(*frames, target="monthly_bill").model.predict(tables).shape == (600,)
    with pytest.raises(flashgat.UsageError, match="Tables"):
        model.predict(flashgat.Graph([0], [1]), np.zeros((2, 11)))


def test_dicts_of_columns_with_a_matrix_of_features():
    x = np.random.default_rng(0).normal(5, 3, (90, 4))
    edges = {"a": np.arange(89), "b": np.arange(1.0, 90)}
    nodes = {
        "key": list(range(90)),
        "big": [None if i < 5 else v > 5 for i, v in enumerate(x[:, 0])],
    }
    tables = flashgat.Tables(edges, nodes, x, target="big", from_="a", to="b")
    assert flashgat.train(tables, epochs=60, baseline=False).test > 0.9


def test_pandas_own_types_keep_their_meaning(frames):
    calls, customers = frames
    customers = customers.rename_axis(None).assign(
        shop=pd.Categorical(np.arange(600) % 4),
        wait=pd.to_timedelta(np.arange(600) % 50, unit="h"),
        tags=[["a", "b"][: 1 + i % 2] for i in range(600)],
    )
    summary = flashgat.Tables(calls, customers, target="tags", exclude=None).summary()
    assert 'Categories: "country", "plan", "shop"' in summary
    assert '"monthly_bill", "wait"' in summary
    assert "multi-label classification with 2 labels" in summary


def test_errors_name_the_row_and_warnings_are_pythons(frames):
    calls, customers = frames
    with pytest.warns(UserWarning, match='"copy" alone determines'):
        train(calls, customers.assign(copy=customers.churned))
    customers.loc[customers.index[4], "monthly_bill"] = np.inf
    with pytest.raises(flashgat.Error, match='the nodes, row 5: "inf"'):
        train(calls, customers)


def test_ctrl_c_keeps_the_best_so_far_and_a_checkpoint(tmp_path):
    tables = flashgat.Tables(*FILES, target="churned")
    options = {"patience": 10**8, "checkpoint": tmp_path / "state", "baseline": False}
    threading.Timer(1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt) as interrupt:
        flashgat.train(tables, epochs=10**8, **options)
    so_far = interrupt.value.trained
    resumed = flashgat.train(tables, epochs=len(so_far.history) + 2, resume=True, **options)
    assert resumed.history[:-2] == so_far.history
