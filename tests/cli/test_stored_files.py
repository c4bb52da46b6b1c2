"""Files of each format version, as that version wrote them. Never write them again."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tables_fixture import rows_of

FIXTURES = Path(__file__).parents[1] / "fixtures"
TABLES = "--edges", FIXTURES / "edges.csv", "--nodes", FIXTURES / "nodes.csv"
TRAINING = (
    "--target grade --edge-weight weight --edge-features weight --label-input always --norm batch"
    " --input-width 4 --heads 2 --widths 2 --activation elu --patience 100000 --no-baseline"
)


def test_a_model_of_version_2_still_predicts_and_finds_its_split(flashgat):
    model = "--model", FIXTURES / "model-v2.safetensors"
    found = np.array(rows_of(flashgat.run("predict", *TABLES, *model)[0]))
    expected = np.array(rows_of((FIXTURES / "model-v2.csv").read_text()))
    assert found[0].tolist() == expected[0].tolist()
    assert found[:, :2].tolist() == expected[:, :2].tolist()
    np.testing.assert_allclose(
        found[1:, 2:].astype(float), expected[1:, 2:].astype(float), atol=1e-5
    )
    assert flashgat.json("evaluate", *TABLES, *model)["test_loss"] == pytest.approx(
        0.977971, abs=1e-5
    )


def test_a_checkpoint_of_version_1_still_resumes(flashgat):
    shutil.copy(FIXTURES / "checkpoint-v1.safetensors", flashgat.folder / "model.checkpoint")
    words = "train", *TABLES, *TRAINING.split(), "--epochs", 14, "--out", "model", "--resume"
    assert "Going on from" in flashgat.run(*words)[1]
    resumed = flashgat.json("evaluate", *TABLES, "--model", "model")
    assert resumed["test_loss"] == pytest.approx(0.977971, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("links", (*TABLES, "--top", 1)),
        ("graphs", ("--edges", FIXTURES / "bonds.csv", "--nodes", FIXTURES / "atoms.csv")),
    ],
)
def test_models_of_version_3_still_predict(flashgat, name, data):
    model = "--model", FIXTURES / f"model-v3-{name}.safetensors"
    found = np.array(rows_of(flashgat.run("predict", *data, *model)[0]))
    expected = np.array(rows_of((FIXTURES / f"model-v3-{name}.csv").read_text()))
    assert found[:, :2].tolist() == expected[:, :2].tolist()
    np.testing.assert_allclose(
        found[1:, 2:].astype(float), expected[1:, 2:].astype(float), atol=1e-4
    )


def test_a_model_of_version_3_still_finds_its_fold(flashgat):
    scored = flashgat.json("evaluate", *TABLES, "--model", FIXTURES / "model-v3-links.safetensors")
    assert scored["test_loss"] == pytest.approx(0.679734, abs=1e-4)
