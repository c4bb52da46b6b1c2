import os
import signal
from pathlib import Path

import pytest

# A shell's background job starts with Ctrl-C ignored, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def program():
    return Path(__file__).parents[1] / "build" / "flashgat"


@pytest.fixture
def data_folder():
    if "FLASHGAT_DATA" not in os.environ:
        pytest.skip("FLASHGAT_DATA is not set")
    return Path(os.environ["FLASHGAT_DATA"])
