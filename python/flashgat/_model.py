"""Trained models and their files."""

import os
import tempfile
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flashgat import _core
from flashgat._arrays import Features, Floats, class_array
from flashgat._data import Dataset
from flashgat._graph import Graph
from flashgat._predictor import Attention, Predictor, open_for
from flashgat._tables import Tables

Figures: TypeAlias = dict[str, dict[str, float]]  # by metric, and then by predictor


def figures_of(model: _core.Model, data: _core.Dataset, device: str) -> Figures:
    found = _core.report(model, data, device)
    return {one.name: {"model": one.model, "constant": one.constant} for one in found}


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
        self,
        graph: Graph | Tables | Dataset,
        features: Features = None,
        nodes: ArrayLike | None = None,
    ) -> NDArray[Any]:
        """See `Predictor.predict`."""
        return Predictor(self, graph, features).predict(nodes)

    def predict_table(self, tables: Tables, device: str = "cpu") -> dict[str, NDArray[Any]]:
        """The columns of `flashgat predict`, which `pandas.DataFrame` takes as they are."""
        predictor = Predictor(self, tables, device=device)
        if self._native.level == "link":
            return predictor.top_links()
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

    def evaluate(
        self, tables: Tables | Dataset | str | os.PathLike[str], device: str = "cpu"
    ) -> Figures:
        """The metrics of the test split. For tables, the model's own split rule finds it."""
        opened = open_for(self._native, tables, _core.TargetUse.required)
        return figures_of(self._native, opened.dataset, str(device))

    def embeddings(
        self,
        graph: Graph | Tables | Dataset,
        features: Features = None,
        nodes: ArrayLike | None = None,
    ) -> Floats:
        """See `Predictor.embeddings`."""
        return Predictor(self, graph, features).embeddings(nodes)

    def attention(self, graph: Graph | Tables | Dataset, features: Features = None) -> Attention:
        """See `Predictor.attention`."""
        return Predictor(self, graph, features).attention()


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model file. Nothing in it is run as code."""
    return Model(_core.Model.load(path))
