import os
import pickle

import numpy as np
import pytest
from safetensors.numpy import load_file

from planetoid_files import (
    CLASSES,
    FEATURES,
    NEIGHBOURS,
    NODES,
    TEST_NODES,
    parts,
    write_planetoid,
)


def fingerprint(flashgat, path):
    result = flashgat.json("train", "--dataset", path, "--epochs", 3)
    return result["history"], result["test"], result["edges"]


def test_each_node_gets_its_own_features_neighbours_and_label(flashgat, tiny):
    """One layer of constant attention is a mean over neighbours, which NumPy can check."""
    model = ["--layers", 1, "--score", "constant", "--epochs", 0, "--no-normalise-features"]
    trained = flashgat.json("train", "--dataset", tiny, *model, "--out", "model")
    rows = flashgat.json("predict", "--dataset", tiny, "--model", "model")["predictions"]

    adjacency = np.eye(NODES)
    for node, neighbours in NEIGHBOURS.items():
        adjacency[node, neighbours] = adjacency[neighbours, node] = 1
    weight = load_file(flashgat.folder / "model")["layers.0.weight"]
    scores = np.exp(adjacency / adjacency.sum(1, keepdims=True) @ FEATURES @ weight)
    expected = scores / scores.sum(1, keepdims=True)
    np.testing.assert_allclose([row["probabilities"] for row in rows], expected, atol=1e-6)
    assert trained["edges"] == adjacency.sum() - NODES
    assert trained["test"] == (expected.argmax(1) == CLASSES)[TEST_NODES].mean()


@pytest.mark.parametrize("protocol", ["python2", 3, 4, 5])
def test_every_protocol_gives_the_same_data(flashgat, tiny, protocol):
    other = write_planetoid(flashgat.folder / "other", protocol=protocol)
    assert fingerprint(flashgat, other) == fingerprint(flashgat, tiny)


@pytest.mark.parametrize("protocol", [2, 5])
def test_other_number_types_and_orders_give_the_same_data(flashgat, tiny, protocol):
    values = parts()
    values["ally"] = np.asfortranarray(values["ally"], dtype=np.float64)
    values["ty"] = values["ty"].astype(bool)
    values["allx"] = values["allx"].astype(np.float64)
    values["allx"].indices = values["allx"].indices.astype(np.int64)
    values["graph"] = dict(values["graph"])
    other = write_planetoid(flashgat.folder / "other", protocol=protocol, values=values)
    index = "\ufeff" + "\r\n".join(f" {node} " for node in TEST_NODES) + "\r\n\r\n"
    (other / "ind.tiny.test.index").write_bytes(index.encode())
    assert fingerprint(flashgat, other) == fingerprint(flashgat, tiny)


@pytest.mark.parametrize(
    ("folder", "name", "given"),
    [
        ("root/Cora/raw", "cora", "root"),
        ("root/Cora/raw", "cora", "root/Cora"),
        ("root/Cora/raw", "cora", "root/Cora/raw/ind.cora.x"),
        (".dgl/cora_v2_d697a464", "cora_v2", ".dgl/cora_v2_d697a464"),
    ],
)
def test_folders_of_pyg_and_dgl_work(flashgat, folder, name, given):
    write_planetoid(flashgat.folder / folder, name)
    assert flashgat.json("info", "--dataset", given)["dataset"] == "cora"


def test_a_folder_of_several_sets_asks_which(flashgat, tiny):
    write_planetoid(tiny, "other")
    assert "holds 2 data sets" in flashgat.error("info", "--dataset", tiny)


@pytest.mark.parametrize("part", [*parts(), "test.index"])
def test_a_missing_cut_or_foreign_file_is_named(flashgat, tiny, part):
    file = tiny / f"ind.tiny.{part}"
    whole = file.read_bytes()
    for content in (whole[: len(whole) // 2], b"", b"<html>\nNot found", pickle.dumps([1, 2])):
        file.write_bytes(content)
        assert file.name in flashgat.error("train", "--dataset", tiny)
    file.unlink()
    assert f"{file.name}: No such file" in flashgat.error("train", "--dataset", tiny)


def test_a_pickle_that_calls_a_function_is_refused_unrun(flashgat, tiny):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tiny / "made"),)

    (tiny / "ind.tiny.y").write_bytes(pickle.dumps(MakesFolder()))
    assert "mkdir" in flashgat.error("info", "--dataset", tiny)
    assert not (tiny / "made").exists()


@pytest.mark.parametrize(
    ("part", "value", "words"),
    [
        ("graph", NEIGHBOURS | {0: [10**12]}, "from 0 to 1000000000000"),
        ("graph", dict.fromkeys(range(900), [0] * 900), "longer than the file"),
        ("y", np.array([None, {}]), "NumPy array of numbers"),
        ("ty", np.zeros((3, 3)), "has 10 rows"),
    ],
)
def test_contents_that_do_not_fit_are_refused(flashgat, part, value, words):
    folder = write_planetoid(flashgat.folder / "bad", values=parts() | {part: value})
    assert words in flashgat.error("info", "--dataset", folder)


def test_random_damage_never_crashes(flashgat, tiny):
    random = np.random.default_rng(0)
    for part in ("tx", "ty", "graph"):
        file = tiny / f"ind.tiny.{part}"
        whole = np.frombuffer(file.read_bytes(), np.uint8)
        for _ in range(40):
            damaged = whole.copy()
            damaged[random.integers(len(whole), size=2)] = random.integers(256, size=2)
            file.write_bytes(damaged.tobytes())
            process = flashgat.start("info", "--dataset", tiny)
            process.communicate()
            assert process.returncode in (0, 1)
        file.write_bytes(whole.tobytes())
