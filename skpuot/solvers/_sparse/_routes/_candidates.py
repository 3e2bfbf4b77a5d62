"""Few rows of a large pool can move: solve on those, and prove that the others stay.

A row stays if it gains nothing at the optimal potentials. So a scan at higher ones
rules out most rows for good, and only a potential that ends higher still needs another
scan, of its column alone. More rows only lower the potentials, so two solves will do.
"""

import numpy as np

from skpuot._utils import FloatArray, IndexArray, Partitions, check_memory, row_bytes
from skpuot.solvers._sparse._problem import Optimum, Sources
from skpuot.solvers._sparse._routes._router import Router

# Rows are ruled out in a pool of this size, if at most this share of it moves.
_MIN_ROWS, _MAX_SHARE = 100_000, 0.05
# In partitions, or past this size, memory counts for more than a second scan.
_HUGE_POOL, _MAX_SHARE_IF_HUGE = 2_500_000, 0.35
# The first potentials come from a sample that moves too much, so they are high.
_THINNING, _EXCESS, _EXTRA_ROWS = 16, 2, 16
_MAX_SAMPLE_BYTES = 2**27
# Rows that tie with the last one moved must be candidates, whatever the rounding.
_TIE = 1e-9
_BYTES_PER_ROW, _BYTES_PER_CANDIDATE = 90, 800


class Candidates:
    """Solves on the rows that may move. `order` shuffles all that have a weight."""

    def __init__(self, sources: Sources, order: IndexArray) -> None:
        self._sources, self._order = sources, order
        self._is_candidate = np.zeros(len(sources.a), dtype=bool)
        self._scanner = sources.scanner
        # No other row gains anything at these potentials.
        self._ceilings = np.full(sources.cost.n_columns, -np.inf)
        self._largest_mass = 0.0

    def solve(self, b: FloatArray, mass: float) -> Optimum:
        """Move `mass` to columns of capacity `b`."""
        if mass > self._largest_mass:
            self._largest_mass = mass
            self._start(b, mass)
        while True:
            optimum = self._router.solve(b, mass)
            if not self._admit_gaining_rows(optimum.potentials):
                return optimum.renumbered(self._rows)
            self._pose()

    def round(self) -> Optimum:
        """Return the cheapest plan found that moves whole rows only."""
        return self._router.round().renumbered(self._rows)

    def _start(self, b: FloatArray, mass: float) -> None:
        """Find candidates that can carry `mass`."""
        a, order = self._sources.a, self._order
        share = mass / a.sum()
        if not self._can_rule_out(share):
            if not np.isposinf(self._ceilings).all():
                self._is_candidate[order], self._ceilings[:] = True, np.inf
                self._pose()
            return
        self._check_memory(int(_EXCESS * share * len(order)))
        self._admit_gaining_rows(self._high_potentials(b, mass))
        if a[self._is_candidate].sum() < mass:  # The sample has missed heavy rows.
            self._is_candidate[order[: a[order].cumsum().searchsorted(mass) + 1]] = True
        self._pose()

    def _can_rule_out(self, share: float) -> bool:
        n_rows = len(self._order)
        if n_rows <= _MIN_ROWS and self._gathered_bytes * n_rows <= _MAX_SAMPLE_BYTES:
            return False
        is_huge = n_rows > _HUGE_POOL or self._gathered_bytes > 0
        return share <= (_MAX_SHARE_IF_HUGE if is_huge else _MAX_SHARE)

    def _high_potentials(self, b: FloatArray, mass: float) -> FloatArray:
        """Solve on a sample, which also shows what bounds suit the scans."""
        sources = self._sources
        affordable = _MAX_SAMPLE_BYTES // (1 + self._gathered_bytes)
        drawn = self._order[: 1 + int(min(len(self._order) / _THINNING, affordable))]
        rows = np.sort(drawn)  # In storage order, for the sake of memory-mapped data.
        sample = sources.take(rows, sources.a[rows]).gathered()
        order, weight = rows.searchsorted(drawn), sample.a.sum()
        if (tuned := sample.cost.tuned(sample.rows[order])) is not sample.cost:
            self._scanner = sources.with_cost(tuned.over(sources.cost.X)).scanner

        moved = _EXCESS * mass * weight / sources.a.sum()
        moved = min(moved + min(mass, _EXTRA_ROWS * sample.a.mean()), weight)
        return Candidates(sample, order).solve(b * (moved / mass), moved).potentials

    def _admit_gaining_rows(self, potentials: FloatArray) -> bool:
        """Make a candidate of each row that may gain by moving; say if any is new."""
        risen = np.flatnonzero(potentials > self._ceilings)
        if not len(risen):
            return False
        sources, ceilings = self._sources, self._ceilings
        ceilings[risen] = potentials[risen] + _TIE * np.abs(potentials[risen])
        gains = self._scanner.gain_bounds(
            sources.rows, ceilings, risen, sources.verbose
        )
        gains += sources.reward
        is_new = (gains >= 0) & (sources.a > 0) & ~self._is_candidate
        self._is_candidate |= is_new
        return bool(is_new.any())

    def _pose(self) -> None:
        """Set up the problem on the candidates."""
        self._rows = rows = self._order[self._is_candidate[self._order]]
        self._check_memory(len(rows))
        sources = self._sources.take(rows, self._sources.a[rows])
        self._router = Router(sources.gathered())

    @property
    def _gathered_bytes(self) -> float:
        """What it takes to bring one row of X into this process."""
        X = self._sources.cost.X
        return row_bytes(X) if isinstance(X, Partitions) else 0

    def _check_memory(self, n_candidates: int) -> None:
        n_rows, n_columns = len(self._sources.a), len(self._ceilings)
        check_memory(
            _BYTES_PER_ROW * n_rows
            + _BYTES_PER_CANDIDATE * (n_candidates + n_columns)
            + 2 * self._gathered_bytes * n_candidates,
            what=f"Exact transport of {n_rows:,} rows to {n_columns:,} positives, "
            f"where {n_candidates:,} rows may move,",
            advice="Fit on a sample of the unlabeled rows, and predict the rest.",
        )
