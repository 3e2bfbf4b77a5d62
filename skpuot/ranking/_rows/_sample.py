"""The sample that learners see: bounded, and the same however the rows are given.

Order does not matter, and a weight of 2 equals a repeat. Equal rows are merged, so
that a held-out row has no twin left among the training rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    Partitions,
    PUData,
    as_counts,
    group_equal_rows,
    load_rows,
    row_bytes,
)

MAX_POSITIVES, MAX_UNLABELED = 2_000, 20_000
# Wide rows get a smaller sample of U, down to a quarter of the limit.
_MAX_BYTES = 2**26


@dataclass(frozen=True)
class Sample:
    """Rows with their weight in P, in the unreviewed part of U, and in the reviews.

    Each of the four weights averages one, and stands for one of `totals` observations.
    Its row j is row ``rows[j]`` of X; equal rows of X share a `distinct_of_row`.
    """

    X: Matrix
    in_p: FloatArray
    in_u: FloatArray
    confirmed: FloatArray
    refuted: FloatArray
    totals: FloatArray
    rows: IndexArray
    distinct_of_row: IndexArray

    @property
    def positive(self) -> FloatArray:
        """The weight that teaches what a positive is."""
        return self.in_p + self.confirmed

    @property
    def negative(self) -> FloatArray:
        """The weight that teaches what a positive is not."""
        return self.in_u + self.refuted

    @cached_property
    def counts(self) -> FloatArray:
        """The four weights as numbers of observations."""
        weights = np.array([self.in_p, self.in_u, self.confirmed, self.refuted])
        return weights * (self.totals / weights.sum(axis=1).clip(min=1e-300))[:, None]

    @property
    def pool(self) -> FloatArray:
        """How many rows of U, reviewed or not, each row stands for."""
        return self.counts[1:].sum(axis=0)

    @property
    def observed_pool(self) -> FloatArray:
        """`pool` as independent observations, which thinning and repeats make fewer."""
        if not self.totals[1]:
            return self.pool
        return self.pool * (np.count_nonzero(self.in_u) / self.totals[1])

    def spread(self, values: NDArray[Any], fill: float = np.nan) -> NDArray[Any]:
        """Give each row of X its value in the sample, or else `fill`.

        A row that the sample holds several times gets `fill` too: it is never held out.
        """
        distinct, size = self.distinct_of_row[self.rows], len(self.distinct_of_row)
        of_distinct = np.full(size, fill)
        of_distinct[distinct] = values
        of_distinct[np.bincount(distinct, minlength=size) > 1] = fill
        return of_distinct[self.distinct_of_row]


def draw_sample(data: PUData, rng: np.random.RandomState) -> Sample:
    """Merge equal rows, thin each part to its limit, and shuffle."""
    if isinstance(data.X, Partitions):
        return _draw_from_held(data, rng)
    first, distinct_of_row = group_equal_rows(data.X)
    is_open = ~(data.is_labeled | data.is_confirmed | data.is_refuted)
    counts = data.weights.copy()
    for side in data.is_labeled, ~data.is_labeled:
        counts[side] = as_counts(counts[side])
        if np.all(counts[side] % 1 == 0):  # A common factor is a unit, and no evidence.
            counts[side] /= np.gcd.reduce(counts[side].astype(np.int64))
    masks = data.is_labeled, is_open, data.is_confirmed, data.is_refuted
    parts = np.array([np.bincount(distinct_of_row, counts * mask) for mask in masks])
    affordable = int(_MAX_BYTES / max(row_bytes(data.X), 1))
    max_unlabeled = min(max(affordable, MAX_UNLABELED // 4), MAX_UNLABELED)
    limits = MAX_POSITIVES, max_unlabeled, MAX_POSITIVES, max_unlabeled // 2
    offset = rng.uniform(0.1, 0.9)

    totals, in_p, in_u = parts.sum(axis=1), parts[0], parts[1:].sum(axis=0)
    if in_p[(in_p >= 2) & (in_u > 0)].sum() > in_p.sum() / 2:
        # Few distinct rows: repeats are chance, and are all there is to learn from.
        drawn = [
            _draw_evenly(part, min(int(np.ceil(part.sum())), limit), offset)
            for part, limit in zip(parts, limits, strict=True)
        ]
        distinct = np.concatenate(drawn)
        weights = np.eye(4).repeat([len(rows) for rows in drawn], axis=1)
    else:
        # Repeats say how common a row is, but it was observed only once.
        totals[1:] *= np.count_nonzero(in_u) / in_u.sum()
        weights = np.array(list(map(_thin, parts, limits, [offset] * 4)))
        distinct = np.flatnonzero(weights.any(axis=0))
        weights = weights[:, distinct]
    order = rng.permutation(len(distinct))
    rows = first[distinct[order]]
    in_p, in_u, confirmed, refuted = weights[:, order]
    X = load_rows(data.X, rows)
    return Sample(X, in_p, in_u, confirmed, refuted, totals, rows, distinct_of_row)


def _draw_from_held(data: PUData, rng: np.random.RandomState) -> Sample:
    """Draw from the rows at hand, which stand for all. Only they are known as equal."""
    held, sample = data.X.held_rows, draw_sample(data.held_part(), rng)
    distinct_of_row = np.arange(len(data.weights))
    distinct_of_row[held] = held[sample.distinct_of_row]
    of_open = data.weights * ~(data.is_labeled | data.is_confirmed | data.is_refuted)
    totals = sample.totals.copy()
    totals[1] *= of_open.sum() / (of_open[held].sum() or 1)
    rows = held[sample.rows]
    return replace(sample, totals=totals, rows=rows, distinct_of_row=distinct_of_row)


def _draw_evenly(weights: FloatArray, size: int, offset: float) -> IndexArray:
    """Draw at even steps through the cumulated weights."""
    edges = weights.cumsum()
    return np.searchsorted(edges, (np.arange(size) + offset) / size * edges[-1])


def draw_by_weight(target: BoolArray, weights: FloatArray) -> IndexArray:
    """Return as many rows of each class as it has, repeated or dropped by weight."""
    sides = np.flatnonzero(target), np.flatnonzero(~target)
    drawn = [side[_draw_evenly(weights[side], len(side), 0.5)] for side in sides]
    return np.sort(np.concatenate(drawn))


def _thin(weights: FloatArray, limit: int, offset: float) -> FloatArray:
    """Keep at most `limit` rows, with weights that average one."""
    if np.count_nonzero(weights) > limit:
        drawn = _draw_evenly(weights, limit, offset)
        weights = np.bincount(drawn, minlength=len(weights)).astype(np.float64)
    return weights / weights[weights > 0].mean() if weights.any() else weights
