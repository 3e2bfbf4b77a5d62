"""Run Gromov-Wasserstein from many starts, and judge the outcomes without labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from tqdm.auto import tqdm

from skpuot._graph import NeighborGraph, top_k
from skpuot._utils import FloatArray, Matrix, Workers
from skpuot.pu._gw._search._traits import ShapeReference, describe_rows
from skpuot.solvers._gromov import (
    GromovProblem,
    LinearStep,
    barycenter_atom,
    descend,
    matching_cost,
    quantile_plan,
)
from skpuot.solvers._sparse import MatrixCost, SparsePartialSolver

START_KINDS = ("partial_w", "outer", "barycenter", "clusters")
_STEPS_PER_START = 4
# Enough positives to steer the first steps; the criterion still sees all of them.
_POSITIVES_PER_START = 80
_DUPLICATE_OVERLAP = 0.93
_CONDUCTANCE_WEIGHT, _CONDUCTANCE_FLOOR = 1 / 7, 0.02
# Past this energy distance from P, the criterion no longer heeds a selection's place.
_MAX_ENERGY, _ENERGY_WEIGHT = 0.4, 1.5
_HALF_PROXIMITY_SHIFT = 0.8
# P is also viewed without its most remote rows, at a small penalty.
_TRIM_FRACTION, _TRIM_PENALTY = 0.12, 0.1


class Start(NamedTuple):
    """A named plan, or only the rows that it selects; once followed, where it led."""

    name: str
    selection: FloatArray
    plan: Matrix = None
    loss: float = np.inf
    scale: float = 1.0
    misfit: float = np.inf
    criterion: float = np.inf


@dataclass(frozen=True)
class MultiStart:
    """The search for `size` rows of a shuffled sample of U that match one of P.

    `direct` holds the distances between the samples, if there are any. `slack` is the
    share of P's capacity that may stay unused. Plans have a mass of one.
    """

    unlabeled: FloatArray
    positives: FloatArray
    direct: FloatArray | None
    size: int
    slack: float = 0.0
    fuse: float = 0.0
    rescale: bool = False
    by_loss: bool = False

    def problem(self, n_positives: int | None = None) -> GromovProblem:
        """Return the problem on the first few positives, or on all."""
        Cb = np.ascontiguousarray(self.positives[:n_positives, :n_positives])
        a = np.full(len(self.unlabeled), 1 / self.size)
        b = np.full(len(Cb), 1 / (len(Cb) * (1 - self.slack)))
        cost = None
        if self.fuse and self.direct is not None:
            cost = self.direct[:, :n_positives] ** 2
        mass = min(1.0, a.sum(), b.sum())
        return GromovProblem(
            a, b, self.unlabeled, Cb, mass, cost, self.fuse, self.rescale
        )

    @cached_property
    def graph(self) -> NeighborGraph:
        """The neighbour graph of U."""
        return NeighborGraph(self.unlabeled, self.size)

    @cached_property
    def _references(self) -> list[ShapeReference]:
        """P's shape, whole and trimmed: U may lack its rare kinds and wrong labels."""
        share = np.clip(self.slack, _TRIM_FRACTION, 0.5)
        n_kept = max(1, round(len(self.positives) * (1 - share)))
        kept = np.flatnonzero(top_k(-np.quantile(self.positives, 0.25, axis=1), n_kept))
        size = min(self.size, n_kept)
        views = self.positives, self.positives[np.ix_(kept, kept)]
        return [ShapeReference(view, size, rescale=self.rescale) for view in views]

    def energy(self, selection: FloatArray) -> tuple[float, float]:
        """Return the energy distance to P, and what sampling alone would make it.

        Its unit is the mean distance within the selection and within P.
        """
        assert self.direct is not None
        weights = selection / self.size
        within = weights @ self.unlabeled @ weights + self.positives.mean()
        between = 2 * (weights @ self.direct).mean()
        noise = 1 / self.size + 1 / len(self.positives)
        return max(between - within, 0.0) / (within / 2 + 1e-9), noise

    def shift(self, selection: FloatArray) -> float:
        """Return how much of the energy distance sampling does not explain."""
        energy, noise = self.energy(selection)
        return max(energy - noise, 0)

    def proximity(self, selection: FloatArray) -> float:
        """Return 1 for rows that lie where P does, falling to 0 as they lie apart."""
        return 1 / (1 + (self.shift(selection) / _HALF_PROXIMITY_SHIFT) ** 4)

    def _misfit(self, selection: FloatArray) -> float:
        """Return how unlike P a selection is shaped, as a log ratio to P's noise."""
        whole, trimmed = self._references
        shape = describe_rows(self.unlabeled, np.flatnonzero(selection), whole.n_rows)
        mismatch = min(whole.mismatch(shape), trimmed.mismatch(shape) + _TRIM_PENALTY)
        return mismatch - whole.least_mismatch

    def log_conductance(self, selection: FloatArray) -> float:
        """Return how far a selection is tied to the other rows; lower is more apart."""
        return float(np.log(self.graph.conductance(selection) + _CONDUCTANCE_FLOOR))

    def evaluate(self, start: Start) -> Start:
        """Fill in the misfit and the criterion of a start's rows."""
        rows, misfit = start.selection, self._misfit(start.selection)
        criterion = self._references[0].least_mismatch + misfit
        criterion += _CONDUCTANCE_WEIGHT * self.log_conductance(rows)
        if self.direct is not None:
            energy, noise = self.energy(rows)
            energies = np.minimum(energy, [np.inf, _MAX_ENERGY + noise])
            whole, capped = _ENERGY_WEIGHT * np.log(energies + noise)
            criterion = (1 - self.fuse) * (criterion + capped) + self.fuse * whole
        return start._replace(misfit=misfit, criterion=float(criterion))

    def starts(self, kinds: tuple[str, ...], n_init: int) -> list[Start]:
        """Return the distinct starts of some kinds."""
        starts = []
        if "partial_w" in kinds and self.direct is not None:
            # Among tied plans, this solver picks better rows than `LinearStep` does.
            full = self.problem()
            solver = SparsePartialSolver(MatrixCost(self.direct), full.a)
            plan = solver.solve(full.b, full.mass).plan
            starts.append(self.start_from("partial_w", plan))
        if "outer" in kinds:
            everywhere = np.full(len(self.unlabeled), self.size / len(self.unlabeled))
            starts.append(Start("outer", everywhere))
        if "barycenter" in kinds:
            squares = self.unlabeled**2
            n_seeds = -(-n_init // 4) if "clusters" in kinds else n_init
            seeds = range(min(n_seeds, len(squares)))
            atoms = [barycenter_atom(squares, self.size, seed) for seed in seeds]
            starts += self._distinct("barycenter", atoms)
        if "clusters" in kinds:
            starts += self._distinct("cluster", self.graph.grow_clusters(n_init))
        return starts

    def start_from(self, name: str, plan: Matrix) -> Start:
        """Start from a plan on all the positives, or from a feasible one like it."""
        full = self.problem()
        plan = plan * (full.mass / (plan.sum() or 1))
        row_mass, column_mass = plan.sum(axis=1), plan.sum(axis=0)
        selection = top_k(row_mass.round(12), self.size)
        load = max((row_mass / full.a).max(), (column_mass / full.b).max())
        if not 0 < load <= 1 + 1e-9:
            plan = LinearStep(selection * full.a, full.b, full.mass)(-plan.toarray())
        return Start(name, selection, plan)

    def _distinct(self, kind: str, selections: list[FloatArray]) -> list[Start]:
        kept: list[FloatArray] = []
        for rows in selections:
            if all(rows @ other <= _DUPLICATE_OVERLAP * self.size for other in kept):
                kept.append(rows)
        return [Start(f"{kind} {i + 1}", selection) for i, selection in enumerate(kept)]

    def run(
        self, starts: list[Start], n_jobs: int | None = None, verbose: int = 0
    ) -> list[Start]:
        """Follow every start for a few steps."""
        problem = self.problem(None if self.by_loss else _POSITIVES_PER_START)
        workers = Workers(self._follow, n_jobs, problem=problem)
        outcomes = workers.map((start,) for start in starts)
        return list(tqdm(outcomes, "Starts", total=len(starts), disable=not verbose))

    def _follow(self, start: Start, problem: GromovProblem) -> Start:
        first_plan = self._first_plan(problem, start)
        result = descend(problem, first_plan, max_iter=_STEPS_PER_START, tol=1e-3)
        reached = top_k(result.plan.sum(axis=1).round(12), self.size)
        selections = [reached]
        if not self.by_loss:
            # The descent can leave a good start for rows that only mimic P.
            before = [] if start.name == "outer" else [start.selection]
            selections = [self.graph.smooth(rows) for rows in (*before, reached)]
            if start.plan is not None:
                # Such a start knows more than the graph does where classes overlap.
                selections.append(start.selection)
        plan = sparse.csr_array(result.plan)
        outcomes = (
            self.evaluate(Start(start.name, rows, plan, result.cost, result.scale))
            for rows in selections
        )
        return min(outcomes, key=lambda outcome: outcome.criterion)

    def _first_plan(self, problem: GromovProblem, start: Start) -> Matrix:
        n_positives = len(problem.b)
        if start.name == "outer":
            return problem.outer_product()
        if start.plan is None:
            return quantile_plan(problem, start.selection / self.size)
        if n_positives == len(self.positives):
            return start.plan
        cost = matching_cost(self.unlabeled, start.plan, self.positives[:n_positives])
        return LinearStep(start.selection / self.size, problem.b, problem.mass)(cost)
