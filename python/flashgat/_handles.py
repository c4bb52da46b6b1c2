"""Native objects in the guise of arrays, so that PyTorch can pass, save and free them."""

import itertools
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

_numbers = itertools.count()
_held: dict[int, Any] = {}


def issue(value: object) -> NDArray[np.int64]:
    """An array of one number. It keeps `value` alive, and so do tensors that share its memory."""
    number = next(_numbers)
    handle = np.array([number], dtype=np.int64)
    _held[number] = value
    weakref.finalize(handle, _held.pop, number)
    return handle


def resolve(handle: Any) -> Any:
    """The value, or None if `handle` is a copy that has outlived its original."""
    return _held.get(handle.item())
