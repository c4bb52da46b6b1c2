"""What is learned from tables, and what must never be."""

import random
import re
import signal
import time

import numpy as np
import pytest

from tables_fixture import rows_of

SPLIT = ["train", "train", "train", "val", "test"] * 120


def predictions(churn):
    header, *rows = rows_of(churn.predict())
    return {name: [row[place] for row in rows] for place, name in enumerate(header)}


def test_the_summary_gives_each_columns_role(churn):
    churn.set_column("row", range(600))
    churn.set_column("brand", ["x"] * 600)
    churn.set_column("note", [f"called about case {i}" for i in range(600)])
    churn.set_column("shop_id", [100 + i % 7 for i in range(600)])
    churn.set_column("zip", [f"0{1000 + i % 5}" for i in range(600)])
    found = churn.info("--exclude", "plan")
    identifier = "left out: an identifier or free text"
    assert found["columns"] == {
        **dict.fromkeys(["email", "row", "note"], identifier),
        **dict.fromkeys(["country", "shop_id", "zip"], "category"),
        **dict.fromkeys(["monthly_bill", "complaints"], "number"),
        "joined": "date",
        "paperless": "boolean",
        "churned": "target",
        "brand": "left out: constant",
        "plan": "left out: not chosen",
    }
    assert found["features"] == 3 + 7 + 5 + 2 + 1 + 1 + 1  # NA is a country; bills may be missing
    assert not any(line.startswith("Warning") for line in found["summary"])
    voice = sum(row[3] == "voice" for row in churn.edges)
    assert churn.info("--edge-filter", "kind=voice")["edges"] == voice
    assert churn.info("--edge-filter", "kind!=voice")["edges"] == len(churn.edges) - 1 - voice


def test_a_column_that_determines_the_target_is_pointed_out(churn):
    target = churn.column("churned")
    churn.set_column("status", [{"yes": "gone", "no": "here"}.get(it, "") for it in target])
    churn.set_column("risk", [i / 1000 + (it == "yes") for i, it in enumerate(target)])
    warnings = [line for line in churn.info()["summary"] if line.startswith("Warning")]
    assert [line.split('"')[1] for line in warnings] == ["risk", "status"]


def test_the_report_is_that_of_the_predictions_and_shows_that_the_graph_helps(churn, flashgat):
    churn.set_column("split", SPLIT)
    trained = flashgat.json(*churn.training(epochs=None))
    report = trained["report"]
    assert trained["metric"] == "roc_auc"
    assert report["roc_auc"]["model"] > report["roc_auc"]["without_graph"] + 0.1

    said = predictions(churn)
    known = np.array(
        [s == "test" and c != "" for s, c in zip(SPLIT, churn.column("churned"), strict=True)]
    )
    truth = np.array(churn.column("churned"))[known] == "yes"
    chance = np.array(said["p_yes"], float)[known]
    claims = np.array(said["prediction"])[known] == "yes"
    f1 = [
        2 * np.sum((truth == c) & (claims == c)) / (np.sum(truth == c) + np.sum(claims == c))
        for c in (0, 1)
    ]
    auc = np.mean(chance[truth][:, None] > chance[~truth])
    assert trained["test"] == pytest.approx(auc, abs=1e-3)
    assert report["roc_auc"]["model"] == pytest.approx(trained["test"])
    assert report["accuracy"]["model"] == pytest.approx(np.mean(truth == claims))
    assert report["macro_f1"]["model"] == pytest.approx(np.mean(f1))
    assert report["accuracy"]["constant"] == pytest.approx(np.mean(~truth))
    assert churn.evaluate()["test"] == trained["test"]


def test_regression_is_inferred_and_predicts_in_the_targets_units(churn):
    churn.set_column("split", SPLIT)
    trained = churn.train(target="monthly_bill", epochs=80)
    truth = np.array([float(bill or "nan") for bill in churn.column("monthly_bill")])
    scored = (np.array(SPLIT) == "test") & ~np.isnan(truth)
    errors = (np.array(predictions(churn)["prediction"], float) - truth)[scored]
    report = {name: figures["model"] for name, figures in trained["report"].items()}
    r2 = 1 - np.mean(errors**2) / np.var(truth[scored])
    expected = {"mae": np.mean(np.abs(errors)), "rmse": np.mean(errors**2) ** 0.5, "r2": r2}
    assert report == pytest.approx(expected, rel=1e-4)
    assert trained["test"] == pytest.approx(report["mae"], rel=1e-5)
    assert r2 > 0.8
    assert churn.train(target="complaints")["task"] == "classes"
    assert churn.train("--task", "regression", target="complaints")["task"] == "regression"


