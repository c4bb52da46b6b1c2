import random

import numpy as np
import pytest

from tables_fixture import as_text, rows_of

LINK = "--task", "link"
QUICK = "--epochs", 3, "--no-baseline"
MODEL = "--model", "model"


def grouped_pairs(first="n{}", second="n{}", count=900):
    """Both ends of a pair are alike modulo 6."""
    draw = random.Random(0)
    pairs = [(a := draw.randrange(120), draw.randrange(20) * 6 + a % 6) for _ in range(count)]
    return [[first.format(a), second.format(b)] for a, b in pairs]


def save(flashgat, name, rows):
    (flashgat.folder / f"{name}.csv").write_text(as_text(rows))
    return f"--{name}", f"{name}.csv"


def test_links_are_learned_listed_and_scored(flashgat):
    pairs = grouped_pairs()
    edges = save(flashgat, "edges", [["source", "target"], *pairs])
    trained = flashgat.json("train", *edges, *LINK, "--out", "model")
    assert trained["metric"] == "roc_auc"
    assert trained["test"] > 0.85
    assert list(trained["report"]) == ["roc_auc", "hits@1", "hits@10", "hits@20", "mrr"]
    assert trained["report"]["mrr"]["model"] > 2 * trained["report"]["mrr"]["constant"]
    scored = flashgat.json("evaluate", *edges, *MODEL)
    assert scored["test"] == trained["test"]
    assert scored["report"]["mrr"]["model"] == trained["report"]["mrr"]["model"]

    header, *top = rows_of(flashgat.run("predict", *edges, *MODEL, "--top", 2)[0])
    assert header == ["id", "prediction", "rank", "probability", "logit"]
    assert [row[2] for row in top] == ["1", "2"] * 120
    assert not any(row[:2] in pairs or row[1::-1] in pairs or row[0] == row[1] for row in top)
    assert np.mean([int(row[0][1:]) % 6 == int(row[1][1:]) % 6 for row in top]) > 0.9

    asked = save(flashgat, "pairs", [row[1::-1] for row in top[::-1]])
    header, *scores = rows_of(flashgat.run("predict", *edges, *MODEL, *asked, "--no-header")[0])
    assert header == ["source", "target", "probability", "logit"]
    assert [row[:2] for row in scores] == [row[1::-1] for row in top[::-1]]
    assert [float(row[3]) for row in scores] == pytest.approx(
        [float(row[4]) for row in top[::-1]], abs=1e-4
    )

    flashgat.run("predict", *edges, *MODEL, "--embeddings", "z.npy")
    z = np.load(flashgat.folder / "z.npy")
    offsets = [float(row[4]) - z[int(row[0][1:])] @ z[int(row[1][1:])] for row in top]
    assert np.ptp(offsets) < 1e-3

    save(flashgat, "pairs", [["source", "target"], ["n1", "n2"], ["n1", "nobody"]])
    assert 'pairs.csv, line 3: no node has the id "nobody"' in flashgat.error(
        "predict", *edges, *MODEL, *asked
    )
    assert "need their split" in flashgat.error(
        "evaluate", *edges, *MODEL, "--split", "none", status=2
    )


def test_mirrored_repeated_and_reordered_rows_give_the_same_model(flashgat):
    pairs = grouped_pairs()
    models = []
    for rows in (pairs, [pair[::-1] for pair in pairs[::-1]] + pairs[:300]):
        edges = save(flashgat, "edges", [["source", "target"], *rows])
        flashgat.run("train", *edges, *LINK, *QUICK, "--out", "model")
        models.append((flashgat.folder / "model").read_bytes())
    assert models[0] == models[1]


def test_a_given_split_holds_out_both_directions(flashgat):
    pairs = sorted({tuple(sorted(pair)) for pair in grouped_pairs() if pair[0] != pair[1]})
    rows = [[a, b, "train"] for a, b in pairs] + [[b, a, "test"] for a, b in pairs[::10]]
    edges = save(flashgat, "edges", [["source", "target", "split"], *rows])
    found = flashgat.json("train", *edges, *LINK, *QUICK)
    assert found["test_edges"] == len(pairs[::10])
    assert found["train_edges"] + found["validation_edges"] == len(pairs) - len(pairs[::10])


def test_users_and_items_have_their_own_ids_and_tables(flashgat):
    pairs = grouped_pairs("{}", "{}")
    data = (
        *save(flashgat, "edges", [["user_id", "movie_id"], *pairs]),
        *save(flashgat, "nodes", [["user_id", "kind"], *([n, f"k{n % 6}"] for n in range(121))]),
        *save(flashgat, "to-nodes", [["id", "kind"], *([n, f"g{n % 6}"] for n in range(126))]),
    )
    trained = flashgat.json("train", *data, *LINK, "--no-baseline", "--out", "model")
    assert (trained["nodes"], trained["columns"]) == (
        247,
        {"kind": "category", "to kind": "category"},
    )
    assert trained["test"] > 0.85
    top = flashgat.json("predict", *data, *MODEL, "--node", 7, "--top", 500)["predictions"]
    seen = {item for user, item in pairs if user == "7"}
    assert {row["prediction"] for row in top} == {str(item) for item in range(126)} - seen
    assert int(top[0]["prediction"]) % 6 == 1

    header, *rows = rows_of(flashgat.run("explain", *data, *MODEL, "--top", 1, "--out", "-")[0])
    assert header[-1] == "target_side"
    assert len({(*row[1:4], row[-1]) for row in rows}) == len(rows) == 247 * 8

    flashgat.run("predict", *data, *MODEL, "--embeddings", "z.csv")
    rows = rows_of((flashgat.folder / "z.csv").read_text())
    assert [rows[i][:2] for i in (0, 1, 122)] == [["id", "side"], ["0", "from"], ["0", "to"]]


