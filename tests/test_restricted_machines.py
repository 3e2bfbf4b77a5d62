"""The package as containers and clusters run it: read-only, and under a quota."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import skpuot
from skpuot._utils import _blocks
from skpuot.solvers import partial_wasserstein

FIT = """
import skpuot
model = skpuot.PartialWPU(0.5).fit([[0, 0], [0, 1], [9, 9]], [1, 0, 0])
print(skpuot.__file__, *model.transduction_)
"""


def test_a_fit_runs_where_nothing_can_be_written(tmp_path):
    # A file stands where each folder would be made, which stops root as well.
    package, blocked = tmp_path / "skpuot", tmp_path / "file"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(skpuot.__file__).parent, package, ignore=ignore)
    for door in list(package.rglob("__init__.py")):
        door.with_name("__pycache__").touch()
    blocked.touch()
    places = "HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "LOCALAPPDATA"
    environment = os.environ | dict.fromkeys(places, str(blocked / "folder"))
    output = subprocess.check_output(
        [sys.executable, "-c", FIT], cwd=tmp_path, env=environment, text=True
    )
    assert output.strip() == f"{package / '__init__.py'} 1 1 0"
    assert not list(tmp_path.rglob("*.nbi"))


def solve():
    ones = np.ones(4600)
    return partial_wasserstein(ones, ones, "never read", mass=1)


def test_the_size_check_follows_the_quota(tmp_path, monkeypatch):
    files = [tmp_path / name for name in ("missing", "unlimited", "quota")]
    files[1].write_text("max\n")
    files[2].write_text("200000000\n")
    monkeypatch.setattr(_blocks, "_QUOTA_FILES", files)
    with pytest.raises(MemoryError, match=r"0\.5 GB, and the limit is 0\.2 GB"):
        solve()


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_AS"), reason="There is no ulimit -v.")
def test_the_size_check_follows_ulimit():
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 3 * 10**8, before[1]))
    try:
        with pytest.raises(MemoryError, match=r"0\.5 GB, and the limit is 0\.3 GB"):
            solve()
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)


def test_the_limit_can_be_set(monkeypatch):
    monkeypatch.setenv("SKPUOT_MEMORY_GB", "0.3")
    with pytest.raises(MemoryError, match=r"limit is 0\.3 GB.*SKPUOT_MEMORY_GB"):
        solve()


@pytest.mark.parametrize("value", ["8 GB", "0", "-1", "nan"])
def test_a_limit_that_is_no_size_is_named(monkeypatch, value):
    monkeypatch.setenv("SKPUOT_MEMORY_GB", value)
    with pytest.raises(ValueError, match="SKPUOT_MEMORY_GB must be"):
        solve()
