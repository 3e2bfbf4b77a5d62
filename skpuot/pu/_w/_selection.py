"""Select k rows of U by transport, for one prior after another."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from skpuot._utils import BoolArray, FloatArray, IndexArray, PUData, as_counts
from skpuot.pu._base import count_positives
from skpuot.pu._ground_cost import largest_costs
from skpuot.solvers._sparse import Cost, SparsePartialSolver, move_whole_rows


@dataclass(frozen=True)
class Selection:
    """A solution for U of mass one; `found` indexes X, and capacities count rows."""

    found: IndexArray
    plan: sparse.csr_array
    cost: float
    relaxed_cost: float
    potentials: FloatArray
    capacities: FloatArray
    share: float


class Selector:
    """One transport problem, which each solve leaves warm for the next."""

    def __init__(
        self, cost: Cost, data: PUData, rewards: FloatArray, **settings: Any
    ) -> None:
        self.unlabeled = np.flatnonzero(~data.is_labeled)
        self.counts = as_counts(data.weights[self.unlabeled])
        self.is_confirmed = data.is_confirmed[self.unlabeled] & (self.counts > 0)
        self.is_refuted = data.is_refuted[self.unlabeled] & (self.counts > 0)
        # Zeros that are never written to take no memory.
        unrewarded = np.zeros(len(self.counts))
        self._rewards = rewards[self.unlabeled] if rewards.any() else unrewarded
        self._cost = cost
        self._settings = {"rows": self.unlabeled, **settings}
        self._shares = (
            data.weights[data.is_labeled] / data.weights[data.is_labeled].sum()
        )
        self._solver = self._make_solver(self.counts, self._rewards)
        self.scanner, self.shuffled = self._solver.scanner, self._solver.order

    def select(self, prior: float, alpha: float, whole_rows: bool) -> Selection:
        """Move the share `prior` of U, in whole rows if `whole_rows`.

        Reviews bind the plan but not the potentials, which are for new rows.
        """
        total = float(self.counts.sum())
        k = max(count_positives(prior, total), self.counts[self.is_confirmed].sum())
        k = min(k, self.counts[~self.is_refuted].sum())
        free = self._solve(self._solver, k or min(1, total), alpha, whole_rows)
        if not (self.is_confirmed.any() or self.is_refuted.any()):
            return free
        if not k:
            nothing = sparse.csr_array(free.plan.shape)
            return replace(
                free, found=free.found[:0], plan=nothing, cost=0, relaxed_cost=0
            )

        # A row that earns more than its highest cost displaces any other row.
        rows, bonus = np.flatnonzero(self.is_confirmed), np.zeros(len(self.counts))
        highest = largest_costs(self._cost, self.unlabeled[rows]) + np.ptp(
            self._rewards
        )
        bonus[rows] = 1.5 * highest + (np.abs(free.potentials).max() or 1)
        solver = self._make_solver(
            self.counts * ~self.is_refuted, self._rewards + bonus
        )
        bound = self._solve(solver, k, alpha, whole_rows)
        earned = float(bonus @ self.counts / total)
        return replace(
            bound,
            cost=bound.cost + earned,
            relaxed_cost=bound.relaxed_cost + earned,
            potentials=free.potentials,
        )

    def _make_solver(
        self, counts: FloatArray, rewards: FloatArray
    ) -> SparsePartialSolver:
        return SparsePartialSolver(self._cost, counts, reward=rewards, **self._settings)

    def _solve(
        self, solver: SparsePartialSolver, k: float, alpha: float, whole_rows: bool
    ) -> Selection:
        total = float(self.counts.sum())
        capacities = (k + alpha * total) * self._shares[self._shares > 0]
        relaxed = solver.solve(capacities, k)
        solution = move_whole_rows(solver) if whole_rows else relaxed
        return Selection(
            self.unlabeled[self._most_moved(solution.plan, k)],
            _to_shares(solution.plan, total, self._shares > 0),
            solution.cost / total,
            relaxed.cost / total,
            relaxed.potentials,
            capacities,
            k / total,
        )

    def _most_moved(self, plan: sparse.csr_array, k: float) -> IndexArray:
        """Return the rows that move the most of their weight, up to a weight of `k`."""
        rows = self.shuffled[(plan.indptr[1:] > plan.indptr[:-1])[self.shuffled]]
        shares = plan[rows].sum(axis=1) / self.counts[rows]
        rows = rows[np.lexsort((~self.is_confirmed[rows], -shares))]
        a = self.counts[rows]
        return rows[: max(1, int(np.searchsorted(a.cumsum() - a / 2, k)))]


def _to_shares(
    plan: sparse.csr_array, total: float, is_used: BoolArray
) -> sparse.csr_array:
    """Divide by the mass of U, and put back the positives that have no weight."""
    columns = np.flatnonzero(is_used)[plan.indices]
    shape = plan.shape[0], len(is_used)
    return sparse.csr_array((plan.data / total, columns, plan.indptr), shape=shape)
