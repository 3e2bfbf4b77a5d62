import os
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(scope="session")
def data_home():
    """The folder of real data sets."""
    folder = os.environ.get("SKPUOT_DATA")
    if not folder:
        pytest.skip("needs real data: set SKPUOT_DATA to a folder of .npz files")
    return Path(folder)
