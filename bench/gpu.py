"""Times flashgat beside PyG on a GPU, and prints Markdown tables.

Usage: gpu.py PROGRAM DATA_FOLDER [ROW...]. The package flashgat must be importable.
"""

import gc
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

import peer_pyg
import workloads
from contenders import Result, Results
from run import CITATION_SETS, check_equal, figure, header, row, time_cells
from timing import Tensors, load

PEERS = ["eager", "compiled"]
SHAPES = {name: workloads.SHAPES[name] for name in ("molecules", "protein", "large", "dense")}
SHAPES |= {
    f"{name}×10": SHAPES[name]._replace(
        nodes=10 * SHAPES[name].nodes, edges=10 * SHAPES[name].edges
    )
    for name in ("large", "dense")
}
SHAPES["hub"] = workloads.Shape(1_000_001, 2_000_000, 64, 4, 16)


def layer_workload(name: str) -> Tensors:
    """As workloads.write_layer has it, but drawn on the GPU. In `hub`, each pair has node 0."""
    shape = SHAPES[name]
    torch.manual_seed(0)
    with torch.device("cuda"):
        chance = (torch.arange(1, shape.nodes + 1, dtype=torch.float64) ** -0.6).cumsum(0)
        draws = torch.rand(shape.edges // 2, dtype=torch.float64) * chance[-1]
        popular = torch.randperm(shape.nodes)[torch.searchsorted(chance, draws)]
        uniform, loops = torch.randint_like(popular, shape.nodes), torch.arange(shape.nodes)
        if name == "hub":
            popular, uniform = popular * 0, loops[1:]
        sizes = workloads.layer_arrays(shape).items()
        data = {key: torch.randn(rows, cols) / fan_in**0.5 for key, (rows, cols, fan_in) in sizes}
    ends = torch.cat([popular, uniform, loops]), torch.cat([uniform, popular, loops])
    return data | {"senders": ends[0].int(), "receivers": ends[1].int()}


def time_layer(data: Tensors, kind: str, mode: str) -> Result | None:
    """With "added_mb", the peak that torch allocates above the workload. None if it runs out."""
    torch.compiler.reset()  # or later shapes would be compiled for any size, which is slower
    data["features"].grad = None
    gc.collect()
    try:
        result = peer_pyg.layer(data, kind, mode.split())
    except torch.OutOfMemoryError:
        return None
    return result | {"added_mb": torch.cuda.max_memory_allocated() / 1e6 - result["idle_mb"]}


def layers(names: list[str]) -> None:
    columns = (
        *(f"pyg {peer}" for peer in PEERS),
        "flashgat",
        "fresh graph",
        "MB added, by the first three",
    )
    header("One layer through PyTorch, forward and backward, ms", "", *columns)
    for name in names:
        data = layer_workload(name)
        for kind in ("gat", "gatv2"):
            own = {mode: time_layer(data, kind, mode) for mode in ("drop-in", "drop-in fresh")}
            peers = {peer: time_layer(data, kind, peer) for peer in PEERS}
            kept = own["drop-in"]
            assert kept is not None, "flashgat itself ran out of memory"
            check_equal(kept, peers | own)
            memory = " / ".join(
                figure(r["added_mb"]) if r else "-" for r in (*peers.values(), kept)
            )
            cells = (cell.replace("failed", "out of memory") for cell in time_cells(peers, own))
            row(f"{name} {kind}", *cells, memory)


def epochs(names: list[str], program: str, data_folder: Path) -> None:
    peers = [*PEERS, "sparse"]
    columns = *(f"pyg {peer}" for peer in peers), "flashgat", "pyg drop-in", "test accuracy"
    header("One epoch of the dgl recipe, ms", "", *columns)
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            workloads.write_citations(Path(scratch, name), data_folder, name)
            data = {key: tensor.cuda() for key, tensor in load(f"{scratch}/{name}").items()}
        torch.compiler.reset()
        timed: Results = {peer: peer_pyg.train(data, "100", [peer]) for peer in peers}
        flags = ["--data-dir", str(data_folder), "--device", "cuda", "--runs", "10", "--json"]
        own = json.loads(subprocess.check_output([program, "train", "--dataset", name, *flags]))
        drop_in = peer_pyg.train(data, "100", ["drop-in"])
        cells = time_cells(timed, {"": {"ms": own["epoch_ms"]}, "drop-in": drop_in})
        row(name, *cells, f"{own['test']:.3f}")


def main(program: str, data_folder: str, *rows: str) -> None:
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    if Path(data_folder, "planetoid").exists():
        epochs([n for n in CITATION_SETS if not rows or n in rows], program, Path(data_folder))
    else:
        print("Epochs: not run, since there is no data.")
    layers([name for name in SHAPES if not rows or name in rows])


if __name__ == "__main__":
    main(*sys.argv[1:])
