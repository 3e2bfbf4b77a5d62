"""The general solver: a simplex on shortlists, and scans that prove them enough.

The simplex works on a shortlist of edges for each row. Rows whose shortlist cannot be
proved sufficient are scanned again, until none is left: that proves the plan optimal.
The potentials to start from come from ever larger samples of the rows.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from tqdm.auto import tqdm

from skpuot._utils import FloatArray, IndexArray, working_bytes
from skpuot.solvers._sparse._network import ListedNetwork
from skpuot.solvers._sparse._problem import Optimum, Sources, Weights
from skpuot.solvers._sparse._shortlists import Shortlists
from skpuot.solvers._sparse._warm_start import (
    guess_potentials,
    start_at_nearest,
    typical_gap,
)

_SAMPLE_GROWTH = 4
_GUESS_PAIRS = 2**19
# Edges listed per row at first. Each further round widens the lists, within a budget.
_WIDTH, _WIDENING, _WIDE_SCAN_EDGES = 16, 1.35, 2**21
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
        self._column_reward = column_reward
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
        if potentials is None and self._moves_few(b, mass):
            start = start_at_nearest(self.scanner.cost, self._rows, self.a, b)
            potentials, self._reach = start or self._guess(b, mass)
        elif potentials is None:
            while sizes[0] * moved_per_column >= _SAMPLE_GROWTH / 2:
                sizes.insert(0, sizes[0] // _SAMPLE_GROWTH)
            potentials, self._reach = self._guess(b, mass)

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
        return self.optimum()

    def _guess(self, b: FloatArray, mass: float) -> tuple[FloatArray, float]:
        """Return potentials to start from, and how far they may have to move."""
        cost = self.scanner.cost
        n_rows = min(_GUESS_PAIRS, working_bytes() // 32) // (len(b) + cost.n_features)
        rows = np.flatnonzero(self.a)[: max(n_rows, 8)]
        block = cost.evaluate(self._rows[rows])[0] * np.float64(cost.unit)
        if self.reward.any():
            block -= self.reward[rows, None]
        if self._column_reward is not None:
            block -= self._column_reward
        a = self.a[rows] * (self.a.sum() / self.a[rows].sum())
        # However small the prior, the guess must rest on several rows.
        a = np.minimum(a, np.maximum(self.a[rows], mass / min(16, len(rows))))
        potentials = guess_potentials(block, a, b, mass)
        reach = 1.5 * typical_gap(block, potentials, mass / a.sum())
        if self._column_reward is not None:
            potentials += self._column_reward
        return potentials, reach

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
        self._network = ListedNetwork(
            weights,
            self.reward[:n_rows],
            self._shortlists,
            start,
            self._reach,
            self._column_reward,
        )
        self._converge()
        potentials = self._network.potentials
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
            if width >= min(self._width, wanted):
                return
            # Long lists are needed, so few rows move: give them to the likeliest.
            likeliest = np.argsort(scan.lowest_listed - reward[rows])
            rows = rows[np.sort(likeliest[: 1 + _WIDE_SCAN_EDGES // wanted])]
            width = wanted

    def _converge(self) -> None:
        """Pivot and scan until the network's plan is proved optimal."""
        network, widening = self._network, 1.0
        while True:
            network.optimise()
            potentials, row_duals = network.potentials, network.row_duals
            full, partly, columns = self._shortlists.doubtful_rows(
                potentials, row_duals
            )
            if self._bar is not None:
                self._show_progress(self._bar, len(row_duals) - len(full) - len(partly))
            if network.uses_artificial_arcs:
                network.move_box(potentials, min(2 * widening, 8) * network.radius)
            elif not (len(full) or len(partly)):
                return
            widening = min(widening * _WIDENING, 1e6)
            self._scan(
                partly, row_duals, potentials, columns=columns, widening=widening
            )
            self._scan(full, network.reward, potentials, widening=widening)

    def margins(self, rows: IndexArray, potentials: FloatArray) -> FloatArray:
        """Return what each row gains by moving, on its listed edges."""
        return self._shortlists.margins(rows, potentials) + self.reward[rows]

    def enforce(self, roles: FloatArray) -> None:
        """Solve again, with rows of role 1 made to move and those of -1 not to.

        The roles are enforced by a penalty, raised until no row would rather pay it.
        """
        network = self._network
        self._penalty = 1e4 * (np.ptp(network.potentials) + network.radius)
        while True:
            network.set_reward(self.reward + self._penalty * roles)
            self._converge()
            misplaced = np.abs(self.optimum().moved(len(roles)) - (roles > 0) * self.a)
            if misplaced[roles != 0].max(initial=0) < 1e-7 * self.a.max():
                return
            self._penalty *= 1e4

    @contextmanager
    def trials(self, rows: IndexArray) -> Iterator[Callable[[FloatArray], bool]]:
        """Give a function that tries other roles for `rows`, and keeps any cheaper."""
        network, radius = self._network, self._network.radius
        # Trials scan nothing, so the rows get long lists and the potentials a wide box.
        self._scan(
            rows, network.reward.clip(self.reward), network.potentials, widening=4
        )
        network.move_box(network.potentials, self._penalty / 100)
        network.optimise()

        def is_cheaper(roles: FloatArray) -> bool:
            best, restore = self._cost(), network.save_basis()
            network.set_reward(self.reward + self._penalty * roles)
            network.optimise()
            if network.uses_artificial_arcs or self._cost() >= best - 1e-12 * abs(best):
                restore()
                return False
            return True

        yield is_cheaper
        network.move_box(network.potentials, radius)

    def _show_progress(self, bar: tqdm, n_proved: int) -> None:
        """Show the most that unlisted edges could save, as a share of the cost."""
        network = self._network
        shortfalls = self._shortlists.shortfalls(network.potentials, network.row_duals)
        _, _, masses, costs = network.edges()
        scale = self.a.sum() / self.a[: len(shortfalls)].sum()
        gap = (
            scale * self.a[: len(shortfalls)] @ shortfalls / (masses @ abs(costs) or 1)
        )
        bar.n = n_proved
        bar.set_postfix(
            gap="infeasible" if network.uses_artificial_arcs else f"{gap:.1e}"
        )

    @property
    def potentials(self) -> FloatArray:
        """The columns' present potentials."""
        return self._network.potentials

    @property
    def row_duals(self) -> FloatArray:
        """What each row's present choice costs it, net of the potential."""
        return self._network.row_duals

    def _cost(self) -> float:
        return self.optimum().objective(self.reward)

    def optimum(self) -> Optimum:
        """Return the network's plan."""
        return Optimum(*self._network.edges(), self._network.potentials)
