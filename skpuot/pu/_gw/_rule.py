"""The rule for any row: it gets the scores of the nearest anchors.

An anchor is the mean of three searched rows, so that a stored model holds none of them.
The gradient's column for a new row would rank it by how well it mimics P, which is what
the search has just set aside. Nearness agrees with a selection made on a graph.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from skpuot._graph import k_nearest
from skpuot._storage import stored
from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    Workers,
    row_blocks,
    row_bytes,
    stack_rows,
)
from skpuot.pu._base import BasePU
from skpuot.pu._gw._calibration import find_cut, fit_curve
from skpuot.pu._gw._landmarks import Landmarks
from skpuot.pu._gw._problem import SearchProblem
from skpuot.pu._gw._space import MetricSpace
from skpuot.pu._inference import positive_probability

_N_NEAREST = 5
# A value that so many sampled rows have is nobody's own, and may be an anchor.
_COMMON = 10
Scorer = Callable[[FloatArray, Matrix | None], FloatArray]


def log_odds(ranker: BasePU, rows: Matrix) -> FloatArray:
    """Return a model's log-odds, which are finite."""
    return logit(ranker.predict_proba(rows)[:, 1].clip(1e-12, 1 - 1e-12))


@stored("SharedTerm")
@dataclass(frozen=True)
class SharedTerm:
    """The part of a score that a row does not borrow, as it has shared columns.

    Their log-odds under `ranker` add to the evidence of the own columns, which `own`
    holds for the sampled rows or the anchors. `curve` makes the sum a probability.
    """

    ranker: BasePU
    own: FloatArray
    curve: FloatArray
    weight: float = 1.0

    def __call__(self, own: FloatArray, shared: Matrix) -> FloatArray:
        evidence = own + log_odds(self.ranker, shared)
        return self.weight * positive_probability(evidence, self.curve)


@stored("AnchorRule")
@dataclass(frozen=True)
class AnchorRule:
    """Blends the anchors' `margins`. A row beyond the `reach` of all is negative.

    Distances are wrong by up to the share `rounding` of the usual ones.
    """

    margins: FloatArray
    reach: float
    term: SharedTerm | None = None
    n_blended: int = 10
    rounding: float = 1e-6

    def __call__(self, distances: FloatArray, shared: Matrix | None) -> FloatArray:
        distances = distances / self.reach
        distances[distances < self.rounding] = 0
        margins = self._blend(distances, self.margins)
        novelty = np.clip(2 * distances.min(axis=1) - 1.5, 0, 1)
        margins += novelty * (min(self.margins.min(), -1) - margins)
        if self.term:
            margins += self.term(self._blend(distances, self.term.own), shared)
        return margins

    def _blend(self, distances: FloatArray, values: FloatArray) -> FloatArray:
        """Interpolate by Shepard's method: continuous, and exact at an anchor."""
        last = min(self.n_blended, distances.shape[1]) - 1
        # A little past the last neighbour, so that rows tied with it count alike.
        radii = 1.001 * np.partition(distances, last, axis=1)[:, [last]] + self.rounding
        rows, columns = np.nonzero(distances < radii)
        near = distances[rows, columns]
        weights = (radii[rows, 0] - near) / (near + self.rounding**2)
        return np.bincount(rows, weights * values[columns]) / np.bincount(rows, weights)


def score_rows(
    space: MetricSpace,
    shared: Matrix | None,
    anchors: Matrix,
    rule: Scorer,
    n_jobs: int | None,
) -> FloatArray:
    """Return the margin of every row of a space, which is never zero."""
    row_size = 32 * anchors.shape[0] + 2 * row_bytes(space.X)
    blocks = Workers(_score_block, n_jobs, anchors=anchors, rule=rule).map(
        (replace(space, X=space.X[rows]), None if shared is None else shared[rows])
        for rows in row_blocks(space.X.shape[0], row_size)
    )
    margins = np.concatenate(list(blocks))
    return np.where(margins == 0, -1e-12, margins)


def _score_block(
    block: MetricSpace, shared: Matrix | None, anchors: Matrix, rule: Scorer
) -> FloatArray:
    return rule(block.to_kept(slice(None), anchors), shared)


