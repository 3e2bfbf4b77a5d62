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
        self.confirmed = self.counts * data.is_confirmed[self.unlabeled]
        self.refuted = self.counts * data.is_refuted[self.unlabeled]
        self._cost, self._rewards = cost, rewards[self.unlabeled]
        self._settings = {"rows": self.unlabeled, **settings}
        self._shares = (
            data.weights[data.is_labeled] / data.weights[data.is_labeled].sum()
        )
        self._solver = self._make_solver(self.counts, self._rewards)
        self.scanner = self._solver.scanner
        self.shuffled = self._solver.order[self.counts[self._solver.order] > 0]

    def select(self, prior: float, alpha: float, whole_rows: bool) -> Selection:
        """Move the share `prior` of U, in whole rows if `whole_rows`.

        Reviews bind the plan but not the potentials, which are for new rows.
        """
        total = float(self.counts.sum())
        k = max(count_positives(prior, total), self.confirmed.sum())
        k = min(k, (self.counts - self.refuted).sum())
        free = self._solve(
            self._solver, self.counts, k or min(1, total), alpha, whole_rows
        )
        if not (self.confirmed.any() or self.refuted.any()):
            return free
        if not k:
            nothing = sparse.csr_array(free.plan.shape)
            return replace(
                free, found=free.found[:0], plan=nothing, cost=0, relaxed_cost=0
            )

        # A row that earns more than its highest cost displaces any other row.
        rows, bonus = np.flatnonzero(self.confirmed), np.zeros(len(self.counts))
        highest = largest_costs(self._cost, self.unlabeled[rows]) + np.ptp(
            self._rewards
        )
        bonus[rows] = 1.5 * highest + (np.abs(free.potentials).max() or 1)
        counts = self.counts - self.refuted
        solver = self._make_solver(counts, self._rewards + bonus)
        bound = self._solve(solver, counts, k, alpha, whole_rows)
        earned = float(bonus @ self.confirmed / total)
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
        self,
        solver: SparsePartialSolver,
        counts: FloatArray,
        k: float,
        alpha: float,
        whole_rows: bool,
    ) -> Selection:
        total = float(self.counts.sum())
        capacities = (k + alpha * total) * self._shares[self._shares > 0]
        relaxed = solver.solve(capacities, k)
        solution = move_whole_rows(solver) if whole_rows else relaxed
        order = self.shuffled[
            np.argsort(self.confirmed[self.shuffled] == 0, stable=True)
        ]
        return Selection(
            self.unlabeled[most_moved(solution.plan, counts, k, order)],
            _spread_columns(solution.plan / total, self._shares > 0),
            solution.cost / total,
            relaxed.cost / total,
            relaxed.potentials,
            capacities,
            k / total,
        )


def most_moved(
    plan: sparse.csr_array, a: FloatArray, k: float, order: IndexArray
) -> IndexArray:
    """Return the rows that move the most of their weight, up to a weight of `k`."""
    rows = order[a[order] > 0]
    rows = rows[np.argsort(-plan.sum(axis=1)[rows] / a[rows], kind="stable")]
    return rows[: max(1, int(np.searchsorted(a[rows].cumsum() - a[rows] / 2, k)))]


def _spread_columns(plan: sparse.csr_array, is_used: BoolArray) -> sparse.csr_array:
    """Put back the columns of the positives that have no weight."""
    columns = np.flatnonzero(is_used)[plan.indices]
    shape = plan.shape[0], len(is_used)
    return sparse.csr_array((plan.data, columns, plan.indptr), shape=shape)
