import random
import zipfile

import numpy as np
import pytest

from graph_files import Molecules
from tables_fixture import rows_of

QUICK = "--epochs", 3, "--no-baseline"
MODEL = "--model", "model"


@pytest.fixture
def molecules(flashgat):
    return Molecules(flashgat.folder)


def test_tables_with_a_table_of_graphs_are_a_graph_task(flashgat):
    molecules = Molecules(flashgat.folder, 300)
    files = molecules.save_tables(molecules.tables())
    flags = "--target", "active", "--edge-features", "bond", "--epochs", 40, "--out", "model"
    trained = flashgat.json("train", *files, *flags)
    assert (trained["level"], trained["graphs"], trained["test_graphs"]) == ("graph", 300, 30)
    assert trained["report"]["accuracy"]["model"] > 0.9
    assert 'Graph columns not used (see --target): "weight"' in trained["summary"]
    assert flashgat.json("evaluate", *files, *MODEL)["test"] == pytest.approx(trained["test"])

    unlabelled = files[2:]
    rows = rows_of(flashgat.run("predict", *unlabelled, *MODEL)[0])
    assert rows[0] == ["id", "prediction", "p_no", "p_yes"]
    right = [(said == "yes") == molecules.active[int(name[1:])] for name, said, *_ in rows[1:]]
    assert len(right) == 300
    assert np.mean(right) > 0.9
    chosen = rows_of(flashgat.run("predict", *unlabelled, *MODEL, "--graph", "m7,m2")[0])
    assert [row[:2] for row in chosen[1:]] == [rows[8][:2], rows[3][:2]]
    assert 'no graph has the id "m999"' in flashgat.error(
        "predict", *files, *MODEL, "--graph", "m999"
    )


def test_ids_within_each_graph_and_any_order_of_rows_predict_the_same(flashgat, molecules):
    files = molecules.save_tables(molecules.tables())
    flashgat.run(
        "train", *files, "--target", "weight", "--edge-features", "bond", *QUICK, "--out", "model"
    )
    expected = flashgat.json("predict", *files, *MODEL)["predictions"]

    tables = molecules.tables(local_ids=True)
    for rows in tables.values():
        rows[1:] = random.Random(1).sample(rows[1:], len(rows) - 1)
    for row in tables["nodes"][1:]:
        row[1] = 9 - row[1]
    for row in tables["edges"][1:]:
        row[1:3] = 9 - row[2], 9 - row[1]
    found = flashgat.json("predict", *molecules.save_tables(tables), *MODEL)["predictions"]
    assert found == [
        one | {"prediction": pytest.approx(one["prediction"], rel=1e-5)} for one in expected
    ]


def test_a_copy_of_the_target_among_the_nodes_is_no_feature(flashgat, molecules):
    tables = molecules.tables()
    tables["nodes"][0] += ["Active", "outcome"]
    for row in tables["nodes"][1:]:
        row += [molecules.active[int(row[0][1:])]] * 2
    found = flashgat.json("info", *molecules.save_tables(tables), "--target", "active")
    assert found["columns"]["Active"] == "left out: a copy of the graphs' column"
    assert any('"outcome" alone determines the target' in line for line in found["summary"])


def test_embeddings_are_written_as_csv_or_npy(flashgat, molecules):
    files = molecules.save_tables(molecules.tables())
    flashgat.run(
        "train", *files, "--target", "active", *QUICK, "--pooling", "mean,max", "--out", "model"
    )
    predict = "predict", *files, *MODEL
    assert flashgat.run(*predict, "--embeddings", "g.npy", "--node-embeddings", "n.csv")[0] == ""
    graphs = np.load(flashgat.folder / "g.npy")
    assert rows_of((flashgat.folder / "g.ids.csv").read_text()) == [
        ["id"],
        *([f"m{g}"] for g in range(60)),
    ]
    nodes = rows_of((flashgat.folder / "n.csv").read_text())
    assert nodes[0][:3] == ["id", "e0", "e1"]
    own = np.array([row[1:] for row in nodes if row[0].startswith("a11.")], dtype=np.float32)
    np.testing.assert_allclose(graphs[11], [*own.mean(0), *own.max(0)], atol=1e-5)

    assert "would overwrite an input" in flashgat.error(
        *predict, "--embeddings", "graphs.csv", status=2
    )
    twice = "--embeddings", "g.npy", "--out", "g.ids.csv"
    assert "would be written twice" in flashgat.error(*predict, *twice, status=2)


