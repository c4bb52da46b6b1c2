"""Labelled graphs, from arrays or by name."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flashgat import _core
from flashgat._arrays import Features, Ids, class_array, feature_arrays, integers, node_ids
from flashgat._core import Error
from flashgat._graph import Graph, native_graph
from flashgat._progress import ProgressBar


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A graph with features and labels.

    `features` is [nodes, F], dense or SciPy sparse. `labels` has a class for each node, an integer
    or text, with -1, NaN, None or "" where it is missing; or it is [nodes, labels] of 0, 1 and NaN.

    The splits are lists of nodes or masks. If none is given, the labelled nodes are dealt
    60/20/20, the same way each time. If only `train` is missing, it is all other nodes.
    `graph_of_node` lets training take a few graphs of a batch in each step.
    """

    graph: Graph
    features: Features
    labels: ArrayLike
    train: ArrayLike | None = None
    validation: ArrayLike | None = None
    test: ArrayLike | None = None
    graph_of_node: ArrayLike | None = None
    name: str = ""


def load_dataset(
    name: str | os.PathLike[str], data_dir: str | os.PathLike[str] | None = None
) -> Dataset:
    """Reads what `flashgat train --dataset` does, downloading it if need be. Features are dense."""
    data = load_native(name, data_dir)
    splits = (np.array(ids, dtype=np.int32) for ids in (data.train, data.validation, data.test))
    train, validation, test = splits
    graphs = np.array(data.graph_of_node) if data.graph_of_node else None
    graph, labels = Graph._of(data.graph()), np.asarray(data.labels())
    if data.class_names and labels.ndim == 1:  # as a model that is trained on it predicts them
        classes = class_array(data.class_names)
        labels = np.append(classes, "" if classes.dtype.kind == "U" else -1)[labels]
    return Dataset(graph, data.features(), labels, train, validation, test, graphs, data.name)


def load_native(
    name: str | os.PathLike[str], data_dir: str | os.PathLike[str] | None
) -> _core.Dataset:
    with ProgressBar() as bar:

        def show(file: str, done: int, total: int) -> None:
            bar.show(done / total if total else 0, f"{file}: {done // 1000} kB")

        return _core.Dataset.load(os.fspath(name), data_dir or "", show)


def to_native(data: Dataset) -> tuple[_core.Dataset, object]:
    """The native data set, and the features that it borrows."""
    graph, features = native_graph(data.graph), feature_arrays(data.features)
    labels, names = _encode_labels(data.labels)
    if len(labels) != graph.sender_count:
        raise Error(f"the graph has {graph.sender_count} nodes, but there are {len(labels)} labels")
    labelled = labels >= 0 if labels.ndim == 1 else ~np.isnan(labels).all(1)
    train, validation, test = _splits(data, labelled)
    owners = integers([] if data.graph_of_node is None else data.graph_of_node, "graph_of_node")
    graphs = np.unique(owners, return_inverse=True)[1].astype(np.int32)
    parts = data.name, graph, features, labels, names, train, validation, test, graphs
    return _core.Dataset.from_arrays(*parts), features


def _encode_labels(given: ArrayLike) -> tuple[NDArray[Any], list[str]]:
    # A list that mixes text with NaN would become text throughout.
    labels = np.asarray(given, dtype=None if hasattr(given, "dtype") else object)
    if labels.ndim == 2 and labels.shape[1] > 1:
        return np.ascontiguousarray(labels, dtype=np.float32), []
    if labels.ndim not in (1, 2):
        raise Error(f"labels must be [nodes] or [nodes, labels], got the shape {labels.shape}")
    values = labels.ravel().tolist()
    class_of = {value: _class_of(value) for value in set(values)}
    present = {name for name in class_of.values() if name is not None}
    classes = sorted(present, key=lambda name: (isinstance(name, str), name))
    if len(classes) < 2:
        raise Error(f"labels must hold two classes or more, got {classes}; -1 means missing")
    number = {name: index for index, name in enumerate(classes)}
    encoded = [number.get(class_of.get(value), -1) for value in values]
    return np.array(encoded, dtype=np.int32), [str(name) for name in classes]


def _class_of(label: Any) -> Any:
    """Text, an integer, or None for a missing label."""
    if isinstance(label, str | bytes):
        return os.fsdecode(label) or None
    if label is None or label != label or label == -1:
        return None
    if isinstance(label, float | np.floating) and not float(label).is_integer():
        raise Error(f"labels must be classes, as integers or text, got {label}")
    return int(label)


def _splits(data: Dataset, labelled: NDArray[np.bool_]) -> list[Ids]:
    count = len(labelled)
    if data.train is None and data.validation is None and data.test is None:
        # The legacy generator, since NumPy promises never to change its numbers.
        dealt = np.random.RandomState(0).permutation(np.flatnonzero(labelled)).astype(np.int32)
        return np.split(dealt, [round(0.6 * len(dealt)), round(0.8 * len(dealt))])
    validation, test = (
        node_ids([] if nodes is None else nodes, count, name)
        for nodes, name in ((data.validation, "validation"), (data.test, "test"))
    )
    others = np.setdiff1d(np.arange(count), np.concatenate([validation, test]))
    return [
        node_ids(others if data.train is None else data.train, count, "train"),
        validation,
        test,
    ]
