"""The general solver: a simplex on shortlists, and scans that prove them enough.

The simplex works on a shortlist of edges for each row. Rows whose shortlist cannot be
proved sufficient are scanned again, until none is left: that proves the plan optimal.
The potentials to start from come from ever larger samples of the rows.
"""

import numpy as np
from tqdm.auto import tqdm

from skpuot._utils import FloatArray, IndexArray
from skpuot.solvers._sparse._network import Basis, ListedNetwork
from skpuot.solvers._sparse._problem import Optimum, Sources, Weights
from skpuot.solvers._sparse._shortlists import Shortlists
from skpuot.solvers._sparse._warm_start import (
    start_at_nearest,
    start_from_sample,
    typical_gap_at,
)

_SAMPLE_GROWTH = 4
# Edges listed per row at first. Each further round widens the lists, within a budget.
_WIDTH, _WIDENING, _WIDE_SCAN_EDGES = 10, 1.35, 2**21
# From a good start, one scan with long lists finds nearly all the edges needed.
_LONG_WIDTH, _LONG_REACH = 16, 20
# With fewer moved rows than this to a column, it is served by one of its nearest.
_FEW_MOVED = 0.5


class ListedSolver:
    """Moves mass from the sources to columns; each solve warms up the next.

    `column_reward` is earned by filling a column.
    """

    def __init__(
        self, sources: Sources, *, column_reward: FloatArray | None = None
    ) -> None:
        self.a, self.reward, self._rows = sources.a, sources.reward, sources.rows
        self.scanner, self._verbose = sources.scanner, sources.verbose
        self._sources, self._column_reward = sources, column_reward
        self._shortlists = Shortlists(len(self.a))
        self._bar: tqdm | None = None
        self._n_listed = 0
        self._potentials: FloatArray | None = None

    def _moves_few(self, b: FloatArray, mass: float) -> bool:
        """Say whether the solve can start from each column's nearest row."""
        is_plain = not self.reward.any() and self._column_reward is None
        return is_plain and mass < _FEW_MOVED * len(b) * self.a[self.a > 0].mean()

    def solve(
        self, b: FloatArray, mass: float, weights: Weights | None = None
    ) -> Optimum:
        """Move `mass` to columns of capacity `b`; `weights` say it in integers."""
        self.mass, sizes = mass, [len(self.a)]
        self._weights = weights or Weights.from_floats(self.a, b, mass)
        moved_per_column = mass / self.a.sum() / len(b)
        potentials = self._potentials
        if potentials is None:
            start = None
            if self._moves_few(b, mass):
                start = start_at_nearest(self.scanner.cost, self._rows, self.a, b)
            potentials, self._reach = start or start_from_sample(
                self._sources, b, mass, self._column_reward
            )
            while sizes[0] * moved_per_column >= _SAMPLE_GROWTH / 2:
                sizes.insert(0, sizes[0] // _SAMPLE_GROWTH)

        if self._verbose:
            self._bar = tqdm(total=len(self.a), desc="Rows proved optimal", unit="row")
        try:
            for n_rows in sizes:
                if self.a[:n_rows].any():
                    # A row that is spread over many columns needs a longer list.
                    spread = np.clip(1 / (n_rows * moved_per_column), 1, 1e4)
                    self._width = int(_WIDTH * spread**0.5)
                    potentials = self._solve_sample(n_rows, b, potentials)
        finally:
            if self._bar is not None:
                self._bar.close()
            self._bar = None
        self._potentials = potentials
        return self.network.optimum()

    def solve_near(
        self,
        b: FloatArray,
        mass: float,
        potentials: FloatArray,
        reach: float,
        radius: float,
    ) -> Optimum:
        """Solve from `potentials`, most of which are within `radius` of the optimum."""
        weights = Weights.from_floats(self.a, b, mass)
        self._begin(weights, potentials, reach, _WIDTH).move_box(potentials, radius)
        return self.converge()

    def _begin(
        self, weights: Weights, potentials: FloatArray, reach: float, width: int
    ) -> ListedNetwork:
        self._reach, self._width = reach, width
        self._scan(np.arange(len(self.a)), self.reward, potentials)
        self.network = ListedNetwork(
            weights, self.reward, self._shortlists, potentials, reach, None
        )
        return self.network

    def solve_from(
        self, weights: Weights, basis: Basis, potentials: FloatArray
    ) -> ListedNetwork:
        """Return the network at its optimum, from a nearly optimal start."""
        reach = _LONG_REACH * typical_gap_at(self._sources, potentials)
        self._begin(weights, potentials, reach, _LONG_WIDTH).set_basis(
            basis, potentials
        )
        self.converge()
        return self.network

    def _solve_sample(
        self, n_rows: int, b: FloatArray, start: FloatArray
    ) -> FloatArray:
        """Return the potentials for the first rows, scaled up to the whole weight."""
        self._shortlists.prune(self.reward, start, self._reach)
        self._scan(np.arange(self._n_listed, n_rows), self.reward, start)
        self._n_listed = max(self._n_listed, n_rows)
        weights = self._weights
        if n_rows < len(self.a):
            a = self.a[:n_rows] * (self.a.sum() / self.a[:n_rows].sum())
            weights = Weights.from_floats(a, b, self.mass)
        self.network = ListedNetwork(
            weights,
            self.reward[:n_rows],
            self._shortlists,
            start,
            self._reach,
            self._column_reward,
        )
        self.converge()
        potentials = self.network.potentials
        # The next change should be half of this one; allow for three deviations.
        change = float(np.diff(np.quantile(potentials - start, [0.1, 0.9]))[0]) / 2.5
        self._reach = max(1.5 * change, self._reach / 4)
        return potentials

    def _scan(
        self,
        rows: IndexArray,
        reward: FloatArray,
        potentials: FloatArray,
        *,
        columns: IndexArray | None = None,
        widening: float = 1,
    ) -> None:
        """Add the rows' cheapest edges to their shortlists."""
        if not len(rows):
            return
        # In storage order, for the sake of memory-mapped data.
        rows = rows[np.argsort(self._rows[rows])]
        # Far-reaching lists save later scans; a few suspects need only short ones.
        share, stretch = (1, 2) if columns is None else (0.25, 0.5)
        wanted = int(share * self._width * widening**0.4)
        reach = stretch * self._reach * widening
        affordable = _WIDE_SCAN_EDGES // len(rows)
        width = min(wanted, max(affordable, _WIDTH if self._width <= _WIDTH else 2))
        while True:
            scan = self.scanner.scan(
                self._rows[rows],
                reward[rows],
                potentials,
                reach,
                width,
                columns,
            )
            self._shortlists.add(rows, scan, potentials, columns)
            (cut_short,) = np.nonzero(scan.counts > width)
            if width >= min(self._width, wanted) or not len(cut_short):
                return
            # Long lists are needed, so few rows move: give them to the likeliest.
            rows = rows[cut_short]
            likeliest = np.argsort(scan.lowest_listed[cut_short] - reward[rows])
            rows = rows[np.sort(likeliest[: 1 + _WIDE_SCAN_EDGES // wanted])]
            width = wanted

    def converge(self) -> Optimum:
        """Pivot and scan until the network's plan is proved optimal, and return it."""
        network, widening = self.network, 1.0
        while True:
            network.optimise()
            potentials, row_duals = network.potentials, network.row_duals
            full, partly, columns = self._shortlists.doubtful_rows(
                potentials, row_duals
            )
            if self._bar is not None:
                self._show_progress(self._bar, len(row_duals) - len(full) - len(partly))
            if network.n_held_back:
                network.move_box(potentials, min(3 * widening, 12) * network.radius)
            elif not (len(full) or len(partly)):
                return network.optimum()
            widening = min(widening * _WIDENING, 1e6)
            self._scan(
                partly, row_duals, potentials, columns=columns, widening=widening
            )
            self._scan(full, network.reward, potentials, widening=widening)

    def _show_progress(self, bar: tqdm, n_proved: int) -> None:
        """Show the most that unlisted edges could save, as a share of the cost."""
        network = self.network
        shortfalls = self._shortlists.shortfalls(network.potentials, network.row_duals)
        _, _, masses, costs, _ = network.optimum()
        scale = self.a.sum() / self.a[: len(shortfalls)].sum()
        gap = (
            scale * self.a[: len(shortfalls)] @ shortfalls / (masses @ abs(costs) or 1)
        )
        bar.n = n_proved
        bar.set_postfix(gap="infeasible" if network.n_held_back else f"{gap:.1e}")
