import os

import pytest

DEMO = "--dataset", "demo"
CUDA = "--device", "cuda"


def test_a_model_from_the_gpu_is_the_cpus_and_serves_on_both(flashgat):
    for name in ("LD_PRELOAD", "LD_LIBRARY_PATH", "ASAN_OPTIONS", "CUDA_VISIBLE_DEVICES"):
        if name in os.environ:
            flashgat.environment[name] = os.environ[name]
    if not flashgat.json("info")["gpus"]:
        pytest.skip("there is no GPU")
    train = "train", *DEMO, "--epochs", 3
    trained = flashgat.json(*train, "--num_gpus", 1, "--out", "model")
    assert trained["device"] == "cuda:0"
    assert trained["train_loss"] == pytest.approx(flashgat.json(*train)["train_loss"], abs=1e-5)

    model = *DEMO, "--model", "model"
    scores = [flashgat.json("evaluate", *model, *device) for device in ((), CUDA)]
    assert scores[1]["test_loss"] == pytest.approx(scores[0]["test_loss"], abs=1e-5)
    rows = [flashgat.json("predict", *model, *device)["predictions"] for device in ((), CUDA)]
    for on_cpu, on_gpu in zip(*rows, strict=True):
        assert on_gpu["probabilities"] == pytest.approx(on_cpu["probabilities"], abs=1e-5)
