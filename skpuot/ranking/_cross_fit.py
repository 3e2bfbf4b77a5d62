"""Fit learners once a fold, and score each row by the models that did not see it.

A row gets two scores. The *held-out* one averages all those models, and ranks best. But
a positive is unseen by fewer models than a row of U is. The *own-fold* score uses only
the models of the row's own fold, and so treats P and U alike.
"""

from dataclasses import dataclass
from numbers import Integral
from typing import Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from tqdm.auto import tqdm

from skpuot._utils import FloatArray, Workers
from skpuot.ranking._learners import Model, fit_built_in, fit_own
from skpuot.ranking._rows import Bags, TrainingSet


@dataclass(frozen=True)
class Effort:
    """How a fit is seeded, spread over workers and reported."""

    seed: int
    n_jobs: int | None = None
    verbose: int = 0

    @classmethod
    def of(cls, estimator: BaseEstimator) -> Self:
        """Read an estimator's parameters. Without a `random_state` the seed is zero."""
        seed = estimator.random_state or 0
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        return cls(int(seed), estimator.n_jobs, estimator.verbose)


@dataclass(frozen=True)
class CrossFit:
    """One learner's models, and its two scores of the sample."""

    models: list[Model]
    held_out: FloatArray
    own_fold: FloatArray


def cross_fit(
    training: TrainingSet,
    classifiers: dict[str, BaseEstimator],
    effort: Effort,
    *,
    built_in: bool,
) -> dict[str, CrossFit]:
    """Fit the user's classifiers, after the built-in learners if those are wanted."""
    shared = {"training": training, "classifiers": classifiers, "built_in": built_in}
    folds = training.folds
    seeds = np.random.RandomState(effort.seed).randint(2**31 - 1, size=folds.n_folds)
    fits = Workers(_fit_fold, effort.n_jobs, **shared).map(enumerate(seeds))
    results = list(tqdm(fits, "Learning", len(seeds), disable=not effort.verbose))

    learners, own = {}, (folds.of_row, np.arange(len(folds.of_row)))
    for name in results[0]:
        models, sums, counts = zip(*(result[name] for result in results), strict=True)
        held_out = np.sum(sums, axis=0) / np.sum(counts, axis=0)
        own_fold = np.array(sums)[own] / np.array(counts)[own]
        learners[name] = CrossFit(list(models), held_out, own_fold)
    return learners


def _fit_fold(
    fold: int,
    seed: int,
    *,
    training: TrainingSet,
    classifiers: dict[str, BaseEstimator],
    built_in: bool,
) -> dict[str, tuple[Model, FloatArray, FloatArray]]:
    """Return each learner's model, and each row's sum and number of unseen scores."""
    views, folds = training.views, training.folds
    bags = Bags(training.sample, folds.of_row != fold, seed)
    with config_context(skip_parameter_validation=True, assume_finite=True):
        fitted = fit_built_in(views, bags) if built_in else {}
    fitted |= {name: fit_own(own, views, bags) for name, own in classifiers.items()}
    results = {}
    for name, (model, learned) in fitted.items():
        # A row that no model could leave out still gets a score.
        weights = np.array([folds.is_unseen(rows) + 1e-12 for rows in learned])
        scores = model(views, apart=True) if len(learned) > 1 else [model(views)]
        sums = np.einsum("ij,ij->j", weights, scores)
        results[name] = model, sums, weights.sum(axis=0)
    return results
