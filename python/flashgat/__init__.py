"""Graph attention networks, fast.

`flashgat.dgl` and `flashgat.pyg` hold drop-in layers for PyTorch. All else needs only NumPy.
"""

from flashgat._core import Error, UsageError, gpu_names, set_threads, threads
from flashgat._core import version as __version__
from flashgat._data import Dataset, load_dataset
from flashgat._export import export
from flashgat._graph import Graph, adj_to_bias
from flashgat._model import Model, load
from flashgat._predictor import Attention, Predictor
from flashgat._report import Report, report
from flashgat._tables import Tables
from flashgat._training import Epoch, Trained, cross_validate, train

__all__ = [
    "Attention",
    "Dataset",
    "Epoch",
    "Error",
    "Graph",
    "Model",
    "Predictor",
    "Report",
    "Tables",
    "Trained",
    "UsageError",
    "__version__",
    "adj_to_bias",
    "cross_validate",
    "export",
    "gpu_names",
    "load",
    "load_dataset",
    "report",
    "set_threads",
    "threads",
    "train",
]
