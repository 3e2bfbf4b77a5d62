"""A kernel's first call: the garbage collector, and a damaged or full cache."""

import gc
import sys
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_file_location

import numba
import pytest

from skpuot._utils import compiled


def halve(number):
    if number % 2:
        raise ValueError("odd")
    return number // 2


@pytest.mark.parametrize("is_enabled", [True, False])
def test_the_collector_is_left_as_it_was(is_enabled):
    (gc.enable if is_enabled else gc.disable)()
    try:
        assert compiled(halve)(4) == 2
        assert gc.isenabled() == is_enabled
        with pytest.raises(ValueError, match="odd"):
            compiled(halve)(3)
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()


KERNELS = """
from skpuot._utils import compiled

@compiled
def double(number):
    return 2 * number

@compiled
def quadruple(number):
    return double(double(number))
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Import a kernel anew, with its cache in a folder of the test's."""

    def load():
        spec = spec_from_file_location("kernels", tmp_path / "kernels.py")
        module = module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "kernels", module)
        spec.loader.exec_module(module)
        return module.quadruple

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    (tmp_path / "kernels.py").write_text(KERNELS)
    return load


@contextmanager
def full_disk(n_bytes_left):
    """Let the system fail every write past a size."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes_left, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    "n_bytes_left", [0, 3000], ids=["no room", "room for an index"]
)
def test_on_a_full_disk_it_compiles_without_the_cache(load, tmp_path, n_bytes_left):
    quadruple = load()
    with full_disk(n_bytes_left):
        found = quadruple(1), quadruple(0.5)
    assert found == (4, 2)
    assert not list(tmp_path.rglob("*.nbc"))
    assert load()(2) == 8
    assert len(list(tmp_path.rglob("*.nbc"))) == 2


def test_a_cache_that_a_full_disk_cut_short_is_passed_over(load, tmp_path):
    assert load()(1) == 4
    for file in tmp_path.rglob("*.nbi"):
        file.write_bytes(b"")
    quadruple = load()
    with full_disk(0):
        found = quadruple(2)
    assert found == 8


@pytest.mark.parametrize(("pattern", "n_bytes"), [("*.nbi", 0), ("*.nbc", 40)])
def test_a_cache_that_was_cut_short_is_made_again(load, tmp_path, pattern, n_bytes):
    assert load()(1) == 4
    files = list(tmp_path.rglob(pattern))
    assert len(files) == 2
    for file in files:
        file.write_bytes(file.read_bytes()[:n_bytes])
    assert load()(2) == 8
    assert all(file.stat().st_size > n_bytes for file in files)
