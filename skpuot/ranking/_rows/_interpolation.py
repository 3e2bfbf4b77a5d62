"""Linear interpolation, for every column and every learner of every scored row."""

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import FloatArray, compiled


def interpolate(
    values: FloatArray, knots: FloatArray, heights: FloatArray
) -> FloatArray:
    """Return what `np.interp` does, several times as fast where values are unsorted."""
    result = values.clip(knots[0], knots[-1])
    _interpolate(result, knots, heights, np.zeros(len(values), np.uint64))
    return result


@compiled
def _interpolate(
    values: FloatArray,
    knots: FloatArray,
    heights: FloatArray,
    places: NDArray[np.uint64],
) -> None:
    # All the binary searches take each step together, and so none waits for a branch.
    size = len(knots)
    while size > 1:
        step = np.uint64(size // 2)
        for index in range(len(values)):
            is_above = knots[places[index] + step] <= values[index]
            places[index] += step * np.uint64(is_above)
        size -= size // 2
    for index in range(len(values)):
        left = places[index]
        right = left + np.uint64(values[index] > knots[left])
        share = (values[index] - knots[left]) / (knots[right] - knots[left])
        rise = share * (heights[right] - heights[left]) if right > left else 0.0
        values[index] = heights[left] + rise
