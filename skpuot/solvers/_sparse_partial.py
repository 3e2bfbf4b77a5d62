"""Exact partial transport that never holds the cost matrix.

The simplex works on a shortlist of edges for each row. Rows whose shortlist cannot be
proved sufficient are scanned again, until none is left: that proves the plan optimal.
The first potentials come from the same problem on ever larger samples of the rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state
from tqdm.auto import tqdm

from skpuot._validation import FloatArray, IndexArray, Seed
from skpuot.solvers._costs import Cost
from skpuot.solvers._network import PARAMS, Network
from skpuot.solvers._scan import Scanner
from skpuot.solvers._shortlists import Shortlists

_WIDTH = 16
_SAMPLE_GROWTH = 4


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
        # Shuffled, so that any prefix is a fair sample and ties ignore the given order.
        if isinstance(random_state, np.random.RandomState):
            random_state = random_state.randint(2**31 - 1)
        self.order = np.random.default_rng(random_state or 0).permutation(len(a))
        self.a = np.asarray(a, dtype=np.float64)[self.order]
        self.stay = (
            np.zeros(len(a)) if reward is None else np.float64(reward)[self.order]
        )
        self.scanner = Scanner(cost, n_jobs)
        self.shortlists = Shortlists(len(a))
        self._rows = self.order if rows is None else rows[self.order]
        self._verbose = verbose
        self._n_listed = 0
        self._potentials: FloatArray | None = None

    def solve(
        self, b: FloatArray, mass: float, *, potentials: FloatArray | None = None
    ) -> SparsePlan:
        """Move `mass` to columns of capacity `b`, starting from any `potentials`.

        The potentials returned are the lowest optimal ones, which are unique.
        """
        self.mass, share = mass, mass / self.a.sum()
        sizes = [len(self.a)]
        if potentials is None:
            potentials = self._potentials
        if potentials is None:
            while sizes[0] * share >= PARAMS["F"] * len(b) * PARAMS["low"]:
                sizes.insert(0, sizes[0] // PARAMS["F"])
        if self._potentials is None:
            guess, self._drift = self._probe(share)
            potentials = guess if potentials is None else potentials
        for n_rows in sizes:
            a = self.a[:n_rows]
            if not a.any():
                continue
            self._width = int(
                PARAMS["K"] * np.clip(len(b) / (n_rows * share), 1, 1e4) ** 0.5
            )
            self._scan(np.arange(self._n_listed, n_rows), self.stay, potentials)
            self._n_listed = max(self._n_listed, n_rows)
            a = a * (self.a.sum() / a.sum())
            self.shortlists.expire()
            self.network = Network(
                a,
                b,
                mass,
                self.stay[:n_rows],
                self.shortlists,
                potentials,
                PARAMS["d0"] * self._drift,
            )
            self.converge()
            change = self.network.potentials - potentials
            potentials = self.network.potentials
            self._drift = float(np.std(change)) / PARAMS["F"] ** 0.5 or self._drift
        self._potentials = potentials
        return self.current_plan()

    def _probe(self, share: float) -> tuple[FloatArray, float]:
        """Guess one potential for all columns, and how far off it will be."""
        rows, n_columns = self._rows[:128], self.scanner.cost.n_columns
        never = np.full(len(rows), np.inf)
        scan = self.scanner.scan(rows, never, np.zeros(n_columns), np.inf, 8)
        nearest = scan.lowest_listed - self.stay[: len(rows)]
        level = np.quantile(nearest, min(share, 1), method="lower")
        gaps = scan.edges["cost"] - np.repeat(scan.lowest_listed, scan.counts)
        gaps = gaps[gaps > 0]
        drift = np.median(gaps) if len(gaps) else abs(level) or self.scanner.cost.unit
        return np.full(n_columns, level), float(drift)

    def _scan(
        self,
        rows: IndexArray,
        stay: FloatArray,
        potentials: FloatArray,
        columns: IndexArray | None = None,
    ) -> None:
        if len(rows):
            # In storage order, for the sake of memory-mapped data.
            rows = rows[np.argsort(self._rows[rows])]
            self.n_scanned = getattr(self, "n_scanned", 0) + len(rows) * (
                len(potentials) if columns is None else len(columns)
            ) / len(potentials) / len(self.a)
            scan = self.scanner.scan(
                self._rows[rows],
                stay[rows],
                potentials,
                PARAMS["rr"] * self._drift,
                self._width,
                columns,
            )
            self.shortlists.add(rows, scan, potentials, columns)

    def converge(self) -> None:
        """Pivot and scan until the network's plan is proved optimal."""
        network = self.network
        n_free = 0
        while True:
            p = network.optimise()
            potentials, is_held = network.potentials, network.is_held
            if is_held.any():
                network.move_box(
                    potentials,
                    network.radius * np.where(is_held, PARAMS["grow"], PARAMS["gall"]),
                )
                if n_free < PARAMS["eager"]:
                    n_free += 1
                    continue
            paid = network.paid if not is_held.any() else self._paid(potentials)
            full, partly, columns = self.shortlists.doubtful_rows(potentials, paid)
            if PARAMS["log"]:
                print(
                    f"  n={len(paid)} piv={p} held={is_held.sum()} rad={network.radius.min():.3g}/{network.radius.max():.3g} full={len(full)} part={len(partly)}x{len(columns)} stored={self.shortlists.n_stored} g={network.n_gathers}"
                )
            if not (is_held.any() or len(full) or len(partly)):
                return
            if (
                len(paid) < len(self.a)
                and not is_held.any()
                and p < PARAMS["coarse"] * len(potentials)
            ):
                return
            self._scan(partly, paid, potentials, columns)
            self._scan(full, network.stay, potentials)

    def _paid(self, potentials):
        r = self.network.rows
        return r["cost"] - np.append(potentials, 0)[r["parent"]]

    def current_plan(self) -> SparsePlan:
        """Return the network's plan, with the rows in the caller's order."""
        rows, columns, masses, costs = self.network.edges()
        shape = len(self.a), self.network.root
        plan = sparse.csr_array((masses, (self.order[rows], columns)), shape=shape)
        cost = float(masses @ (costs - self.stay[rows]))
        return SparsePlan(plan, cost, self.network.potentials)
