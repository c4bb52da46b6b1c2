"""Compares a drop-in with the layer that it stands in for."""

import inspect

import torch
from torch.testing import assert_close


def twins(theirs, ours, *arguments, **options):
    """Both layers from one seed, which must give the same weights, then with biases that count."""
    layers = []
    for kind in (theirs, ours):
        torch.manual_seed(0)
        layers.append(kind(*arguments, **options))
    assert list(layers[0].state_dict()) == list(layers[1].state_dict())
    assert_close(layers[1].state_dict(), layers[0].state_dict(), rtol=0, atol=0)
    with torch.no_grad():
        for name, parameter in layers[0].named_parameters():
            if name.endswith("bias"):
                parameter.normal_()
    layers[1].load_state_dict(layers[0].state_dict())
    return layers


def results(layer, call, inputs):
    """The tensors that call(layer) returns, and every gradient of a random sum of them."""
    outputs = call(layer)
    random = torch.Generator().manual_seed(1)
    loss = sum((out * torch.randn(out.shape, generator=random)).sum() for out in outputs)
    sources = [t for t in (*inputs, *layer.parameters()) if t is not None and t.requires_grad]
    found = torch.autograd.grad(loss, sources, allow_unused=True)
    pairs = zip(sources, found, strict=True)
    return [*outputs, *(torch.zeros_like(t) if grad is None else grad for t, grad in pairs)]


def assert_same(theirs, ours, call, inputs=()):
    assert_close(results(ours, call, inputs), results(theirs, call, inputs), rtol=1e-4, atol=1e-4)


def assert_same_signatures(theirs, ours):
    def arguments(function):
        return [(p.name, p.default) for p in inspect.signature(function).parameters.values()]

    assert arguments(ours.__init__) == arguments(theirs.__init__)
    assert arguments(ours.forward) == arguments(theirs.forward)


def random_features(random, *shape):
    """Dense or mostly zeros, with or without a gradient."""
    values = torch.randn(shape)
    if random.random() < 0.4:
        return values * (torch.rand(shape) < 0.1)
    return values.requires_grad_()
