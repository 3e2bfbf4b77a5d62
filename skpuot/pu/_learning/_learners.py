"""Learners that score each training row as if they had not seen it."""

from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import ExtraTreeRegressor

from skpuot._utils import BoolArray, FloatArray, Matrix
from skpuot.pu._learning._sample import draw_evenly

_N_TREES = 120
_N_FOLDS = 5
_JITTER = 1e-5


class KernelRidge:
    """Kernel ridge regression on landmarks, with leave-one-out scores in closed form.

    It is factorised once, after which a new target costs three products.
    """

    def __init__(
        self, to_landmarks: FloatArray, between: FloatArray, weights: FloatArray
    ) -> None:
        scaled = to_landmarks * np.sqrt(weights)[:, None]
        normal = scaled.T @ scaled + between + _JITTER * np.eye(len(between))
        self._factor = cholesky(normal, lower=True)
        self._basis = solve_triangular(self._factor, to_landmarks.T, lower=True).T
        self._weights = weights
        self._leverage = weights * np.einsum("ij,ij->i", self._basis, self._basis)

    def held_out(self, target: FloatArray, reference: FloatArray) -> FloatArray:
        """Score each row by the model fitted without it.

        Leaving out one of few positives lowers every score. So each model is shifted
        back to the full model's mean over the rows weighted by `reference`.
        """
        fitted = self._basis @ ((self._weights * target) @ self._basis)
        residual = (target - fitted) / (1 - self._leverage)
        pull = self._basis @ (reference @ self._basis / reference.sum())
        return target - residual + pull * self._weights * residual

    def coefficients(self, target: FloatArray) -> FloatArray:
        """Return the weight of each landmark's kernel in the full model."""
        moments = (self._weights * target) @ self._basis
        return solve_triangular(self._factor, moments, lower=True, trans="T")


def fit_trees(
    X: FloatArray, target: FloatArray, weights: FloatArray, rng: np.random.RandomState
) -> tuple[list[ExtraTreeRegressor], FloatArray]:
    """Return bagged trees and their out-of-bag scores.

    Recent scikit-learn forests draw rows by weight, so that a heavy row,
    such as one of few positives, is never out of bag.
    """
    # A split reads one column, so store the columns whole.
    X, n = np.asfortranarray(X, np.float32), len(X)
    trees, totals, counts = [], np.zeros(n), np.zeros(n)
    with config_context(skip_parameter_validation=True):
        for index in range(min(_N_TREES, 10 + n // 2)):
            drawn = np.bincount(rng.randint(n, size=n), minlength=n)
            tree = ExtraTreeRegressor(
                # Random cuts generalise better, but drown in irrelevant columns.
                splitter="random" if index % 3 else "best",
                max_features="sqrt",
                min_samples_leaf=max(3, n // 600),
                random_state=rng.randint(2**31 - 1),
            )
            trees.append(tree.fit(X, target, drawn * weights, check_input=False))
            totals += (drawn == 0) * tree.predict(X, check_input=False)
            counts += drawn == 0
    return trees, totals / np.maximum(counts, 1)


def tree_scores(trees: list[ExtraTreeRegressor], X: FloatArray) -> FloatArray:
    """Return the mean prediction of the trees."""
    X = X.astype(np.float32)
    return np.mean([tree.predict(X, check_input=False) for tree in trees], axis=0)


def can_cross_fit(is_positive: BoolArray) -> bool:
    """Return whether every training fold would hold both classes."""
    return 2 <= is_positive.sum() <= len(is_positive) - 2


def cross_fit(
    classifier: BaseEstimator,
    X: Matrix,
    is_positive: BoolArray,
    weights: FloatArray,
    rng: np.random.RandomState,
) -> tuple[list[BaseEstimator], FloatArray]:
    """Return a clone a fold, and each row's score by the one that left it out."""
    n_folds = min(_N_FOLDS, is_positive.sum(), (~is_positive).sum())
    models, scores = [], np.empty(len(weights))
    for train, test in StratifiedKFold(n_folds).split(weights, is_positive):
        # Drawn by weight, since not every classifier takes `sample_weight`.
        sides = train[is_positive[train]], train[~is_positive[train]]
        drawn = [side[draw_evenly(weights[side], len(side), 0.5)] for side in sides]
        train = np.sort(np.concatenate(drawn))
        model = _seeded_clone(classifier, rng)
        models.append(model.fit(X[train], is_positive[train].astype(int)))
        scores[test] = classifier_scores([model], X[test])
    return models, scores


def classifier_scores(models: list[Any], X: Matrix) -> FloatArray:
    """Return the models' mean probability of class 1, or else their mean margin."""
    if hasattr(models[0], "predict_proba"):
        return np.mean([model.predict_proba(X)[:, 1] for model in models], axis=0)
    # Bounded like a probability, so that a far row cannot swamp the others.
    return np.mean([np.arctan(model.decision_function(X)) for model in models], axis=0)


def _seeded_clone(classifier: BaseEstimator, rng: np.random.RandomState) -> Any:
    model = clone(classifier)
    unset = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return model.set_params(**{name: rng.randint(2**31 - 1) for name in unset})
