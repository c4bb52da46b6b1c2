import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest

import awkward
import flashgat

EXAMPLES = Path(__file__).parents[2] / "examples" / "churn"
CHURN = "--edges", EXAMPLES / "calls.csv", "--nodes", EXAMPLES / "customers.csv"
REPORT = "--epochs", 12, "--out", "model", "--report", "page.html"


def cells(page, name):
    rows = page.locator(f"#{name} tbody tr").all()
    return [row.locator("th, td").all_text_contents() for row in rows]


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def search(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")


def data_of(page):
    return json.loads(page.text_content("#data"))


def test_the_page_shows_what_the_program_prints(run, visit, tmp_path):
    trained = json.loads(run("train", *CHURN, "--target", "churned", *REPORT, "--json"))
    page = visit(tmp_path / "page.html")
    auc = trained["report"]["roc_auc"]
    assert [
        "ROC AUC",
        *(f"{auc[key]:.3f}" for key in ("model", "without_graph", "constant")),
    ] in cells(page, "scores")
    counts = np.array([row[1:] for row in cells(page, "outcomes")], dtype=int)
    assert counts.sum() == trained["test_nodes"]
    assert counts.trace() / counts.sum() == pytest.approx(trained["report"]["accuracy"]["model"])
    assert [
        len(line.get_attribute("points").split()) for line in page.locator("#curves polyline").all()
    ] == [12] * 3
    assert "all 600 nodes" in page.text_content("#sample")
    explain = "explain", *CHURN, "--model", "model"
    entropy = json.loads(run(*explain, "--json"))["entropy"][1][2]
    assert (
        page.locator("#entropy-head option").nth(6).text_content()
        == f"layer 1, head 2 (mean {entropy:.3f})"
    )

    node = page.text_content("#chosen")
    page.select_option("#layer", "1")
    page.select_option("#head", label="2")
    exported = csv.DictReader(io.StringIO(run(*explain, "--node", node, "--out", "-")))
    expected = {
        row["source"]: float(row["attention"])
        for row in exported
        if (row["layer"], row["head"]) == ("1", "2")
    }
    shown = {row[0].removesuffix(" (itself)"): row for row in cells(page, "edges")}
    assert {name: number(row[2]) for name, row in shown.items()} == pytest.approx(
        expected, abs=6e-4
    )
    for edge in json.loads(run(*explain, "--node", node, "--top", 99, "--json"))["explanations"][0][
        "edges"
    ]:
        assert [number(cell) for cell in shown[edge["source"]][3:]] == pytest.approx(
            [edge["rollout"], edge["change"]], abs=1.1e-3
        )
    widths = [
        float(line.get_attribute("stroke-width")) for line in page.locator("#scene line").all()
    ]
    others = sorted((value for name, value in expected.items() if name != node), reverse=True)
    assert np.corrcoef(widths, others)[0, 1] > 0.999


def test_one_can_search_click_and_walk_by_mouse_or_keyboard(run, visit, tmp_path):
    run("train", *CHURN, "--target", "churned", *REPORT, "--no-baseline")
    page = visit(tmp_path / "page.html")
    wanted = data_of(page)["examples"][400]["id"]
    search(page, wanted.upper())
    assert page.text_content("#chosen") == wanted
    neighbour = page.locator("#edges button").first.text_content()
    page.locator("#edges button").first.press("Enter")
    assert page.locator(":focus").text_content() == neighbour != wanted
    page.locator("#scene g circle").first.click()
    assert page.text_content("#chosen") != neighbour
    for _ in range(2):
        page.click("#back")
    assert page.text_content("#chosen") == wanted

    # The axes reach 4% beyond the last point.
    examples = data_of(page)["examples"]
    last = max(examples, key=lambda one: one["at"][0])
    grid = page.locator("#map line.grid")
    left, right = (float(grid.last.get_attribute(name)) for name in ("x1", "x2"))
    top, bottom = (float(grid.first.get_attribute(name)) for name in ("y1", "y2"))
    heights = [one["at"][1] for one in examples]
    up = (0.04 + (last["at"][1] - min(heights)) / np.ptp(heights)) / 1.08
    page.click(
        "#map",
        position={"x": left + (right - left) * 1.04 / 1.08 + 1, "y": bottom + up * (top - bottom)},
    )
    assert page.text_content("#chosen") == last["id"]
    page.press("#map", "ArrowLeft")
    assert page.text_content("#chosen") != last["id"]
    page.fill("#search", "no such id")
    assert page.text_content("#matches").startswith("None")


def test_awkward_names_stay_text_on_a_dark_phone(run, visit, tmp_path):
    run("train", *awkward.write_tables(tmp_path), *REPORT)
    page = visit(
        tmp_path / "page.html", viewport={"width": 360, "height": 700}, color_scheme="dark"
    )
    for name in awkward.IDS:
        page.evaluate("name => document.getElementById('search').value = name", name.split("\n")[0])
        page.press("#search", "Enter")
        assert page.text_content("#chosen") == name
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert sorted(row[0] for row in cells(page, "outcomes")) == sorted(awkward.CLASSES)
    assert (page.locator("img, b").count(), page.locator("script").count()) == (0, 2)
    assert page.title() == "edges.csv · flashgat report"

    def brightness():
        return int(
            re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]
        )

    assert brightness() < 40
    page.click("#theme")
    assert brightness() > 220


