"""Extend a transport solution to any row, through the positives' potentials."""

import numpy as np

from skpuot._utils import BoolArray, FloatArray, IndexArray
from skpuot.solvers._sparse import Scanner

_MAX_PARTNERS = 32
_TIE_PARTNERS = 8
_SUPPORTERS = 3
_MAX_GROUP = 200
_HALF = 0.5 * (1 - 1e-9)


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
    ) -> None:
        self._scanner = scanner
        self._potentials, self._capacities = potentials, capacities
        self._counts = counts
        size = np.quantile(
            np.abs(potentials), 0.9, weights=counts, method="inverted_cdf"
        )
        self._size = float(size or 1)
        self._tolerance = 1e-9 * self._size
        needed = 1 + int(np.searchsorted(np.sort(capacities).cumsum(), _HALF))
        self._n_partners = min(needed, _MAX_PARTNERS)
        self._known_isolation: dict[int, float] = {}

    def __call__(
        self, rows: IndexArray, rewards: FloatArray, tie_threshold: float
    ) -> FloatArray:
        """Return each row's reward plus its gain on the middle of its mass.

        That is ``max(potentials - cost)`` unless a positive takes under half a row.
        """
        gains = self._middle(*self._partners(rows, self._n_partners))
        return self.break_ties(rows, gains + rewards, tie_threshold)

    def gains_and_support(self, rows: IndexArray) -> tuple[FloatArray, FloatArray]:
        """Return the gains of rows of U, and their mean gain with the runners-up.

        A row of U has moved the potential of its best partner. Its support leaves that
        one out, and so can be compared with that of a row which was not in U.
        """
        gains, columns = self._partners(rows, max(self._n_partners, _TIE_PARTNERS))
        # Any of these rows may turn out tied, and then needs no second scan.
        isolation = self._lag(gains[:, :_TIE_PARTNERS], columns[:, :_TIE_PARTNERS])
        self._known_isolation = dict(
            zip(rows.tolist(), isolation.tolist(), strict=True)
        )
        n_used = max(self._n_partners, 1 + _SUPPORTERS)
        gains, columns = gains[:, :n_used], columns[:, :n_used]
        return self._middle(gains, columns), self._mean(gains, columns, 1, _SUPPORTERS)

    def held_out_support(self, rows: IndexArray, groups: IndexArray) -> FloatArray:
        """Return the support of the positives, each without the group of its column.

        A column with the group -1 only loses one count.
        """
        largest = np.bincount(groups[groups >= 0]).max(initial=1)
        n_best = min(largest, _MAX_GROUP) + 1 + _SUPPORTERS
        gains, partners = self._partners(rows, n_best)
        own = groups[:, None]
        is_in_group = (groups[partners] == own) & (own >= 0)
        is_in_group[:, _MAX_GROUP:] = False
        gains[is_in_group] = -np.inf
        is_itself = partners == np.arange(len(rows))[:, None]
        return self._mean(gains, partners, 1, _SUPPORTERS, is_itself)

    def best_partners(self, rows: IndexArray) -> IndexArray:
        """Return the column with which each row would gain most."""
        return self._partners(rows, 1)[1][:, 0]

    def fit_tie_threshold(
        self, rows: IndexArray, gains: FloatArray, weights: FloatArray, share: float
    ) -> float:
        """Return the isolation under which tied rows fill U's `share` of positives."""
        is_tied = np.abs(gains) <= self._tolerance
        if not is_tied.any():
            return 0.0
        missing = share * weights.sum() - weights[gains > self._tolerance].sum()
        levels, level = np.unique(self._isolation(rows[is_tied]), return_inverse=True)
        taken = np.append(0, np.bincount(level, weights[is_tied]).cumsum())
        cuts = np.concatenate([[-1], levels, [2]])
        best = np.argmin(np.abs(taken - missing + 1e-6))
        return float(cuts[best] + cuts[best + 1]) / 2

    def break_ties(
        self, rows: IndexArray, gains: FloatArray, threshold: float
    ) -> FloatArray:
        """Return the gains, with those at zero moved just to one side of it."""
        is_tied = np.abs(gains) <= self._tolerance
        margins = gains.copy()
        if is_tied.any():
            lead = threshold - self._isolation(rows[is_tied])
            margins[is_tied] = self._tolerance * np.where(lead == 0, -1e-6, lead) / 2
        return margins

    def _isolation(self, rows: IndexArray) -> FloatArray:
        if set(rows.tolist()) <= self._known_isolation.keys():
            return np.array([self._known_isolation[row] for row in rows.tolist()])
        return self._lag(*self._partners(rows, _TIE_PARTNERS))

    def _lag(self, gains: FloatArray, columns: IndexArray) -> FloatArray:
        """Return how far the mean of the best gains trails the best, from 0 to 1."""
        lag = np.abs(gains[:, 0] - self._mean(gains, columns, 0, _TIE_PARTNERS))
        # Rounded, so that equal rows stay equal whatever batch they come in.
        return (lag / (lag + self._size)).round(6)

    def _partners(self, rows: IndexArray, n_best: int) -> tuple[FloatArray, IndexArray]:
        return self._scanner.best_columns(rows, self._potentials, n_best)

    def _middle(self, gains: FloatArray, columns: IndexArray) -> FloatArray:
        room = self._capacities[columns[:, :-1]].cumsum(axis=1)
        return gains[np.arange(len(gains)), (room < _HALF).sum(axis=1)]

    def _mean(
        self,
        gains: FloatArray,
        columns: IndexArray,
        skipped: int,
        size: int,
        is_itself: BoolArray | bool = False,
    ) -> FloatArray:
        """Average the gains with `size` positives after the best, counting repeats."""
        counts = (self._counts[columns].clip(min=1) - is_itself) * np.isfinite(gains)
        reached = counts.cumsum(axis=1).clip(skipped, skipped + size)
        weights = np.diff(reached, axis=1, prepend=skipped)
        totals = (weights * np.where(weights > 0, gains, 0)).sum(axis=1)
        return totals / weights.sum(axis=1).clip(min=1)
