"""One fit's P and U: the way from all their rows to the searched samples, and back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from skpuot._utils import BoolArray, FloatArray, IndexArray, Matrix
from skpuot.pu._gw._landmarks import DIGITS, Landmarks
from skpuot.pu._gw._plan import plan_in_blocks
from skpuot.pu._gw._search import MultiStart
from skpuot.solvers._gromov import GromovProblem, GromovResult, matching_cost


@dataclass(frozen=True)
class PUProblem:
    """Find a weight of `k` in `unlabeled` that matches `positives`.

    The search has P's typical distance as its unit and a mass of one.
    """

    unlabeled: Landmarks
    positives: Landmarks
    k: float
    alpha: float
    fuse: float
    rescale: bool
    by_loss: bool
    shares_space: bool

    @property
    def mass(self) -> float:
        """The share of U that moves."""
        return self.k / float(self.unlabeled.counts.sum())

    @cached_property
    def _ratio(self) -> float:
        """The factor on U's sampled distances in the search."""
        if self.rescale and not self.shares_space:
            return 1.0
        return float(f"{self.unlabeled.unit / self.positives.unit:.6e}")

    @cached_property
    def search(self) -> MultiStart:
        """The problem on the samples."""
        U, P = self.unlabeled, self.positives
        direct = None
        if self.shares_space:
            direct = (self._direct(U.sample, P.sample) / P.unit).round(DIGITS)
            # A far positive would otherwise drown the differences between selections.
            direct = np.minimum(direct, 1e3 * (np.median(direct) or 1))
        return MultiStart(
            U.distances * self._ratio,
            P.distances,
            direct,
            size=int(np.clip(round(self.mass * U.n_drawn), 1, len(U.sample))),
            slack=self.alpha / (self.mass + self.alpha),
            fuse=self.fuse,
            rescale=self.rescale,
            by_loss=self.by_loss,
        )

    def _direct(self, rows: IndexArray, columns: IndexArray) -> FloatArray:
        U, P = self.unlabeled, self.positives
        return U.space.to_kept(U.rows[rows], P.space.keep(P.rows[columns]))

    def sampled_plan(self, init: Any) -> Matrix:
        """Return the part of a user's plan that joins the samples."""
        U, P = self.unlabeled, self.positives
        plan = check_array(
            init, accept_sparse="csr", dtype=np.float64, input_name="init"
        )
        shape = len(U.rows), len(P.rows)
        if plan.shape != shape or plan.min() < 0 or not plan.max() > 0:
            raise ValueError(
                f"As a plan, init must have shape (n_unlabeled, n_positive) = {shape}, "
                f"with non-negative entries that are not all zero; got shape "
                f"{plan.shape} and entries from {plan.min():g} to {plan.max():g}."
            )
        return sparse.csr_array(plan[U.sample][:, P.sample])

    def scale(self, result: GromovResult) -> float:
        """Return the factor that takes U's distances to P's unit."""
        if not self.rescale:
            return 1.0
        return result.scale * self._ratio * self.positives.unit / self.unlabeled.unit

    def moved_counts(
        self, selection: FloatArray, margins: FloatArray, rng: np.random.RandomState
    ) -> FloatArray:
        """Move a weight of `k`: the selected rows, then others by their margin."""
        counts = self.unlabeled.counts
        shares = self.unlabeled.shares(selection)
        order = np.lexsort((rng.permutation(len(counts)), -margins, -shares))
        moved = np.zeros(len(counts))
        room = self.k - (counts[order].cumsum() - counts[order])
        moved[order] = np.where(room > 1e-9, np.minimum(room, counts[order]), 0)
        return moved

    def full_plan(
        self, result: GromovResult, moved: FloatArray, rng: np.random.RandomState
    ) -> Matrix:
        """Return the plan between all rows that continues the samples' plan."""
        U, P = self.unlabeled, self.positives
        plan = sparse.csr_array(result.plan)
        if U.is_complete and P.is_complete:
            edges = plan.tocoo()
            return sparse.csr_array(
                (edges.data * self.mass, (U.sample[edges.row], P.sample[edges.col])),
                shape=(len(U.rows), len(P.rows)),
            )
        used = np.flatnonzero(plan.sum(axis=1))

        def cost_of(rows: IndexArray, columns: IndexArray) -> FloatArray:
            to_rows = U.to_sample(rows, used) * (result.scale * self._ratio)
            cost = matching_cost(to_rows, plan[used], P.to_sample(columns, slice(None)))
            if not self.fuse:
                return cost
            direct = (self._direct(rows, columns) / P.unit) ** 2
            return 2 * (1 - self.fuse) * cost + self.fuse * direct

        capacities = (self.mass + self.alpha) * P.counts / P.counts.sum()
        return plan_in_blocks(cost_of, moved / U.counts.sum(), capacities, rng)

    def cost(self, plan: Matrix, result: GromovResult, max_samples: int) -> float:
        """Return the objective of `plan`, or the samples' if it joins too many rows."""
        U, P = self.unlabeled, self.positives
        a, b = plan.sum(axis=1), plan.sum(axis=0)
        rows, columns = np.flatnonzero(a), np.flatnonzero(b)
        if max(len(rows), len(columns)) > max_samples:
            return result.cost * (self.mass * P.unit) ** 2
        problem = GromovProblem(
            a[rows],
            b[columns],
            U.space.within(U.rows[rows]) * self.scale(result),
            P.space.within(P.rows[columns]),
            self.mass,
            self.mass * self._direct(rows, columns) ** 2 if self.fuse else None,
            self.fuse,
        )
        return problem.objective(plan[rows][:, columns])

    def anchors(self, selection: FloatArray) -> tuple[IndexArray, BoolArray]:
        """Return the sampled rows of X, U's first, and which of them are positive."""
        U, P = self.unlabeled, self.positives
        labeled = P.rows[P.sample] if P.space is U.space else P.rows[:0]
        is_positive = np.concatenate([selection > 0, np.ones(len(labeled), bool)])
        return np.concatenate([U.rows[U.sample], labeled]), is_positive
