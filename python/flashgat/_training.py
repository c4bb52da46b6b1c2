"""Training without PyTorch."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from flashgat import _core
from flashgat._data import Dataset, load_native, to_native
from flashgat._model import Model
from flashgat._progress import ProgressBar


class Epoch(NamedTuple):
    """The validation figures are None if no validation node has a label."""

    train_loss: float
    validation_loss: float | None
    validation: float | None
    seconds: float


@dataclass(frozen=True)
class Trained:
    """A model with the weights of `kept_epoch`, and its scores as fractions."""

    model: Model = field(repr=False)
    history: list[Epoch] = field(repr=False)
    kept_epoch: int
    metric: str
    validation: float | None
    test: float | None


def train(
    data: Dataset | str | os.PathLike[str],
    *,
    recipe: str | os.PathLike[str] = "",
    seed: int = 0,
    device: str = "cpu",
    data_dir: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    **settings: object,
) -> Trained:
    """Trains a model on a `Dataset`, or on a name or path as `flashgat train --dataset` takes it.

    `recipe` is "dgl", "paper" or a TOML file, and `device` is "cpu", "cuda" or "cuda:K". The
    progress bar shows in terminals and notebooks unless `progress` says otherwise. Ctrl-C raises
    KeyboardInterrupt. These change the recipe:
    """
    if seed < 0:
        raise _core.UsageError(f"seed must not be negative, got {seed}")
    native, _borrowed = (
        to_native(data) if isinstance(data, Dataset) else (load_native(data, data_dir), None)
    )
    texts = {name.replace("_", "-"): _as_text(value) for name, value in settings.items()}
    chosen = _core.Recipe.load(os.fspath(recipe), native.name).with_settings(texts)
    with ProgressBar(progress) as bar:

        def show(epoch: _core.Epoch) -> None:
            bar.show(
                epoch.index / chosen.epochs, f"epoch {epoch.index}, loss {epoch.train_loss:.4f}"
            )

        done = _core.train(native, chosen, seed, str(device), show)
    history = [_epoch(epoch) for epoch in done.history]
    scores = _score(done.validation), _score(done.test)
    return Trained(Model(done.model), history, done.kept_epoch, done.metric, *scores)


def _as_text(value: object) -> str:
    """A setting as it would follow a flag."""
    return ",".join(str(item).lower() for item in np.ravel(np.array(value, dtype=object)))


def _score(evaluation: _core.Evaluation | None) -> float | None:
    return evaluation.score if evaluation else None


def _epoch(epoch: _core.Epoch) -> Epoch:
    loss = epoch.validation.loss if epoch.validation else None
    return Epoch(epoch.train_loss, loss, _score(epoch.validation), epoch.seconds)


def _document(option: _core.RecipeOption) -> str:
    values = "True|False" if option.is_switch else option.values
    return f"\n    {option.name.replace('-', '_')} ({values}): {option.help}"


train.__doc__ = (train.__doc__ or "") + "".join(map(_document, _core.recipe_options()))
