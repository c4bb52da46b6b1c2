"""The page that shows what a model does."""

import html
import os
from typing import Any

from numpy.typing import ArrayLike

from flashgat import _core
from flashgat._model import Model
from flashgat._predictor import examples_of, open_for
from flashgat._training import Trained


class Report:
    """One HTML page that needs no other file. A notebook shows it as a cell's result."""

    def __init__(self, text: str) -> None:
        self.html = text

    def save(self, path: str | os.PathLike[str]) -> None:
        """If that fails, an old file at `path` stays whole."""
        _core.write_text(path, self.html)

    def _repr_html_(self) -> str:
        # In a frame, so that neither the page nor the notebook can reach into the other.
        return (
            '<iframe title="flashgat report" sandbox="allow-scripts" '
            f'style="width:100%;height:900px;border:0" srcdoc="{html.escape(self.html)}"></iframe>'
        )


def report(
    model: Model | Trained,
    data: Any,
    *,
    nodes: ArrayLike | None = None,
    title: str = "",
    device: str = "cpu",
) -> Report:
    """What `flashgat explain --out report.html` writes, for data in any form that `train` takes.

    The result of `train` adds its baseline, if the data is the same. The explorer is sure to have
    `nodes`, which for a model of graphs are graphs.
    """
    figures = model.report if isinstance(model, Trained) else {}
    native = (model.model if isinstance(model, Trained) else model)._native
    opened = open_for(native, data, _core.TargetUse.split_if_present)
    chosen = [] if nodes is None else examples_of(opened.dataset).find(nodes).tolist()
    return Report(
        _core.report_page(
            native, opened.dataset, title, opened.summary, figures, chosen, str(device)
        )
    )
