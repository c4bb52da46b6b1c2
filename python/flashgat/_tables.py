"""A user's own tables, from files or DataFrames."""

import contextlib
import os
import warnings
from typing import Any

import numpy as np

from flashgat import _core
from flashgat._arrays import feature_arrays
from flashgat._data import load_native


class Tables:
    """An edge table, with optional node and feature tables, as `flashgat train --edges` takes them.

    Each is a path, a pandas DataFrame or a dict of columns, as are `graphs` and `to_nodes`, and
    `features` may be a matrix. A named index counts as a column. `edges` alone may be an npz,
    LINQS, TU or OGB data set, or for links the name of one. The other keywords are the command
    line's flags for tables:
    """

    def __init__(
        self,
        edges: Any,
        nodes: Any = None,
        features: Any = None,
        *,
        graphs: Any = None,
        to_nodes: Any = None,
        **settings: object,
    ) -> None:
        self._parts = edges, nodes, features, graphs, to_nodes
        given = {name: value for name, value in settings.items() if value is not None}
        self._settings = as_settings(given)
        if coded := [name for part in self._parts for name in _categorical_columns(part)]:
            named = self._settings.get("categories", "").split(",")
            self._settings["categories"] = ",".join(filter(None, [*named, *coded]))

    def summary(self) -> str:
        """What training would understand: counts, each column's role, the task and the split."""
        return "\n".join(self._read().fit(0, 0, 0).summary)

    def _read(self, model: _core.Model | None = None) -> _core.Tables:
        parts = list(self._parts)
        paths = [os.fspath(part) if _is_path(part) else "" for part in parts]
        alone = all(part is None for part in parts[1:])
        if alone and _core.is_named_dataset(paths[0]) and not os.path.isfile(paths[0]):
            return _core.Tables.of(load_native(paths[0], None), self._settings, model)
        paths = (
            [*[""] * len(paths), paths[0]]
            if alone and _core.is_table_bundle(paths[0])
            else [*paths, ""]
        )
        matrix = None
        if parts[2] is not None and not paths[2] and not _is_frame(parts[2]):
            matrix, parts[2] = feature_arrays(parts[2]), None
        return _core.Tables.read(paths, list(map(_columns, parts)), matrix, self._settings, model)


def heeded(encoded: _core.EncodedTables) -> _core.EncodedTables:
    """Raises the summary's warnings as Python's."""
    for line in encoded.summary:
        if line.startswith("Warning: "):
            warnings.warn(line.removeprefix("Warning: "), stacklevel=4)
    return encoded


def as_settings(keywords: dict[str, object]) -> dict[str, str]:
    """Names and values as they would be typed as flags."""

    def text(item: object) -> str:
        return str(item).lower() if isinstance(item, bool | np.bool_) else str(item)

    return {
        name.removesuffix("_").replace("_", "-"): ",".join(
            map(text, np.ravel(np.array(value, dtype=object)))
        )
        for name, value in keywords.items()
    }


def _is_path(part: object) -> bool:
    return isinstance(part, str | os.PathLike)


def _is_frame(part: object) -> bool:
    return isinstance(part, dict) or hasattr(part, "iloc")


def _categorical_columns(part: Any) -> list[str]:
    """Those of a DataFrame that say they are categories, though their values are numbers."""
    types = part.dtypes.items() if hasattr(part, "columns") else ()
    return [
        str(name)
        for name, kind in types
        if kind == "category" and kind.categories.dtype.kind in "iuf"
    ]


def _columns(part: Any) -> Any:
    if part is None or _is_path(part):
        return None
    if not _is_frame(part):
        raise TypeError(f"a table must be a path, a DataFrame or a dict, got {type(part).__name__}")
    if not isinstance(part, dict):
        part, index = part.to_frame() if part.ndim == 1 else part, part.index
        if any(name is not None and name not in part.columns for name in index.names):
            part = part.reset_index()
        elif index.name is None and index.nlevels == 1 and index.dtype.kind not in "iu":
            part = part.reset_index(names="unnamed 1")  # as to_csv would write it
    return [(str(name), _values(column)) for name, column in part.items()]


def _values(column: Any) -> Any:
    """Whole numbers, other numbers, or each row's place among some texts."""
    if not hasattr(column, "dtype"):
        column = np.array(column, dtype=object)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf" and column.dtype != "u8":
        return np.ascontiguousarray(column, np.float64 if column.dtype.kind == "f" else np.int64)
    if column.dtype.kind == "m":
        return np.ascontiguousarray(column / np.timedelta64(1, "s"), np.float64)
    if hasattr(column, "factorize"):
        with contextlib.suppress(TypeError):  # cells that hold lists
            codes, values = column.factorize()
            return np.ascontiguousarray(codes, np.int64), list(map(_text, values.tolist()))
    return np.arange(len(column), dtype=np.int64), [_text(value) for value in column]


def _text(value: object) -> str:
    if isinstance(value, float | np.floating):
        return (
            "" if value != value else str(int(value)) if float(value).is_integer() else str(value)
        )
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, list | tuple | set | np.ndarray):
        return "|".join(sorted(map(_text, value)))
    return os.fsdecode(value) if isinstance(value, bytes) else str(value)


Tables.__doc__ = (Tables.__doc__ or "") + "".join(
    f"\n    {name.replace('-', '_')}{'_' if name == 'from' else ''}: {text}"
    for name, text in _core.table_options().items()
)
