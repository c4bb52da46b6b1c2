import os
from pathlib import Path

import pytest


@pytest.fixture
def program():
    return Path(__file__).parents[1] / "build" / "flashgat"


@pytest.fixture
def data_folder():
    if "FLASHGAT_DATA" not in os.environ:
        pytest.skip("FLASHGAT_DATA is not set")
    return Path(os.environ["FLASHGAT_DATA"])
