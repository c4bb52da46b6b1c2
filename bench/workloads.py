"""Writes each workload once, as arrays that every contender reads."""

from pathlib import Path
from typing import NamedTuple

import numpy as np


class Shape(NamedTuple):
    nodes: int
    edges: int  # without the loops
    inputs: int
    heads: int
    width: int


SHAPES = {
    "tiny": Shape(30, 64, 16, 4, 16),
    "molecules": Shape(3_000, 6_500, 64, 4, 16),
    "citation": Shape(19_717, 88_648, 500, 8, 8),
    "protein": Shape(4_800, 132_000, 1_024, 4, 256),
    "large": Shape(169_343, 2_315_598, 128, 4, 32),
    "dense": Shape(50_000, 10_000_000, 64, 4, 16),
}


def save(folder: Path, arrays: dict[str, np.ndarray]) -> None:
    partial = folder.with_suffix(".part")
    partial.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(partial / name, array)
    partial.rename(folder)


def layer_arrays(shape: Shape) -> dict[str, tuple[int, int, int]]:
    """Rows, columns and fan-in of a layer's inputs and parameters, which are normally drawn."""
    row = shape.heads * shape.width
    return {
        "features": (shape.nodes, shape.inputs, 1),
        "upstream": (shape.nodes, row, 1),
        "weight": (shape.inputs, row, shape.inputs),
        "receiver_weight": (shape.inputs, row, shape.inputs),
        "sender_vector": (shape.heads, shape.width, shape.width),
        "receiver_vector": (shape.heads, shape.width, shape.width),
    }


def write_layer(folder: Path, shape: Shape) -> None:
    """A power-law graph with both directions of each pair and a loop on each node."""
    random = np.random.default_rng(0)
    chance = np.arange(1, shape.nodes + 1) ** -0.6
    pairs = shape.edges // 2
    popular = random.choice(random.permutation(shape.nodes), pairs, p=chance / chance.sum())
    uniform = random.integers(shape.nodes, size=pairs)
    loops = np.arange(shape.nodes)
    arrays = {
        "senders": np.concatenate([popular, uniform, loops]).astype(np.int32),
        "receivers": np.concatenate([uniform, popular, loops]).astype(np.int32),
    }
    for name, (rows, cols, fan_in) in layer_arrays(shape).items():
        arrays[name] = (random.standard_normal((rows, cols)) / fan_in**0.5).astype(np.float32)
    save(folder, arrays)


def write_edge_table(file: Path, form: str) -> None:
    """Ten million rows among a million nodes, whose ids are `form` filled with a number."""
    ids = [form.format(number) for number in range(1_000_000)]
    pairs = np.random.default_rng(0).integers(len(ids), size=(10_000_000, 2)).tolist()
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_suffix(".part")
    partial.write_text("source,target\n" + "".join(f"{ids[a]},{ids[b]}\n" for a, b in pairs))
    partial.rename(file)


def write_citations(folder: Path, data_folder: Path, name: str) -> None:
    """A citation graph as PyG's own reader gives it, with loops and row-normalised features."""
    from torch_geometric.io import read_planetoid_data
    from torch_geometric.utils import add_self_loops

    data = read_planetoid_data(str(data_folder / "planetoid"), name)
    senders, receivers = add_self_loops(data.edge_index, num_nodes=data.num_nodes)[0]
    tensors = {
        "senders": senders,
        "receivers": receivers,
        "features": data.x / data.x.sum(1, keepdim=True).clamp(min=1e-12),
        "labels": data.y,
        "train": data.train_mask.nonzero().flatten(),
        "validation": data.val_mask.nonzero().flatten(),
        "test": data.test_mask.nonzero().flatten(),
    }
    save(folder, {key: tensor.numpy() for key, tensor in tensors.items()})


def write_ppi(folder: Path, data_folder: Path) -> None:
    """The training and validation graphs of PPI, with one loop on each node."""
    import json

    archive = np.load(data_folder / "ppi" / "ppi.zip")
    arrays = {}
    for split in ("train", "valid"):
        links = json.loads(archive[f"{split}_graph.json"])["links"]
        pairs = [(link["source"], link["target"]) for link in links]
        pairs += [(node, node) for node in range(len(archive[f"{split}_feats"]))]
        arrays[f"{split}_edges"] = np.unique(pairs, axis=0).T
        arrays[f"{split}_features"] = archive[f"{split}_feats"].astype(np.float32)
        arrays[f"{split}_labels"] = archive[f"{split}_labels"].astype(np.float32)
        arrays[f"{split}_graph"] = archive[f"{split}_graph_id"]
    save(folder, arrays)


def write_task(folder: Path, path: Path, links: bool) -> None:
    """Graphs or links with the features and the split that flashgat gives them."""
    import flashgat

    data = flashgat.load_dataset(path, task="link" if links else "")
    no_values = np.empty((data.graph.edge_count, 0), np.float32)
    arrays = {
        "senders": data.graph.senders,
        "receivers": data.graph.receivers,
        "features": data.features,
        "edge_features": no_values if data.edge_features is None else data.edge_features,
        "train": data.train,
        "validation": data.validation,
    }
    if not links:
        classes = np.unique(np.asarray(data.labels), return_inverse=True)[1]
        arrays |= {"labels": classes, "graph_of_node": data.graph_of_node}
    save(folder, arrays)
