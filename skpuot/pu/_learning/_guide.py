"""The guide: a learned score of each row, which transport earns by selecting it.

A first round tells P from U. Its scores and the prior say which unlabeled rows are
likely positives, and a second round learns from those too. Every score of a training
row comes from a model that was fitted without that row.
"""

import warnings
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils import Bunch, check_random_state

from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    Seed,
    Workers,
    load_rows,
    row_blocks,
    row_bytes,
)
from skpuot.pu._inference import share_below
from skpuot.pu._learning import _learners as learners
from skpuot.pu._learning._sample import Sample, draw_sample
from skpuot.pu._learning._views import apply_views, fit_views, kernel

_MAX_LANDMARKS = 1_200
_N_REFINEMENTS = 5
# Log-odds of a guessed label for each standard deviation of the score.
_SHARPNESS = 3.0
# The first round's share in the final score: it keeps the guesses from drifting.
_ANCHOR = 0.25
# How many standard errors another blend must gain to replace the even one.
_EVIDENCE = 2.5


def check_guide(guide: Any) -> None:
    """Refuse anything but None, "auto" or a classifier that can rank rows."""
    if guide is None or (isinstance(guide, str) and guide == "auto"):
        return
    can_rank = hasattr(guide, "predict_proba") or hasattr(guide, "decision_function")
    if isinstance(guide, type) or not (can_rank and hasattr(guide, "get_params")):
        raise ValueError(
            'guide must be None, "auto" or an instance of a scikit-learn classifier '
            f"with predict_proba or decision_function; got {guide!r}."
        )


class Learning:
    """What is learned from P and U before the prior is known; computed on demand."""

    def __init__(
        self, X: Matrix, is_labeled: BoolArray, weights: FloatArray, random_state: Seed
    ) -> None:
        self.data = X, is_labeled, weights
        seed = 0 if random_state is None else random_state
        self._seeds = check_random_state(seed).randint(2**31 - 1, size=3)

    @cached_property
    def sample(self) -> Sample:
        """The rows to learn from."""
        return draw_sample(*self.data, np.random.RandomState(self._seeds[0]))

    @cached_property
    def built_in(self) -> "_BuiltIn":
        """The first round of the built-in learners."""
        return _BuiltIn(self.sample, np.random.RandomState(self._seeds[1]))

    def fit_guide(
        self,
        guide: str | BaseEstimator,
        prior: float,
        noise_rate: float,
        n_jobs: int | None,
    ) -> tuple[Bunch, FloatArray, FloatArray]:
        """Return the fitted guide, and its final and first scores for each row of X.

        The second round doubts the share `noise_rate` of P that looks least positive.

        Both scores have deviation one. The first are NaN outside the sample. Only they
        are fair to P: in the second round, a label returns through the guesses it made.
        """
        rng = np.random.RandomState(self._seeds[2])
        if isinstance(guide, str):
            model, held_out = self.built_in.refine(prior, noise_rate, rng)
            first = self.built_in.scores
        else:
            model, held_out, first = _fit_classifier(
                guide, self.sample, prior, noise_rate, rng
            )
        scores = self.sample.spread(held_out)
        unseen = np.flatnonzero(np.isnan(scores))
        scores[unseen] = guide_scores(model, self.data[0], unseen, n_jobs)
        return model, scores, self.sample.spread(first * _inverse_deviation(first))


def guide_scores(
    model: Bunch, X: Matrix, rows: IndexArray, n_jobs: int | None
) -> FloatArray:
    """Score rows that the guide has not seen, in blocks."""
    blocks = row_blocks(len(rows), 3 * row_bytes(X) + 32 * _MAX_LANDMARKS, max_mib=128)
    workers = Workers(_score_block, n_jobs if len(blocks) > 1 else 1, model=model)
    scores = workers.map((load_rows(X, rows[block]),) for block in blocks)
    return np.concatenate([np.empty(0), *scores])


def _score_block(X: Matrix, model: Bunch) -> FloatArray:
    scores = np.full(X.shape[0], model.intercept)
    if "rounds" in model:
        for weight, classifiers in model.rounds:
            scores += weight * learners.classifier_scores(classifiers, X)
        return scores
    views = apply_views(model.views, X)
    scores += kernel(views, model.landmarks) @ model.coefficients
    for weight, trees in model.forests:
        scores += weight * learners.tree_scores(trees, views[1])
    return scores


