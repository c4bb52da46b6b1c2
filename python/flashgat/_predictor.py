"""A model's predictions for one prepared graph."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flashgat import _core
from flashgat._arrays import Features, Floats, Ids, node_ids
from flashgat._data import Dataset, to_native
from flashgat._graph import Graph
from flashgat._tables import Tables, encode_for

if TYPE_CHECKING:
    from flashgat._model import Model


class Attention(NamedTuple):
    """The edges that a model runs on, added loops included, and [edges, heads] for each layer."""

    graph: Graph
    layers: list[Floats]


class _Rows:
    """Nodes or graphs that lie in some rows, by their ids in tables or else by their numbers."""

    def __init__(self, noun: str, names: list[str], rows: NDArray[Any]) -> None:
        self._noun, self._names, self.rows = noun, names, rows.astype(np.int32)

    @property
    def ids(self) -> NDArray[Any]:
        if not self._names:
            return np.arange(len(self.rows))
        return np.array(self._names, dtype=object)[self.rows]

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {self._names[row]: row for row in self.rows.tolist()}

    def find(self, wanted: ArrayLike) -> Ids:
        if not self._names or np.asarray(wanted).dtype == bool:
            return self.rows[node_ids(wanted, len(self.rows), f"{self._noun}s", self._noun)]
        try:
            return np.array([self._row_of[str(one)] for one in np.atleast_1d(wanted)], np.int32)
        except KeyError as unknown:
            raise _core.Error(f"no {self._noun} has the id {unknown}") from None

    def name(self, rows: Ids) -> NDArray[Any]:
        return self.ids[np.searchsorted(self.rows, rows)]


class Predictor:
    """A model with a graph that has been prepared for it once. Threads may share it.

    `Tables` or a `Dataset` may stand for the graph and its features, and give a model that takes
    labels as input all that they have.

    `nodes` is a list of ids or a mask. Only those nodes' receptive field is computed. For a model
    of graphs, it and the rows of the results stand for graphs. `device` is "cpu", "cuda" or
    "cuda:K"; arguments and results are NumPy's on any of them.
    """

    def __init__(
        self,
        model: "Model",
        graph: Graph | Tables | Dataset,
        features: Features = None,
        device: str = "cpu",
    ) -> None:
        self._model, self._classes = model._native, model.classes
        level, reads_labels = self._model.level, self._model.label_input
        if isinstance(graph, Tables):
            use = _core.TargetUse.if_present if reads_labels else _core.TargetUse.ignored
            data = encode_for(self._model, graph, use)
        elif self._model.from_tables:
            raise _core.UsageError("this model was trained on tables; give it flashgat.Tables")
        elif reads_labels and not isinstance(graph, Dataset):
            raise _core.UsageError("the model takes the known labels as input; give it a Dataset")
        else:
            given = graph if isinstance(graph, Dataset) else Dataset(graph, features)
            data, _borrowed = to_native(given, level, labelled=reads_labels)
        self._native = _core.Predictor(self._model, data, str(device))

        names, sides = data.node_ids, np.array(data.side_of_node)
        self._nodes = self._examples = _Rows("node", names, np.arange(data.graph().sender_count))
        self._sides = [
            _Rows("node", names, np.flatnonzero(sides == side)) if sides.size else self._nodes
            for side in (0, 1)
        ]
        if level == "graph":
            self._examples = _Rows("graph", data.graph_ids, np.arange(data.example_count()))

    @property
    def ids(self) -> NDArray[Any]:
        """Each row's node or graph: its id in the tables, as text, or else its number."""
        return self._examples.ids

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
        """What the last layer reads; for links, the rows whose products are the logits but for a bias."""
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
        """Every layer's attention. In each head, that of a node's incoming edges sums to 1."""
        return Attention(Graph._of(self._native.graph()), self._native.attention())

    def _rows(self, nodes: ArrayLike | None) -> Ids | None:
        if nodes is None:
            return None
        return (self._sides[0] if self._model.level == "link" else self._examples).find(nodes)
