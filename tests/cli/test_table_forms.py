"""The same tables, however they are saved, give the same predictions; bad ones say why not."""

import bz2
import csv
import datetime
import gzip
import io
import lzma
import random
import re
import subprocess
import zipfile

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from tables_fixture import as_text, rows_of


def each_cell(pattern, change):
    return lambda rows: [[change(c) if re.fullmatch(pattern, c) else c for c in r] for r in rows]


def dates(form):
    return each_cell(r"\d{4}-..-..", lambda c: datetime.date.fromisoformat(c).strftime(form))


def zipped(data):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
        file.writestr("table.csv", data)
    return archive.getvalue()


def shuffled(rows):
    order = random.Random(0).sample(range(len(rows[0])), len(rows[0]))
    body = random.Random(0).sample(rows[1:], len(rows) - 1)
    return [[row[place] for place in order] for row in [rows[0], *body]]


decimal_commas = each_cell(r"\d+\.\d+", lambda cell: cell.replace(".", ","))
upper_booleans = each_cell("true|false|yes|no|basic", str.upper)

FORMS = {
    "european": lambda r: as_text(dates("%d.%m.%Y")(decimal_commas(r)), delimiter=";"),
    "quoted decimal commas": lambda r: as_text(decimal_commas(r)),
    "windows": lambda r: "\ufeff" + as_text(r, lineterminator="\r\n", quoting=csv.QUOTE_ALL),
    "old mac": lambda r: as_text(r, lineterminator="\r"),
    "tabs and american dates": lambda r: as_text(dates("%m/%d/%Y")(r), delimiter="\t"),
    "bars and named months": lambda r: as_text(dates("%d %b %Y 00:00")(r), delimiter="|"),
    "titles": lambda r: "sep=,\nExport, March\n\n" + as_text([["Customers", *[""] * 3], *r]),
    "empty rows": lambda r: as_text([[], *r[:9], [], [""] * len(r[0]), *r[9:], []]),
    "letter case": lambda r: as_text([[name.upper() for name in r[0]], *upper_booleans(r[1:])]),
    "padding": lambda r: "\n".join(" , ".join(row) + "," for row in r),
    "pandas index": lambda r: as_text([[i - 1 if i else "", *row] for i, row in enumerate(r)]),
    "total": lambda r: as_text([*r, ["Total", *[""] * 4, 9, "", "", ""]] if r[0][0] == "id" else r),
    "shuffled": lambda r: as_text(shuffled(r)),
    "gzip": lambda r: gzip.compress(as_text(r).encode()),
    "bzip2": lambda r: bz2.compress(as_text(r).encode()),
    "xz": lambda r: lzma.compress(as_text(r).encode()),
    "zip": lambda r: zipped(as_text(r)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_trains_and_predicts_alike(churn, form):
    flags = "--edge-weight", "minutes", "--edge-features", "kind,minutes"
    churn.train(*flags)
    expected = churn.predict()
    churn.save = lambda rows: data.encode() if isinstance(data := FORMS[form](rows), str) else data
    assert churn.predict() == expected
    churn.train(*flags)
    assert churn.predict() == expected


def test_mirrored_and_repeated_edges_snap_lists_and_pipes_change_nothing(churn, flashgat):
    churn.train()
    expected = churn.predict()
    pairs = [row[:2] for row in churn.edges[1:]]
    pairs += [pair[::-1] for pair in pairs] + pairs[:50]
    snap = (
        "# Calls\n# FromNodeId\tToNodeId\n" + "".join(f"{a}  {b}\n" for a, b in pairs) + "# end\n"
    )
    words = "predict", "--edges", "-", "--nodes", "nodes.csv", "--model", "model"
    assert flashgat.start(*words, stdin=subprocess.PIPE).communicate(snap)[0] == expected


def test_ids_are_kept_exactly(churn):
    odd = ["7", "007", "7.0", "NA", 'say "hi", Bob', "#tag", "Zoë", "two\nlines", "x" * 300]
    churn.nodes += [[name, *churn.nodes[1][1:]] for name in odd]
    churn.edges += [[name, "7", 1, "voice"] for name in odd[1:-1]]  # the last has no edge
    churn.train()
    assert sorted(row[0] for row in rows_of(churn.predict())[1:]) == sorted(churn.column("id"))
    assert [row[0] for row in rows_of(churn.predict("--node", "007,7"))[1:]] == ["007", "7"]


def test_another_encoding_is_named_or_refused(churn, flashgat):
    churn.nodes[2][1] = "zoë@example.com"
    for encoding in ("windows-1252", "utf-16"):
        churn.save = lambda rows, encoding=encoding: as_text(rows).encode(encoding)
        assert "--encoding" in flashgat.error(*churn.training())
        assert churn.info("--encoding", encoding)["nodes"] == 600


def test_features_in_every_format_give_one_model(flashgat):
    random = np.random.default_rng(0)
    x = (random.random((80, 6)) < 0.3).astype(np.float32)
    pairs, labels = random.integers(80, size=(200, 2)), x[:, 0].astype(int)
    folder = flashgat.folder
    for name, array in {"pairs": pairs, "index": pairs.T, "x": x, "labels": labels}.items():
        np.save(folder / name, array)
    np.savez(folder / "all", edges=pairs, node_features=x, node_labels=labels)
    scipy.sparse.save_npz(folder / "csr", scipy.sparse.csr_array(x))
    scipy.io.mmwrite(folder / "x.mtx", scipy.sparse.coo_array(x))
    triples = [(node, feature, 1) for node, feature in np.argwhere(x)]
    (folder / "triples").write_text(as_text([("node", "feature", "value"), *triples, *triples[:9]]))
    (folder / "wide").write_text(as_text([(node, *row) for node, row in enumerate(x)]))
    (folder / "t.cites").write_text(as_text(pairs.tolist(), delimiter="\t"))
    rows = [(node, *row.astype(int), labels[node]) for node, row in enumerate(x)]
    (folder / "t.content").write_text(as_text(rows, delimiter="\t"))

    def loss(*data):
        return flashgat.json("train", *data, "--epochs", 3, "--no-baseline")["train_loss"]

    expected = loss("--dataset", "all.npz")
    assert loss("--dataset", "t.content") == expected
    for edges, features in zip(
        ["pairs.npy", "index.npy"] * 3,
        ["x.npy", "csr.npz", "x.mtx", "triples", "wide"],
        strict=False,
    ):
        assert loss("--edges", edges, "--nodes", "labels.npy", "--features", features) == expected


def test_a_symmetric_matrix_market_file_has_both_directions_and_its_empty_rows(flashgat):
    text = "%%MatrixMarket matrix coordinate pattern symmetric\n%note\n5 5 2\n2 1\n4 2\n"
    (flashgat.folder / "g.mtx").write_text(text)
    found = flashgat.json("info", "--edges", "g.mtx")
    assert (found["nodes"], found["edges"]) == (5, 4)
    (flashgat.folder / "g.mtx").write_text(text[:-4])
    assert "line 3 promises 2 entries" in flashgat.error("info", "--edges", "g.mtx")


def put(table, line, column, value):
    def change(churn):
        rows = getattr(churn, table)
        rows[line - 1][rows[0].index(column)] = value

    return change


@pytest.mark.parametrize(
    ("change", "named", "remedy"),
    [
        (
            put("edges", 5, "to", "bob"),
            ['edges.csv, line 5: the node "bob"'],
            "--unknown-nodes add",
        ),
        (put("edges", 5, "to", "bob"), ["nodes.csv"], "--unknown-nodes drop"),
        (put("edges", 5, "from", ""), ["edges.csv, line 5", "empty"], None),
        (lambda c: c.nodes.append(c.nodes[3]), ["nodes.csv, line 602", "line 4", "--id"], None),
        (lambda c: c.nodes[6].pop(), ["nodes.csv, line 7", "8 cells", "9 columns"], None),
        (lambda c: c.edges[900].append("x"), ["edges.csv, line 901", "5 cells"], None),
        (put("nodes", 9, "complaints", "many"), ['line 9: "many"', "complaints"], "--missing many"),
        (put("nodes", 9, "complaints", "many"), ["not a number"], "--categories complaints"),
        (put("nodes", 3, "monthly_bill", "inf"), ['line 3: "inf"', "infinite"], "--missing inf"),
        (put("nodes", 3, "joined", "2021-02-30"), ["line 3", "not a date"], None),
        (lambda c: c.edges.clear(), ["edges.csv is empty"], None),
        (lambda c: c.set_column("churned", ["no"] * 600), ["nodes.csv, line 2", '"no"'], None),
        (lambda c: c.set_column("churned", None), ['no column "churned"', '"plan"'], None),
        (
            lambda c: c.set_column("joined", [f"0{1 + i % 9}/02/2024" for i in range(600)]),
            ['line 2: "01/02/2024"'],
            "--date-order dmy",
        ),
    ],
)
def test_bad_input_is_named_with_the_flag_that_handles_it(churn, flashgat, change, named, remedy):
    change(churn)
    message = flashgat.error(*churn.training())
    assert all(words in message for words in named), message
    assert not (flashgat.folder / "model").exists()
    if remedy:
        assert remedy.split()[0] in message
        churn.train(*remedy.split())


def test_what_is_ambiguous_is_not_guessed(flashgat):
    (flashgat.folder / "names").write_text("caller,callee\nann,bob\nbob,cy\n")
    assert "--no-header" in flashgat.error("info", "--edges", "names")
    assert flashgat.json("info", "--edges", "names", "--header")["nodes"] == 3
    (flashgat.folder / "sizes").write_text("id\tsize\nann\t1,234\nbob\t5\ncy\t17\n")
    words = "info", "--edges", "names", "--header", "--nodes", "sizes"
    assert '"1,234"' in flashgat.error(*words)
    assert flashgat.json(*words, "--decimal", "point")["columns"] == {"size": "number"}


@pytest.mark.parametrize(
    ("text", "nodes", "edges"),
    [
        ("from,to,source\na,b,web\nb,c,web\n", 3, 2),
        ("u,v,target\n5,6,0\n6,7,1\n", 3, 2),
        ("node0 node1\nnode0 node2\nnode1 node2\nnode2 node3\n", 4, 4),
        ("head,body\nbody,leg\nbody,arm\n", 4, 3),
        ("A1,7\n1,2\n2,3\n3,A1\n", 5, 4),
        ("calls,2024\ncaller,callee\n1,2\n2,3\n3,4\n", 4, 3),
        ("from,to\n1,2\nfrom,to\n2,3\n", 3, 2),
        ("1,2\n", 2, 1),
    ],
)
def test_headers_are_told_from_edges(flashgat, text, nodes, edges):
    (flashgat.folder / "edges").write_text(text)
    found = flashgat.json("info", "--edges", "edges")
    assert (found["nodes"], found["edges"]) == (nodes, edges)


def test_row_numbers_are_not_taken_for_ids(churn, flashgat):
    churn.train()
    expected = churn.predict()
    churn.nodes[0][0] = "customer"
    churn.set_column("email", None)
    churn.nodes = [[i - 1 if i else "", *row] for i, row in enumerate(churn.nodes)]
    assert churn.predict() == expected
    churn.edges = [
        ["call_id", "caller", "callee"],
        *([i, *row[:2]] for i, row in enumerate(churn.edges[1:])),
    ]
    assert "--from and --to" in flashgat.error("info", *churn.files())
