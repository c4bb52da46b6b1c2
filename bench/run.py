"""Times flashgat beside DGL and PyG, and prints Markdown tables. ./dev bench runs it."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import workloads
from contenders import Peers, Result, measure_own

LAYER_PEERS = ["dgl", "pyg eager", "pyg compiled"]
TRAINING_PEERS = [*LAYER_PEERS, "pyg sparse"]
CITATION_SETS = ["cora", "citeseer", "pubmed"]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def peer_cells(results: dict[str, Result | None], own_ms: float) -> list[str]:
    """Each peer's time, then flashgat's, then the ratio to the fastest peer."""
    times = [result["ms"] for result in results.values() if result]
    cells = [figure(result["ms"]) if result else "failed" for result in results.values()]
    return [*cells, figure(own_ms), f"{min(times) / own_ms:.1f}×" if times else ""]


def check_equal(own: Result, results: dict[str, Result | None]) -> None:
    for peer, result in results.items():
        for key in ("output", "gradient") if result else ():
            assert result is not None
            error = np.linalg.norm(np.subtract(own[key], result[key])) / np.linalg.norm(own[key])
            if not error < 1e-3:
                sys.exit(f"the {key} differs from that of {peer} by {error:.1e}")


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.build: Path = options.build
        self.data: Path = options.data
        self.only: list[str] | None = options.only
        self.peers = Peers(options.peers)

    def chosen(self, names: list[str]) -> list[str]:
        return [name for name in names if not self.only or name in self.only]

    def workload(self, name: str) -> Path:
        folder = self.build / "workloads" / name
        if folder.exists():
            return folder
        if name in workloads.SHAPES:
            workloads.write_layer(folder, workloads.SHAPES[name])
        elif name == "ppi":
            workloads.write_ppi(folder, self.data)
        else:
            workloads.write_citations(folder, self.data, name)
        return folder

    def train(self, name: str, *flags: object) -> Result:
        data = ["--dataset", name, "--data-dir", self.data]
        return measure_own([self.build / "flashgat", "train", *data, "--json", *flags])

    def native_layer(self, name: str, kind: str) -> Result:
        return measure_own([self.build / "bench" / "layer_bench", self.workload(name), kind])

    def epochs(self) -> None:
        header("One epoch of the dgl recipe, ms", "", *TRAINING_PEERS, "flashgat", "ratio")
        for name in self.chosen(CITATION_SETS):
            own = self.train(name, "--runs", 10)
            peers = self.peers.run_all(TRAINING_PEERS, "train", self.workload(name), 40)
            row(name, *peer_cells(peers, own["epoch_ms"]))

    def process(self) -> None:
        header("The whole process for 200 epochs on Cora", "", "seconds", "peak MB", "ratio")
        own = sorted((self.train("cora") for _ in range(9)), key=lambda run: run["seconds"])[4]
        if dgl := self.peers.run("dgl", "train", self.workload("cora"), 200):
            row("dgl", figure(dgl["seconds"]), figure(dgl["peak_mb"]), "")
        ratio = f"{dgl['seconds'] / own['seconds']:.1f}×" if dgl else ""
        row("flashgat", figure(own["seconds"]), figure(own["peak_mb"]), ratio)

    def layer(self, kind: str) -> None:
        title = f"One {kind} layer, forward and backward, ms"
        header(title, "", *LAYER_PEERS, "flashgat", "ratio", "floor", "over the floor")
        for name in self.chosen(list(workloads.SHAPES)):
            own, floor = self.native_layer(name, kind), self.native_layer(name, "floor")
            peers = self.peers.run_all(LAYER_PEERS, "layer", self.workload(name), kind)
            check_equal(own, peers)
            over = f"{own['ms'] / floor['ms']:.2f}×"
            row(name, *peer_cells(peers, own["ms"]), figure(floor["ms"]), over)

    def memory(self) -> None:
        header("Peak memory of the process on dense, MB", "", "dgl", "pyg eager", "flashgat")
        for kind in ("gat", "gatv2"):
            results = [
                self.peers.run(peer, "layer", self.workload("dense"), kind, keep_memory=False)
                for peer in LAYER_PEERS[:2]
            ] + [self.native_layer("dense", kind)]
            row(kind, *(figure(result["peak_mb"]) if result else "failed" for result in results))

    def ppi(self) -> None:
        header("One epoch of the paper's PPI model, ms", "", "dgl", "flashgat", "ratio")
        own = self.train("ppi", "--epochs", 3)
        row("ppi", *peer_cells(self.peers.run_all(["dgl"], "ppi", self.workload("ppi"), 3), own["epoch_ms"]))

    def tables(self) -> dict[str, Callable[[], None]]:
        return {
            "epochs": self.epochs,
            "process": self.process,
            "gat": lambda: self.layer("gat"),
            "gatv2": lambda: self.layer("gatv2"),
            "memory": self.memory,
            "ppi": self.ppi,
        }


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("tables", nargs="*", help="epochs, process, gat, gatv2, memory, ppi [all]")
    parser.add_argument("--only", nargs="+", metavar="ROW", help="such as cora or molecules")
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--peers", type=Path, required=True, help="holds the peers' environments")
    parser.add_argument("--data", type=Path, required=True, help="the data folder")
    options = parser.parse_args()
    tables = Bench(options).tables()
    if unknown := set(options.tables) - set(tables):
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    for name in options.tables or tables:
        tables[name]()


if __name__ == "__main__":
    main()
