"""The sample that learners see: small, and the same however the rows are given.

Order does not matter, and a weight of 2 equals a repeat. Equal rows are merged, so
that a held-out row has no twin left among the training rows.
"""

from dataclasses import dataclass

import numpy as np

from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    group_equal_rows,
    load_rows,
)

MAX_POSITIVES, MAX_UNLABELED = 2_000, 6_000


@dataclass(frozen=True)
class Sample:
    """Rows with their weight in P and in U, where 1 is one independent observation.

    Its row j is row ``rows[j]`` of X; equal rows of X share a `group_of_row`.
    """

    X: Matrix
    in_p: FloatArray
    in_u: FloatArray
    rows: IndexArray
    group_of_row: IndexArray

    def spread(self, scores: FloatArray) -> FloatArray:
        """Give each row of X the mean score of its copies in the sample, or NaN."""
        groups, size = self.group_of_row[self.rows], self.group_of_row.max() + 1
        counts = np.bincount(groups, minlength=size)
        totals = np.bincount(groups, scores, minlength=size)
        return (totals / np.where(counts, counts, np.nan))[self.group_of_row]


def as_counts(weights: FloatArray) -> FloatArray:
    """Keep whole numbers; scale other weights so that a row counts once on average."""
    if np.all(weights == weights.round()):
        return weights
    return weights / weights[weights > 0].mean()


def sum_by(groups: IndexArray, values: FloatArray, size: int = 0) -> FloatArray:
    """Return the sum of the values in each group."""
    return np.bincount(groups, values, minlength=size).astype(np.float64)


def draw_sample(
    X: Matrix, is_labeled: BoolArray, weights: FloatArray, rng: np.random.RandomState
) -> Sample:
    """Merge equal rows, thin each side to its limit, and shuffle."""
    first, group_of_row = group_equal_rows(X)
    in_p, in_u = (
        sum_by(group_of_row[side], as_counts(weights[side]), len(first))
        for side in (is_labeled, ~is_labeled)
    )
    offset = rng.uniform(0.1, 0.9)
    if in_p[(in_p >= 2) & (in_u > 0)].sum() > in_p.sum() / 2:
        # Few distinct rows: repeats are chance, and are all there is to learn from.
        of_p = draw_evenly(in_p, min(round(in_p.sum()), MAX_POSITIVES), offset)
        of_u = draw_evenly(in_u, min(round(in_u.sum()), MAX_UNLABELED), offset)
        groups = np.concatenate([of_p, of_u])
        in_p = np.repeat([1.0, 0.0], [len(of_p), len(of_u)])
        in_u = 1 - in_p
    else:
        in_p = _thin(in_p, MAX_POSITIVES, offset)
        in_u = _thin(in_u, MAX_UNLABELED, offset)
        groups = np.flatnonzero(in_p + in_u)
        in_p, in_u = in_p[groups], in_u[groups]
    order = rng.permutation(len(groups))
    rows = first[groups[order]]
    return Sample(load_rows(X, rows), in_p[order], in_u[order], rows, group_of_row)


def draw_evenly(weights: FloatArray, size: int, offset: float) -> IndexArray:
    """Draw at even steps through the cumulated weights."""
    edges = weights.cumsum()
    return np.searchsorted(edges, (np.arange(size) + offset) * (edges[-1] / size))


def _thin(weights: FloatArray, limit: int, offset: float) -> FloatArray:
    """Keep at most `limit` rows, with weights that sum to their effective number."""
    if np.count_nonzero(weights) > limit:
        drawn = draw_evenly(weights, limit, offset)
        weights = sum_by(drawn, np.ones(limit), len(weights))
    return weights * (weights.sum() / (weights @ weights))
