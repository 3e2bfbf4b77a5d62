"""A kernel's first call pauses the garbage collector, and leaves it as it was."""

import gc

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
