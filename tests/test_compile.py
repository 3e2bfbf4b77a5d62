"""A kernel's first call: the garbage collector, and a damaged cache."""

import gc
import sys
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


@pytest.mark.parametrize(("pattern", "n_bytes"), [("*.nbi", 0), ("*.nbc", 40)])
def test_a_cache_that_was_cut_short_is_made_again(
    tmp_path, monkeypatch, pattern, n_bytes
):
    def load():
        spec = spec_from_file_location("kernels", tmp_path / "kernels.py")
        module = module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "kernels", module)
        spec.loader.exec_module(module)
        return module.quadruple

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    (tmp_path / "kernels.py").write_text(KERNELS)
    assert load()(1) == 4
    files = list(tmp_path.rglob(pattern))
    assert len(files) == 2
    for file in files:
        file.write_bytes(file.read_bytes()[:n_bytes])
    assert load()(2) == 8
    assert all(file.stat().st_size > n_bytes for file in files)
