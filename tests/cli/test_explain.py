import random

import pytest

import awkward
from graph_files import Molecules
from tables_fixture import as_text, rows_of

MODEL = "--model", "model"
QUICK = "--epochs", 3, "--no-baseline", "--out", "model"


def test_the_neighbour_that_decides_the_label_ranks_first(flashgat):
    """Each asker has six neighbours with a colour. Its label is that of the one who is trusted."""
    draw = random.Random(0)
    nodes, edges, planted = [["id", "trusted", "colour", "label"]], [["source", "target"]], {}
    for asker in range(400):
        colours = draw.choices(["red", "green", "blue"], k=6)
        trusted = draw.randrange(6)
        planted[f"q{asker}"] = f"q{asker}.{trusted}"
        nodes.append([f"q{asker}", 0, "", colours[trusted]])
        nodes += [
            [f"q{asker}.{i}", int(i == trusted), colour, ""] for i, colour in enumerate(colours)
        ]
        edges += [[f"q{asker}.{i}", f"q{asker}"] for i in range(6)]
    (flashgat.folder / "nodes.csv").write_text(as_text(nodes))
    (flashgat.folder / "edges.csv").write_text(as_text(edges))
    data = "--edges", "edges.csv", "--nodes", "nodes.csv"
    assert flashgat.json("train", *data, *QUICK[2:], "--epochs", 100)["test"] > 0.95

    found = flashgat.json("explain", *data, *MODEL, "--node", ",".join(planted))["explanations"]
    assert {one["id"]: one["edges"][0]["source"] for one in found} == planted
    assert all(one["edges"][0]["change"] < 0 for one in found)
    assert min(min(heads) for heads in flashgat.json("explain", *data, *MODEL)["entropy"]) < 0.7

    lines = flashgat.run("explain", *data, *MODEL, "--node", "q5", "--top", 2)[0].splitlines()
    assert lines[0].startswith(f"Node q5: {nodes[36][3]}, with a probability of")
    assert lines[1].split() == ["change", "if", "removed", "attention", "rollout", "neighbour"]
    assert (len(lines), lines[2].split()[-1]) == (5, planted["q5"])


def test_awkward_ids_are_no_formulas_and_are_read_back(flashgat):
    data = awkward.write_tables(flashgat.folder)
    flashgat.run("train", *data, *QUICK)
    flashgat.run("explain", *data, *MODEL, "--out", "attention.csv")
    flashgat.run("predict", *data, *MODEL, "--out", "predictions.csv")
    for name in ("attention.csv", "predictions.csv"):
        cells = {cell for row in rows_of((flashgat.folder / name).read_text()) for cell in row}
        assert {cell for cell in cells if cell.startswith(("=", "+", "-", "@"))} == {"-5"}

    def predictions(*files):
        return flashgat.json("predict", *files, *MODEL)["predictions"]

    expected = predictions(*data)
    assert {one["id"] for one in expected} > set(awkward.IDS)
    assert predictions("--edges", "attention.csv", *data[2:]) == expected
    again = "--edges", "attention.csv", "--nodes", "predictions.csv", "--target", "prediction"
    flashgat.run("train", *again, *QUICK)
    found = flashgat.json("predict", *again, *MODEL)
    assert [one["id"] for one in found["predictions"]] == [one["id"] for one in expected]
    assert sorted(found["class_names"]) == sorted(awkward.CLASSES)


def test_attention_of_chosen_graphs_goes_to_standard_output(flashgat):
    molecules = Molecules(flashgat.folder)
    data = molecules.save_tables(molecules.tables(local_ids=True))
    flashgat.run("train", *data, "--target", "active", *QUICK)
    header, *rows = rows_of(
        flashgat.run("explain", *data, *MODEL, "--graph", "m0", "--top", 1, "--out", "-")[0]
    )
    assert header == ["source", "target", "layer", "head", "attention"]
    assert len(rows) == 8 * len(molecules.atoms[0])
    assert {cell.split("/")[0] for row in rows for cell in row[:2]} == {"m0"}
    (found,) = flashgat.json("explain", *data, *MODEL, "--graph", "m0", "--top", 99)["explanations"]
    assert len(found["edges"]) == len(molecules.bonds[0])
    assert sum(one["share"] for one in found["rollout"]) == pytest.approx(1)


def test_bad_requests_write_nothing(flashgat, churn):
    churn.train()
    explain = "explain", *churn.files(), *MODEL
    assert 'no node has the id "nobody"' in flashgat.error(
        *explain, "--node", "nobody", "--out", "a.csv"
    )
    assert "overwrite an input" in flashgat.error(*explain, "--out", "edges.csv", status=2)
    assert "written twice" in flashgat.error(*churn.training("--report", "model"), status=2)
    assert "cannot write" in flashgat.error(*churn.training("--report", "nowhere/page.html"))
    assert not (flashgat.folder / "a.csv").exists()
