"""Tables whose ids and class names would do harm as markup or formulas."""

import csv

IDS = [
    "<script>document.title='owned'</script>",
    "</script><img src=x onerror=alert(1)>",
    "<!--",
    'say "hi", twice',
    "🙂 ünï",
    "=1+1",
    "'=already",
    "-inf",
    "@cmd",
    "-5",
    "'-5",
    " padded ",
    "# hash",
    "two\nlines",
    "&amp;",
    "__proto__",
]
CLASSES = ["=SUM(A1)", "<b>bold</b>, 🙂"]


def write_tables(folder):
    """A ring of those ids and plain ones, with a chord at each node. Returns the flags."""
    ids = IDS + [f"n{number}" for number in range(44)]
    typed = ["'" + name if name.startswith("'") else name for name in ids]
    tables = {
        "nodes": [["id", "x", "label"]]
        + [[name, i % 2 + i / 97, CLASSES[i % 2]] for i, name in enumerate(typed)],
        "edges": [["source", "target"]]
        + [[name, typed[i - step]] for i, name in enumerate(typed) for step in (1, 7)],
    }
    for name, rows in tables.items():
        with open(folder / f"{name}.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    return "--edges", folder / "edges.csv", "--nodes", folder / "nodes.csv"
