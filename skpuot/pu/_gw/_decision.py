"""From the posterior to the sample's rows, their plan, and the anchors for new rows."""

from typing import NamedTuple

import numpy as np

from skpuot._graph import top_k
from skpuot._utils import FloatArray, IndexArray
from skpuot.pu._gw._calibration import (
    balance,
    expected_precision,
    find_cut,
    fit_curve,
    over_chance,
)
from skpuot.pu._gw._components import agreement_of_starts
from skpuot.pu._gw._out_of_sample import blend
from skpuot.pu._gw._posterior import Posterior
from skpuot.pu._gw._problem import PUProblem
from skpuot.pu._gw._search import Start, finish, match_rows
from skpuot.solvers._gromov import GromovResult

_LEAST_MARGIN_OF_P = 0.1


class Decision(NamedTuple):
    """The answer on the sample."""

    best_start: int
    selection: FloatArray
    result: GromovResult
    margins: FloatArray
    curve: FloatArray
    agreement: float


def decide(
    problem: PUProblem,
    outcomes: list[Start],
    posterior: Posterior,
    *,
    keep_start: bool,
    whole_rows: bool,
    max_iter: int,
    tol: float,
) -> Decision:
    """Select the likeliest rows, or with `keep_start` those of the best start."""
    search, reviews = problem.search, problem.reviews[problem.unlabeled.sample]
    labels = scores = posterior.scores
    if keep_start:
        best = int(search.objectives(outcomes).argmin())
        selection, result = finish(search, outcomes[best], whole_rows, max_iter, tol)
        scores = scores + selection
    else:
        best = int(posterior.weights[:-1].argmax())
        selection = top_k(np.where(reviews, reviews * 1e9, scores), search.size)
        start = outcomes[best]._replace(selection=selection)
        result = match_rows(search.problem(), start, max_iter, tol)

    is_open = reviews == 0
    prior, size = problem.left_to_find()
    margins = scores - find_cut(scores[is_open], size)
    # With shared columns, a row's own probability is added to its margin later.
    margins = balance(margins) if problem.shared is None else margins
    agreement = 1.0
    if size:
        selected = labels[is_open][top_k(margins[is_open], size) > 0]
        evidence = posterior.held_out_scores(), posterior.answers.labels
        agreement = over_chance(expected_precision(selected, *evidence, prior), prior)
    curve = fit_curve(margins[is_open], prior, agreement)
    if _is_apart(problem, selection):
        # Labeled rows, and a pool with none like them: as in any classifier, the
        # likelier class is predicted, even if that leaves the pool with fewer than k.
        even = np.interp(0, curve[1], curve[0])
        margins, curve = margins - even, curve - [[even], [0]]
    if keep_start:
        agreement = agreement_of_starts(search, outcomes)
    else:
        agreement = 1 - (1 - agreement) * size / max(size, search.size)
    return Decision(best, selection, result, margins, curve, agreement)


def choose_anchors(
    problem: PUProblem, decision: Decision
) -> tuple[IndexArray, FloatArray]:
    """Return rows of X and their margins: U's sample, and that of a stacked P."""
    U, P, of_u = problem.unlabeled, problem.positives, decision.margins
    if not problem.is_stacked or problem.search.direct is None:
        return U.rows[U.sample], of_u
    # Among U's rows, a higher margin for P would make too many of them positive.
    is_apart = _is_apart(problem, decision.selection)
    least = decision.curve[0, -1] if is_apart else _LEAST_MARGIN_OF_P
    of_p = blend(problem.search.direct.T, of_u).clip(min=least)
    return np.append(U.rows[U.sample], P.rows[P.sample]), np.append(of_u, of_p)


def _is_apart(problem: PUProblem, selection: FloatArray) -> bool:
    """Tell whether P is among the rows of X, but far from the selected ones."""
    space = problem.search.shared_space
    return problem.is_stacked and space is not None and space.proximity(selection) < 0.5