def test_several_labels_come_from_columns_or_from_lists(churn):
    assert churn.train(target="churned,paperless")["task"] == "multi_label"
    assert list(predictions(churn)) == ["id", "prediction", "p_churned", "p_paperless"]
    tags = [f"{a}|{b}" for a, b in zip(churn.column("plan"), churn.column("country"), strict=True)]
    churn.set_column("tags", tags)
    assert churn.train(target="tags", epochs=80)["test"] > 0.99
    assert predictions(churn)["prediction"][0] == "|".join(
        sorted(tags[0].split("|"), key=str.lower)
    )


def test_the_split_is_stratified_seeded_and_copes_with_a_lone_member(churn):
    churn.set_column("churned", ["lone", *["rare"] * 10, *["common"] * 589])
    found = churn.info()
    assert [found[f"{split}_nodes"] for split in ("train", "validation", "test")] == [360, 120, 120]
    assert 'In training: "common" 98.1%, "rare" 1.67%, "lone" 0.278%' in found["summary"]
    assert churn.info("--split", "80/10/10")["train_nodes"] == 480
    models = [(churn.train("--split-seed", seed), churn.model())[1] for seed in (1, 1, 2)]
    assert models[0] == models[1] != models[2]


def test_a_node_keeps_its_split_when_other_labels_come_and_go(churn, flashgat):
    churn.train()
    before, labels = churn.evaluate(), churn.column("churned")
    halves = []
    for kept in (0, 1):
        churn.set_column("churned", [it if i % 2 == kept else "" for i, it in enumerate(labels)])
        halves.append(churn.evaluate())
    assert "--split none" in halves[0]["summary"][-1]
    total = sum(half["test_loss"] * half["test_nodes"] for half in halves)
    assert total == pytest.approx(before["test_loss"] * before["test_nodes"])
    words = "evaluate", *churn.files(), "--model", "model", "--split", "none"
    assert flashgat.json(*words)["test_nodes"] == sum(map(bool, labels[1::2]))


def test_class_weights_make_a_rare_class_count(churn):
    churn.set_column("churned", ["yes" if i % 10 == 0 else "no" for i in range(600)])
    chances = []
    for flags in ([], ["--class-weights"]):
        churn.train("--stop", "never", "--columns", "plan", *flags, epochs=30)
        chances.append(np.mean(np.array(predictions(churn)["p_yes"], float)))
    assert chances[0] < 0.2 < 0.35 < chances[1]


@pytest.mark.parametrize("columns", [[], ["--columns", "none"]], ids=["features", "labels"])
@pytest.mark.parametrize("target", ["churned", "monthly_bill"])
def test_test_labels_change_no_bit(churn, columns, target):
    churn.set_column("split", SPLIT)
    churn.train(*columns, target=target)
    model, scores = churn.model(), churn.evaluate()
    labels = churn.column(target)
    if target == "churned":  # the same predictions must then have the opposite rank
        change = {"yes": "no", "no": "yes", "": ""}.get
    else:
        change = lambda bill: bill and float(bill) + 1000  # noqa: E731
    churn.set_column(
        target, [change(it) if s == "test" else it for it, s in zip(labels, SPLIT, strict=True)]
    )
    churn.train(*columns, target=target)
    assert churn.model() == model
    again = churn.evaluate()
    assert (again["train"], again["validation"]) == (scores["train"], scores["validation"])
    if target == "churned":
        assert again["test"] == pytest.approx(1 - scores["test"], abs=1e-12)


def test_a_class_that_only_test_rows_have_is_an_error_and_no_part_of_the_model(churn):
    churn.set_column("split", SPLIT)
    churn.train(target="plan")
    model = churn.model()
    plans = zip(churn.column("plan"), SPLIT, strict=True)
    churn.set_column("plan", ["new" if split == "test" else plan for plan, split in plans])
    assert churn.train(target="plan")["test"] == 0
    assert churn.model() == model


def test_without_features_labels_are_the_input_but_never_a_scored_one(churn, flashgat):
    assert churn.train("--columns", "none", epochs=100)["test"] > 0.7
    churn.set_column("churned", None)
    assert "is missing" in flashgat.run("predict", *churn.files(), "--model", "model")[1]

    churn.set_column("churned", random.Random(0).choices(["yes", "no"], k=600))
    churn.train("--columns", "none", epochs=100)
    scores = churn.evaluate()
    assert max(scores["train"], scores["test"]) < 0.7


