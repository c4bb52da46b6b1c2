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

    `task` is as `--task` has it. With "graph", labels and splits are those of the graphs, in the
    order of their numbers in `graph_of_node`, and are dealt 80/10/10. That is assumed if there is a
    label for each graph. With "link" there are no labels, `features` may be None, and the splits
    are of edges, dealt 85/5/10 by pair. A `bipartite` graph's receivers then follow its senders as
    nodes. "regression", alone or as "graph,regression", takes the labels for numbers.
    """

    graph: Graph
    features: Features = None
    labels: ArrayLike | None = None
    train: ArrayLike | None = None
    validation: ArrayLike | None = None
    test: ArrayLike | None = None
    graph_of_node: ArrayLike | None = None
    name: str = ""
    task: str = ""
    edge_features: ArrayLike | None = None
    bipartite: bool = False


def load_dataset(
    name: str | os.PathLike[str], data_dir: str | os.PathLike[str] | None = None, task: str = ""
) -> Dataset:
    """Reads what `flashgat train --dataset` does, downloading it if need be. Features are dense."""
    data = (
        load_native(name, data_dir)
        if not task
        else published_tables(name, data_dir, task).fit(0, 0, 0).dataset
    )
    labels = np.asarray(None if data.level == "link" else data.labels())
    if data.class_names and labels.ndim == 1:  # as a model that is trained on it predicts them
        names = data.class_names  # as text if one is -1, which would stand for a missing label
        classes = np.array(names) if "-1" in names else class_array(names)
        labels = np.append(classes, "" if classes.dtype.kind == "U" else -1)[np.maximum(labels, -1)]
    features, edge_features = data.features(), data.edge_features()
    train, validation, test = (
        np.array(ids, np.int32) for ids in (data.train, data.validation, data.test)
    )
    graph = Graph._of(data.graph())
    if senders := data.side_of_node.count(0):
        graph = Graph(graph.senders, graph.receivers - senders, (senders, len(features) - senders))
    return Dataset(
        graph,
        features,
        None if data.level == "link" else labels,
        train,
        validation,
        test,
        np.array(data.graph_of_node) if data.graph_of_node else None,
        data.name,
        data.level + (",regression" if data.regression else ""),
        edge_features if edge_features.size else None,
        bool(senders),
    )


def load_native(
    name: str | os.PathLike[str], data_dir: str | os.PathLike[str] | None
) -> _core.Dataset:
    with ProgressBar() as bar:

        def show(file: str, done: int, total: int) -> None:
            bar.show(done / total if total else 0, f"{file}: {done // 1000} kB")

        return _core.Dataset.load(os.fspath(name), data_dir or "", show)


def published_tables(
    name: str | os.PathLike[str], data_dir: str | os.PathLike[str] | None, task: str
) -> _core.Tables:
    """A data set as tables, for a task that may not be its own."""
    settings = {"task": task} if task else {}
    if _core.is_table_bundle(name):
        return _core.Tables.read([*[""] * 5, name], [None] * 5, None, settings, None)
    if task != "link":
        raise _core.UsageError(
            f"{name} has its own task and split; only its links can be predicted instead"
        )
    return _core.Tables.of(load_native(name, data_dir), settings, None)


def to_native(
    data: Dataset, level: str = "", labelled: bool = True
) -> tuple[_core.Dataset, object]:
    """The native data set, and the features that it borrows. `level` overrides the task's."""
    graph, features = native_graph(data.graph), feature_arrays(data.features)
    own_level, kind = _core.parse_task(data.task) if data.task else ("", "")
    level = level or own_level
    if level == "link":
        bipartite = data.bipartite or graph.sender_count != graph.receiver_count
        native = _core.Dataset.of_links(graph, features, bipartite)
        if own_level == "link" and _has_splits(data):
            native.set_splits(*_given_splits(data, graph.edge_count, "edge"))
    else:
        owners = integers([] if data.graph_of_node is None else data.graph_of_node, "graph_of_node")
        names, graphs = np.unique(owners, return_inverse=True)
        native = _core.Dataset.from_arrays(data.name, graph, features, graphs.astype(np.int32))
        if not level and data.labels is not None:
            level = (
                "graph"
                if np.shape(data.labels)[:1] == (len(names),) != (graph.sender_count,)
                else "node"
            )
        native.level = level or "node"
        if labelled:
            _add_labels(
                native, data, kind, max(len(names), 1) if level == "graph" else graph.sender_count
            )
    if data.edge_features is not None:
        values = np.asarray(data.edge_features, dtype=np.float32)
        native.set_edge_features(
            np.ascontiguousarray(values[:, None] if values.ndim == 1 else values)
        )
    return native, features


def _add_labels(native: _core.Dataset, data: Dataset, kind: str, count: int) -> None:
    if data.labels is None:
        raise _core.UsageError('give the data set labels, or task="link"')
    labels: NDArray[Any]
    if kind in ("regression", "multi_label"):
        numbers = np.asarray(data.labels, dtype=np.float32)
        labels, names = np.ascontiguousarray(numbers.reshape(len(numbers), -1)), list[str]()
    else:
        labels, names = _encode_labels(data.labels)
    if len(labels) != count:
        raise Error(f"the data has {count} {native.level}s, but there are {len(labels)} labels")
    native.set_labels(labels, names, kind == "regression")
    if _has_splits(data):
        native.set_splits(*_given_splits(data, count, native.level))
    elif native.level == "graph":
        native.deal(0, 0, 0)
    else:
        # The legacy generator, since NumPy promises never to change its numbers.
        known = np.flatnonzero(labels >= 0 if labels.ndim == 1 else ~np.isnan(labels).all(1))
        dealt = np.random.RandomState(0).permutation(known).astype(np.int32)
        native.set_splits(*np.split(dealt, [round(0.6 * len(dealt)), round(0.8 * len(dealt))]))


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
        raise Error(
            f"labels must be classes, as integers or text, got {label}; or set task='regression'"
        )
    return int(label)


def _has_splits(data: Dataset) -> bool:
    return any(split is not None for split in (data.train, data.validation, data.test))


def _given_splits(data: Dataset, count: int, noun: str) -> list[Ids]:
    validation, test = (
        node_ids([] if given is None else given, count, name, noun)
        for given, name in ((data.validation, "validation"), (data.test, "test"))
    )
    others = np.setdiff1d(np.arange(count), np.concatenate([validation, test]))
    return [
        node_ids(others if data.train is None else data.train, count, "train", noun),
        validation,
        test,
    ]
