"""Make a velocity field that of a generalised geodesic.

The curve ``(id + t * velocity) # base`` is a generalised geodesic for t between two
ends if the map is optimal at both. A map is optimal if it is cyclically monotone,
which is a set of linear inequalities in the velocity.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.sparse.csgraph import connected_components

from skpuot._utils import FloatArray
from skpuot.solvers._exact import exact_plan
from skpuot.solvers._measures import ground_cost

_MAX_SWEEPS = 200
_TOLERANCE = 1e-6


def project_velocity(
    velocity: FloatArray,
    base: FloatArray,
    weights: FloatArray,
    *,
    ends: FloatArray,
    others: FloatArray,
) -> FloatArray:
    """Return a nearby field that is optimal at `ends` and orthogonal to `others`.

    `velocity` and `base` have shape (n_points, n_dims), `others` is a stack of
    orthonormal fields, and `base` is sorted if it lies on a line. There the result
    is the nearest such field, by Dykstra's algorithm. Elsewhere `weights` are equal.
    """
    on_line = base.shape[1] == 1
    times = ends[ends != 0]
    corrections = np.zeros((len(times), *velocity.shape))
    threshold = _TOLERANCE**2 * squared_norm(velocity, weights)
    velocity = reject(velocity, others, weights)
    for _ in range(_MAX_SWEEPS):
        moved = 0.0
        for time, correction in zip(times, corrections, strict=True):
            image = base + time * (velocity + correction)
            if on_line:
                monotone = isotonic_regression(image[:, 0], weights=weights).x[:, None]
                correction[:] = (image - monotone) / time
            else:
                monotone = _undo_cycles(image, base, weights)
            previous, velocity = velocity, (monotone - base) / time
            moved += squared_norm(velocity - previous, weights)
        velocity = reject(velocity, others, weights)
        if moved <= threshold:
            break
    return velocity


def _undo_cycles(
    image: FloatArray, base: FloatArray, weights: FloatArray
) -> FloatArray:
    """Project `image` on the inequality of each cycle that would lower the cost.

    The cycles of an optimal assignment are disjoint, so they are undone together.
    """
    # With equal masses the plan is a permutation.
    plan = exact_plan(weights, weights, ground_cost(base, image, 2))
    targets = plan.argmax(axis=1)
    edges = sparse.coo_array((weights, (np.arange(len(base)), targets)))
    cycles = connected_components(edges, directed=False)[1]
    normals = np.empty_like(base)
    normals[targets] = base[targets] - base
    directions = normals / weights[:, None]
    violations = np.bincount(cycles, (normals * image).sum(axis=1))
    lengths = np.bincount(cycles, (normals * directions).sum(axis=1))
    steps = violations / np.where(lengths > 0, lengths, 1)
    return image - steps[cycles, None] * directions


def squared_norm(field: FloatArray, weights: FloatArray) -> float:
    """Return the weighted sum of a field's squared lengths."""
    return float(weights @ np.square(field).sum(axis=1))


def reject(field: FloatArray, others: FloatArray, weights: FloatArray) -> FloatArray:
    """Remove from `field` its parts along the orthonormal fields `others`."""
    parts = np.tensordot(others, weights[:, None] * field)
    return field - np.tensordot(parts, others, axes=1)
