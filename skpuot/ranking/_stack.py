"""The first round: learners tell P from U, and their held-out scores are blended."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from skpuot._utils import FloatArray, Matrix, PUData, match_ranks, share_below
from skpuot.ranking._blend import Blend, Term
from skpuot.ranking._cross_fit import CrossFit, Effort, cross_fit
from skpuot.ranking._learners import KernelLearner, OneClassModel
from skpuot.ranking._rows import (
    CROWD_SIZE,
    Sample,
    TrainingSet,
    crowd_means,
    draw_training_set,
)
from skpuot.ranking._weights import RankScale, fit_weights, thin_pool

# Usual weights where X has more columns than the trees get; otherwise all are one.
_USUAL_IF_WIDE = {"ridge": 10.0, "kernel": 2.0}
# A learner with less weight is not worth its time on new rows.
_MIN_WEIGHT = 0.015
_ONE_CLASS_WEIGHT, _MAX_ONE_CLASS = 0.7, 100


@dataclass(frozen=True)
class Ranking:
    """A blend for new rows, and its held-out and own-fold scores of the sample."""

    training: TrainingSet
    blend: Blend
    held_out: FloatArray
    own_fold: FloatArray

    def score_training_rows(self, X: Matrix, effort: Effort) -> FloatArray:
        """Score every row of X by models that did not see it."""
        scores = self.training.sample.spread(self.rank_known_rows(self.held_out))
        rest = np.flatnonzero(np.isnan(scores))
        scores[rest] = self.blend.score(X, rest, effort.n_jobs, effort.verbose)
        return scores

    def rank_known_rows(self, scores: FloatArray) -> FloatArray:
        """Give each row whose label is known the score that U has at its own-fold rank.

        Its own score would owe something to its label, which has helped to choose the
        learners' weights, and the guesses of a second round.
        """
        sample = self.training.sample
        known = np.flatnonzero(sample.positive + sample.refuted)
        own_fold, ranked = self.own_fold.round(6), scores.copy()
        ranked[known] = match_ranks(own_fold[known], own_fold, scores, sample.pool)
        return ranked


@dataclass(frozen=True)
class Stack(Ranking):
    """The learners' ranking, with their weights and what the kernel alone makes of it.

    `kernel_merit` is one if the kernel ranks P as high as the blend does, and falls to
    zero if it ranks P clearly lower.
    """

    weights: dict[str, float]
    kernel: KernelLearner
    by_kernel: FloatArray
    kernel_merit: float

    def scores_for_counting(self) -> FloatArray:
        """Return scores of the sample that treat P and U alike."""
        # A blend of ranks blurs the gap between clean classes, and the kernel keeps it.
        share = self.kernel_merit / 2
        scores = (1 - share) * standardise(self.own_fold)
        # Rounding error must not order rows that the learners cannot tell apart.
        return (scores + share * standardise(self.by_kernel)).round(6)


def fit_classifier(
    training: TrainingSet, classifier: BaseEstimator, effort: Effort
) -> Ranking:
    """Cross-fit one classifier in place of the stack."""
    [fit] = cross_fit(training, {"": classifier}, effort, built_in=False).values()
    blend = Blend(training.views.scaling, [Term(fit.models, 1.0)])
    return Ranking(training, blend, fit.held_out, fit.own_fold)


def learn_stack(
    data: PUData, effort: Effort, classifiers: dict[str, BaseEstimator] | None = None
) -> Stack:
    """Cross-fit the built-in learners and the user's classifiers, and blend them."""
    training = draw_training_set(data, effort.seed)
    sample, kernel = training.sample, KernelLearner(training)
    learners = cross_fit(training, classifiers or {}, effort, built_in=True)
    learners["kernel"] = _fit_kernel(sample, kernel)
    weights, own_fold = _weigh(learners, training)
    by_kernel = learners["kernel"].own_fold
    merit = float(np.interp(_lag(by_kernel, own_fold, sample), (2, 5), (1, 0)))

    terms, held_out = [], np.zeros(len(own_fold))
    for name, learner in learners.items():
        if weights[name]:
            scale = RankScale.fit(learner.held_out, sample.pool)
            terms.append(Term(learner.models, weights[name], scale))
            held_out += weights[name] * scale(learner.held_out)
    one_class, penalty = _one_class_penalty(training, own_fold)
    blend = Blend(training.views.scaling, terms + one_class)
    scores = held_out + penalty, own_fold + penalty
    return Stack(training, blend, *scores, weights, kernel, by_kernel, merit)


