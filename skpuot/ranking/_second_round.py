"""The second round: where positives are common, the likely ones in U teach too.

The first round's scores and the prior give each row of U a guessed label. The round
also doubts the share `noise_rate` of P that looks least positive.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.base import BaseEstimator

from skpuot._utils import FloatArray, Matrix
from skpuot.ranking._blend import Blend, Term
from skpuot.ranking._cross_fit import Effort
from skpuot.ranking._stack import (
    Ranking,
    Stack,
    fit_classifier,
    inverse_deviation,
    standardise,
)

# Below the first prior most guesses would be wrong, so there is no second round. Its
# share of the score is largest from the second prior on. The first round keeps the
# remaining share, so that repeated guessing cannot drift far from it.
_COMMON_PRIORS, _MAX_SHARE = (0.06, 0.16), 0.75
_N_REFINEMENTS = 5
# Log-odds of a guessed label for each standard deviation of the score.
_SHARPNESS = 3.0

# A second round, and its share in the final score.
Round = tuple[Ranking, float]


def refine_stack(stack: Stack, prior: float, noise_rate: float) -> Round | None:
    """Let the kernel learn soft labels and guess again, a few times over."""
    share = _share(prior) * stack.kernel_merit
    if not share:
        return None
    sample, kernel, rows = stack.training.sample, stack.kernel, stack.kernel.rows
    ridge = kernel.ridge((sample.positive + sample.negative)[rows])
    scores = first = standardise(stack.held_out[rows])
    in_p = sample.in_p[rows]
    for _ in range(_N_REFINEMENTS):
        labels = _soft_labels(scores, prior, sample.pool[rows])
        of_p = _soft_labels(scores, 1 - noise_rate, in_p) if noise_rate else 1
        labels = np.where(in_p > 0, of_p, labels)
        labels[sample.refuted[rows] > 0], labels[sample.confirmed[rows] > 0] = 0, 1
        second = standardise(ridge.held_out(2 * labels - 1))
        scores = (1 - share) * first + share * second
    model, scores = kernel.fit(ridge, 2 * labels - 1)
    blend = Blend(stack.blend.scaling, [Term([model], 1.0)])
    return Ranking(stack.training, blend, scores, scores), share


def refine_classifier(
    first: Ranking,
    classifier: BaseEstimator,
    prior: float,
    noise_rate: float,
    effort: Effort,
) -> Round | None:
    """Cross-fit the classifier again, on hard labels."""
    sample, scores, folds = first.training.sample, first.held_out, first.training.folds
    is_likely = (scores > _cut(scores, sample.pool, prior)) & (sample.refuted == 0)
    is_trusted = scores >= _cut(scores, sample.in_p, 1 - noise_rate)
    is_likely |= (sample.in_p > 0) & is_trusted | (sample.confirmed > 0)
    n_folds = min(len(np.unique(folds.of_row[x])) for x in (is_likely, ~is_likely))
    if not _share(prior) or n_folds < 2:
        return None
    weights, none = sample.positive + sample.negative, np.zeros(len(scores))
    in_p, in_u = weights * is_likely, weights * ~is_likely
    guessed = replace(sample, in_p=in_p, in_u=in_u, confirmed=none, refuted=none)
    training = replace(first.training, sample=guessed)
    return fit_classifier(training, classifier, effort), _share(prior)


def join_rounds(
    first: Ranking, scores: FloatArray, second: Round | None, X: Matrix, effort: Effort
) -> tuple[Blend, FloatArray]:
    """Return the final blend and held-out scores of X, with mean 0 and deviation 1.

    `scores` are those that the first round gives to the rows of X.
    """
    blend, held_out = first.blend, first.held_out
    if second is not None:
        ranking, share = second
        of_first = (1 - share) * inverse_deviation(held_out)
        of_second = share * inverse_deviation(ranking.held_out)
        terms = blend.times(of_first).terms + ranking.blend.times(of_second).terms
        blend = replace(blend, terms=terms)
        held_out = of_first * held_out + of_second * ranking.held_out
        joined = first.training.sample.spread(first.rank_known_rows(held_out))
        rest = np.flatnonzero(np.isnan(joined))
        of_rest = ranking.blend.score(X, rest, effort.n_jobs, effort.verbose)
        joined[rest] = of_first * scores[rest] + of_second * of_rest
        scores = joined
    mean, factor = float(held_out.mean()), inverse_deviation(held_out)
    return blend.minus(mean).times(factor), factor * (scores - mean)


def _share(prior: float) -> float:
    return float(np.interp(prior, _COMMON_PRIORS, (0, _MAX_SHARE)))


def _soft_labels(scores: FloatArray, mean: float, weights: FloatArray) -> FloatArray:
    """Return labels that rise with the scores and have this weighted mean."""
    log_odds = _SHARPNESS * standardise(scores)
    mean, reach = np.clip(mean, 1e-6, 1 - 1e-6), np.abs(log_odds).max() + 20
    shift = brentq(
        lambda b: expit(log_odds + b) @ weights / weights.sum() - mean, -reach, reach
    )
    return expit(log_odds + shift)


def _cut(scores: FloatArray, weights: FloatArray, share: float) -> float:
    """Return the score that a share of the weight exceeds."""
    return np.quantile(scores, 1 - share, weights=weights, method="inverted_cdf")
