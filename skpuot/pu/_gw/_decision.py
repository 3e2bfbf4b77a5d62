"""From the mixture to rows: those of the sample with their plan, and then all."""

from typing import Any, NamedTuple

import numpy as np

from skpuot._graph import top_k
from skpuot._utils import BoolArray, FloatArray
from skpuot.pu._gw._calibration import expected_precision, over_chance
from skpuot.pu._gw._mixture import LabelPosterior
from skpuot.pu._gw._plan import match_rows, minimise_loss
from skpuot.pu._gw._problem import SearchProblem
from skpuot.pu._gw._search import Start
from skpuot.solvers._gromov import GromovResult


class Choice(NamedTuple):
    """The answer on the sample. `agreement` is that of the rows not yet reviewed."""

    best_start: int
    selection: FloatArray
    result: GromovResult
    scores: FloatArray
    agreement: float


def choose_rows(
    problem: SearchProblem, starts: list[Start], posterior: LabelPosterior
) -> Choice:
    """Select the likeliest rows, or those of one start if `selection` asks for it."""
    by, scores = problem.sources.settings.selection, posterior.scores
    reviews = problem.reviews[problem.sources.unlabeled.sample]
    if by == "auto" or problem.reviews.any():
        best = int(posterior.weights[:-1].argmax())
        rows = top_k(np.where(reviews, reviews * 1e9, scores), problem.size)
        result = match_rows(problem, starts[best]._replace(selection=rows))
    else:
        best = int(np.argmin([getattr(start, by) for start in starts]))
        if by == "loss":
            rows, result = minimise_loss(problem, starts[best])
        else:
            rows, result = starts[best].selection, match_rows(problem, starts[best])
        scores = scores + rows
    prior, n_left = problem.left_to_find()
    agreement = 1.0
    if n_left:
        selected = posterior.scores[(rows > 0) & (reviews == 0)]
        checks = posterior.held_out_scores(), posterior.answers.labels
        agreement = over_chance(expected_precision(selected, *checks, prior), prior)
    return Choice(best, rows, result, scores, agreement)


def label_rows(
    problem: SearchProblem, selection: FloatArray, margins: FloatArray
) -> tuple[BoolArray, FloatArray]:
    """Return which rows of U are positive, and the weight that each moves.

    Of a weight of k, confirmed rows come first, then selected ones, then the others by
    their margins. A row with no weight goes by its margin.
    """
    U, reviews = problem.sources.unlabeled, problem.reviews
    counts = U.counts * (reviews >= 0)
    ties = np.random.default_rng(problem.sources.seed).permutation(len(counts))
    order = np.lexsort((ties, -margins, -U.shares(selection), -reviews))
    moved = np.zeros(len(counts))
    room = problem.k - (counts[order].cumsum() - counts[order])
    moved[order] = np.where(room > 1e-9, np.minimum(room, counts[order]), 0)
    is_moved = (moved > U.counts / 2) | (moved == moved.max())
    is_blank = problem.sources.data.is_blank[U.rows]
    is_found = np.where(U.counts > 0, is_moved, (margins > 0) & ~is_blank)
    return np.where(reviews, reviews > 0, is_found), moved


def report_starts(
    problem: SearchProblem, starts: list[Start], weights: FloatArray, choice: Choice
) -> dict[str, Any]:
    """Return the table of the starts, in the data's own unit and order."""
    U, P = problem.sources.unlabeled, problem.sources.positives
    selections = [start.selection for start in starts]
    selections[choice.best_start] = choice.selection
    return {
        "name": np.array([start.name for start in starts]),
        "loss": np.array([s.loss for s in starts]) * (problem.mass * P.unit) ** 2,
        "criterion": np.array([start.criterion for start in starts]),
        "weight": weights,
        "selection": np.array([U.shares(rows) > 0.5 for rows in selections]),
    }