def test_prediction_takes_extra_columns_and_new_categories_but_names_a_missing_one(churn, flashgat):
    churn.train()
    expected = churn.predict()
    churn.set_column("extra", ["inf"] * 600)
    churn.set_column("churned", None)
    assert churn.predict() == expected
    churn.set_column("plan", ["new"] * 600)
    out, err = flashgat.run("predict", *churn.files(), "--model", "model")
    assert len(rows_of(out)) == 601
    assert '"plan" has hardly any of the values' in err
    churn.set_column("joined", None)
    words = "predict", *churn.files(), "--model", "model"
    assert 'no column "joined", which the model needs' in flashgat.error(*words)
    assert "overwrite an input" in flashgat.error(*words, "--out", "nodes.csv", status=2)


@pytest.mark.parametrize("flag", ["--edge-weight", "--edge-features"])
def test_edge_columns_tell_real_edges_from_noise(churn, flag):
    draw, ids = random.Random(0), churn.column("id")
    churn.edges = [["from", "to", "real"], *([*row[:2], 1] for row in churn.edges[1:])]
    churn.edges += [[*draw.sample(ids, 2), 0] for _ in range(9000)]
    scores = [churn.train(*flags, "--runs", 3, epochs=60)["test"] for flags in ([], [flag, "real"])]
    assert scores[1] > scores[0] + 0.05


def test_a_diverging_run_stops_with_advice_and_saves_nothing(churn, flashgat):
    flags = "--norm", "none", "--learning-rate", 1000, "--layers", 12
    message = flashgat.run(*churn.training(*flags, target="monthly_bill"), status=1)[1]
    assert "lower the learning rate" in message
    assert not (flashgat.folder / "model").exists()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("flags", [[], ["--columns", "none", "--norm", "batch"]])
def test_a_resumed_run_has_the_bits_of_an_unbroken_one(churn, flashgat, ending, flags):
    flags = *flags, "--patience", 10**6, "--no-baseline"
    checkpoint = flashgat.folder / "model.checkpoint"
    process = flashgat.start(*churn.training(*flags, "--checkpoint-every", 0, epochs=10**6))
    while not checkpoint.exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(ending)
    process.communicate()
    if ending == signal.SIGINT:
        assert process.returncode == 130
        assert churn.evaluate()["metric"] == "roc_auc"  # the best so far

    def refusal(*more, epochs):
        return flashgat.run(*churn.training(*flags, "--resume", *more, epochs=epochs), status=1)[1]

    assert "learning-rate" in refusal("--learning-rate", 0.5, epochs=10**6)
    epochs = int(re.search(r"has (\d+) epochs", refusal(epochs="0"))[1]) + 21
    resumed = flashgat.json(*churn.training(*flags, "--resume", epochs=epochs))
    model = churn.model()
    assert not checkpoint.exists()
    assert flashgat.json(*churn.training(*flags, epochs=epochs))["history"] == resumed["history"]
    assert churn.model() == model


def test_the_published_layouts_are_understood(flashgat, data_folder):
    def sizes(*words):
        found = flashgat.json("info", *(w.replace("@", f"{data_folder}/") for w in words))
        return tuple(found[key] for key in ("nodes", "edges", "classes", "train_nodes"))

    assert sizes("--dataset", "@linqs/cora.tgz") == (2708, 5429, 7, 1624)
    assert sizes("--dataset", "@gnn-benchmark/cora.npz") == (2708, 5429, 7, 1624)
    assert sizes("--dataset", "@heterophilous/minesweeper.npz", "--split", "3")[::3] == (
        10000,
        5000,
    )
    assert sizes("--edges", "@mtx/karate.mtx")[:2] == (34, 156)
    assert sizes("--edges", "@bitcoin/soc-sign-bitcoinotc.csv.gz")[:2] == (5881, 35592)
    routes = [f"--{part}=@air-routes/air-routes-latest-{part}.csv" for part in ("edges", "nodes")]
    assert sizes(*routes, "--edge-filter", "label=route", "--target", "runways")[:3] == (
        3749,
        50637,
        7,
    )


def test_a_column_that_describes_only_unlabelled_nodes_is_used(churn):
    labels = churn.column("churned")[:400] + [""] * 200
    churn.set_column("churned", labels)
    churn.set_column("price", [""] * 400 + [row % 7 for row in range(200)])
    churn.set_column("is_new", [0] * 400 + [1] * 200)
    churn.nodes[1:] = [
        row for row in churn.nodes[1:] if row[-1] or row[churn.nodes[0].index("churned")]
    ]
    columns = churn.info("--unknown-nodes", "drop")["columns"]
    assert (columns["price"], columns["is_new"]) == ("number", "left out: constant")
