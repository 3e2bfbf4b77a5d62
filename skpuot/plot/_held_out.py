"""Read scores off a fitted model, so that they treat P and U alike."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, column_or_1d

from skpuot._utils import (
    BoolArray,
    FloatArray,
    check_reviewed,
    check_rows,
    digests,
    encode,
    last_step,
    parse_labels,
    recognise,
    sketches,
)
from skpuot.pu import PartialWPU


def read_scores(
    y: ArrayLike, scores: ArrayLike, pos_label: object
) -> tuple[BoolArray, FloatArray]:
    """Return the mask of P, and one finite score for each row."""
    values = column_or_1d(scores, dtype=np.float64)
    if not np.isfinite(values).all():
        raise ValueError("The scores hold NaN or infinity.")
    return parse_labels(y, pos_label, n_samples=len(values)).is_positive, values


def held_out_margins(
    estimator: Any, X: Any, y: ArrayLike, reviewed: ArrayLike | None
) -> tuple[PartialWPU, BoolArray, FloatArray]:
    """Return the last step, and the mask of P and the margins of the usable rows.

    A positive that the model was fitted on is its own nearest partner. It gets the
    margin that it had when held out, and only one row of each group of P is used.
    """
    model, X = last_step(estimator), encode(estimator, X)
    if not isinstance(model, PartialWPU):
        raise TypeError(
            "estimator must be a PartialWPU or a Pipeline that ends in one; got "
            f"{model!r}. For another model, pass held-out scores to from_predictions."
        )
    check_is_fitted(model)
    X = check_rows(model, X, reset=False)
    is_own = model._was_fitted_on(X)
    margins = model._held_out_margins(X) if is_own else model._rule(X, model.n_jobs)
    is_labeled, margins = read_scores(y, margins.copy(), model.pos_label_)
    is_labeled &= ~check_reviewed(reviewed, len(margins))

    labeled, seen = np.flatnonzero(is_labeled), model.positive_indices_
    is_independent = np.isin(seen, model._independent_positives)
    order = np.argsort(~is_independent, kind="stable")
    known, first = np.unique(digests(model.positives_)[order], return_index=True)
    stored = np.where(is_independent, model._held_out[seen], np.nan)[order[first]]
    nearest, likeness = recognise(
        X[labeled], known, sketches(model.positives_)[order[first]]
    )
    margins[labeled] = np.where(likeness == 1, stored[nearest], margins[labeled])

    is_usable = ~np.isnan(margins)
    if not is_labeled[is_usable].any():
        raise ValueError(
            "No labeled positive has a held-out score. Pass rows that the model has "
            "not seen, or fit it again."
        )
    return model, is_labeled[is_usable], margins[is_usable]