def test_folds_score_every_graph_and_the_model_remembers_its_own(flashgat, molecules):
    data = molecules.save_tu(molecules.tu())
    trained = flashgat.json("train", *data, "--folds", 4, *QUICK, "--out", "model")
    assert (trained["folds"], len(trained["test_by_run"]), trained["test_graphs"]) == (4, 4, 15)
    scored = flashgat.json("evaluate", *data, *MODEL)
    assert (scored["test_graphs"], scored["validation_graphs"]) == (15, 6)
    assert any(scored["test"] == pytest.approx(score) for score in trained["test_by_run"])


def test_a_tu_set_is_read_from_its_archive_or_its_folder(flashgat, molecules):
    zipped = flashgat.json("train", *molecules.save_tu(molecules.tu()), *QUICK)
    assert zipped["columns"] == {"node label": "category", "target": "target"}
    assert 'Edge features: "edge label"' in zipped["summary"]
    zipfile.ZipFile(flashgat.folder / "SET.zip").extractall(flashgat.folder)
    assert flashgat.json("train", "--dataset", "SET/", *QUICK)["history"] == zipped["history"]
    assert "overwrite an input" in flashgat.error(
        "train", "--dataset", "SET", "--out", "SET/SET_A.txt", status=2
    )


def test_ogb_graphs_keep_their_split_and_their_missing_labels(flashgat, molecules):
    parts = molecules.ogb()
    parts["raw/graph-label"] = [
        "," if g % 20 == 0 else f"{a},{'' if g % 3 else 1 - a}"
        for g, a in enumerate(molecules.active)
    ]
    trained = flashgat.json("train", *molecules.save_ogb(parts), *QUICK)
    assert (trained["task"], trained["metric"], trained["classes"]) == ("multi_label", "roc_auc", 2)
    assert [trained[f"{split}_graphs"] for split in ("train", "validation", "test")] == [33, 14, 10]
    assert trained["columns"]["node code 1"] == "category"


def test_ogb_nodes_keep_their_split(flashgat, molecules):
    parts = {
        "raw/edge": [f"{node},{node // 2}" for node in range(1, 40)],
        "raw/node-feat": [f"{node % 7 / 4},{node % 3}" for node in range(40)],
        "raw/node-label": [node % 3 for node in range(40)],
        "raw/num-node-list": [40],
        "raw/num-edge-list": [39],
    }
    for name, first in (("time", 20), ("random", 25)):
        parts |= {
            f"split/{name}/train": range(first),
            f"split/{name}/valid": range(first, 30),
            f"split/{name}/test": range(30, 40),
        }
    data = molecules.save_ogb(parts)
    assert "choose one with --split" in flashgat.error("info", *data, status=2)
    trained = flashgat.json("train", *data, "--split", "time", *QUICK, "--out", "model")
    assert (trained["level"], trained["train_nodes"], trained["features"]) == ("node", 20, 2)
    assert flashgat.json("evaluate", *data, *MODEL)["test"] == pytest.approx(trained["test"])
    assert flashgat.json("info", *data, "--task", "link")["features"] == 2


def changed(parts, name, change):
    lines = change(list(parts[name]))
    return {key: value for key, value in (parts | {name: lines}).items() if value is not None}


