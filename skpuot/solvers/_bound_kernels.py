"""Compiled lower bounds on the transport cost from one cloud to many."""

import numpy as np
from numba import njit

from skpuot._validation import FloatArray, IndexArray


@njit(cache=True, nogil=True)
def relaxed_bounds(
    a: FloatArray,
    distances: FloatArray,
    starts: IndexArray,
    stops: IndexArray,
    indices: IndexArray,
    masses: FloatArray,
) -> FloatArray:
    """Bound the cost from `a` to each cloud, which is a range of `indices`.

    ``distances[j, i]`` is from point j of the clouds to point i of `a`. The relaxed
    bound of Kusner et al. sends all of one side to the nearest points of the other.
    Those distances are feasible duals, so the other side's best duals can be added.
    """
    bounds = np.empty(len(starts))
    nearest, extra = np.empty(len(a)), np.empty(len(a))
    for cloud in range(len(starts)):
        for i in range(len(a)):
            nearest[i] = extra[i] = np.inf
        inward = outward = 0.0
        for entry in range(starts[cloud], stops[cloud]):
            j, lowest = indices[entry], np.inf
            for i in range(len(a)):
                lowest = min(lowest, distances[j, i])
            for i in range(len(a)):
                nearest[i] = min(nearest[i], distances[j, i])
                extra[i] = min(extra[i], distances[j, i] - lowest)
            inward += masses[entry] * lowest
        for entry in range(starts[cloud], stops[cloud]):
            j, lowest = indices[entry], np.inf
            for i in range(len(a)):
                lowest = min(lowest, distances[j, i] - nearest[i])
            outward += masses[entry] * lowest
        for i in range(len(a)):
            inward += a[i] * extra[i]
            outward += a[i] * nearest[i]
        bounds[cloud] = max(inward, outward)
    return bounds
