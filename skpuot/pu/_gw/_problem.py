"""One fit's P and U: the way from all their rows to the searched samples, and back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    row_blocks,
    row_bytes,
)
from skpuot.pu._gw._bridge import Bridge
from skpuot.pu._gw._landmarks import DIGITS, Landmarks
from skpuot.pu._gw._posterior import Answers
from skpuot.pu._gw._search import MultiStart, Start, plan_in_blocks
from skpuot.solvers._gromov import GromovProblem, GromovResult, matching_cost


@dataclass(frozen=True)
class PUProblem:
    """Find a weight of `k` in `unlabeled` that matches `positives`.

    The search has P's typical distance as its unit and a mass of one. It does not
    depend on the `reviews`, which hold 1 for a confirmed row of U, -1 for a refuted
    one, and else 0. `shared` holds the shared columns of U, for the `bridge`.
    """

    unlabeled: Landmarks
    positives: Landmarks
    reviews: IndexArray
    k: float
    alpha: float
    fuse: float
    rescale: bool
    by_loss: bool
    shares_space: bool
    shared: Matrix | None = None
    bridge: Bridge | None = None

    @property
    def mass(self) -> float:
        """The share of U that moves."""
        return self.k / float(self.unlabeled.counts.sum())

    @property
    def size(self) -> int:
        """How many sampled rows move."""
        U = self.unlabeled
        return int(np.clip(round(self.mass * U.n_drawn), 1, len(U.sample)))

    def within_reviews(self) -> Self:
        """Return the problem with `k` moved as far as the reviews contradict it."""
        counts = self.unlabeled.counts
        limits = counts[self.reviews > 0].sum(), counts[self.reviews >= 0].sum()
        k = float(np.clip(self.k, *limits))
        # With every row refuted there is nothing to search, and nothing will move.
        return self if k in (0, self.k) else replace(self, k=k)

    def left_to_find(self) -> tuple[float, int]:
        """Return the share of unreviewed rows to select, and how many sampled ones."""
        U = self.unlabeled
        n_open = U.counts[self.reviews == 0].sum()
        left = min(self.k - U.counts[self.reviews > 0].sum(), n_open)
        n_sampled = np.count_nonzero(self.reviews[U.sample] == 0)
        n_drawn = n_sampled + U.n_drawn - len(U.sample)
        size = max(1, round(left / n_open * n_drawn)) if left > 0 else 0
        # The prior can be too low, so a positive may remain when k are confirmed.
        return float(max(left, 0.5) / max(n_open, 1)), int(min(size, n_sampled))

    def answers(self) -> Answers:
        """Return the sample's reviews; one outside it speaks for its nearest row."""
        U = self.unlabeled
        inside = np.flatnonzero(self.reviews[U.sample])
        outside = np.setdiff1d(np.flatnonzero(self.reviews * U.counts), U.sample)
        reviewed, nearest = [U.sample[inside]], [inside]
        row_size = 24 * len(U.sample) + row_bytes(U.space.X)
        for block in row_blocks(len(outside), row_size):
            distances = U.to_sample(outside[block], slice(None))
            is_near = distances.min(axis=1) < U.cap / U.unit
            reviewed.append(outside[block][is_near])
            nearest.append(distances.argmin(axis=1)[is_near])
        rows, places = np.concatenate(reviewed), np.concatenate(nearest)
        shifts = np.zeros(len(rows))
        if self.bridge and self.shared is not None and len(rows):
            shifts = self.bridge.probabilities(U.space, self.shared, rows)
            shifts -= self.bridge.means[places]
        return Answers(places, self.reviews[rows] > 0, shifts)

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
        if self.shares_space or self.bridge:
            direct = (self._direct(U.sample, P.sample) / P.unit).round(DIGITS)
            # A far positive would otherwise drown the differences between selections.
            direct = np.minimum(direct, 1e3 * (np.median(direct) or 1))
        return MultiStart(
            U.distances * self._ratio,
            P.distances,
            direct,
            size=self.size,
            slack=self.alpha / (self.mass + self.alpha),
            fuse=self.fuse,
            rescale=self.rescale,
            by_loss=self.by_loss,
            is_bridged=self.bridge is not None,
        )

    def _direct(self, rows: IndexArray, columns: IndexArray) -> FloatArray:
        U, P = self.unlabeled, self.positives
        if self.bridge:
            return P.unit * self.bridge.distances(U.space, self.shared, rows, columns)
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
        """Move a weight of `k`: confirmed rows, selected ones, others by margin."""
        counts = self.unlabeled.counts * (self.reviews >= 0)
        shares = self.unlabeled.shares(selection)
        tie_order = rng.permutation(len(counts))
        order = np.lexsort((tie_order, -margins, -shares, -self.reviews))
        moved = np.zeros(len(counts))
        room = self.k - (counts[order].cumsum() - counts[order])
        moved[order] = np.where(room > 1e-9, np.minimum(room, counts[order]), 0)
        return moved

    def found(self, moved: FloatArray, margins: FloatArray) -> BoolArray:
        """Return which rows are positive; one with no weight goes by its margin."""
        counts = self.unlabeled.counts
        is_moved = (moved > counts / 2) | (moved == moved.max())
        is_found = np.where(counts > 0, is_moved, margins > 0)
        return np.where(self.reviews, self.reviews > 0, is_found)

    def report(self, outcomes: list[Start], weights: FloatArray) -> dict[str, Any]:
        """Return the table of the starts, in the data's own unit and order."""
        unit = (self.mass * self.positives.unit) ** 2
        shares = self.unlabeled.shares
        return {
            "name": np.array([outcome.name for outcome in outcomes]),
            "loss": np.array([outcome.loss * unit for outcome in outcomes]),
            "criterion": np.array([outcome.criterion for outcome in outcomes]),
            "weight": weights,
            "selection": np.array([shares(o.selection) > 0.5 for o in outcomes]),
        }

    def full_plan(
        self, result: GromovResult, moved: FloatArray, rng: np.random.RandomState
    ) -> Matrix:
        """Return the plan between all rows that continues the samples' plan."""
        U, P = self.unlabeled, self.positives
        plan = sparse.csr_array(result.plan)
        if not moved.any():
            return sparse.csr_array((len(U.rows), len(P.rows)))
        is_sampled = np.isin(np.flatnonzero(moved), U.sample).all()
        if U.is_complete and P.is_complete and is_sampled:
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
        if not len(rows):
            return 0.0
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

    @property
    def is_stacked(self) -> bool:
        """Whether P is among the rows of X."""
        return self.positives.space is self.unlabeled.space
