"""Run Gromov-Wasserstein from many starts, and judge the outcomes without labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from scipy.special import softmax
from tqdm.auto import tqdm

from skpuot._utils import FloatArray, Matrix, Workers
from skpuot.pu._gw._graph import NeighborGraph, top
from skpuot.pu._gw._shape import ShapeReference, describe_rows
from skpuot.solvers._gromov import (
    GromovProblem,
    LinearStep,
    barycenter_atom,
    descend,
    matching_cost,
    quantile_plan,
)

START_KINDS = ("partial_w", "outer", "barycenter", "clusters")
_SEARCH_STEPS = 4
# Enough positives to steer the first steps; the criterion still sees all of them.
_SEARCH_POSITIVES = 80
_SAME_START = 0.93
_CUT_WEIGHT, _CUT_FLOOR = 1 / 7, 0.02
# Energy distances from P. Past the second, a selection's place says nothing about it.
_SAME_DOMAIN, _UNRELATED = 0.05, 0.4
_DIRECT_WEIGHT = 1.5
# P is also viewed without its most remote rows, and that view pays a small toll.
_TRIMMED_SHARE, _TRIMMED_TOLL = 0.12, 0.1
# The rise of the criterion that makes a start e times less credible.
_TEMPERATURE = 0.08


class Start(NamedTuple):
    """A named first plan, or only the rows that it selects."""

    name: str
    selection: FloatArray
    plan: Matrix = None


class Outcome(NamedTuple):
    """Where a start led. `plan` and `loss` precede the smoothing of `selection`."""

    name: str
    loss: float
    criterion: float
    selection: FloatArray
    plan: Matrix
    scale: float


@dataclass(frozen=True)
class Search:
    """The search for `size` rows of a shuffled sample of U that match one of P.

    `direct` holds the distances between the samples, if they share a space. `slack` is
    the share of P's capacity that may stay unused. Plans have a mass of one.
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
    def _references(self) -> tuple[ShapeReference, ShapeReference]:
        """P's shape, whole and trimmed: U may lack its rare kinds and wrong labels."""
        share = np.clip(self.slack, _TRIMMED_SHARE, 0.5)
        n_kept = max(1, round(len(self.positives) * (1 - share)))
        kept = np.flatnonzero(top(-np.quantile(self.positives, 0.25, axis=1), n_kept))
        n_rows = min(self.size, n_kept)
        return (
            ShapeReference(self.positives, n_rows, rescale=self.rescale),
            ShapeReference(
                self.positives[np.ix_(kept, kept)], n_rows, rescale=self.rescale
            ),
        )

    def shape_criterion(self, selection: FloatArray) -> float:
        """Return how unlike P a selection is, and how unlike a group of its own."""
        whole, trimmed = self._references
        shape = describe_rows(self.unlabeled, np.flatnonzero(selection), whole.n_rows)
        mismatch = min(whole.mismatch(shape), trimmed.mismatch(shape) + _TRIMMED_TOLL)
        return mismatch + _CUT_WEIGHT * np.log(self.graph.cut(selection) + _CUT_FLOOR)

    def criterion(self, selection: FloatArray) -> float:
        """Add, in a shared space, how far a selection lies from P."""
        shape = self.shape_criterion(selection)
        if self.direct is None:
            return shape
        energy, noise = self._energy(selection), self._energy_noise
        always = _DIRECT_WEIGHT * np.log(energy + noise)
        unless_far = _DIRECT_WEIGHT * np.log(min(energy, _UNRELATED + noise) + noise)
        return float((1 - self.fuse) * (shape + unless_far) + self.fuse * always)

    def shares_domain(self, selection: FloatArray) -> bool:
        """Tell whether a selection lies where P does."""
        if self.direct is None:
            return False
        return self._energy(selection) < _SAME_DOMAIN + self._energy_noise

    @property
    def _energy_noise(self) -> float:
        """The expected energy distance between two samples of one distribution."""
        return 1 / self.size + 1 / len(self.positives)

    def _energy(self, selection: FloatArray) -> float:
        """Return the energy distance to P, over the mean distance within the two."""
        assert self.direct is not None
        weights = selection / self.size
        within = weights @ self.unlabeled @ weights + self.positives.mean()
        between = 2 * (weights @ self.direct).mean()
        return max(between - within, 0.0) / (within / 2 + 1e-9)

    def starts(self, kinds: tuple[str, ...], n_init: int) -> list[Start]:
        """Return the distinct starts of some kinds."""
        starts = []
        if "partial_w" in kinds and self.direct is not None:
            full = self.problem()
            plan = LinearStep(full.a, full.b, full.mass)(self.direct)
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
        selection = top(row_mass.round(12), self.size)
        load = max((row_mass / full.a).max(), (column_mass / full.b).max())
        if not 0 < load <= 1 + 1e-9:
            plan = LinearStep(selection * full.a, full.b, full.mass)(-plan.toarray())
        return Start(name, selection, plan)

    def _distinct(self, kind: str, selections: list[FloatArray]) -> list[Start]:
        kept: list[FloatArray] = []
        for selection in selections:
            if all(selection @ other <= _SAME_START * self.size for other in kept):
                kept.append(selection)
        return [Start(f"{kind} {i + 1}", selection) for i, selection in enumerate(kept)]

    def run(
        self, starts: list[Start], n_jobs: int | None = None, verbose: int = 0
    ) -> list[Outcome]:
        """Follow every start. Each worker gets one batch, and so the distances once."""
        n_workers = min(effective_n_jobs(n_jobs), len(starts))
        n_batches = len(starts) if n_workers == 1 else n_workers
        problem = self.problem(None if self.by_loss else _SEARCH_POSITIVES)
        batches = Workers(self._follow_all, n_jobs, problem=problem).map(
            (starts[first::n_batches],) for first in range(n_batches)
        )
        progress = tqdm(batches, "Starts", total=n_batches, disable=not verbose)
        outcomes = {outcome.name: outcome for batch in progress for outcome in batch}
        return [outcomes[start.name] for start in starts]

    def _follow_all(self, starts: list[Start], problem: GromovProblem) -> list[Outcome]:
        return [self._follow(problem, start) for start in starts]

    def _follow(self, problem: GromovProblem, start: Start) -> Outcome:
        first_plan = self._first_plan(problem, start)
        result = descend(problem, first_plan, max_iter=_SEARCH_STEPS, tol=1e-3)
        reached = top(result.plan.sum(axis=1).round(12), self.size)
        if self.by_loss:
            selections = [reached]
        else:
            # The descent can leave a good start for rows that only mimic P.
            before = [] if start.name == "outer" else [start.selection]
            selections = [self.graph.smooth(rows) for rows in (*before, reached)]
            if start.plan is not None:
                # Such a start knows more than the graph does where classes overlap.
                selections.append(start.selection)
        criteria = [self.criterion(selection) for selection in selections]
        best = int(np.argmin(criteria))
        plan = sparse.csr_array(result.plan)
        return Outcome(
            start.name,
            result.cost,
            criteria[best],
            selections[best],
            plan,
            result.scale,
        )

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


def agreement(outcomes: list[Outcome], best: int, *, by_loss: bool) -> float:
    """Return the credible starts' overlap with the best: 0 by chance, 1 if equal."""
    selections = np.array([outcome.selection for outcome in outcomes])
    size, n_rows = selections[best].sum(), selections.shape[1]
    if size == n_rows:
        return 1.0
    if by_loss:
        verdicts = np.log([outcome.loss + 1e-12 for outcome in outcomes])
    else:
        verdicts = np.array([outcome.criterion for outcome in outcomes])
    overlap = softmax(-verdicts / _TEMPERATURE) @ selections @ selections[best] / size
    chance = size / n_rows
    return float(np.clip((overlap - chance) / (1 - chance), 0, 1))
