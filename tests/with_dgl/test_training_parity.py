"""From the same weights and without dropout, training follows DGL's."""

import json
import pickle
import subprocess

import numpy as np
import pytest

torch = pytest.importorskip("torch")
dgl = pytest.importorskip("dgl")
safetensors = pytest.importorskip("safetensors.torch")


def read_cora(file):
    def part(name):
        return pickle.loads(file.with_suffix(f".{name}").read_bytes(), encoding="latin1")

    features = np.vstack([part("allx").toarray(), part("tx").toarray()])
    features[np.loadtxt(file.with_suffix(".test.index"), dtype=int)] = part("tx").toarray()
    edges = [(node, other) for node, others in part("graph").items() for other in others]
    graph = dgl.to_bidirected(dgl.graph(edges)).remove_self_loop().add_self_loop()
    features /= features.sum(1, keepdims=True)
    return graph, torch.tensor(features), torch.tensor(part("y").argmax(1))


@pytest.mark.filterwarnings("ignore:Please import `csr_matrix`")
def test_twenty_steps_follow_dgls_loss(program, data_folder, tmp_path):
    cora_file = data_folder / "planetoid" / "ind.cora.x"

    def train(*flags):
        command = [program, "train", "--dataset", cora_file, "--dropout", "0", "--json", *flags]
        return json.loads(subprocess.check_output(command))

    train("--epochs", "0", "--out", tmp_path / "initial")
    ours = [epoch["train_loss"] for epoch in train("--epochs", "20")["history"]]

    initial = safetensors.load_file(tmp_path / "initial")
    hidden = dgl.nn.GATConv(1433, 8, 8, activation=torch.nn.functional.elu)
    output = dgl.nn.GATConv(64, 7, 1)
    with torch.no_grad():
        for index, layer in enumerate([hidden, output]):
            layer.fc.weight.copy_(initial[f"layers.{index}.weight"].T)
            layer.attn_l.copy_(initial[f"layers.{index}.sender_vector"].view_as(layer.attn_l))
            layer.attn_r.copy_(initial[f"layers.{index}.receiver_vector"].view_as(layer.attn_r))

    graph, features, labels = read_cora(cora_file)
    parameters = [*hidden.parameters(), *output.parameters()]
    optimiser = torch.optim.Adam(parameters, lr=0.005, weight_decay=5e-4)
    theirs = []
    for _ in range(20):
        logits = output(graph, hidden(graph, features).flatten(1)).mean(1)
        loss = torch.nn.functional.cross_entropy(logits[: len(labels)], labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        theirs.append(loss.item())
    assert theirs[-1] < theirs[0] - 0.1
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4)
