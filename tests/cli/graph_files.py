"""One generated set of small graphs, in each form that flashgat reads."""

import gzip
import random
import zipfile

from tables_fixture import as_text


class Molecules:
    """Chains of atoms. One is active if it has a sulphur atom, and weighs what its atoms do."""

    ATOMS = ("C", "N", "O", "S")

    def __init__(self, folder, count=60):
        self.folder = folder
        draw = random.Random(0)
        self.atoms = [
            draw.choices(range(4), (6, 2, 2, 1.3), k=draw.randint(1, 9)) for _ in range(count)
        ]
        self.bonds = [
            [(i, i + 1, draw.randrange(2)) for i in range(len(atoms) - 1)] for atoms in self.atoms
        ]
        self.active = [int(3 in atoms) for atoms in self.atoms]

    def tables(self, local_ids=False):
        def name(graph, atom):
            return atom if local_ids else f"a{graph}.{atom}"

        tables = {
            "graphs": [["graph_id", "active", "weight"]],
            "nodes": [["graph_id", "id", "atom"]],
            "edges": [["graph_id"] * local_ids + ["source", "target", "bond"]],
        }
        for g, atoms in enumerate(self.atoms):
            weight = sum(12.5 + 2 * atom for atom in atoms)
            tables["graphs"].append([f"m{g}", ("no", "yes")[self.active[g]], weight])
            tables["nodes"] += [[f"m{g}", name(g, i), self.ATOMS[a]] for i, a in enumerate(atoms)]
            tables["edges"] += [
                [f"m{g}"] * local_ids + [name(g, a), name(g, b), ("single", "double")[kind]]
                for a, b, kind in self.bonds[g]
            ]
        return tables

    def save_tables(self, tables):
        for name, rows in tables.items():
            (self.folder / f"{name}.csv").write_text(as_text(rows))
        return [word for name in tables for word in (f"--{name}", f"{name}.csv")]

    def tu(self):
        parts = {"A": [], "edge_labels": [], "graph_indicator": [], "node_labels": []}
        for g, atoms in enumerate(self.atoms):
            first = len(parts["node_labels"]) + 1
            for a, b, kind in self.bonds[g]:
                parts["A"] += [f"{first + a}, {first + b}", f"{first + b}, {first + a}"]
                parts["edge_labels"] += [kind, kind]
            parts["graph_indicator"] += [g + 1] * len(atoms)
            parts["node_labels"] += atoms
        return parts | {"graph_labels": [2 * active - 1 for active in self.active]}

    def save_tu(self, parts):
        with zipfile.ZipFile(self.folder / "SET.zip", "w") as archive:
            for name, lines in parts.items():
                archive.writestr(f"SET//SET_{name}.txt", _text(lines))
        return "--dataset", "SET.zip"

    def ogb(self):
        numbers = range(len(self.atoms))
        return {
            "raw/edge": [f"{a},{b}" for bonds in self.bonds for a, b, _ in bonds],
            "raw/edge-feat": [f"{kind},0" for bonds in self.bonds for *_, kind in bonds],
            "raw/node-feat": [f"{atom},0" for atoms in self.atoms for atom in atoms],
            "raw/graph-label": list(self.active),
            "raw/num-node-list": [len(atoms) for atoms in self.atoms],
            "raw/num-edge-list": [len(bonds) for bonds in self.bonds],
            "split/scaffold/train": list(numbers[:-25]),
            "split/scaffold/valid": list(numbers[-25:-10]),
            "split/scaffold/test": list(numbers[-10:]),
        }

    def save_ogb(self, parts):
        for name, lines in parts.items():
            file = self.folder / "set" / f"{name}.csv.gz"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(gzip.compress(_text(lines).encode()))
        return "--dataset", "set"


def _text(lines):
    return "".join(f"{line}\n" for line in lines)
