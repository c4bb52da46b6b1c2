import csv
import io
import json
import zipfile
import zlib

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

DEMO = ["--dataset", "demo"]


@pytest.fixture
def trained(flashgat):
    return flashgat.json("train", *DEMO, "--epochs", 20, "--out", "model")


def read_csv(text):
    return list(csv.reader(io.StringIO(text)))


def test_evaluate_and_predict_agree_with_training(flashgat, trained):
    assert flashgat.json("evaluate", *DEMO, "--model", "model")["test"] == trained["test"]

    flashgat.run("predict", *DEMO, "--model", "model", "--out", "out.csv")
    header, *rows = read_csv((flashgat.folder / "out.csv").read_text())
    assert header[:3] == ["id", "prediction", "p_algebra"]
    assert [row[0] for row in rows] == [str(node) for node in range(3000)]
    # The demo's test nodes are the last thousand, and node n has class n mod 6.
    right = [f"p_{row[1]}" == header[2 + int(row[0]) % 6] for row in rows[2000:]]
    assert np.mean(right) == trained["test"]

    _, *few = read_csv(flashgat.run("predict", *DEMO, "--model", "model", "--node", "17,4")[0])
    for row, node in zip(few, (17, 4), strict=True):
        assert row[:2] == rows[node][:2]
        np.testing.assert_allclose(np.float32(row[2:]), np.float32(rows[node][2:]), atol=1e-5)


def test_the_safetensors_package_reads_and_copies_the_file(flashgat, trained):
    tensors = load_file(flashgat.folder / "model")
    with safe_open(flashgat.folder / "model", "np") as file:
        metadata = file.metadata()
    assert tensors["layers.0.weight"].shape == (600, 64)
    assert json.loads(metadata["model"])["classes"][0] == "algebra"
    contents = metadata["model"].encode() + b"".join(tensors[n].tobytes() for n in sorted(tensors))
    assert metadata["crc32"] == f"{zlib.crc32(contents):08x}"

    save_file(tensors, flashgat.folder / "copy", metadata)
    assert flashgat.json("evaluate", *DEMO, "--model", "copy")["test"] == trained["test"]
    save_file(tensors, flashgat.folder / "foreign")
    assert "not a flashgat model" in flashgat.error("info", "--model", "foreign")


def test_info_describes_a_model(flashgat, trained):
    out, _ = flashgat.run("info", "--model", "model")
    assert f"{600 * 64 + 3 * 64 + 64 * 6 + 3 * 6} parameters" in out
    assert "Layer 0: gat, 600 inputs, 8×8 concatenated, elu" in out


@pytest.mark.parametrize("verb", ["evaluate", "predict"])
def test_data_of_another_width_is_refused(flashgat, trained, tiny, verb):
    message = flashgat.error(verb, "--dataset", tiny, "--model", "model")
    assert "takes 600 features for each node, but the data has 30" in message


def test_an_output_never_overwrites_an_input(flashgat, trained, tiny):
    for out in ("./model", tiny / "ind.tiny.x"):
        words = ["predict", "--dataset", tiny, "--model", "model", "--out", out]
        assert "overwrite" in flashgat.error(*words, status=2)


def ppi_members():
    """Two graphs of five nodes in each split, in the layout of ppi.zip."""
    random = np.random.default_rng(0)
    links = [{"source": node, "target": node // 5 * 5} for node in range(10)]
    members = {}
    for split in ("train", "valid", "test"):
        members[f"{split}_graph.json"] = json.dumps({"nodes": [], "links": links}).encode()
        features = random.normal(size=(10, 4))
        arrays = {"feats": features, "labels": features[:, :3] > 0, "graph_id": np.arange(10) // 5}
        for part, array in arrays.items():
            np.save(file := io.BytesIO(), array)
            members[f"{split}_{part}.npy"] = file.getvalue()
    return members


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_ppi_is_read_packed_or_unpacked_and_takes_the_papers_recipe(flashgat):
    packed = write_zip(flashgat.folder / "ppi.zip", ppi_members())
    zipfile.ZipFile(packed).extractall(flashgat.folder / "root" / "raw")
    flags = ["--epochs", 2, "--widths", 4, "--out", "model"]
    first, second = (flashgat.json("train", "--dataset", at, *flags) for at in (packed, "root"))
    assert first["history"] == second["history"]
    assert (first["metric"], first["graphs"], first["edges"]) == ("micro_f1", 6, 48)
    assert "Layer 2: gat, 16 inputs, 6×3 averaged" in flashgat.run("info", "--model", "model")[0]

    _, *rows = read_csv(flashgat.run("predict", "--dataset", packed, "--model", "model")[0])
    for row in rows:
        assert row[1] == "|".join(str(c) for c in range(3) if float(row[2 + c]) > 0.5)


def test_a_bad_ppi_archive_is_named(flashgat):
    members = ppi_members()
    packed = write_zip(flashgat.folder / "ppi.zip", members)
    packed.write_bytes(packed.read_bytes()[:700])
    assert "not a whole archive" in flashgat.error("info", "--dataset", packed)
    write_zip(packed, members | {"test_feats.npy": b"1,2,3"})
    assert '"test_feats.npy": not a NumPy' in flashgat.error("info", "--dataset", packed)
    del members["valid_graph.json"]
    write_zip(packed, members)
    assert "has no valid_graph.json" in flashgat.error("info", "--dataset", packed)
