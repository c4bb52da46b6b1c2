import json
import subprocess

import pytest

from planetoid_files import write_planetoid
from tables_fixture import Churn


class Flashgat:
    """Runs the program in a folder of its own, with no data, cache or proxy from outside."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self.environment = {
            "HOME": str(folder / "home"),
            "FLASHGAT_DOWNLOAD_URL": "nowhere://",  # libcurl refuses it without a connection
        }

    def start(self, *words, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [self.program, *map(str, words)]
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, text=True, **pipes)

    def run(self, *words, status=0):
        process = self.start(*words)
        out, err = process.communicate()
        assert process.returncode == status, err
        return out, err

    def json(self, *words):
        return json.loads(self.run(*words, "--json")[0])

    def error(self, *words, status=1):
        """The one line of a failure."""
        out, err = self.run(*words, status=status)
        lines = [line for line in err.splitlines() if not line.startswith("Downloading")]
        assert out == ""
        assert len(lines) == 1, err
        assert lines[0].startswith("flashgat: ")
        return lines[0]


@pytest.fixture
def flashgat(program, tmp_path):
    return Flashgat(program, tmp_path)


@pytest.fixture
def tiny(tmp_path):
    """A folder with a small data set in Planetoid's form."""
    return write_planetoid(tmp_path / "tiny")


@pytest.fixture
def churn(flashgat):
    return Churn(flashgat)
