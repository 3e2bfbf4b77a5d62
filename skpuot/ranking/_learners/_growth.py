"""Grow one regression tree, by trying a few evenly spaced cuts in each column.

A fit grows hundreds of small trees. Those of scikit-learn spend most of that time on
sorting and on checks, and their best cuts lie halfway between two rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import FloatArray, compiled

# Sums may then be taken in any order, and so in vector instructions.
_VECTORISED = {"reassoc", "nnan", "ninf", "nsz"}


class Tree(NamedTuple):
    """A split is a node, a feature and two children; it has a threshold and a gain.

    Each node has the weight and the mean target of its rows, and each row has a leaf.
    """

    splits: NDArray[np.uint32]
    thresholds: NDArray[np.float32]
    gains: FloatArray
    weights: FloatArray
    means: FloatArray
    leaves: NDArray[np.uint32]


def grow_tree(
    features: NDArray[np.float32],
    target: FloatArray,
    weights: FloatArray,
    rng: np.random.Generator,
    *,
    n_tried: int,
    n_cuts: int,
    min_leaf: int,
    max_leaves: int | None = None,
) -> Tree:
    """Split the leaf that gains most, until there are `max_leaves` or none gains.

    `features` has a column for each row. A node tries `n_cuts` cuts in each of
    `n_tried` features. One cut gives Geurts, Ernst and Wehenkel's extremely randomised
    trees.
    """
    limits = n_tried, n_cuts, min_leaf, max_leaves or len(target)
    return Tree(*_grow(np.ascontiguousarray(features), target, weights, rng, *limits))


@compiled
def _grow(
    features: NDArray[np.float32],
    target: FloatArray,
    weights: FloatArray,
    rng: np.random.Generator,
    n_tried: int,
    n_cuts: int,
    min_leaf: int,
    max_leaves: int,
) -> tuple[NDArray[np.generic], ...]:
    size = 2 * max_leaves - 1
    # The rows of a node are rows[starts[node] : stops[node]].
    rows, leaves = np.empty(len(target), np.uint32), np.zeros(len(target), np.uint32)
    starts, stops = np.zeros(size, np.int64), np.zeros(size, np.int64)
    totals, means, offers = np.zeros(size), np.zeros(size), np.zeros(size)
    columns, cuts = np.zeros(size, np.int64), np.empty(size, np.float32)
    splits, gains = np.empty((max_leaves, 4), np.uint32), np.zeros(max_leaves)
    thresholds = np.empty(max_leaves, np.float32)
    for row in range(len(rows)):
        rows[row] = row
    stops[0], n_splits = len(rows), 0
    while True:
        is_full = n_splits + 1 == max_leaves
        for node in range(max(2 * n_splits - 1, 0), 2 * n_splits + 1):
            own = rows[starts[node] : stops[node]]
            for row in own:
                leaves[row] = node
                totals[node] += weights[row]
                means[node] += weights[row] * target[row]
            means[node] /= totals[node]
            if not is_full and len(own) >= 2 * min_leaf:
                limits = n_tried, n_cuts, min_leaf
                offers[node], columns[node], cuts[node] = _best_cut(
                    features, own, target, weights, means[node], rng, *limits
                )
        node = 0
        for other in range(2 * n_splits + 1):
            node = other if offers[other] > offers[node] * (1 + 1e-9) else node
        if is_full or offers[node] == 0:
            break
        left, right = 2 * n_splits + 1, 2 * n_splits + 2
        splits[n_splits, 0], splits[n_splits, 1] = node, columns[node]
        splits[n_splits, 2], splits[n_splits, 3] = left, right
        thresholds[n_splits], gains[n_splits] = cuts[node], offers[node]
        middle = starts[node]
        for place in range(starts[node], stops[node]):
            row = rows[place]
            rows[place], rows[middle] = rows[middle], row
            middle += features[columns[node], row] <= cuts[node]
        starts[left], stops[left] = starts[node], middle
        starts[right], stops[right] = middle, stops[node]
        offers[node], n_splits = 0, n_splits + 1
    of_splits = splits[:n_splits], thresholds[:n_splits], gains[:n_splits]
    return (*of_splits, totals[: 2 * n_splits + 1], means[: 2 * n_splits + 1], leaves)


@compiled(fastmath=_VECTORISED)
def _best_cut(
    features: NDArray[np.float32],
    rows: NDArray[np.uint32],
    target: FloatArray,
    weights: FloatArray,
    mean: float,
    rng: np.random.Generator,
    n_tried: int,
    n_cuts: int,
    min_leaf: int,
) -> tuple[float, int, np.float32]:
    """Return the most that a cut takes off the squared error, its feature and place."""
    n_rows, n_features = len(rows), len(features)
    own, residuals = np.empty(n_rows), np.empty(n_rows)
    total = error = 0.0
    for place in range(n_rows):
        own[place], deviation = weights[rows[place]], target[rows[place]] - mean
        residuals[place] = own[place] * deviation
        total, error = total + own[place], error + residuals[place] * deviation
    best, best_feature, best_cut = 0.0, 0, np.float32(0)
    if error < 1e-12 * total:
        return best, best_feature, best_cut

    values, order, has_varied = (
        np.empty(n_rows, np.float32),
        np.arange(n_features),
        False,
    )
    for n_drawn in range(n_features):
        if n_drawn >= n_tried and has_varied:
            break
        drawn = n_drawn + int(rng.random() * (n_features - n_drawn))
        feature, order[drawn] = order[drawn], order[n_drawn]
        column = features[feature]
        low = high = column[rows[0]]
        for place in range(n_rows):
            values[place] = column[rows[place]]
        for place in range(n_rows):
            low, high = min(low, values[place]), max(high, values[place])
        if high - low < 1e-6:
            continue
        has_varied, offset, n_before = True, rng.random(), np.int32(0)
        for step in range(n_cuts):
            cut = np.float32(low + (step + offset) / n_cuts * (high - low))
            n_left = np.int32(0)
            for place in range(n_rows):
                n_left = np.int32(n_left + (values[place] <= cut))
            if n_left == n_before or min(n_left, n_rows - n_left) < min_leaf:
                continue
            n_before, left, residual = n_left, 0.0, 0.0
            for place in range(n_rows):
                is_left = np.float64(values[place] <= cut)
                left += is_left * own[place]
                residual += is_left * residuals[place]
            gain = residual**2 * total / max(left * (total - left), 1e-12 * total**2)
            # Rounding error must not choose between cuts that are as good.
            if gain > best + 1e-9 * error:
                best, best_feature, best_cut = gain, feature, cut
    return best, best_feature, best_cut