@pytest.mark.parametrize("form", ["tu", "ogb"])
def test_a_comma_at_the_end_of_each_row_changes_nothing(flashgat, molecules, form):
    parts, save = getattr(molecules, form)(), getattr(molecules, f"save_{form}")
    clean = flashgat.json("train", *save(parts), *QUICK, "--threads", 1)
    parts = {name: [f"{line}," for line in lines] for name, lines in parts.items()}
    found = flashgat.json("train", *save(parts), *QUICK, "--threads", 1)
    assert (found["columns"], found["report"]) == (clean["columns"], clean["report"])


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("node_labels", lambda lines: lines[1:], "SET_node_labels.txt has"),
        ("edge_labels", lambda lines: [*lines, 0], "SET_edge_labels.txt has"),
        ("graph_labels", lambda lines: lines[1:], '"60" must be the number of a row in'),
        ("graph_labels", lambda lines: [*lines, 1], 'the graph "61" is empty'),
        (
            "A",
            lambda lines: ["1, 100", *lines[1:]],
            'line 1: the edge from "1" to "100" joins two graphs',
        ),
        ("A", lambda lines: [lines[0], "0, 1", *lines[2:]], 'line 2: "0" must be'),
        ("A", lambda lines: [*lines[:-1], "7"], "the row has 1 cells"),
        ("graph_indicator", lambda _: None, "has no file NAME_graph_indicator.txt"),
        ("graph_indicator", lambda _: [], "is empty"),
    ],
)
def test_a_malformed_tu_set_is_refused(flashgat, molecules, name, change, words):
    assert words in flashgat.error(
        "train", *molecules.save_tu(changed(molecules.tu(), name, change))
    )


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("raw/node-feat", lambda lines: lines[1:], "node-feat.csv.gz has"),
        ("raw/graph-label", lambda lines: lines[1:], "graph-label.csv.gz has 59 rows"),
        ("raw/num-edge-list", lambda lines: [lines[0] + 1, *lines[1:]], "edge.csv.gz has"),
        ("raw/num-edge-list", lambda lines: lines[1:], "num-edge-list.csv.gz has 59 rows"),
        ("raw/num-node-list", lambda lines: [10**12, *lines[1:]], "must be a number of nodes"),
        ("raw/edge", lambda lines: ["0,9", *lines[1:]], "line 1: the edge leaves graph 0"),
        ("raw/edge", lambda _: None, "has no edge.csv.gz"),
        ("split/scaffold/test", lambda lines: [*lines, 0], "0 is in the train split already"),
        ("split/scaffold/test", lambda lines: [*lines, 60], "from 0 to 59"),
    ],
)
def test_a_malformed_ogb_set_is_refused(flashgat, molecules, name, change, words):
    assert words in flashgat.error(
        "train", *molecules.save_ogb(changed(molecules.ogb(), name, change))
    )


def test_an_empty_ogb_graph_is_refused(flashgat, molecules):
    molecules.atoms[4] = molecules.bonds[4] = []
    assert 'the graph "4" is empty' in flashgat.error("train", *molecules.save_ogb(molecules.ogb()))


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("edges", lambda rows: [*rows, ["a1.0", "a2.0", "single"]], 'two graphs, "m1" and "m2"'),
        ("graphs", lambda rows: [*rows, ["m60", "no", 1]], 'line 62: the graph "m60" is empty'),
        ("graphs", lambda rows: [*rows, rows[1]], "give each graph one row"),
        ("nodes", lambda rows: [row[1:] for row in rows], "name it with --graph-id"),
        ("nodes", lambda rows: [*rows, ["", "lone", "C"]], 'the id in column "graph_id" is empty'),
    ],
)
def test_malformed_tables_of_graphs_are_refused(flashgat, molecules, name, change, words):
    files = molecules.save_tables(changed(molecules.tables(), name, change))
    assert words in flashgat.error("train", *files, "--target", "active")


def test_the_published_sets_are_read_whole(flashgat, data_folder):
    for path, counts in {
        "tu/PROTEINS.zip": (1113, 43471, 162088, 111),
        "tu/MUTAG.zip": (188, 3371, 7442, 19),
        "ogb/ogbg_molbace": (1513, 51577, 55768, 152),
    }.items():
        found = flashgat.json("info", "--dataset", data_folder / path)
        assert tuple(found[key] for key in ("graphs", "nodes", "edges", "test_graphs")) == counts
