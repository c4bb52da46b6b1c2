"""Trained models and their predictions."""

import os
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flashgat import _core
from flashgat._arrays import Features, Floats, Ids, class_array, feature_arrays, node_ids
from flashgat._data import Dataset, to_native
from flashgat._graph import Graph, native_graph
from flashgat._tables import Tables, heeded

Figures: TypeAlias = dict[str, dict[str, float]]  # by metric, and then by predictor


def figures_of(model: _core.Model, data: _core.Dataset, device: str) -> Figures:
    found = _core.report(model, data, device)
    return {one.name: {"model": one.model, "constant": one.constant} for one in found}


def _encode(model: _core.Model, tables: Tables, use: _core.TargetUse) -> _core.Dataset:
    return heeded(tables._read(model).apply(use)).dataset


class Attention(NamedTuple):
    """The edges that a model runs on, added loops included, and [edges, heads] for each layer."""

    graph: Graph
    layers: list[Floats]


class Model:
    """A stack of attention layers, tied to no graph. `train`, `load` and `export` make one.

    Each call that takes a graph prepares it anew. To ask several times, use a `Predictor`.
    """

    def __init__(self, native: _core.Model) -> None:
        self._native = native

    @property
    def classes(self) -> NDArray[Any]:
        """The class of each logit: integers if every name is one, and else text."""
        return class_array(self._native.class_names)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one safetensors file. If that fails, an old file at `path` stays whole."""
        self._native.save(path)

    def __getstate__(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder, "model"))
            return Path(folder, "model").read_bytes()

    def __setstate__(self, contents: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model").write_bytes(contents)
            self._native = _core.Model.load(Path(folder, "model"))

    def predict(
        self, graph: Graph | Tables, features: Features = None, nodes: ArrayLike | None = None
    ) -> NDArray[Any]:
        """See `Predictor.predict`."""
        return Predictor(self, graph, features).predict(nodes)

    def predict_table(self, tables: Tables, device: str = "cpu") -> dict[str, NDArray[Any]]:
        """The columns of `flashgat predict`, which `pandas.DataFrame` takes as they are."""
        predictor = Predictor(self, tables, device=device)
        logits = predictor.logits()
        names, values = self._native.class_names, self._native.probabilities(logits)
        predicted = predictor._decide(logits)
        if predicted.ndim == 2:
            chosen = (
                np.array(names)[row] if row.dtype == bool else row.astype(str) for row in predicted
            )
            predicted = np.array(["|".join(row) for row in chosen])
        columns = {"id": predictor.ids, "prediction": predicted}
        if self._native.task != "regression" or len(names) > 1:
            prefix = "predicted_" if self._native.task == "regression" else "p_"
            columns |= {prefix + name: values[:, c] for c, name in enumerate(names)}
        return columns

    def evaluate(self, tables: Tables, device: str = "cpu") -> Figures:
        """The metrics of the test nodes, as the model's own split rule finds them."""
        data = _encode(self._native, tables, _core.TargetUse.required)
        return figures_of(self._native, data, str(device))

    def embeddings(
        self, graph: Graph | Tables, features: Features = None, nodes: ArrayLike | None = None
    ) -> Floats:
        """See `Predictor.embeddings`."""
        return Predictor(self, graph, features).embeddings(nodes)

    def attention(self, graph: Graph | Tables, features: Features = None) -> Attention:
        """See `Predictor.attention`."""
        return Predictor(self, graph, features).attention()


class Predictor:
    """A model with a graph that has been prepared for it once. Threads may share it.

    `Tables` or a `Dataset` may stand for the graph and its features, and give a model that takes
    labels as input all that they have.

    `nodes` is a list of ids or a mask. Only those nodes' receptive field is computed. `device`
    is "cpu", "cuda" or "cuda:K"; arguments and results are NumPy's on any of them.
    """

    def __init__(
        self,
        model: Model,
        graph: Graph | Tables | Dataset,
        features: Features = None,
        device: str = "cpu",
    ) -> None:
        self._model, self._classes = model._native, model.classes
        self._ids: list[str] = []
        if isinstance(graph, Tables):
            use = _core.TargetUse.if_present if self._model.label_input else _core.TargetUse.ignored
            data = _encode(self._model, graph, use)
            self._native = _core.Predictor.of(self._model, data, str(device))
            self._ids = data.node_ids
        elif self._model.from_tables:
            raise _core.UsageError("this model was trained on tables; give it flashgat.Tables")
        elif isinstance(graph, Dataset):
            data, _borrowed = to_native(graph)
            self._native = _core.Predictor.of(self._model, data, str(device))
        else:
            arrays = feature_arrays(features)
            self._native = _core.Predictor(self._model, native_graph(graph), arrays, str(device))
        self._node_count = self._native.graph().sender_count

    @property
    def ids(self) -> NDArray[Any]:
        """Each row's node: its id in the tables, as text, or else its number."""
        return np.array(self._ids, dtype=object) if self._ids else np.arange(self._node_count)

    def predict(self, nodes: ArrayLike | None = None) -> NDArray[Any]:
        """Each node's class or number; with several targets, a row of True and False or numbers."""
        return self._decide(self.logits(nodes))

    def _decide(self, logits: Floats) -> NDArray[Any]:
        if self._model.task == "regression":
            return logits[:, 0] if logits.shape[1] == 1 else logits
        return self._classes.take(logits.argmax(1)) if self._model.task == "classes" else logits > 0

    def logits(self, nodes: ArrayLike | None = None) -> Floats:
        """[nodes, classes], in the order of `Model.classes`."""
        return self._native.logits(self._rows(nodes))

    def probabilities(self, nodes: ArrayLike | None = None) -> Floats:
        """The softmax of the logits; for a multi-label model, the sigmoid of each."""
        return self._model.probabilities(self.logits(nodes))

    def embeddings(self, nodes: ArrayLike | None = None) -> Floats:
        """What the last layer reads: one row for each node."""
        return self._native.embeddings(self._rows(nodes))

    def attention(self) -> Attention:
        """Every layer's attention. In each head, that of a node's incoming edges sums to 1."""
        return Attention(Graph._of(self._native.graph()), self._native.attention())

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self._ids)}

    def _rows(self, nodes: ArrayLike | None) -> Ids | None:
        if nodes is not None and self._ids and np.asarray(nodes).dtype != bool:
            row_of = self._row_of
            names = [str(name) for name in np.atleast_1d(nodes)]
            if unknown := [name for name in names if name not in row_of]:
                raise _core.Error(f"no node has the id {unknown[0]!r}")
            return np.array([row_of[name] for name in names], dtype=np.int32)
        return None if nodes is None else node_ids(nodes, self._node_count, "nodes")


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model file. Nothing in it is run as code."""
    return Model(_core.Model.load(path))
