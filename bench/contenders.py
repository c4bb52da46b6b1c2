"""Runs one contender in a process of its own, and reports its result, time and peak memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

Result = dict[str, Any]
Results = dict[str, Result | None]  # by contender; None if it failed

# The peers' best case: glibc keeps freed memory, which spares them the page faults.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "64000000000"}


def measure(command: list[Any], environment: dict[str, str] | None = None) -> Result | None:
    """The JSON that the command prints, with "seconds" and "peak_mb". None if it fails."""
    with tempfile.NamedTemporaryFile("r") as usage:
        # GNU time, since a child of this process would inherit its peak.
        timed = ["/usr/bin/time", "--format=%M", f"--output={usage.name}", *map(str, command)]
        start = time.perf_counter()
        process = subprocess.run(
            ["choom", "-n", "1000", "--", *timed],  # the first to go if memory runs out
            env=os.environ | (environment or {}),
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - start
        report = usage.read().splitlines()
    if process.returncode != 0:
        reason = (report[:1] + process.stderr.splitlines()[-1:]) or ["no output"]
        print(f"  failed: {' '.join(map(str, command[1:]))}: {'; '.join(reason)}", file=sys.stderr)
        return None
    result = json.loads(process.stdout.splitlines()[-1])
    return {**result, "seconds": seconds, "peak_mb": int(report[-1]) * 1024 / 1e6}


def measure_own(command: list[Any]) -> Result:
    result = measure(command)
    if result is None:
        sys.exit("flashgat itself failed")
    return result


class Peers:
    """The environments in folder/dgl and folder/pyg."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def run(self, peer: str, *arguments: Any, keep_memory: bool = True) -> Result | None:
        """`peer` is "dgl", or "pyg" and a mode, such as "pyg compiled"."""
        library, *mode = peer.split()
        script = Path(__file__).with_name(f"peer_{library}.py")
        command = [self.folder / library / "bin" / "python", script, *arguments, *mode]
        result = measure(command, {"DGLBACKEND": "pytorch"} | (KEEP_MEMORY if keep_memory else {}))
        if result is None and keep_memory:  # keeping memory takes more of it
            return self.run(peer, *arguments, keep_memory=False)
        return result

    def run_all(self, peers: list[str], *arguments: Any) -> Results:
        return {peer: self.run(peer, *arguments) for peer in peers}
