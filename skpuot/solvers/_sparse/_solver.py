"""Exact partial transport that never holds the cost matrix, by the quickest route."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from skpuot._utils import FloatArray, IndexArray, Seed
from skpuot.solvers._sparse._costs import Cost
from skpuot.solvers._sparse._problem import Optimum, Sources
from skpuot.solvers._sparse._routes import Candidates
from skpuot.solvers._sparse._scan import Scanner


@dataclass(frozen=True)
class SparsePlan:
    """A plan, its cost less the rewards earned, and the columns' potentials.

    A row is moved if ``max(potentials - cost) + reward`` is above zero, and is not if
    it is below.
    """

    optimum: Optimum
    n_rows: int
    cost: float

    @property
    def potentials(self) -> FloatArray:
        """One for each column."""
        return self.optimum.potentials

    @cached_property
    def plan(self) -> sparse.csr_array:
        """The mass that each row moves to each column."""
        rows, columns, masses, _, potentials = self.optimum
        shape = self.n_rows, len(potentials)
        return sparse.csr_array((masses, (rows, columns)), shape=shape)


class SparsePartialSolver:
    """Moves mass from weighted rows to columns; each solve warms up the next.

    `a[i]` and `reward[i]` belong to row ``rows[i]`` of the cost; the reward is
    subtracted from each cost of its row. `random_state` decides between tied plans,
    through `order`, a shuffle of the rows that have a weight. `is_one_off` allows
    routes that know no reward, and leave nothing to warm up the next solve.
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
        is_one_off: bool = False,
    ) -> None:
        if isinstance(random_state, np.random.RandomState):
            random_state = random_state.randint(2**31 - 1)
        a = np.asarray(a, dtype=np.float64)
        order = np.random.default_rng(random_state or 0).permutation(len(a))
        self.order = order if a.all() else order[a[order] > 0]
        self.scanner = Scanner(cost, n_jobs)
        self._sources = Sources(
            self.scanner,
            np.arange(len(a)) if rows is None else rows,
            a,
            np.zeros(len(a)) if reward is None else np.asarray(reward, np.float64),
            verbose,
            is_one_off,
        )
        self._candidates = Candidates(self._sources, self.order)

    def solve(self, b: FloatArray, mass: float) -> SparsePlan:
        """Move `mass` to columns of capacity `b`.

        The potentials returned are the lowest optimal ones, which are unique.
        """
        return self._to_plan(self._candidates.solve(b, mass))

    def _to_plan(self, optimum: Optimum) -> SparsePlan:
        reward = self._sources.reward
        return SparsePlan(optimum, len(reward), optimum.objective(reward))


def move_whole_rows(solver: SparsePartialSolver) -> SparsePlan:
    """Round the solver's last optimum, so that each row moves whole or not at all.

    The rows that moved most are kept, and then exchanged with others while the cost
    falls. With unequal weights, one row may have to be split to meet the mass.
    """
    return solver._to_plan(solver._candidates.round())