class _BuiltIn:
    """Trees and kernel ridge, which fail on different data."""

    def __init__(self, sample: Sample, rng: np.random.RandomState) -> None:
        self._sample = sample
        self._views = fit_views(sample.X)
        given, ranked = apply_views(self._views, sample.X)
        # Up to half the landmarks go to P, however rare it is.
        of_p = np.flatnonzero(sample.in_p)[: _MAX_LANDMARKS // 2]
        others = np.setdiff1d(np.arange(len(ranked)), of_p)
        chosen = np.concatenate([of_p, others])[:_MAX_LANDMARKS]
        self._ranked = ranked
        self._landmarks = given[chosen], ranked[chosen]
        self._kernel = kernel((given, ranked), self._landmarks)
        self._between = self._kernel[chosen]

        # P and U weigh the same, so few positives get a strongly smoothed model.
        total = min(sample.in_p.sum(), sample.in_u.sum())
        as_p, as_u = (
            side * (total / side.sum()) for side in (sample.in_p, sample.in_u)
        )
        target = (as_p - as_u) / (as_p + as_u)
        self._trees, self._by_trees = learners.fit_trees(
            ranked, target, as_p + as_u, rng
        )
        ridge = learners.KernelRidge(self._kernel, self._between, as_p + as_u)
        by_ridge = ridge.held_out(target, sample.in_u)
        self._coefficients = ridge.coefficients(target)
        self._tree_share = _blend(self._by_trees, by_ridge, sample)
        self.scores = by_ridge + self._tree_share * (self._by_trees - by_ridge)

    @cached_property
    def _second_ridge(self) -> learners.KernelRidge:
        weights = self._sample.in_p + self._sample.in_u
        return learners.KernelRidge(self._kernel, self._between, weights)

    def refine(
        self, prior: float, noise_rate: float, rng: np.random.RandomState
    ) -> tuple[Bunch, FloatArray]:
        """Return the model after the second round, and its held-out scores.

        The kernel learns that round, unless it clearly lost the first to the trees.
        """
        sample, scores = self._sample, self.scores
        trees: list[BaseEstimator] = []
        if self._tree_share > 0.5:
            target = 2 * _guess_labels(scores, sample, prior, noise_rate) - 1
            weights = sample.in_p + sample.in_u
            trees, second = learners.fit_trees(self._ranked, target, weights, rng)
            coefficients = np.zeros_like(self._coefficients)
        else:
            for _ in range(_N_REFINEMENTS):
                target = 2 * _guess_labels(scores, sample, prior, noise_rate) - 1
                second = self._second_ridge.held_out(target, sample.in_u)
                scores = _combine(self.scores, second)[0]
            coefficients = self._second_ridge.coefficients(target)
        scores, of_first, of_second, intercept = _combine(self.scores, second)
        forests = (of_first * self._tree_share, self._trees), (of_second, trees)
        model = Bunch(
            views=self._views,
            landmarks=self._landmarks,
            coefficients=of_first * (1 - self._tree_share) * self._coefficients
            + of_second * coefficients,
            forests=[(weight, trees) for weight, trees in forests if weight and trees],
            intercept=intercept,
        )
        return model, scores


def _fit_classifier(
    classifier: BaseEstimator,
    sample: Sample,
    prior: float,
    noise_rate: float,
    rng: np.random.RandomState,
) -> tuple[Bunch, FloatArray, FloatArray]:
    """Return the model from a user's classifier, and its final and first scores."""
    weights = sample.in_p + sample.in_u
    is_labeled = sample.in_p > 0
    if not learners.can_cross_fit(is_labeled):
        warnings.warn(
            "The guide is not used: cross-fitting needs two distinct positives and two "
            "other rows.",
            UserWarning,
            stacklevel=5,
        )
        return Bunch(rounds=[], intercept=0.0), 0 * weights, 0 * weights
    models, first = learners.cross_fit(classifier, sample.X, is_labeled, weights, rng)
    refitted, second = models, first
    is_likely = first > _cut(first, sample.in_u, prior)
    is_likely |= is_labeled & (first >= _cut(first, sample.in_p, 1 - noise_rate))
    if learners.can_cross_fit(is_likely):
        refitted, second = learners.cross_fit(
            classifier, sample.X, is_likely, weights, rng
        )
    scores, of_first, of_second, intercept = _combine(first, second)
    rounds = [(of_first, models), (of_second, refitted)]
    return Bunch(rounds=rounds, intercept=intercept), scores, first


def _cut(scores: FloatArray, weights: FloatArray, share: float) -> float:
    """Return the score that a share of the weight exceeds."""
    return np.quantile(scores, 1 - share, weights=weights, method="inverted_cdf")


def _guess_labels(
    scores: FloatArray, sample: Sample, prior: float, noise_rate: float
) -> FloatArray:
    """Return soft labels with mean `prior` over U and 1 - `noise_rate` over P."""
    log_odds = _SHARPNESS * _inverse_deviation(scores) * (scores - scores.mean())
    reach = np.abs(log_odds).max() + 20

    def with_mean(share: float, weights: FloatArray) -> FloatArray:
        share = np.clip(share, 1e-6, 1 - 1e-6)
        shift = brentq(
            lambda b: np.average(expit(log_odds + b), weights=weights) - share,
            -reach,
            reach,
        )
        return expit(log_odds + shift)

    of_p = with_mean(1 - noise_rate, sample.in_p) if noise_rate else 1.0
    return np.where(sample.in_p > 0, of_p, with_mean(prior, sample.in_u))


def _inverse_deviation(scores: FloatArray) -> float:
    deviation = float(scores.std())
    # Scores are of order one, so anything this small is rounding error.
    return 1 / deviation if deviation > 1e-7 else 0.0


def _combine(
    first: FloatArray, second: FloatArray
) -> tuple[FloatArray, float, float, float]:
    """Return a standardised blend of the rounds, its two weights and its intercept."""
    of_first = _ANCHOR * _inverse_deviation(first)
    of_second = (1 - _ANCHOR) * _inverse_deviation(second)
    blend = of_first * first + of_second * second
    scale = _inverse_deviation(blend)
    intercept = -scale * float(blend.mean())
    return scale * blend + intercept, scale * of_first, scale * of_second, intercept


def _blend(a: FloatArray, b: FloatArray, sample: Sample) -> float:
    """Return the share of `a`: one half, unless another clearly ranks P higher."""
    shares = np.array([0.5, 0.0, 0.25, 0.75, 1.0])
    blends = b + shares[:, None] * (a - b)
    ranks = np.array([share_below(blend, blend, sample.in_u) for blend in blends])
    gains, n_p = ranks - ranks[0], sample.in_p.sum()
    mean = gains @ sample.in_p / n_p
    # One positive's worth of doubt, so that a handful cannot look unanimous.
    error = np.sqrt((gains - mean[:, None]) ** 2 @ sample.in_p + 0.1) / n_p
    is_clear = mean > _EVIDENCE * error
    return float(shares[np.argmax(np.where(is_clear, mean, 0))])