def fit_rule(
    problem: SearchProblem,
    selection: FloatArray,
    scores: FloatArray,
    agreement: float,
    term: SharedTerm | None,
) -> tuple[Matrix, AnchorRule, FloatArray, FloatArray]:
    """Return anchors, a rule that flags k rows, its curve, and the margins of U."""
    sources, U, is_selected = problem.sources, problem.sources.unlabeled, selection > 0
    if term and sources.shared is not None:
        scores = scores - term(term.own, sources.shared[U.sample])
    anchors, to_anchors = _choose_anchors(U, is_selected)
    values, is_apart = to_anchors(scores), False
    if sources.data.is_labeled.any():
        is_apart = problem.search.proximity(selection) < 0.5
        # Among U's rows, a higher score for P would make too many of them positive.
        least = scores.max() + np.ptp(scores) if is_apart else scores[is_selected].min()
        of_p, their_values = _anchors_of_p(problem, scores.clip(min=least))
        anchors, values = stack_rows([anchors, of_p]), np.append(values, their_values)
    reach = _reach(U.distances[np.ix_(is_selected, is_selected)]) * U.unit
    rule = AnchorRule(values, reach, term and replace(term, own=to_anchors(term.own)))
    n_jobs = sources.settings.n_jobs
    margins = score_rows(U.space, sources.shared, anchors, rule, n_jobs)[U.rows]

    prior, n_left = problem.left_to_find()
    of_open = margins[U.sample][problem.reviews[U.sample] == 0]
    cut = find_cut(of_open, n_left)
    curve = fit_curve(of_open - cut, prior, agreement)
    if is_apart:
        # Labeled rows, and a pool with none like them: as in any classifier, the
        # likelier class is predicted, even if that leaves the pool with fewer than k.
        even = np.interp(0, curve[1], curve[0])
        cut, curve = cut + even, curve - [[even], [0]]
    return anchors, replace(rule, margins=values - cut), curve, margins - cut


def _anchors_of_p(
    problem: SearchProblem, scores: FloatArray
) -> tuple[Matrix, FloatArray]:
    """Return anchors for a stacked P, with the scores of the nearest rows of U."""
    P, direct = problem.sources.positives, problem.search.direct
    assert direct is not None
    anchors, to_anchors = _choose_anchors(P, np.ones(len(P.sample), dtype=bool))
    return anchors, to_anchors(scores[direct.argmin(axis=0)])


def _choose_anchors(
    group: Landmarks, sides: BoolArray
) -> tuple[Matrix, Callable[[FloatArray], FloatArray]]:
    """Return anchors for a sample, and the function that takes its values to them."""
    rows = group.rows[group.sample]
    if group.space.metric == "precomputed":  # Positions give nothing away.
        return rows, lambda values: values
    triples = _form_triples(group.distances, sides)
    is_alike = sides[triples] == sides[triples[:, :1]]
    anchors = group.space.keep_means(rows[triples])
    return anchors, lambda values: np.average(values[triples], 1, is_alike)


def _form_triples(distances: FloatArray, sides: BoolArray) -> IndexArray:
    """Cover the rows with triples of neighbours, each on one side of the cut."""
    is_free, triples = np.ones(len(sides), dtype=bool), []
    # The remote rows choose first, while their few neighbours are free.
    for first in np.argsort(-distances.sum(axis=1).round(6), kind="stable"):
        if not is_free[first]:
            continue
        # A row that is taken counts as twice as far. The other side only fills up a
        # triple, and copies of the first row come last of all.
        costs = np.where(is_free, 1, 2) * distances[first]
        is_other, is_copy = sides != sides[first], distances[first] == 0
        costs += (1 + costs.max()) * (
            is_other + 2 * is_copy * (is_copy.sum() < _COMMON)
        )
        triple = np.resize([first, *k_nearest(costs[None], 2)[0][0]], 3)
        is_free[triple] &= is_other[triple]
        triples.append(triple)
    return np.array(triples)


def _reach(distances: FloatArray) -> float:
    """Return twice the widest usual spacing of some rows, or else one."""
    nearest = np.sort(distances, axis=1)[:, 1 : 1 + _N_NEAREST]
    spacings = nearest.sum(axis=1) / max(nearest.shape[1], 1)
    return 2 * float(np.quantile(spacings, 0.99, method="lower")) or 1.0
