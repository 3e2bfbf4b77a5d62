"""Undo the noise of positives that were repeated with jitter.

Noise moves P off the values that many rows of U share, such as zeros and whole numbers.
A learner would tell P by that alone, and find nothing like it in U.
"""

import numpy as np
from scipy import sparse
from sklearn.metrics import euclidean_distances

from skpuot._utils import FloatArray, Matrix
from skpuot.pu._learning._rows._sample import Sample

_N_PROBED = 100
# A copy lies within this share of the distance to the nearest row of U.
_NEAR = 0.4
# How far noise reaches, in median differences between two copies.
_REACH = 6.0
# A value is common if this share of U has it.
_COMMON = 0.01


def without_jitter(sample: Sample) -> Matrix:
    """Return the sample's rows, rounded to U's common values where P has noise."""
    X, (rows, others) = sample.X, sample.sides_for_copies(sample.in_p)
    if sparse.issparse(X) or len(rows) < 2 or not len(others):
        return X
    reaches = _REACH * _copy_differences(X[rows], X[others])
    X = X.copy() if reaches.any() else X
    for column in np.flatnonzero(reaches):
        values = X[:, column]
        if np.isin(values[rows], values[others]).mean() < 0.5:
            # U moves too, or only U would have values just beside the common ones.
            X[:, column] = _snap(values, values[others], reaches[column])
    return X


def _copy_differences(P: FloatArray, U: FloatArray) -> FloatArray:
    """Return how far copies differ in each column; zeros unless most of P has one."""
    # U sets the units, since a column that it lacks would be nothing but noise.
    low, ranges = U.min(axis=0), np.ptp(U, axis=0)
    units = np.where(ranges > 0, ranges, np.inf)
    in_p, in_u = (np.nan_to_num((side - low) / units).clip(-9, 9) for side in (P, U))
    to_p, to_u = (euclidean_distances(in_p[:_N_PROBED], side) for side in (in_p, in_u))
    np.fill_diagonal(to_p, np.inf)
    is_copy = to_p.min(axis=1) < _NEAR * to_u.min(axis=1)
    if is_copy.mean() < 0.5:
        return np.zeros(P.shape[1])
    differences = P[:_N_PROBED] - P[to_p.argmin(axis=1)]
    return np.median(np.nan_to_num(np.abs(differences[is_copy])), axis=0)


def _snap(values: FloatArray, pool: FloatArray, reach: float) -> FloatArray:
    """Round values to the pool's common ones, of which one within `reach` is kept."""
    levels, counts = np.unique(pool, return_counts=True)
    common = np.flatnonzero(counts > max(1, _COMMON * len(pool)))
    taken: list[float] = []
    for level in levels[common[np.argsort(-counts[common], kind="stable")]]:
        if all(abs(level - other) > reach for other in taken):
            taken.append(level)
    snapped, distances = values.copy(), np.full(len(values), reach)
    for level in taken:
        is_nearer = np.abs(values - level) < distances
        snapped[is_nearer], distances[is_nearer] = level, abs(values[is_nearer] - level)
    return snapped
