"""Training without PyTorch."""

import copy
import os
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from flashgat import _core
from flashgat._data import Dataset, load_native, published_tables, to_native
from flashgat._model import Figures, Model, figures_of
from flashgat._progress import ProgressBar
from flashgat._tables import Tables, as_settings, heeded


class Epoch(NamedTuple):
    """The validation figures are None if no validation node has a label."""

    train_loss: float
    validation_loss: float | None
    validation: float | None
    seconds: float


@dataclass(frozen=True)
class Trained:
    """A model with the weights of `kept_epoch`, and its scores.

    For tables, `summary` says what was understood, and `report` has the test nodes' metrics for the
    model, the model without the graph and a constant guess. For graphs and links from arrays, it
    has the first and the last.
    """

    model: Model = field(repr=False)
    history: list[Epoch] = field(repr=False)
    kept_epoch: int
    metric: str
    validation: float | None
    test: float | None
    summary: str = field(default="", repr=False)
    report: Figures = field(default_factory=dict, repr=False)


def train(
    data: Tables | Dataset | str | os.PathLike[str],
    *,
    task: str = "",
    fold: tuple[int, int] = (0, 0),
    recipe: str | os.PathLike[str] = "",
    seed: int = 0,
    device: str = "cpu",
    data_dir: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    checkpoint: str | os.PathLike[str] = "",
    resume: bool = False,
    baseline: bool = True,
    **settings: object,
) -> Trained:
    """Trains on `Tables`, a `Dataset`, or a name or path as `flashgat train --dataset` takes it.

    `task`, such as "link", overrides the data's own. `fold` is (index, count), for one round of
    `cross_validate`.

    `recipe` is "general", "deep", "dgl", "paper" or a TOML file, and `device` is "cpu", "cuda" or
    "cuda:K". The progress bar shows in terminals and notebooks unless `progress` says otherwise.
    `checkpoint` is a file to write each minute, from which `resume` goes on if it exists.
    `baseline` trains on tables again without the graph. Ctrl-C raises KeyboardInterrupt, whose
    attribute `trained` has the best model so far. These change the recipe:
    """
    if seed < 0:
        raise _core.UsageError(f"seed must not be negative, got {seed}")
    native, summary, _borrowed = _open(data, task, data_dir, (seed, *fold))
    chosen = _core.Recipe.load(os.fspath(recipe), native).with_settings(as_settings(settings))
    options = _core.RunOptions(seed, checkpoint, resume and os.path.exists(checkpoint))
    done = _run(native, chosen, str(device), options, progress)

    report = (
        figures_of(done.model, native, str(device)) if summary or native.level != "node" else {}
    )
    history = [_epoch(epoch) for epoch in done.history]
    scores = _score(done.validation), _score(done.test)
    trained = Trained(
        Model(done.model), history, done.kept_epoch, done.metric, *scores, summary, report
    )
    if summary and report and baseline and not done.interrupted:
        plain = chosen.with_settings({"hops": "0"})
        done = _run(native, plain, str(device), _core.RunOptions(seed, "", False), progress)
        for name, figures in figures_of(done.model, native, str(device)).items():
            report[name]["without_graph"] = figures["model"]
    if done.interrupted:
        interrupt = KeyboardInterrupt()
        interrupt.trained = trained  # type: ignore[attr-defined]
        raise interrupt
    return trained


def cross_validate(
    data: Tables | Dataset | str | os.PathLike[str], folds: int = 10, **keywords: Any
) -> list[Trained]:
    """Trains once for each fold, with the keywords of `train`.

    Each example is a test example once. The epoch to keep is chosen on some of the others.
    """
    if folds < 2:
        raise _core.UsageError(f"folds must be 2 or more, got {folds}")
    return [train(data, fold=(index, folds), **keywords) for index in range(folds)]


def _open(
    data: Any, task: str, data_dir: Any, deal: tuple[int, int, int]
) -> tuple[_core.Dataset, str, object]:
    """The native data set, its summary if it is from tables, and the arrays that it borrows.

    `deal` is the seed, the fold and the number of folds.
    """
    level = _core.parse_task(task)[0] if task else ""
    if isinstance(data, Dataset):
        native, borrowed = to_native(
            data if level == "link" or not task else replace(data, task=task), level
        )
        if deal[2]:
            native.deal(*deal)
        return native, "", borrowed
    if isinstance(data, Tables):
        given = copy.copy(data)
        given._settings = data._settings | ({"task": task} if task else {})
        tables = given._read()
    elif _core.is_table_bundle(data) or deal[2] or task not in ("", "node"):
        tables = published_tables(data, data_dir, task)
    else:
        return load_native(data, data_dir), "", None
    encoded = heeded(tables.fit(*deal))
    if not encoded.dataset.class_names:
        raise _core.UsageError("name the column to predict with Tables(..., target=...)")
    return encoded.dataset, "\n".join(encoded.summary), None


def _run(
    data: _core.Dataset,
    recipe: _core.Recipe,
    device: str,
    options: _core.RunOptions,
    progress: bool | None,
) -> _core.Trained:
    with ProgressBar(progress) as bar:

        def show(epoch: _core.Epoch) -> None:
            bar.show(
                epoch.index / recipe.epochs, f"epoch {epoch.index}, loss {epoch.train_loss:.4f}"
            )

        return _core.train(data, recipe, device, options, show)


def _score(evaluation: _core.Evaluation | None) -> float | None:
    return evaluation.score if evaluation else None


def _epoch(epoch: _core.Epoch) -> Epoch:
    loss = epoch.validation.loss if epoch.validation else None
    return Epoch(epoch.train_loss, loss, _score(epoch.validation), epoch.seconds)


def _document(option: _core.RecipeOption) -> str:
    values = "True|False" if option.is_switch else option.values
    return f"\n    {option.name.replace('-', '_')} ({values}): {option.help}"


train.__doc__ = (train.__doc__ or "") + "".join(map(_document, _core.recipe_options()))
