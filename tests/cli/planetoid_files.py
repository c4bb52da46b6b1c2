"""Writes a small made-up data set in the form of the Planetoid files."""

import collections
import io
import pickle
import struct

import numpy as np
import scipy.sparse

NODES = 40
KNOWN = 28  # the rows of allx
TEST_NODES = [39, 28, 33, 30, 36, 29, 38, 34, 31, 37]  # shuffled, with gaps at 32 and 35

_random = np.random.default_rng(0)
FEATURES = (_random.random((NODES, 30)) * (_random.random((NODES, 30)) < 0.15)).astype(np.float32)
FEATURES[[32, 35]] = 0
CLASSES = _random.integers(3, size=NODES)
NEIGHBOURS = {node: _random.integers(NODES, size=2).tolist() for node in range(NODES)}


class Python2Pickler(pickle._Pickler):
    """Writes bytes as Python 2's str, and modules under the names that they had then."""

    dispatch = pickle._Pickler.dispatch.copy()

    def save_bytes(self, value):
        self.write(pickle.BINSTRING + struct.pack("<i", len(value)) + value)

    dispatch[bytes] = save_bytes


def dumps(value, protocol):
    if protocol != "python2":
        return pickle.dumps(value, protocol)
    out = io.BytesIO()
    Python2Pickler(out, 2).dump(value)
    return out.getvalue().replace(b"numpy._core", b"numpy.core").replace(b"._csr\n", b".csr\n")


def parts():
    one_hot = np.eye(3, dtype=np.int32)[CLASSES]
    rows = {"": list(range(9)), "all": list(range(KNOWN)), "t": TEST_NODES}
    values = {"graph": collections.defaultdict(list, NEIGHBOURS)}
    for prefix, nodes in rows.items():
        values[f"{prefix}x"] = scipy.sparse.csr_matrix(FEATURES[nodes])
        values[f"{prefix}y"] = one_hot[nodes]
    return values


def write_planetoid(folder, name="tiny", protocol=2, values=None):
    folder.mkdir(parents=True, exist_ok=True)
    for part, value in (values or parts()).items():
        (folder / f"ind.{name}.{part}").write_bytes(dumps(value, protocol))
    (folder / f"ind.{name}.test.index").write_text("".join(f"{node}\n" for node in TEST_NODES))
    return folder
