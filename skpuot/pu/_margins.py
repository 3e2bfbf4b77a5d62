"""Extend a transport solution to any row, through the positives' potentials."""

from typing import TYPE_CHECKING

import numpy as np

from skpuot._validation import FloatArray, IndexArray

if TYPE_CHECKING:
    from skpuot.solvers._costs import Cost

_MAX_PARTNERS = 32
_TIE_PARTNERS = 8


class Margins:
    """What rows would gain by being matched, were they added to U.

    On discrete data a third of all rows can gain exactly nothing. Those are ranked by
    their isolation: how much worse their next best partners are.
    """

    def __init__(
        self,
        cost: "Cost",
        potentials: FloatArray,
        capacities: FloatArray,
        counts: FloatArray,
        n_jobs: int | None,
    ) -> None:
        from skpuot.solvers._scan import Scanner

        self._scanner = Scanner(cost, n_jobs)
        self._potentials, self._capacities = potentials, capacities
        self._counts = counts
        size = np.quantile(
            np.abs(potentials), 0.9, weights=counts, method="inverted_cdf"
        )
        self._size = float(size or 1)
        self._tolerance = 1e-9 * self._size

    def gains(self, rows: IndexArray, own: IndexArray | None = None) -> FloatArray:
        """Return each row's gain on the middle of its mass.

        That is ``max(potentials - cost)`` unless a positive takes under half a row.
        A row that is the positive number `own` is not matched with itself.
        """
        half = 0.5 * (1 - 1e-9)
        n_partners = 1 + int(np.searchsorted(np.sort(self._capacities).cumsum(), half))
        gains, shares, columns = self._partners(
            rows, min(n_partners, _MAX_PARTNERS), own
        )
        room = (shares * self._capacities[columns])[:, :-1].cumsum(axis=1)
        return gains[np.arange(len(rows)), (room < half).sum(axis=1)]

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
        self,
        rows: IndexArray,
        gains: FloatArray,
        threshold: float,
        own: IndexArray | None = None,
    ) -> FloatArray:
        """Return the gains, with those at zero moved just to one side of it."""
        is_tied = np.abs(gains) <= self._tolerance
        margins = gains.copy()
        if is_tied.any():
            isolation = self._isolation(
                rows[is_tied], None if own is None else own[is_tied]
            )
            lead = np.where(isolation == threshold, -1e-6, threshold - isolation)
            margins[is_tied] = self._tolerance * lead / 2
        return margins

    def _isolation(self, rows: IndexArray, own: IndexArray | None = None) -> FloatArray:
        """Return how far the mean of the best gains trails the best, from 0 to 1."""
        gains, shares, columns = self._partners(rows, _TIE_PARTNERS, own)
        reached = (
            (shares * self._counts[columns]).cumsum(axis=1).clip(max=_TIE_PARTNERS)
        )
        weights = np.diff(reached, axis=1, prepend=0) * np.isfinite(gains)
        best = np.where(weights > 0, gains, -np.inf).max(axis=1, keepdims=True)
        lag = (weights * np.where(weights > 0, best - gains, 0)).sum(
            axis=1
        ) / _TIE_PARTNERS
        # Rounded, so that equal rows stay equal whatever batch they come in.
        return (lag / (lag + self._size)).round(6)

    def _partners(
        self, rows: IndexArray, n_best: int, own: IndexArray | None
    ) -> tuple[FloatArray, FloatArray, IndexArray]:
        """Return the best partners' gains, the share of each on offer, and columns."""
        gains, columns = self._scanner.best_columns(
            rows, self._potentials, n_best + (own is not None)
        )
        is_own = np.zeros(gains.shape) if own is None else columns == own[:, None]
        return gains, 1 - is_own / self._counts[columns].clip(min=1), columns
