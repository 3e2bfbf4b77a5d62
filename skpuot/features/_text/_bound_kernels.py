"""Compiled lower bounds on the transport cost from one cloud to many."""

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import FloatArray, IndexArray, compiled

Float32Array = NDArray[np.float32]


@compiled(inline="always")
def _least_excess(distances: Float32Array, j: int, floors: Float32Array) -> np.float32:
    """Return the least of ``distances[j] - floors``, none of which is negative.

    Such floats sort as their bits do, and only a minimum of integers is vectorised.
    """
    least = np.int32(2**31 - 1)
    for i in range(len(floors)):
        least = min(least, np.float32(distances[j, i] - floors[i]).view(np.int32))
    return np.int32(least).view(np.float32)


@compiled
def relaxed_bounds(
    a: FloatArray,
    distances: Float32Array,
    starts: IndexArray,
    stops: IndexArray,
    indices: IndexArray,
    masses: FloatArray,
) -> FloatArray:
    """Bound the cost from `a` to each cloud, which is a range of `indices`.

    ``distances[j, i]`` is at most that from their point j to our point i. The relaxed
    bound of Kusner et al. sends all of one side to the nearest points of the other.
    Those distances are feasible duals, so the other side's best duals can be added.
    """
    bounds = np.empty(len(starts))
    nearest, reduced = np.empty(len(a), np.float32), np.empty(len(a), np.float32)
    zeros = np.zeros(len(a), np.float32)
    for cloud in range(len(starts)):
        for i in range(len(a)):
            nearest[i] = reduced[i] = np.inf
        inward = outward = 0.0
        for entry in range(starts[cloud], stops[cloud]):
            j = indices[entry]
            lowest = _least_excess(distances, j, zeros)
            for i in range(len(a)):
                nearest[i] = min(nearest[i], distances[j, i])
                reduced[i] = min(reduced[i], distances[j, i] - lowest)
            inward += masses[entry] * lowest
        for entry in range(starts[cloud], stops[cloud]):
            outward += masses[entry] * _least_excess(distances, indices[entry], nearest)
        for i in range(len(a)):
            inward += a[i] * reduced[i]
            outward += a[i] * nearest[i]
        bounds[cloud] = max(inward, outward)
    return bounds
