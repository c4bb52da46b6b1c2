"""A model's predictions for one prepared graph."""

import os
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flashgat import _core
from flashgat._arrays import Features, Floats, Ids, node_ids
from flashgat._data import Dataset, load_native, to_native
from flashgat._graph import Graph
from flashgat._tables import Tables, heeded

if TYPE_CHECKING:
    from flashgat._model import Model


class Attention(NamedTuple):
    """The edges that a model runs on, added loops included, and [edges, heads] for each layer."""

    graph: Graph
    layers: list[Floats]


class _Rows:
    """Nodes or graphs that lie in some rows, by their ids in tables or else by their numbers."""

    def __init__(self, noun: str, names: list[str], rows: NDArray[Any]) -> None:
        self._noun, self.names, self.rows = noun, names, rows.astype(np.int32)

    @cached_property
    def ids(self) -> NDArray[Any]:
        if not self.names:
            return np.arange(len(self.rows))
        return np.array(self.names, dtype=object)[self.rows]

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {self.names[row]: row for row in self.rows.tolist()}

    def find(self, wanted: ArrayLike) -> Ids:
        if not self.names or np.asarray(wanted).dtype == bool:
            return self.rows[node_ids(wanted, len(self.rows), f"{self._noun}s", self._noun)]
        try:
            return np.array([self._row_of[str(one)] for one in np.atleast_1d(wanted)], np.int32)
        except KeyError as unknown:
            raise _core.Error(f"no {self._noun} has the id {unknown}") from None

    def name(self, rows: Ids) -> NDArray[Any]:
        return self.ids[np.searchsorted(self.rows, rows)]


def _node_rows(data: _core.Dataset) -> list[_Rows]:
    """All nodes, those where edges start, and those where they end."""
    names, sides = data.node_ids, np.array(data.side_of_node)
    every = _Rows("node", names, np.arange(data.graph().sender_count))
    return [every] + [
        _Rows("node", names, np.flatnonzero(sides == side)) if sides.size else every
        for side in (0, 1)
    ]


def examples_of(data: _core.Dataset) -> _Rows:
    """What a user's ids stand for: graphs, or else nodes, of the first side if there are two."""
    if data.level == "graph":
        return _Rows("graph", data.graph_ids, np.arange(data.example_count()))
    return _node_rows(data)[1]


class Opened(NamedTuple):
    dataset: _core.Dataset
    summary: list[str]
    borrowed: object = None


def open_for(model: _core.Model, data: Any, use: _core.TargetUse) -> Opened:
    """`Tables`, a `Dataset`, or a data set's name or path, as a model reads it."""
    if isinstance(data, str | os.PathLike):
        if not model.from_tables:
            return Opened(load_native(data, None), [])
        data = Tables(data)
    if isinstance(data, Tables):
        encoded = heeded(data._read(model).apply(use))
        return Opened(encoded.dataset, encoded.summary)
    if not isinstance(data, Dataset):
        raise TypeError(
            f"the graph must be a flashgat.Graph, Dataset or Tables, got {type(data).__name__}"
        )
    if model.from_tables:
        raise _core.UsageError(
            "this model was trained on tables; give it flashgat.Tables, or the data set's path"
        )
    if model.label_input and data.labels is None:
        raise _core.UsageError("the model takes the known labels as input; give it a Dataset")
    data = replace(
        data,
        bipartite=model.bipartite,
        task=data.task or ("regression" if model.task == "regression" else ""),
    )
    native, borrowed = to_native(data, model.level, labelled=use != _core.TargetUse.ignored)
    return Opened(native, [], borrowed)


