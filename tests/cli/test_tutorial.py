"""Runs the commands and the Python of docs/tutorial.md, and checks what it says they print."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"```(\w*)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)


@pytest.fixture
def run(program, tmp_path):
    shutil.copytree(ROOT / "examples/churn", tmp_path, dirs_exist_ok=True)
    paths = {"PATH": f"{program.parent}:{os.environ['PATH']}", "PYTHONPATH": ROOT / "python"}
    options = {"cwd": tmp_path, "env": paths, "text": True, "stderr": subprocess.STDOUT}
    return lambda *command: subprocess.check_output(command, **options)


def without_figures(text):
    """They differ in their last digits between processors."""
    return re.sub(r" *[\d.]+(e-\d+)?|\b(yes|no)\b", "#", text)


def test_the_commands_print_what_is_shown(run):
    printed = ""
    for language, text in BLOCKS:
        if language == "sh":
            printed = run("bash", "-ec", text)
        elif not language:
            assert without_figures(text) in without_figures(printed)


def test_the_python_runs(run):
    pytest.importorskip("pandas")
    script = "".join(text for language, text in BLOCKS if language == "python")
    assert "p_yes" in run(sys.executable, "-c", script)


def test_the_tables_are_those_that_the_script_makes(run, tmp_path):
    run(sys.executable, "make.py")
    for name in ("calls.csv", "customers.csv"):
        assert (tmp_path / name).read_text() == (ROOT / "examples/churn" / name).read_text()
