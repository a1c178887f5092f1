import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data."""
    if not os.environ.get("HICARN_DATA"):
        pytest.skip("HICARN_DATA does not name the folder of real data")
    return Path(os.environ["HICARN_DATA"])
