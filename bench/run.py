"""Times flashgat beside DGL and PyG, and prints Markdown tables. ./dev bench runs it."""

import argparse
import math
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import workloads
from contenders import KEEP_MEMORY, Peers, Result, Results, measure, measure_own

LAYER_PEERS = ["dgl", "pyg eager", "pyg compiled"]
TRAINING_PEERS = [*LAYER_PEERS, "pyg sparse"]
DROP_INS = ["dgl drop-in", "pyg drop-in"]
CITATION_SETS = ["cora", "citeseer", "pubmed"]
TASKS = {  # the file, whether its links are predicted, and the peer's epochs
    "proteins": ("tu/PROTEINS.zip", False, 8),
    "molbace": ("ogb/ogbg_molbace", False, 8),
    "cora-links": ("linqs/cora.tgz", True, 40),
    "ddi-links": ("ogb/ogbl_ddi", True, 3),
}


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def time_cells(peers: Results, own: Results) -> list[str]:
    """Each peer's time, then each of flashgat's with its ratio to the fastest peer."""
    fastest = min((result["ms"] for result in peers.values() if result), default=math.nan)
    return [figure(r["ms"]) if r else "failed" for r in peers.values()] + [
        f"{figure(r['ms'])} ({fastest / r['ms']:.1f}×)" if r else "failed" for r in own.values()
    ]


def check_equal(own: Result, results: Results) -> None:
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
        elif name in TASKS:
            workloads.write_task(folder, self.data / TASKS[name][0], TASKS[name][1])
        elif name == "ppi":
            workloads.write_ppi(folder, self.data)
        else:
            workloads.write_citations(folder, self.data, name)
        return folder

    def train(self, name: str, *flags: object) -> Result:
        data = ["--dataset", name, "--data-dir", self.data]
        result = measure_own([self.build / "flashgat", "train", *data, "--json", *flags])
        return result | {"ms": result["epoch_ms"]}

    def native_layer(self, name: str, kind: str) -> Result:
        return measure_own([self.build / "bench" / "layer_bench", self.workload(name), kind])

    def epochs(self) -> None:
        drop_ins = ["dgl drop-in", "dgl drop-in dense"]
        header("One epoch of the dgl recipe, ms", "", *TRAINING_PEERS, "flashgat", *drop_ins)
        for name in self.chosen(CITATION_SETS):
            job = "train", self.workload(name), 40
            own = {"": self.train(name, "--runs", 10)} | self.peers.run_all(drop_ins, *job)
            row(name, *time_cells(self.peers.run_all(TRAINING_PEERS, *job), own))

    def process(self) -> None:
        header("The whole process for 200 epochs on Cora", "", "seconds", "peak MB", "ratio")
        own = sorted((self.train("cora") for _ in range(9)), key=lambda run: run["seconds"])[4]
        if dgl := self.peers.run("dgl", "train", self.workload("cora"), 200):
            row("dgl", figure(dgl["seconds"]), figure(dgl["peak_mb"]), "")
        ratio = f"{dgl['seconds'] / own['seconds']:.1f}×" if dgl else ""
        row("flashgat", figure(own["seconds"]), figure(own["peak_mb"]), ratio)

    def layer(self, kind: str) -> None:
        title = f"One {kind} layer, forward and backward, ms"
        header(title, "", *LAYER_PEERS, "flashgat", *DROP_INS, "floor")
        for name in self.chosen(list(workloads.SHAPES)):
            job = "layer", self.workload(name), kind
            own, floor = self.native_layer(name, kind), self.native_layer(name, "floor")
            drop_ins = self.peers.run_all(DROP_INS, *job)
            peers = self.peers.run_all(LAYER_PEERS, *job)
            check_equal(own, peers | drop_ins)
            row(name, *time_cells(peers, {"": own} | drop_ins), figure(floor["ms"]))

    def fresh(self) -> None:
        contenders = LAYER_PEERS[:2], DROP_INS
        header("One gat layer on a new graph at each step, ms", "", *LAYER_PEERS[:2], *DROP_INS)
        for name in self.chosen(["tiny", "molecules"]):
            job = "layer", self.workload(name), "gat"
            modes = ([f"{peer} fresh" for peer in group] for group in contenders)
            row(name, *time_cells(*(self.peers.run_all(group, *job) for group in modes)))

    def memory(self) -> None:
        contenders = [*LAYER_PEERS[:2], *DROP_INS]
        title = "Peak memory of the process on dense (and what the layer added), MB"
        header(title, "", *contenders, "flashgat")
        for kind in ("gat", "gatv2"):
            job = "layer", self.workload("dense"), kind
            cells = [
                f"{figure(r['peak_mb'])} ({figure(r['peak_mb'] - r['idle_mb'])})" if r else "failed"
                for r in (self.peers.run(peer, *job, keep_memory=False) for peer in contenders)
            ]
            row(kind, *cells, figure(self.native_layer("dense", kind)["peak_mb"]))

    def ppi(self) -> None:
        header("One epoch of the paper's PPI model, ms", "", "dgl", "flashgat")
        own: Results = {"": self.train("ppi", "--epochs", 3)}
        row("ppi", *time_cells(self.peers.run_all(["dgl"], "ppi", self.workload("ppi"), 3), own))

    def tasks(self) -> None:
        header("One epoch of the general recipe, ms", "", "pyg eager", "pyg compiled", "flashgat")
        for name in self.chosen(list(TASKS)):
            file, links, epochs = TASKS[name]
            flags = "--task", "link" if links else "graph", "--epochs", 10 * epochs, "--no-baseline"
            own: Results = {"": self.train(str(self.data / file), *flags)}
            command = [
                self.peers.folder / "pyg/bin/python",
                Path(__file__).with_name("peer_tasks.py"),
                self.workload(name),
                epochs,
            ]
            peers = {mode: measure([*command, mode], KEEP_MEMORY) for mode in ("eager", "compiled")}
            row(name, *time_cells(peers, own))

    def read(self) -> None:
        header("Ten million edge rows, ms", "ids", "pandas", "flashgat")
        script = self.peers.folder / "dgl/bin/python", Path(__file__).with_name("peer_pandas.py")
        for name, form in {"numbers": "{}", "text": "user_{:07d}"}.items():
            file = self.build / "workloads" / f"{name}.csv"
            if not file.exists():
                workloads.write_edge_table(file, form)
            info = [self.build / "flashgat", "info", "--edges", file, "--json"]
            peer = statistics.median(measure_own([*script, file])["ms"] for _ in range(3))
            own = statistics.median(1000 * measure_own(info)["seconds"] for _ in range(3))
            row(name, *time_cells({"pandas": {"ms": peer}}, {"": {"ms": own}}))

    def tables(self) -> dict[str, Callable[[], None]]:
        return {
            "epochs": self.epochs,
            "process": self.process,
            "gat": lambda: self.layer("gat"),
            "gatv2": lambda: self.layer("gatv2"),
            "fresh": self.fresh,
            "memory": self.memory,
            "ppi": self.ppi,
            "tasks": self.tasks,
            "read": self.read,
        }


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "tables", nargs="*", help="epochs process gat gatv2 fresh memory ppi tasks read [all]"
    )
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
