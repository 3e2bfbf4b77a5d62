"""From the selection to any row: is it nearer to the selected rows or to the others?

The gradient's column for a new row would rank it by how well it mimics P, which is what
the search has just set aside. Nearness agrees with a selection made on a graph.
"""

import numpy as np

from skpuot._utils import BoolArray, FloatArray
from skpuot.pu._gw._graph import k_nearest

_N_NEAREST = 5
# Distances from a product of matrices are wrong by up to this share of the usual ones.
_ROUNDING = 1e-6
# Never so far from an even contest that a row loses to its own copy.
_MAX_THRESHOLD = 0.3


def nearness(distances: FloatArray, is_positive: BoolArray, reach: float) -> FloatArray:
    """Score rows in [-1, 1] by their distances to anchors.

    A row further than `reach` from the positive anchors is negative, even if the
    negative ones are further still.
    """
    distances = np.where(distances < _ROUNDING * reach, 0, distances)
    to_positive = _mean_of_nearest(distances[:, is_positive], fallback=0)
    to_negative = _mean_of_nearest(distances[:, ~is_positive], fallback=reach)
    to_negative = np.minimum(to_negative, reach)
    total = to_negative + to_positive
    return (to_negative - to_positive) / np.where(total > 0, total, 1)


def fit_nearness(
    distances: FloatArray, is_positive: BoolArray, n_unlabeled: int, unit: float
) -> tuple[FloatArray, float]:
    """Return each anchor's score when it is left out, and the reach.

    The first `n_unlabeled` anchors are rows of U, and the rest rows of P.
    """
    others = distances + np.diag(np.full(len(distances), np.inf))
    spacing = _mean_of_nearest(others[np.ix_(is_positive, is_positive)], fallback=0)
    widest = np.quantile(spacing, 0.99, method="lower")
    reach = 2 * float(widest) if widest > _ROUNDING * unit else unit
    n_labeled = len(distances) - n_unlabeled
    if n_labeled:
        # A row of P takes along the rows that may have been selected for its sake.
        selected = np.flatnonzero(is_positive[:n_unlabeled])
        n_partners = min(max(1, round(len(selected) / n_labeled)), _N_NEAREST)
        partners = k_nearest(others[n_unlabeled:, selected], n_partners)[0]
        np.put_along_axis(others[n_unlabeled:], selected[partners], np.inf, axis=1)
    return nearness(others, is_positive, reach), reach


def place_threshold(scores: FloatArray, size: int) -> float:
    """Return the threshold that as nearly `size` scores exceed as their ties allow."""
    if size == len(scores):
        return 0.0
    ranked = -np.sort(-scores)
    threshold = (ranked[size - 1] + ranked[size]) / 2
    if ranked[size - 1] - ranked[size] < _ROUNDING:
        sides = threshold + np.array([_ROUNDING, -_ROUNDING])
        threshold = min(sides, key=lambda side: abs((scores > side).sum() - size))
    return float(np.clip(threshold, -_MAX_THRESHOLD, _MAX_THRESHOLD))


def _mean_of_nearest(distances: FloatArray, fallback: float) -> FloatArray:
    """Average each row's lowest finite distances."""
    if distances.shape[1] >= _N_NEAREST:
        distances = np.partition(distances, _N_NEAREST - 1, axis=1)[:, :_N_NEAREST]
    counts = np.isfinite(distances).sum(axis=1)
    sums = distances.sum(axis=1, where=np.isfinite(distances))
    return np.where(counts > 0, sums / np.maximum(counts, 1), fallback)
