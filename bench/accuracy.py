"""Trains the recipes for tables on public data with 10 seeds, and prints a Markdown table.

Usage: accuracy.py PROGRAM DATA_FOLDER [ROW...] [-- FLAG...]
"""

import json
import subprocess
import sys

ROUTES = (
    "--edges air-routes/air-routes-latest-edges.csv --nodes air-routes/air-routes-latest-nodes.csv"
    " --edge-filter label=route"
)
ROWS = {
    "runways": f"{ROUTES} --target runways --task regression"
    " --columns longest,elev,lat,lon,country,region",
    "country": f"{ROUTES} --target country --columns none",
    "twitch": "--edges twitch/edges.csv --nodes twitch/target.csv --features twitch/features.csv",
    "lastfm": "--edges lastfm/edges.csv --nodes lastfm/target.csv",
    "cora": "--dataset linqs/cora.tgz",
    "minesweeper": "--dataset heterophilous/minesweeper.npz",
    "chameleon": "--dataset heterophilous/chameleon_filtered.npz",
    "proteins": "--dataset tu/PROTEINS.zip",
    "molbace": "--dataset ogb/ogbg_molbace",
    "cora-links": "--dataset linqs/cora.tgz --task link",
    "bitcoin-links": "--edges bitcoin/soc-sign-bitcoinotc.csv.gz --task link",
    "ddi-links": "--dataset ogb/ogbl_ddi --runs 1",
}


def main(program: str, folder: str, *words: str) -> None:
    end = words.index("--") if "--" in words else len(words)
    print(
        "| | metric | validation | test ± standard error | without the graph | constant | epochs "
        "| other metrics |"
    )
    print("| --- " * 8 + "|")
    for name in words[:end] or ROWS:
        flags = words[end + 1 :]
        runs = () if "--runs" in (*flags, *ROWS[name].split()) else ("--runs", "10")
        command = [program, "train", *ROWS[name].split(), *runs, "--json", *flags]
        found = json.loads(subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL))
        report = found["report"][found["metric"]]
        test = f"{found['test']:.3f} ± {found['test_std'] / found['runs'] ** 0.5:.3f}"
        others = (
            "" if report[key] is None else f"{report[key]:.3f}"
            for key in ("without_graph", "constant")
        )
        cells = name, found["metric"], f"{found['validation']:.3f}", test, *others
        more = (
            f"{metric} {one['model']:.3f}"
            for metric, one in found["report"].items()
            if one is not report
        )
        print("|", " | ".join(cells), f"| {found['epochs']:.0f} | {', '.join(more)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
