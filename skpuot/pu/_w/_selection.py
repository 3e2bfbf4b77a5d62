"""Select k rows of U by transport, for one prior after another."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from skpuot._utils import BoolArray, FloatArray, IndexArray, Seed
from skpuot.pu._base import count_positives
from skpuot.pu._learning import as_counts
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
        self,
        cost: Cost,
        is_labeled: BoolArray,
        weights: FloatArray,
        rewards: FloatArray,
        *,
        n_jobs: int | None,
        random_state: Seed,
        verbose: int,
    ) -> None:
        self.unlabeled = np.flatnonzero(~is_labeled)
        self.counts = as_counts(weights[self.unlabeled])
        self._shares = weights[is_labeled] / weights[is_labeled].sum()
        self._solver = SparsePartialSolver(
            cost,
            self.counts,
            rows=self.unlabeled,
            reward=rewards[self.unlabeled],
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
        )
        self.scanner = self._solver.scanner
        self.shuffled = self._solver.order[self.counts[self._solver.order] > 0]

    def select(self, prior: float, alpha: float, whole_rows: bool) -> Selection:
        """Move the share `prior` of U, in whole rows if `whole_rows`."""
        total = float(self.counts.sum())
        k = min(count_positives(prior, total), total)
        capacities = (k + alpha * total) * self._shares[self._shares > 0]
        relaxed = self._solver.solve(capacities, k)
        solution = move_whole_rows(self._solver) if whole_rows else relaxed
        return Selection(
            self.unlabeled[most_moved(solution.plan, self.counts, k, self.shuffled)],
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
