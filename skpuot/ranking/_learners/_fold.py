"""Fit the learners of one fold: the built-in ones, and a user's classifiers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from skpuot._storage import stored
from skpuot._utils import FloatArray, IndexArray
from skpuot.ranking._learners._linear import fit_additive, fit_focused, fit_ridge
from skpuot.ranking._learners._trees import (
    fit_boosting,
    fit_coarse,
    fit_forest,
    fit_oblique,
)
from skpuot.ranking._rows import Bags, Views, draw_by_weight

BUILT_IN = (
    "forest",
    "oblique",
    "coarse",
    "focused",
    "additive",
    "ridge",
    "boosting",
    "kernel",
)
_N_DRAWN = 150
# How many of the most telling columns a learner gets.
_N_ROTATED, _N_FOCUSED, _N_ADDED, _N_BOOSTED = 10, 30, 30, 30
# With fewer positives, boosting adds nothing to the forests.
_MIN_BOOSTED = 50
# Some classifiers take quadratic time.
_MAX_NEGATIVES = 7_500

# Scores each row of some views.
Model = Callable[..., FloatArray]
# A model and the rows that it has learned by heart. A forest names them for each tree,
# and can give its trees' scores `apart`.
Fitted = tuple[Model, list[IndexArray]]


def fit_built_in(views: Views, bags: Bags) -> dict[str, Fitted]:
    """Fit all but the kernel. The trees come first, and say which columns matter."""
    if views.scaling.is_text:
        return {"ridge": fit_ridge(views, bags)}
    drawn = _draw_columns(views, bags.rng)
    forest, of_forest = fit_forest(views, bags, drawn)
    rotated = _best_first(of_forest)[:_N_ROTATED]
    oblique, of_oblique = fit_oblique(views, bags, drawn, rotated)
    importances = np.zeros(views.scaled.shape[1])
    importances[drawn] = of_forest + of_oblique
    columns = _best_first(importances)
    fitted: dict[str, Fitted] = {
        "forest": forest,
        "oblique": oblique,
        "coarse": fit_coarse(views, bags),
        "focused": fit_focused(views, bags, columns[:_N_FOCUSED], importances),
        "additive": fit_additive(views, bags, columns[:_N_ADDED]),
        "ridge": fit_ridge(views, bags),
    }
    if np.count_nonzero(bags.sample.positive) >= _MIN_BOOSTED:
        fitted["boosting"] = fit_boosting(views, bags, columns[:_N_BOOSTED])
    return fitted


def _draw_columns(views: Views, rng: np.random.Generator) -> IndexArray:
    """Choose the deep trees' columns, so that rare words cannot crowd out numbers."""
    activity = (views.scaled[:1000] != 0).mean(axis=0) + 1e-3
    keys = rng.exponential(size=len(activity)) / activity
    return np.sort(np.argsort(keys)[:_N_DRAWN])


def _best_first(importances: FloatArray) -> IndexArray:
    return np.argsort(-importances.round(9), kind="stable")


@stored("OwnModel")
@dataclass(frozen=True)
class OwnModel:
    """A user's classifier: its probability of class 1, or else its margin."""

    classifier: Any

    def __call__(self, views: Views) -> FloatArray:
        if hasattr(self.classifier, "predict_proba"):
            return self.classifier.predict_proba(views.X)[:, 1]
        # Bounded like a probability, so that a far row cannot swamp the others.
        return np.arctan(self.classifier.decision_function(views.X))


def fit_own(classifier: BaseEstimator, views: Views, bags: Bags) -> Fitted:
    """Fit a copy of a user's classifier, seeded wherever the user set no seed."""
    model = clone(classifier)
    for name, value in model.get_params().items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            model.set_params(**{name: int(bags.rng.integers(2**31 - 1))})
    bag = bags.draw(_MAX_NEGATIVES, max_share=1)
    # Not every classifier takes `sample_weight`.
    drawn = draw_by_weight(bag.target == 1, bag.weights)
    model.fit(views.X[bag.rows[drawn]], bag.target[drawn].astype(int))
    return OwnModel(model), [bag.rows]
