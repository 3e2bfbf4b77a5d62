"""The user's model inside a search: fitting it, and reading ranks and partners off it.

The steps before the estimator are fitted once, so that a round only fits the estimator.
"""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch

from skpuot._utils import BoolArray, FloatArray, IndexArray, last_step
from skpuot.pu import BasePU, TrainingScores


def check_model(model: BaseEstimator) -> BasePU:
    """Return the PU estimator that `model` is, or ends in."""
    estimator = last_step(model)
    if not isinstance(estimator, BasePU):
        raise TypeError(
            "model must be a PartialWPU, a PartialGWPU or a Pipeline that ends in one; "
            f"got {estimator!r}."
        )
    return estimator


def fit_encoder(model: BaseEstimator, X: Any, y: Any) -> tuple[BaseEstimator, Any]:
    """Fit the steps before the last. Return the model, and what they make of X."""
    if not isinstance(model, Pipeline):
        return model, X
    encoder = model[:-1]
    rows = encoder.fit_transform(X, y) if len(encoder) else X
    last, rows = fit_encoder(model[-1], rows, y)
    return _with_steps(model, encoder.steps, last), rows


def fit_last_step(
    model: BaseEstimator, rows: Any, y: Any, reviewed: BoolArray, groups: Any
) -> BaseEstimator:
    """Return a new model, so that one that was handed out stays as it is."""
    if isinstance(model, Pipeline):
        last = fit_last_step(model[-1], rows, y, reviewed, groups)
        return _with_steps(model, model.steps[:-1], last)
    given = {"groups": groups, "reviewed": reviewed if reviewed.any() else None}
    params = {name: value for name, value in given.items() if value is not None}
    return model._refit(rows, y, **params)


def _with_steps(
    pipeline: Pipeline, first: list[tuple[str, Any]], last: BaseEstimator
) -> Pipeline:
    pipeline = copy(pipeline)
    pipeline.steps = [*first, (pipeline.steps[-1][0], last)]
    return pipeline


def baseline_ranking(
    scores: TrainingScores, prior: float, is_known: BoolArray, lots: IndexArray
) -> Bunch:
    """Return what counting needs of the model that has seen no review.

    A guide scores U by more models than P, so hidden positives rank higher than known
    ones. P is therefore placed in a `fair_ranking`, by models that saw neither.
    """
    order = rank(np.flatnonzero(~np.isnan(scores.margins)), scores.own_fold, lots)
    is_unlabeled = ~is_known[order]
    return Bunch(
        ranking=rank(order[is_unlabeled], scores.margins, lots),
        fair_ranking=order[is_unlabeled],
        held_out_ranks=is_unlabeled.cumsum()[~is_unlabeled],
        prior=prior,
    )


def rank(rows: IndexArray, margins: FloatArray, lots: IndexArray) -> IndexArray:
    """Sort rows, best first. Ties go by lot, as a table may be sorted by label."""
    return rows[np.lexsort([lots[rows], -margins[rows]])]


def matched_positives(
    estimator: BasePU,
    encoded: Any,
    rows: IndexArray,
    is_known: BoolArray,
    names: pd.Index,
) -> pd.Series:
    """Name the known positive that transport pairs each of `rows` with, if any."""
    partners = estimator._partners(encoded, rows, is_known)
    of_p = estimator._name_positives(names, is_known)
    matched = pd.Series(of_p.to_flat_index()[partners])
    if (partners >= 0).all():
        return matched
    return matched.convert_dtypes().mask(partners < 0)
