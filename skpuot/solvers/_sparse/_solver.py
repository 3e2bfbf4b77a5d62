"""Exact partial transport that never holds the cost matrix, by the quickest route."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from skpuot._utils import FloatArray, IndexArray, Seed, check_memory
from skpuot.solvers._sparse._costs import Cost
from skpuot.solvers._sparse._problem import Optimum, Sources
from skpuot.solvers._sparse._routes import Router
from skpuot.solvers._sparse._scan import Scanner

_BYTES_PER_POINT = 800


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
        self.order = order = np.random.default_rng(random_state or 0).permutation(
            len(a)
        )
        self.scanner = Scanner(cost, n_jobs)
        self._sources = sources = Sources(
            self.scanner,
            order if rows is None else rows[order],
            np.asarray(a, dtype=np.float64)[order],
            np.zeros(len(a)) if reward is None else reward[order].astype(np.float64),
            verbose,
        )
        self._router = Router(sources)

    def solve(self, b: FloatArray, mass: float) -> SparsePlan:
        """Move `mass` to columns of capacity `b`.

        The potentials returned are the lowest optimal ones, which are unique.
        """
        return self._to_plan(self._router.solve(b, mass))

    def _to_plan(self, optimum: Optimum) -> SparsePlan:
        rows, columns, masses, _, potentials = optimum
        shape = len(self.order), len(potentials)
        plan = sparse.csr_array((masses, (self.order[rows], columns)), shape=shape)
        return SparsePlan(plan, optimum.objective(self._sources.reward), potentials)


def move_whole_rows(solver: SparsePartialSolver) -> SparsePlan:
    """Round the solver's last optimum, so that each row moves whole or not at all.

    The rows that moved most are kept, and then exchanged with others while the cost
    falls. With unequal weights, one row may have to be split to meet the mass.
    """
    return solver._to_plan(solver._router.round())
