"""The user's model inside a search: fitting it, and reading ranks and partners off it.

The steps before the estimator are fitted once, so that a round only fits the estimator.
"""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch

from skpuot._utils import BoolArray, FloatArray, IndexArray
from skpuot.pu import PartialGWPU, PartialWPU


def last_step(model: BaseEstimator) -> PartialWPU | PartialGWPU:
    """Return the PU estimator that `model` is, or ends in."""
    if isinstance(model, Pipeline):
        return last_step(model[-1])
    if not isinstance(model, PartialWPU | PartialGWPU):
        raise TypeError(
            "model must be a PartialWPU, a PartialGWPU or a Pipeline that ends in one; "
            f"got {model!r}."
        )
    return model


def outside_positives(model: BaseEstimator) -> Any:
    """Return P if it is a parameter of the model and not among the rows of X."""
    return getattr(last_step(model), "positives", None)


def fit_encoder(model: BaseEstimator, X: Any, y: Any) -> tuple[BaseEstimator, Any]:
    """Fit the steps before the last. Return the model, and what they make of X."""
    if not isinstance(model, Pipeline):
        return model, X
    encoder = model[:-1]
    rows = encoder.fit_transform(X, y) if len(encoder) else X
    last, rows = fit_encoder(model[-1], rows, y)
    return _with_steps(model, encoder.steps, last), rows


def encode(model: BaseEstimator, X: Any) -> Any:
    """Return X as the last step sees it."""
    if not isinstance(model, Pipeline):
        return X
    return encode(model[-1], model[:-1].transform(X) if len(model) > 1 else X)


def fit_last_step(
    model: BaseEstimator, rows: Any, y: Any, reviewed: BoolArray, groups: Any
) -> BaseEstimator:
    """Return a new model, so that one that was handed out stays as it is."""
    if isinstance(model, Pipeline):
        last = fit_last_step(model[-1], rows, y, reviewed, groups)
        return _with_steps(model, model.steps[:-1], last)
    if isinstance(model, PartialGWPU) and hasattr(model, "classes_"):
        return copy(model)._refit(rows, y, reviewed)
    given = {"groups": groups, "reviewed": reviewed if reviewed.any() else None}
    params = {name: value for name, value in given.items() if value is not None}
    return clone(model).fit(rows, y, **params)


def _with_steps(
    pipeline: Pipeline, first: list[tuple[str, Any]], last: BaseEstimator
) -> Pipeline:
    pipeline = copy(pipeline)
    pipeline.steps = [*first, (pipeline.steps[-1][0], last)]
    return pipeline


def training_margins(model: BaseEstimator, rows: Any) -> FloatArray:
    """Return the margin of every row of X."""
    return last_step(model)._margin(rows)


def fresh_margins(model: BaseEstimator, X: Any) -> FloatArray:
    """Score raw rows as if all were new, so that a row and its altered copy compare."""
    estimator = copy(last_step(model))
    if guide := getattr(estimator, "guide_", None):
        estimator.guide_ = Bunch(**{k: v for k, v in guide.items() if k != "memory"})
    return estimator._margin(encode(model, X))


def probabilities(
    model: BaseEstimator, margins: FloatArray, is_known: BoolArray
) -> FloatArray:
    """Return the chance that rows of U with these margins are positive."""
    estimator = last_step(model)
    chances = estimator._probability(margins)
    if getattr(estimator, "population", None) != "all":
        return chances
    # The model's odds count the known positives too, and these rows are none of them.
    n_hidden = estimator.prior_ * np.sum(~is_known)
    hidden = chances * n_hidden / (n_hidden + is_known.sum())
    return hidden / (hidden + 1 - chances)


def held_out_margins(model: BaseEstimator, n_rows: int) -> FloatArray:
    """Return the margins that rows of P would have had in U, and NaN for the others."""
    return getattr(last_step(model), "_held_out_margins", np.full(n_rows, np.nan))


def first_impression(
    model: BaseEstimator, margins: FloatArray, is_known: BoolArray, lots: IndexArray
) -> Bunch:
    """Return what counting needs of the model that has seen no review.

    A guide scores U by more models than P, so hidden positives rank higher than known
    ones. P is therefore placed in a `fair_ranking`, by models that saw neither.
    """
    margins = np.where(is_known, held_out_margins(model, len(margins)), margins)
    fair = getattr(last_step(model), "_fair_rewards", None)
    scores = margins if fair is None else fair
    order = rank(np.flatnonzero(~np.isnan(margins)), scores, lots)
    is_unlabeled = ~is_known[order]
    return Bunch(
        ranking=rank(order[is_unlabeled], margins, lots),
        fair_ranking=order[is_unlabeled],
        held_out_ranks=is_unlabeled.cumsum()[~is_unlabeled],
        prior=last_step(model).prior_,
    )


def rank(rows: IndexArray, margins: FloatArray, lots: IndexArray) -> IndexArray:
    """Sort rows, best first. Ties go by lot, as a table may be sorted by label."""
    return rows[np.lexsort([lots[rows], -margins[rows]])]


def matched_positives(
    model: BaseEstimator,
    encoded: Any,
    rows: IndexArray,
    is_known: BoolArray,
    names: pd.Index,
) -> pd.Series:
    """Name the known positive that transport pairs each of `rows` with, if any."""
    estimator, positives = last_step(model), outside_positives(model)
    flows = estimator.plan_[(~is_known).cumsum()[rows] - 1]
    partners = np.where(flows.sum(axis=1) > 0, flows.argmax(axis=1), -1)
    if positives is None:
        partners = np.where(partners < 0, -1, np.flatnonzero(is_known)[partners])
    elif isinstance(positives, pd.DataFrame):
        names = positives.index
    else:
        names = pd.RangeIndex(flows.shape[1])
    is_unmoved = partners < 0
    if is_unmoved.any() and hasattr(estimator, "_best_partners"):
        unmoved = take_rows(encoded, rows[is_unmoved])
        partners[is_unmoved] = estimator._best_partners(unmoved)
    matched = pd.Series(names.to_flat_index()[partners])
    if (partners >= 0).all():
        return matched
    return matched.convert_dtypes().mask(partners < 0)


def take_rows(X: Any, rows: IndexArray) -> Any:
    """Return some rows of a frame, an array, a sparse matrix or a list."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if hasattr(X, "tocsr"):
        return X.tocsr()[rows]
    if hasattr(X, "column_names"):
        return X.take(rows)
    return X[rows] if hasattr(X, "shape") else [X[row] for row in rows]
