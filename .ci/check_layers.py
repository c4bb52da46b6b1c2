"""Checks that a folder of src/ includes only those before it, and libraries only their owners."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]
ORDER = [
    "core",
    "graph",
    "ops",
    "cpu",
    "cuda",
    "device",
    "nn",
    "io",
    "data",
    "predict",
    "train",
    "report",
]

# Who may include a header that starts like this. Tests may include anything.
OWNERS = {
    "cpu/": {"cpu", "device"},
    "cuda/": {"cuda"},
    "cuda_": {"cuda"},
    "cub": {"cuda"},
    "hwy/": {"cpu"},
    "dnnl": {"cpu"},
    "omp.h": {"core"},
    "curl/": {"io"},
    "archive": {"io"},
}

# The folder that each public header belongs to.
PUBLIC = {
    "core": ["buffer", "error", "matrix", "threads"],
    "graph": ["graph"],
    "ops": ["layer_options", "pooling"],
    "device": ["device"],
    "nn": ["layer", "parameters"],
    "data": ["dataset", "tables"],
    "predict": ["model"],
    "train": ["recipe", "train"],
    "report": ["explain"],
}
HOME_OF_PUBLIC = {f"flashgat/{name}.h": home for home, names in PUBLIC.items() for name in names}


def may_include(path: Path, header: str) -> bool:
    top, second = path.parts[:2]
    user = second if top == "src" else top
    if any(header.startswith(start) and user not in owners for start, owners in OWNERS.items()):
        return False
    private = header.split("/")[0] in ORDER
    if private and top in ("include", "examples"):
        return False
    if top == "include":
        user = HOME_OF_PUBLIC[f"flashgat/{path.name}"]
    home = header.split("/")[0] if private else HOME_OF_PUBLIC.get(header)
    if home is None or top not in ("src", "include"):
        return True
    return ORDER.index(home) <= ORDER.index(user) and (user, home) != ("io", "nn")


def violations() -> Iterator[str]:
    for top in ("include", "src", "cli", "python", "bench", "examples"):
        for file in sorted(f for f in (ROOT / top).rglob("*") if f.suffix in (".h", ".cpp", ".cu")):
            path = file.relative_to(ROOT)
            for header in re.findall(r'^#include [<"](.+?)[>"]', file.read_text(), re.MULTILINE):
                if not may_include(path, header):
                    yield f"{path} must not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or 0)