@pytest.mark.parametrize(
    ("header", "forms", "flags", "nodes", "bipartite"),
    [
        (["source", "target"], ("{}", "{}"), (), 120, False),
        (["follower_id", "followee_id"], ("{}", "{}"), (), 120, False),
        (["user_a", "user_b"], ("{}", "{}"), ("--from", "user_a", "--to", "user_b"), 120, False),
        (["boss", "worker"], ("n{}", "n{}"), ("--header",), 120, False),
        (["source", "target"], ("u{}", "i{}"), (), 240, True),
        (["userId", "itemId"], ("{}", "{}"), (), 240, True),
        (["source", "target"], ("{}", "{}"), ("--bipartite",), 240, True),
        (["author", "paper"], ("{}", "{}"), ("--no-bipartite",), 120, False),
    ],
)
def test_two_kinds_of_node_are_told_from_one(flashgat, header, forms, flags, nodes, bipartite):
    edges = save(flashgat, "edges", [header, *grouped_pairs(*forms, count=2000)])
    found = flashgat.json("info", *edges, *LINK, *flags)
    assert found["nodes"] == nodes
    assert bipartite == (
        "Target: links between the two sides of a bipartite graph" in found["summary"]
    )


@pytest.mark.parametrize("header", ["author,paper", "u,i", "drug_id,target_id", "student,study"])
def test_numbers_that_may_be_one_kind_or_two_are_a_question(flashgat, header):
    edges = save(flashgat, "edges", [header.split(","), *grouped_pairs("{}", "{}")])
    assert "say which with --no-bipartite or --bipartite" in flashgat.error("info", *edges, *LINK)


@pytest.mark.parametrize("header", [["user_id", "movie_id"], ["author", "paper"]])
def test_sides_are_found_by_their_names(flashgat, header):
    rows = [header, *grouped_pairs("{}", "{}")]
    data = (
        *save(flashgat, "edges", rows),
        *save(flashgat, "nodes", [[header[1], "kind"], *([n, f"k{n % 6}"] for n in range(130))]),
    )
    trained = flashgat.json("train", *data, *LINK, "--bipartite", *QUICK, "--out", "model")
    assert f'Nodes: 130 of "{header[1]}", in nodes.csv' in trained["summary"]
    predict = "predict", *data, *MODEL, *save(flashgat, "pairs", rows[:9])
    expected = flashgat.run(*predict)[0]
    save(flashgat, "edges", [row[::-1] for row in rows])
    save(flashgat, "pairs", [row[::-1] for row in rows[:9]])
    assert flashgat.run(*predict)[0] == expected
    assert flashgat.json("evaluate", *data, *MODEL)["test"] == trained["test"]


def test_one_table_may_list_both_sides(flashgat):
    edges = save(flashgat, "edges", [["source", "target"], *grouped_pairs("u{}", "i{}", 2000)])
    rows = [[f"{side}{n}", f"k{n % 6}"] for side in "ui" for n in range(120)]
    data = *edges, *save(flashgat, "nodes", [["id", "kind"], *rows])
    flashgat.run("train", *data, *LINK, *QUICK, "--out", "model")
    top = flashgat.json("predict", *data, *MODEL, "--top", 1)["predictions"]
    assert [(row["id"][0], row["prediction"][0]) for row in top] == [("u", "i")] * 120


def test_learned_embeddings_follow_the_ids(flashgat):
    pairs = grouped_pairs()
    edges = save(flashgat, "edges", [["source", "target"], *pairs])
    flashgat.run("train", *edges, *LINK, "--epochs", 150, "--no-baseline", "--out", "model")
    save(
        flashgat, "edges", [["source", "target"], *pairs, *(["a", f"n{n}"] for n in (2, 8, 14, 20))]
    )
    top = flashgat.json("predict", *edges, *MODEL, "--node", "a,n3", "--top", 1)["predictions"]
    assert [int(row["prediction"][1:]) % 6 for row in top] == [2, 3]
    save(flashgat, "edges", [["source", "target"], *grouped_pairs("x{}", "x{}")])
    assert "learned its nodes by their ids" in flashgat.error("predict", *edges, *MODEL)


def test_the_links_of_a_named_set(flashgat):
    demo = "--dataset", "demo"
    trained = flashgat.json("train", *demo, *LINK, *QUICK, "--seed", 5, "--out", "model")
    assert flashgat.json("evaluate", *demo, *MODEL)["test"] == trained["test"]
    assert "no target column" in flashgat.error("train", *demo, *LINK, "--target", "x", status=2)
    flashgat.run("train", *demo, "--epochs", 1, "--out", "model")
    assert "--task link" in flashgat.error("predict", *demo, *MODEL, "--top", 1, status=2)


def test_a_published_sets_labels_are_no_features_of_its_links(flashgat, data_folder):
    found = flashgat.json("info", "--dataset", data_folder / "linqs/cora.tgz", *LINK)
    assert found["columns"]["1435"] == "left out: not chosen"
    assert flashgat.json("info", "--dataset", data_folder / "ogb/ogbl_ddi")["test_edges"] == 106791
