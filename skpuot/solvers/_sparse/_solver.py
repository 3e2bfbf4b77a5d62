"""Exact partial transport that never holds the cost matrix.

The simplex works on a shortlist of edges for each row. Rows whose shortlist cannot be
proved sufficient are scanned again, until none is left: that proves the plan optimal.
The potentials to start from come from ever larger samples of the rows.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from tqdm.auto import tqdm

from skpuot._utils import FloatArray, IndexArray, Seed, check_memory, working_bytes
from skpuot.solvers._sparse._costs import Cost
from skpuot.solvers._sparse._network import ListedNetwork
from skpuot.solvers._sparse._scan import Scanner
from skpuot.solvers._sparse._shortlists import Shortlists
from skpuot.solvers._sparse._warm_start import guess_potentials, typical_gap
from skpuot.solvers._sparse._weights import Weights

_BYTES_PER_POINT = 800
_SAMPLE_GROWTH = 4
_GUESS_PAIRS = 2**19
# Edges listed per row at first. Each further round widens the lists, within a budget.
_WIDTH, _WIDENING, _WIDE_SCAN_EDGES = 16, 1.35, 2**21


@dataclass(frozen=True)
class SparsePlan:
    """A plan, its cost less the rewards earned, and the columns' potentials.

    A row is moved if ``max(potentials - cost) + reward`` is above zero, and is not if
    it is below.
    """

    plan: sparse.csr_array
    cost: float
    potentials: FloatArray


class SparsePartialSolver:
    """Moves mass from weighted rows to columns; each solve warms up the next.

    `a[i]` and `reward[i]` belong to row ``rows[i]`` of the cost; the reward is
    subtracted from each cost of its row. `random_state` decides between tied plans.
    """

    def __init__(
        self,
        cost: Cost,
        a: FloatArray,
        *,
        rows: IndexArray | None = None,
        reward: FloatArray | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        check_memory(
            _BYTES_PER_POINT * (len(a) + cost.n_columns),
            what=f"Exact transport of {len(a):,} rows to {cost.n_columns:,} positives",
            advice="Fit on a sample of the unlabeled rows, and predict the rest.",
        )
        if isinstance(random_state, np.random.RandomState):
            random_state = random_state.randint(2**31 - 1)
        # Shuffled, so that any prefix is a fair sample and ties ignore the given order.
        self.order = np.random.default_rng(random_state or 0).permutation(len(a))
        self.a = np.asarray(a, dtype=np.float64)[self.order]
        self.reward = np.zeros(len(a))
        if reward is not None:
            self.reward[:] = reward[self.order]
        self.scanner = Scanner(cost, n_jobs)
        self._shortlists = Shortlists(len(a))
        self._rows = self.order if rows is None else rows[self.order]
        self._verbose = verbose
        self._bar: tqdm | None = None
        self._n_listed = 0
        self._potentials: FloatArray | None = None

    def solve(
        self, b: FloatArray, mass: float, *, potentials: FloatArray | None = None
    ) -> SparsePlan:
        """Move `mass` to columns of capacity `b`, starting from any `potentials`.

        The potentials returned are the lowest optimal ones, which are unique.
        """
        self.mass, sizes = mass, [len(self.a)]
        moved_per_column = mass / self.a.sum() / len(b)
        if potentials is None:
            potentials = self._potentials
        if potentials is None:
            while sizes[0] * moved_per_column >= _SAMPLE_GROWTH / 2:
                sizes.insert(0, sizes[0] // _SAMPLE_GROWTH)
        if self._potentials is None or potentials is None:
            potentials, self._reach = self._guess(b, mass, potentials)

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
        return self.current_plan()

    def _guess(
        self, b: FloatArray, mass: float, given: FloatArray | None
    ) -> tuple[FloatArray, float]:
        """Return potentials to start from, and how far they may have to move."""
        cost = self.scanner.cost
        n_rows = min(_GUESS_PAIRS, working_bytes() // 32) // (len(b) + cost.n_features)
        rows = np.flatnonzero(self.a)[: max(n_rows, 8) if given is None else 32]
        block = cost.evaluate(self._rows[rows])[0] * np.float64(cost.unit)
        if self.reward.any():
            block -= self.reward[rows, None]
        a = self.a[rows] * (self.a.sum() / self.a[rows].sum())
        # However small the prior, the guess must rest on several rows.
        a = np.minimum(a, np.maximum(self.a[rows], mass / min(16, len(rows))))
        potentials = guess_potentials(block, a, b, mass) if given is None else given
        # Given potentials are as good as if all the rows had been seen.
        share = mass / a.sum() if given is None else mass / self.a.mean() / len(rows)
        return potentials, 1.5 * typical_gap(block, potentials, share)

    def _solve_sample(
        self, n_rows: int, b: FloatArray, start: FloatArray
    ) -> FloatArray:
        """Return the potentials for the first rows, scaled up to the whole weight."""
        self._shortlists.prune(self.reward, start, self._reach)
        self._scan(np.arange(self._n_listed, n_rows), self.reward, start)
        self._n_listed = max(self._n_listed, n_rows)
        a = self.a[:n_rows] * (self.a.sum() / self.a[:n_rows].sum())
        self._network = ListedNetwork(
            Weights.from_floats(a, b, self.mass),
            self.reward[:n_rows],
            self._shortlists,
            start,
            self._reach,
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
        wanted = int(self._width * widening)
        affordable = _WIDE_SCAN_EDGES // len(rows)
        width = min(wanted, max(affordable, _WIDTH if self._width <= _WIDTH else 2))
        while True:
            scan = self.scanner.scan(
                self._rows[rows],
                reward[rows],
                potentials,
                self._reach * widening,
                width,
                columns,
            )
            self._shortlists.add(rows, scan, potentials, columns)
            if width >= self._width:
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
            misplaced = np.abs(self.moved() - (roles > 0) * self.a)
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

    def moved(self) -> FloatArray:
        """Return the mass that each row moves."""
        rows, _, masses, _ = self._network.edges()
        return np.bincount(rows, masses, len(self.a)).astype(np.float64)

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

    def _cost(self) -> float:
        """Return the cost of the network's plan, less the rewards."""
        rows, _, masses, costs = self._network.edges()
        return float(masses @ (costs - self.reward[rows]))

    def current_plan(self) -> SparsePlan:
        """Return the network's plan, with the rows in the caller's order."""
        rows, columns, masses, costs = self._network.edges()
        shape = len(self.a), self._network.root
        plan = sparse.csr_array((masses, (self.order[rows], columns)), shape=shape)
        cost = float(masses @ (costs - self.reward[rows]))
        return SparsePlan(plan, cost, self._network.potentials)
