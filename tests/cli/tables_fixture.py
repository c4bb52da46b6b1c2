"""The tutorial's tables as lists of rows, and ways to save them."""

import csv
import io
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples" / "churn"


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def as_text(rows, **form):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | form).writerows(rows)
    return text.getvalue()


class Churn:
    """Edit `nodes` and `edges`; each call saves them first."""

    def __init__(self, flashgat):
        self.flashgat = flashgat
        self.folder = flashgat.folder
        self.nodes = rows_of((EXAMPLES / "customers.csv").read_text())
        self.edges = rows_of((EXAMPLES / "calls.csv").read_text())
        self.save = lambda rows: as_text(rows).encode()

    def files(self):
        for name, rows in (("edges", self.edges), ("nodes", self.nodes)):
            (self.folder / f"{name}.csv").write_bytes(self.save(rows))
        return "--edges", "edges.csv", "--nodes", "nodes.csv"

    def column(self, name):
        place = self.nodes[0].index(name)
        return [row[place] for row in self.nodes[1:]]

    def set_column(self, name, values):
        """None removes it."""
        place = self.nodes[0].index(name) if name in self.nodes[0] else len(self.nodes[0])
        cells = [None] * len(self.nodes) if values is None else [name, *values]
        for row, cell in zip(self.nodes, cells, strict=True):
            row[place : place + 1] = [] if cell is None else [cell]

    def training(self, *flags, target="churned", epochs=6):
        epochs = ["--epochs", epochs] if epochs else []
        return "train", *self.files(), "--target", target, *epochs, "--out", "model", *flags

    def train(self, *flags, **options):
        return self.flashgat.json(*self.training("--no-baseline", *flags, **options))

    def predict(self, *flags):
        return self.flashgat.run("predict", *self.files(), "--model", "model", *flags)[0]

    def evaluate(self):
        return self.flashgat.json("evaluate", *self.files(), "--model", "model")

    def info(self, *flags):
        return self.flashgat.json("info", *self.files(), "--target", "churned", *flags)

    def model(self):
        return (self.folder / "model").read_bytes()
