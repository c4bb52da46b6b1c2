"""What users pass, as the arrays that the native module reads. What fits already is not copied."""

import re
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flashgat._core import Error

Floats: TypeAlias = NDArray[np.float32]
Ids: TypeAlias = NDArray[np.int32]
Features: TypeAlias = Any  # [nodes, F]: anything that NumPy reads, or a SciPy sparse matrix


def integers(values: ArrayLike, name: str) -> NDArray[Any]:
    """One axis of int32 or int64."""
    array = np.asarray(values)
    if array.ndim != 1:
        raise Error(f"{name} must have one axis, got the shape {array.shape}")
    if array.size and array.dtype.kind not in "iu":
        raise Error(f"{name} must be integers, got {array.dtype}")
    return np.require(array, np.int32 if array.dtype == np.int32 else np.int64, ["ALIGNED"])


def node_ids(nodes: ArrayLike, count: int, name: str, noun: str = "node") -> Ids:
    """From ids, or from a mask with one entry for each of `count` nodes, graphs or edges."""
    array = np.atleast_1d(nodes)
    if array.dtype == bool:
        if array.shape != (count,):
            raise Error(f"{name} is a mask, so its shape must be ({count},), got {array.shape}")
        array = np.flatnonzero(array)
    array = integers(array, name)
    if len(array) == count > 2 and array.max() <= 1:
        raise Error(f"{name} looks like a mask of 0 and 1; convert it with .astype(bool)")
    outside = array[(array < 0) | (array >= count)]
    if outside.size:
        raise Error(f"{name} has {noun} {outside[0]}, but the data has {count} {noun}s")
    return np.ascontiguousarray(array, dtype=np.int32)


def feature_arrays(features: Features) -> Any:
    """A dense matrix, or the columns, offsets, indices and values of a sparse one."""
    if features is None:
        return np.empty((0, 0), np.float32)
    if hasattr(features, "tocsr"):
        csr = features.tocsr()
        if not csr.has_canonical_format:
            csr = csr.copy()
            csr.sum_duplicates()
        parts = (csr.indptr, np.int64), (csr.indices, np.int32), (csr.data, np.float32)
        return csr.shape[1], *(np.ascontiguousarray(*part) for part in parts)
    dense = np.ascontiguousarray(features, dtype=np.float32)
    if dense.ndim != 2:
        raise Error(f"features must be [nodes, F], got the shape {dense.shape}")
    return dense


def class_array(names: list[str]) -> NDArray[Any]:
    """Integers if every name is one, and else text."""
    numbered = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names)
    return np.array(names, dtype=np.int64 if numbered else str)
