"""What the PyTorch contenders share: loading a workload, and the timed loops."""

import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

Tensors = dict[str, torch.Tensor]
Result = dict[str, Any]


def load(folder: str) -> Tensors:
    return {file.stem: torch.from_numpy(np.load(file)) for file in Path(folder).glob("*.npy")}


def median_ms(step: Callable[[], object], patience: float = 1) -> float:
    """A warm-up of one second and one step at least, then two seconds and three steps at least.

    `patience` scales the seconds.
    """
    for seconds in (1, 2):
        times: list[float] = []
        end = time.perf_counter() + seconds * patience
        while time.perf_counter() < end or len(times) < 2 * seconds - 1:
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def sample(tensor: torch.Tensor) -> list[float]:
    """About a thousand values, evenly spaced, as layer_bench.cpp takes them."""
    return tensor.detach().flatten()[:: tensor.numel() // 1000 | 1].tolist()


def set_weights(layer: torch.nn.Module, names: dict[str, str], data: Tensors) -> None:
    """Gives the named parameters the workload's values, and the others (the biases) zeros."""
    with torch.no_grad():
        for name, parameter in layer.named_parameters():
            if name not in names:
                parameter.zero_()
            else:
                value = data[names[name]]
                parameter.copy_(value.T if name.endswith("weight") else value)


def time_layer(
    layer: torch.nn.Module, forward: Callable[[torch.Tensor], torch.Tensor], data: Tensors
) -> Result:
    features = data["features"].requires_grad_()

    def step() -> torch.Tensor:
        features.grad = None
        layer.zero_grad()
        output = forward(features)
        output.backward(data["upstream"].view_as(output))
        if features.is_cuda:
            torch.cuda.synchronize()
        return output

    before = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    if features.is_cuda:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
    output = sample(step())
    assert features.grad is not None
    gradient = sample(features.grad)
    ms = median_ms(step, 0.15 if features.is_cuda else 1)
    return {"output": output, "gradient": gradient, "ms": ms, "idle_mb": before / 1e6}


def time_training(
    model: torch.nn.Module, forward: Callable[[], torch.Tensor], data: Tensors, epochs: int
) -> Result:
    """The dgl recipe. An epoch is one training step and one validation pass."""
    optimiser = torch.optim.Adam(model.parameters(), lr=0.005, weight_decay=5e-4)
    labels = data["labels"]

    def accuracy(nodes: torch.Tensor) -> float:
        model.eval()
        with torch.no_grad():
            return (forward()[nodes].argmax(1) == labels[nodes]).float().mean().item()

    times = []
    for _ in range(epochs):
        start = time.perf_counter()
        model.train()
        optimiser.zero_grad()
        F.cross_entropy(forward()[data["train"]], labels[data["train"]]).backward()
        optimiser.step()
        accuracy(data["validation"])
        times.append(time.perf_counter() - start)
    return {"ms": 1000 * statistics.median(times[5:]), "test": accuracy(data["test"])}