class Predictor:
    """A model with a graph that has been prepared for it once. Threads may share it.

    `Tables`, a `Dataset` or its name may stand for the graph and its features, and give a model
    that takes labels as input all that they have.

    `nodes` is a list of ids or a mask. Only those nodes' receptive field is computed. For a model
    of graphs, it and the rows of the results stand for graphs. `device` is "cpu", "cuda" or
    "cuda:K"; arguments and results are NumPy's on any of them.
    """

    def __init__(
        self,
        model: "Model",
        graph: Graph | Tables | Dataset | str | os.PathLike[str],
        features: Features = None,
        device: str = "cpu",
    ) -> None:
        self._model, self._classes = model._native, model.classes
        use = _core.TargetUse.if_present if self._model.label_input else _core.TargetUse.ignored
        opened = open_for(
            self._model, Dataset(graph, features) if isinstance(graph, Graph) else graph, use
        )
        self._native = _core.Predictor(self._model, opened.dataset, str(device))
        self._nodes, *self._sides = _node_rows(opened.dataset)
        self._examples = (
            examples_of(opened.dataset) if self._model.level == "graph" else self._sides[0]
        )

    @property
    def ids(self) -> NDArray[Any]:
        """Each row's node or graph: its id in the tables, as text, or else its number."""
        return (self._nodes if self._model.level == "link" else self._examples).ids

    @property
    def node_ids(self) -> NDArray[Any]:
        """The same for the rows of `node_embeddings`."""
        return self._nodes.ids

    @property
    def sides(self) -> tuple[Ids, Ids]:
        """The rows of the nodes where a bipartite graph's edges start, and where they end."""
        return self._sides[0].rows, self._sides[1].rows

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
        """What the last layer reads; for links, rows whose products give the logits."""
        return self._native.embeddings(self._rows(nodes))

    def node_embeddings(self) -> Floats:
        """A row for each node, which for a model of graphs is what it pools."""
        return self._native.node_embeddings()

    def link_logits(self, sources: ArrayLike, targets: ArrayLike) -> Floats:
        """For a model of links, the logit of each pair."""
        return self._native.link_logits(self._sides[0].find(sources), self._sides[1].find(targets))[
            0
        ]

    def link_probabilities(self, sources: ArrayLike, targets: ArrayLike) -> Floats:
        """The sigmoid of those: the chance of a link where half of all pairs asked about are."""
        return self._model.probabilities(self.link_logits(sources, targets)[None])[0]

    def top_links(self, count: int = 10, nodes: ArrayLike | None = None) -> dict[str, NDArray[Any]]:
        """Each node's likeliest new neighbours, as the columns of `flashgat predict --top`."""
        sources, targets = self._sides
        asked = sources.rows if nodes is None else sources.find(nodes)
        asked = asked[np.diff(asked, prepend=-1) != 0]
        (own, found), logits = self._native.top_links(count, asked)
        places = np.arange(len(own))
        first = np.maximum.accumulate(np.where(np.diff(own, prepend=-1) != 0, places, 0))
        return {
            "id": sources.name(own),
            "prediction": targets.name(found),
            "rank": places - first + 1,
            "probability": self._model.probabilities(logits)[0],
            "logit": logits[0],
        }

    def attention(self) -> Attention:
        """Every layer's attention. Before any edge weights, that of a node's edges sums to 1."""
        return Attention(Graph._of(self._native.graph()), self._native.attention())

    def save_attention(
        self, path: str | os.PathLike[str], nodes: ArrayLike | None = None, top: int = 0
    ) -> None:
        """The CSV of `flashgat explain`, for all nodes or some, and all edges or the `top`."""
        chosen = [] if nodes is None else self._examples.find(nodes).tolist()
        if nodes is not None and not chosen:
            raise _core.UsageError("nodes is empty; leave it out for all")
        _core.save_attention(self._native, self._nodes.names, chosen, top, path)

    def entropy(self) -> list[NDArray[np.float64]]:
        """For each layer, each head's mean entropy over that of uniform attention."""
        return [
            np.array([head.mean for head in heads])
            for heads in _core.attention_entropy(self._native)
        ]

    def explain(self, node: object) -> dict[str, NDArray[Any]]:
        """A node's or a graph's edges as columns, the most influential first.

        `attention` is the mean over layers and heads, and `rollout` the sender's share of it
        through all layers. `change` is that of the predicted probability or number without it.
        """
        edges = _core.influences(self._native, int(self._examples.find(np.array([node]))[0]))
        ids = self._nodes.ids
        return {
            "source": ids[[edge.sender for edge in edges]],
            "target": ids[[edge.receiver for edge in edges]],
            "attention": np.array([np.mean(edge.attention) for edge in edges]),
            "rollout": np.array([edge.rollout for edge in edges]),
            "change": np.array([edge.change for edge in edges], dtype=float),
        }

    def _rows(self, nodes: ArrayLike | None) -> Ids | None:
        return None if nodes is None else self._examples.find(nodes)
