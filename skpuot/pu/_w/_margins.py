"""Extend a transport solution to any row, through the positives' potentials."""

from dataclasses import dataclass

import numpy as np

from skpuot._utils import BoolArray, FloatArray, IndexArray
from skpuot.solvers._sparse import Scanner, Summary

_MAX_PARTNERS = 32
_TIE_PARTNERS = 8
_SUPPORTERS = 3
_MAX_GROUP = 200


def count_partners(capacities: FloatArray) -> tuple[int, int]:
    """Return how many best partners can hold half a row, and how many break a tie."""
    needed = 1 + int(_is_under_half(np.sort(capacities).cumsum()).sum())
    return min(needed, _MAX_PARTNERS), _TIE_PARTNERS


def _is_under_half(room: FloatArray) -> BoolArray:
    return room < 0.5 * (1 - 1e-9)


@dataclass(frozen=True)
class _Positives:
    """Sums up rows' gains with their best partners. It can be sent to the rows."""

    capacities: FloatArray
    counts: FloatArray
    size: float
    n_tie_partners: int

    def middle(self, gains: FloatArray, columns: IndexArray) -> FloatArray:
        """Return the gain on the middle of each row's mass."""
        room = self.capacities[columns[:, :-1]].cumsum(axis=1)
        return gains[np.arange(len(gains)), _is_under_half(room).sum(axis=1)]

    def isolation(self, gains: FloatArray, columns: IndexArray) -> FloatArray:
        """Return how far the mean of the best gains trails the best, from 0 to 1."""
        n_best = self.n_tie_partners
        gains, columns = gains[:, :n_best], columns[:, :n_best]
        lag = np.abs(gains[:, 0] - self.mean(gains, columns, 0, n_best))
        # Rounded, so that equal rows stay equal whatever batch they come in.
        return (lag / (lag + self.size)).round(6)

    def describe(self, gains: FloatArray, columns: IndexArray) -> FloatArray:
        """Return each row's gain, support and isolation."""
        first = slice(1 + _SUPPORTERS)
        support = self.mean(gains[:, first], columns[:, first], 1, _SUPPORTERS)
        middle, isolation = self.middle(gains, columns), self.isolation(gains, columns)
        return np.column_stack([middle, support, isolation])

    def mean(
        self,
        gains: FloatArray,
        columns: IndexArray,
        skipped: int,
        size: int,
        is_itself: BoolArray | bool = False,
    ) -> FloatArray:
        """Average the gains with `size` positives after the best, counting repeats."""
        counts = (self.counts[columns].clip(min=1) - is_itself) * np.isfinite(gains)
        reached = counts.cumsum(axis=1).clip(skipped, skipped + size)
        weights = np.diff(reached, axis=1, prepend=skipped)
        totals = (weights * np.where(weights > 0, gains, 0)).sum(axis=1)
        return totals / weights.sum(axis=1).clip(min=1)


class Margins:
    """What rows would gain by being matched, were they added to U.

    On discrete data a third of all rows can gain exactly nothing. Those are ranked by
    their isolation: how much worse their next best partners are.
    """

    def __init__(
        self,
        scanner: Scanner,
        potentials: FloatArray,
        capacities: FloatArray,
        counts: FloatArray,
        n_partners: tuple[int, int],
    ) -> None:
        self._n_partners, self._n_tie_partners = n_partners
        self._scanner, self._potentials = scanner, potentials
        size = np.quantile(
            np.abs(potentials), 0.9, weights=counts, method="inverted_cdf"
        )
        self._positives = _Positives(
            capacities, counts, float(size or 1), n_partners[1]
        )
        self._tolerance = 1e-9 * self._positives.size

    def __call__(
        self, rows: IndexArray, rewards: FloatArray, tie_threshold: float
    ) -> FloatArray:
        """Return each row's reward plus its gain on the middle of its mass.

        That is ``max(potentials - cost)`` unless a positive takes under half a row.
        """
        gains = self._summarise(rows, self._n_partners, self._positives.middle)
        gains += rewards
        isolation = np.zeros(len(rows))
        if len(tied := np.flatnonzero(self._is_tied(gains))):
            summary = self._positives.isolation
            isolation[tied] = self._summarise(rows[tied], self._n_tie_partners, summary)
        return self.break_ties(gains, isolation, tie_threshold)

    def describe(self, rows: IndexArray) -> FloatArray:
        """Return the gains of rows of U, their support and their isolation.

        A row of U has moved the potential of its best partner. Its support, the mean
        gain with the runners-up, can be compared with that of a row that was not in U.
        """
        n_best = max(self._n_partners, self._n_tie_partners)
        return self._summarise(rows, n_best, self._positives.describe).T

    def held_out_support(
        self, rows: IndexArray, columns: IndexArray, groups: IndexArray
    ) -> FloatArray:
        """Return the support of some positives, each without the group of its column.

        A column with the group -1 only loses one count.
        """
        largest = np.bincount(groups[groups >= 0]).max(initial=1)
        n_best = min(largest, _MAX_GROUP) + 1 + _SUPPORTERS
        gains, partners = self._scanner.best_columns(rows, self._potentials, n_best)
        own = groups[columns, None]
        is_in_group = (groups[partners] == own) & (own >= 0)
        is_in_group[:, _MAX_GROUP:] = False
        gains[is_in_group] = -np.inf
        is_itself = partners == columns[:, None]
        return self._positives.mean(gains, partners, 1, _SUPPORTERS, is_itself)

    def best_partners(self, rows: IndexArray) -> IndexArray:
        """Return the column with which each row would gain most."""
        return self._scanner.best_columns(rows, self._potentials, 1)[1][:, 0]

    def fit_tie_threshold(
        self,
        gains: FloatArray,
        isolation: FloatArray,
        weights: FloatArray,
        share: float,
    ) -> float:
        """Return the isolation under which tied rows fill U's `share` of positives."""
        is_tied = self._is_tied(gains)
        if not is_tied.any():
            return 0.0
        missing = share * weights.sum() - weights[gains > self._tolerance].sum()
        levels, level = np.unique(isolation[is_tied], return_inverse=True)
        taken = np.append(0, np.bincount(level, weights[is_tied]).cumsum())
        cuts = np.concatenate([[-1], levels, [2]])
        best = np.argmin(np.abs(taken - missing + 1e-6))
        return float(cuts[best] + cuts[best + 1]) / 2

    def break_ties(
        self, gains: FloatArray, isolation: FloatArray, threshold: float
    ) -> FloatArray:
        """Return the gains, with those at zero moved just to one side of it."""
        is_tied, margins = self._is_tied(gains), gains.copy()
        lead = threshold - isolation[is_tied]
        margins[is_tied] = self._tolerance * np.where(lead == 0, -1e-6, lead) / 2
        return margins

    def _is_tied(self, gains: FloatArray) -> BoolArray:
        return np.abs(gains) <= self._tolerance

    def _summarise(self, rows: IndexArray, n_best: int, summary: Summary) -> FloatArray:
        return self._scanner.summarise_best(rows, self._potentials, n_best, summary)
