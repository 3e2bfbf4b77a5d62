"""A user's classifier as the guide: cross-fitted, in two rounds."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Bunch
from tqdm.auto import tqdm

from skpuot._utils import BoolArray, FloatArray, Matrix, Workers
from skpuot.pu._learning._rows import Folds, Sample, draw_by_weight
from skpuot.pu._learning._second_round import MAX_SHARE, combine, inverse_deviation

# Some classifiers take quadratic time.
_MAX_NEGATIVES = 7_500


def fit_classifier(
    classifier: BaseEstimator,
    sample: Sample,
    folds: Folds,
    prior: float,
    noise_rate: float,
    *,
    seed: int,
    n_jobs: int | None,
    verbose: int,
) -> tuple[Bunch, FloatArray, FloatArray]:
    """Return the fitted guide, and the sample's final and first held-out scores."""
    weights, rng = sample.positive + sample.negative, np.random.RandomState(seed)
    workers = Workers(_fit_fold, n_jobs, X=sample.X, weights=weights)

    def cross_fit(target: BoolArray) -> tuple[list[Any], FloatArray]:
        tests = [folds.of_row == fold for fold in range(folds.n_folds)]
        fits = workers.map((_seeded(classifier, rng), target, test) for test in tests)
        models, scores = [], np.empty(len(target))
        bar = tqdm(fits, "Learning", len(tests), disable=not verbose)
        for test, (model, of_test) in zip(tests, bar, strict=True):
            models.append(model)
            scores[test] = of_test
        return models, scores

    if not _can_cross_fit(sample.positive > 0, folds):
        warnings.warn(
            "The guide is not used: cross-fitting needs two distinct positives and two "
            "other rows.",
            UserWarning,
            stacklevel=6,
        )
        return Bunch(rounds=[], intercept=0.0), 0 * weights, 0 * weights
    models, first = refitted, second = cross_fit(sample.positive > 0)
    is_likely = (first > _cut(first, sample.pool, prior)) & (sample.refuted == 0)
    is_likely |= (sample.in_p > 0) & (first >= _cut(first, sample.in_p, 1 - noise_rate))
    is_likely |= sample.confirmed > 0
    if _can_cross_fit(is_likely, folds):
        refitted, second = cross_fit(is_likely)
    scores, of_first, of_second, intercept = combine(first, second, MAX_SHARE)
    rounds = [(of_first, models), (of_second, refitted)]
    first = first * inverse_deviation(first)
    return Bunch(rounds=rounds, intercept=intercept), scores, first


def classifier_scores(models: list[Any], X: Matrix) -> FloatArray:
    """Return the models' mean probability of class 1, or else their mean margin."""
    if hasattr(models[0], "predict_proba"):
        return np.mean([model.predict_proba(X)[:, 1] for model in models], axis=0)
    # Bounded like a probability, so that a far row cannot swamp the others.
    return np.mean([np.arctan(model.decision_function(X)) for model in models], axis=0)


def _can_cross_fit(target: BoolArray, folds: Folds) -> bool:
    """Say whether every training fold would hold both classes."""
    return folds.of_row.min() >= 0 and all(
        len(np.unique(folds.of_row[side])) > 1 for side in (target, ~target)
    )


def _fit_fold(
    model: Any, target: BoolArray, test: BoolArray, *, X: Matrix, weights: FloatArray
) -> tuple[Any, FloatArray]:
    train = np.flatnonzero(~test & (target | ((~target).cumsum() <= _MAX_NEGATIVES)))
    # Not every classifier takes `sample_weight`.
    train = train[draw_by_weight(target[train], weights[train])]
    model.fit(X[train], target[train].astype(int))
    return model, classifier_scores([model], X[np.flatnonzero(test)])


def _seeded(classifier: BaseEstimator, rng: np.random.RandomState) -> Any:
    model = clone(classifier)
    unset = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return model.set_params(**{name: rng.randint(2**31 - 1) for name in unset})


def _cut(scores: FloatArray, weights: FloatArray, share: float) -> float:
    """Return the score that a share of the weight exceeds."""
    return np.quantile(scores, 1 - share, weights=weights, method="inverted_cdf")
