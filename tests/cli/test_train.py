import os
import pty
import re
import signal
import statistics

import pytest

DEMO = ["train", "--dataset", "demo"]


def test_prints_a_line_for_each_epoch_and_then_the_test_accuracy(flashgat):
    out, err = flashgat.run(*DEMO, "--num_epochs", 3)
    *epochs, last = out.splitlines()
    assert len(epochs) == 3
    for index, line in enumerate(epochs):
        number = r"\d\.\d{4}"
        form = rf"Epoch 0000{index} \| Loss {number} \| Accuracy {number} \| Time {number}"
        assert re.fullmatch(form, line)
    assert re.fullmatch(r"Test accuracy 0\.\d{4}", last)
    assert "synthetic" in err


def test_several_runs_are_the_single_runs_of_consecutive_seeds(flashgat):
    several = flashgat.json(*DEMO, "--epochs", 4, "--seed", 7, "--runs", 3, "--out", "best")
    singles = [flashgat.json(*DEMO, "--epochs", 4, "--seed", seed) for seed in (7, 8, 9)]
    for key in ("test", "validation", "train_loss"):
        assert several[key] == pytest.approx(statistics.mean(run[key] for run in singles))
    assert several["test_std"] == pytest.approx(statistics.stdev(run["test"] for run in singles))
    assert (several["metric"], several["runs"], several["epochs"]) == ("accuracy", 3, 4)
    assert several["epoch_ms"] > 0

    saved = flashgat.json("evaluate", "--dataset", "demo", "--model", "best")
    assert saved["validation"] == max(run["validation"] for run in singles)


def test_several_runs_show_a_progress_bar_on_a_terminal_only(flashgat):
    words = [*DEMO, "--epochs", 2, "--runs", 2]
    out, err = flashgat.run(*words)
    assert re.search(r"^Test accuracy 0\.\d{4} ± 0\.\d{4} over 2 runs$", out, re.MULTILINE)
    assert "run 1 of 2" not in err

    screen, terminal = pty.openpty()
    flashgat.start(*words, stderr=terminal).communicate()
    assert b"] run 1 of 2" in os.read(screen, 4096)


def test_the_thread_count_changes_only_the_rounding(flashgat):
    one, three = (flashgat.json(*DEMO, "--epochs", 10, "--threads", count) for count in (1, 3))
    assert (one["threads"], three["threads"]) == (1, 3)
    assert one["train_loss"] == pytest.approx(three["train_loss"], rel=1e-5)


def test_flags_override_a_recipe_file(flashgat):
    (flashgat.folder / "mine.toml").write_text('base = "paper"\nheads = [2, 3]\nepochs = 50\n')
    flags = ["--recipe", "mine.toml", "--epochs", 2, "--score", "gatv2", "--hops", 2]
    assert flashgat.json(*DEMO, *flags, "--out", "model")["epochs"] == 2
    model = flashgat.json("info", "--model", "model")["model"]
    layers = [(it["heads"], it["score"], it["mask_per_head"]) for it in model["architecture"]]
    assert layers == [(2, "gatv2", True), (3, "gatv2", True), (1, "gatv2", True)]
    assert model["encoding"]["hops"] == 2


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("", "give a verb"),
        ("fly", "fly"),
        ("train --dataset corra", '"corra"'),
        ("train --recipe papr", '"papr"'),
        ("train --epoch 3", "--epoch"),
        ("train --epochs ten", '"ten"'),
        ("train --epochs -1", "-1"),
        ("train --epochs 99999999999", "99999999999"),
        ("train --dropout nan", "dropout"),
        ("train --heads 4,,2", "heads"),
        ("train --score gatv3", "gat, gatv2, constant"),
        ("train --runs 0", "--runs"),
        ("train --seed 1.5", "--seed"),
        ("train --threads 0", "--threads"),
        ("train --device tpu", '"tpu"'),
        ("evaluate --dataset demo", "--model"),
    ],
)
def test_bad_usage_gives_one_line_and_status_2(flashgat, words, named):
    assert named in flashgat.error(*words.split(), status=2)


def test_a_gpu_is_optional_for_num_gpus_and_required_for_device(flashgat):
    flashgat.environment["CUDA_VISIBLE_DEVICES"] = ""
    assert "CPU" in flashgat.run(*DEMO, "--epochs", 1, "--num_gpus", 1)[1]
    assert "CUDA" in flashgat.error(*DEMO, "--device", "cuda:0")
    assert "cuda:K" in flashgat.error(*DEMO, "--device", "cuda:-1", status=2)


def test_help_and_version(flashgat):
    assert re.fullmatch(r"flashgat \d+\.\d+\.\d+\n", flashgat.run("--version")[0])
    assert "predict" in flashgat.run("--help")[0]
    assert "--graphs-per-step" in flashgat.run("train", "--help")[0]


def test_an_output_that_cannot_be_written_is_found_before_training(flashgat):
    assert "cannot write no/model" in flashgat.error(*DEMO, "--out", "no/model")


def test_an_interrupt_gives_status_130_and_keeps_the_old_model(flashgat):
    (flashgat.folder / "model").write_text("old")
    process = flashgat.start(*DEMO, "--epochs", 10**9, "--out", "model")
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    assert (flashgat.folder / "model").read_text() == "old"
    assert flashgat.json("info", "--model", "model.interrupted")["model"]["task"] == "classes"