def test_a_notebook_shows_whole_graphs_and_a_regression(visit, tmp_path):
    sizes = np.arange(60) % 9 + 1
    paths = [flashgat.Graph(np.arange(size - 1), np.arange(1, size), size) for size in sizes]
    owners = np.repeat(np.arange(60), sizes)
    data = flashgat.Dataset(
        flashgat.Graph.batch(paths), labels=sizes, graph_of_node=owners, task="regression"
    )
    shown = flashgat.report(flashgat.train(data, epochs=5), data, nodes=[16])._repr_html_()
    (tmp_path / "notebook.html").write_text(
        f'<link rel="icon" href="data:,"><meta charset="utf-8">{shown}'
    )
    frame = visit(tmp_path / "notebook.html").frame_locator("iframe")
    frame.locator("#verdict", has_text="True: 8.000").wait_for()
    assert [
        frame.locator(part).count() for part in ("#scene circle", "#scene line", "#outcomes circle")
    ] == [8, 14, 6]
    frame.locator("#scene circle").last.click()
    assert sum(number(row[2]) for row in cells(frame, "edges")) == pytest.approx(1, abs=2e-3)
    frame.locator("#search").fill("9")
    frame.locator("#matches button").first.click()
    assert frame.locator("#scene circle").count() == 1


def test_links_and_unlabelled_tables_have_a_page_too(run, visit, tmp_path):
    trained = json.loads(
        run("train", *CHURN[:2], "--task", "link", *REPORT, "--no-baseline", "--json")
    )
    page = visit(tmp_path / "page.html")
    assert cells(page, "scores")[0][:2] == ["ROC AUC", f"{trained['test']:.3f}"]
    assert "Likeliest new ones" in page.text_content("#verdict")
    assert page.locator("#outcomes rect").count() == 40

    data = awkward.write_tables(tmp_path)
    trained = json.loads(run("train", *data, *REPORT, "--folds", 3, "--json"))
    note = visit(tmp_path / "page.html").text_content("#scores-note")
    assert f"of 3 folds. Over them all, the test ROC AUC is {trained['test']:.3f}" in note
    nodes = tmp_path / "nodes.csv"
    nodes.write_text(nodes.read_text().replace('"label"', '"unused"'))
    run("explain", *data, "--model", "model", "--out", "page.html")
    page = visit(tmp_path / "page.html")
    assert "no test examples" in page.text_content("#scores-note")
    assert page.locator("#curves polyline").count() == 3


def test_a_large_graph_is_sampled_and_says_so(visit, tmp_path):
    random = np.random.default_rng(0)
    count = 40_000
    graph = flashgat.Graph(
        (random.random(3 * count) ** 3 * count).astype(int),
        random.integers(count, size=3 * count),
        count,
    )
    data = flashgat.Dataset(
        graph, random.standard_normal((count, 2)), random.integers(20, size=count)
    )
    flashgat.report(flashgat.train(data, epochs=1, widths=2), data, nodes=[0]).save(
        tmp_path / "page.html"
    )
    assert (tmp_path / "page.html").stat().st_size < 10_000_000
    page = visit(tmp_path / "page.html")
    assert re.search(r"a sample of [\d,]+ of the 40,000 nodes", page.text_content("#sample"))
    assert page.text_content("#chosen") == "0"
    assert re.search(r"the strongest 30 of [\d,]+ edges", page.text_content("#scene-note"))
    assert cells(page, "outcomes")[-1][0] == "13. (others)"
