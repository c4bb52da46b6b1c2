import numpy as np
import pytest

import flashgat


def test_cuda_trains_and_predicts_as_the_cpu_does():
    if not flashgat.gpu_names():
        pytest.skip("there is no GPU")
    data = flashgat.load_dataset("demo")
    logits = []
    for device in ("cpu", "cuda"):
        model = flashgat.train(data, epochs=3, device=device).model
        logits.append(flashgat.Predictor(model, data.graph, data.features, device).logits())
    np.testing.assert_allclose(logits[1], logits[0], atol=1e-4)


def test_an_unknown_device_is_refused():
    with pytest.raises(flashgat.UsageError, match="cpu, cuda or cuda:K"):
        flashgat.train("demo", device="gpu")