def _fit_kernel(sample: Sample, kernel: KernelLearner) -> CrossFit:
    # P and U weigh the same, so few positives get a strongly smoothed model.
    sides = sample.positive[kernel.rows], sample.negative[kernel.rows]
    total = min(side.sum() for side in sides)
    as_p, as_u = (side * (total / side.sum()) for side in sides)
    model, scores = kernel.fit(kernel.ridge(as_p + as_u), (as_p - as_u) / (as_p + as_u))
    return CrossFit([model], scores, scores)


def _weigh(
    learners: dict[str, CrossFit], training: TrainingSet
) -> tuple[dict[str, float], FloatArray]:
    """Return the learners' weights, and the blend's own-fold scores."""
    pool, folds = training.sample.pool, training.folds
    ranks = np.column_stack(
        [RankScale.fit(x.own_fold, pool)(x.own_fold) for x in learners.values()]
    )
    favoured = _USUAL_IF_WIDE if training.views.is_wide else {}
    usual = np.array([favoured.get(name, 1.0) for name in learners])
    usual /= usual.sum()

    # The weights have seen the positives too, so they are cross-fitted as well.
    taught = np.where(folds.of_row >= 0, training.sample.positive, 0)
    thinned = thin_pool(ranks, pool)
    weights = fit_weights(ranks, taught, thinned, usual)
    own_fold = ranks @ weights
    for fold in range(folds.n_folds):
        is_out = folds.of_row == fold
        without = fit_weights(ranks, taught * ~is_out, thinned, usual)
        own_fold[is_out] = ranks[is_out] @ without

    weights[weights < min(_MIN_WEIGHT, weights.max())] = 0
    shares = (weights / weights.sum()).tolist()
    return dict(zip(learners, shares, strict=True)), own_fold


def _lag(scores: FloatArray, blend: FloatArray, sample: Sample) -> float:
    """Return by how many standard errors the scores rank P lower than a blend does."""
    rows = np.flatnonzero(sample.positive)
    own, other = (
        share_below(x[rows], x, sample.pool) for x in (scores.round(6), blend.round(6))
    )
    lag, weights = other - own, sample.positive[rows]
    spread = weights @ (lag - np.average(lag, weights=weights)) ** 2
    return float(weights @ lag / np.sqrt(spread + 1e-3))


def _one_class_penalty(
    training: TrainingSet, blend: FloatArray
) -> tuple[list[Term], FloatArray]:
    """Lower the rows that are further from the positives than half of U is.

    The other learners set P against U, and so learn any bias in where P was sought.
    This one sees P alone. The likelihood cannot tell its worth, so its weight is fixed,
    unless distances say little about P, as among many idle columns.
    """
    sample, views, groups = training.sample, training.views, training.folds.groups
    rows = np.flatnonzero(sample.in_p)[:_MAX_ONE_CLASS]
    # Confirmed positives are rows of U, so only their crowds' means are kept.
    confirmed = np.flatnonzero(sample.confirmed)[:_MAX_ONE_CLASS]
    means = crowd_means(views.scaled[confirmed])
    crowds = groups[confirmed[: CROWD_SIZE * len(means)]].reshape(-1, CROWD_SIZE)
    model = OneClassModel(np.vstack([views.scaled[rows], means], dtype=np.float64))
    is_member = (groups[:, None, None] == crowds).any(axis=2)
    scores = model(views, np.hstack([groups[:, None] == groups[rows], is_member]))
    scale = RankScale.fit(scores, sample.pool)
    ranks = scale(scores)
    merit = ranks @ sample.positive / max(float(blend @ sample.positive), 1e-9)
    weight = float(np.interp(merit, (0.3, 0.6), (0, _ONE_CLASS_WEIGHT)))
    if not weight or len(model.positives) < 2:
        return [], np.zeros(len(views))
    return [Term([model], weight, scale, ceiling=0)], weight * ranks.clip(max=0)


def standardise(scores: FloatArray) -> FloatArray:
    """Return the scores with mean zero and deviation one, or zeros if all are equal."""
    return (scores - scores.mean()) * inverse_deviation(scores)


def inverse_deviation(scores: FloatArray) -> float:
    """Return the factor that gives the scores deviation one; zero if they are equal."""
    deviation = float(scores.std())
    # Scores are of order one, so anything this small is rounding error.
    return 1 / deviation if deviation > 1e-7 else 0.0
