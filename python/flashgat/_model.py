"""Trained models and their predictions."""

import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import ArrayLike, NDArray

from flashgat import _core
from flashgat._arrays import Features, Floats, Ids, class_array, feature_arrays, node_ids
from flashgat._graph import Graph, native_graph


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
        self, graph: Graph, features: Features, nodes: ArrayLike | None = None
    ) -> NDArray[Any]:
        """See `Predictor.predict`."""
        return Predictor(self, graph, features).predict(nodes)

    def embeddings(
        self, graph: Graph, features: Features, nodes: ArrayLike | None = None
    ) -> Floats:
        """See `Predictor.embeddings`."""
        return Predictor(self, graph, features).embeddings(nodes)

    def attention(self, graph: Graph, features: Features) -> Attention:
        """See `Predictor.attention`."""
        return Predictor(self, graph, features).attention()


class Predictor:
    """A model with a graph that has been prepared for it once. Threads may share it.

    `nodes` is a list of ids or a mask. Only those nodes' receptive field is computed. `device`
    is "cpu", "cuda" or "cuda:K"; arguments and results are NumPy's on any of them.
    """

    def __init__(self, model: Model, graph: Graph, features: Features, device: str = "cpu") -> None:
        arrays = feature_arrays(features)
        self._native = _core.Predictor(model._native, native_graph(graph), arrays, str(device))
        self._model = model._native
        self._classes = model.classes
        self._node_count = graph.sender_count

    def predict(self, nodes: ArrayLike | None = None) -> NDArray[Any]:
        """Each node's class; for a multi-label model, True or False for each node and label."""
        logits = self.logits(nodes)
        return logits > 0 if self._model.multi_label else self._classes.take(logits.argmax(1))

    def logits(self, nodes: ArrayLike | None = None) -> Floats:
        """[nodes, classes], in the order of `Model.classes`."""
        return self._native.logits(self._ids(nodes))

    def probabilities(self, nodes: ArrayLike | None = None) -> Floats:
        """The softmax of the logits; for a multi-label model, the sigmoid of each."""
        return self._native.probabilities(self._model, self._ids(nodes))

    def embeddings(self, nodes: ArrayLike | None = None) -> Floats:
        """What the last layer reads: one row for each node."""
        return self._native.embeddings(self._ids(nodes))

    def attention(self) -> Attention:
        """Every layer's attention. In each head, that of a node's incoming edges sums to 1."""
        return Attention(Graph._of(self._native.graph()), self._native.attention())

    def _ids(self, nodes: ArrayLike | None) -> Ids | None:
        return None if nodes is None else node_ids(nodes, self._node_count, "nodes")


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model file. Nothing in it is run as code."""
    return Model(_core.Model.load(path))
