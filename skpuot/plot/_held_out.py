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
    encode,
    last_step,
    load_rows,
    parse_labels,
    recall,
    remember,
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
    margin that it had when held out, or is left out if it had none.
    """
    model, X = last_step(estimator), encode(estimator, X)
    if not isinstance(model, PartialWPU):
        raise TypeError(
            "estimator must be a PartialWPU or a Pipeline that ends in one; got "
            f"{model!r}. For another model, pass held-out scores to from_predictions."
        )
    check_is_fitted(model)
    is_labeled, margins = read_scores(y, model._margin(X), model.pos_label_)
    is_labeled &= ~check_reviewed(reviewed, len(margins))

    labeled = np.flatnonzero(is_labeled)
    rows = load_rows(check_rows(model, X, reset=False), labeled)
    seen = load_rows(model.positives_, slice(None))
    # Release 0.1 did not store them.
    stored = getattr(model, "_held_out_margins", None)
    if stored is None:
        stored = np.full(len(model.transduction_), np.nan)
    stored = stored[model.positive_indices_]
    if len(labeled):
        is_seen = ~np.isnan(recall(remember(seen, np.zeros(len(stored))), rows))
        margins[labeled[is_seen]] = np.nan
        if len(kept := np.flatnonzero(~np.isnan(stored))):
            held_out = recall(remember(seen[kept], stored[kept]), rows)
            margins[labeled[is_seen]] = held_out[is_seen]

    is_usable = ~np.isnan(margins)
    if not is_labeled[is_usable].any():
        raise ValueError(
            "No labeled positive has a held-out score. Pass rows that the model has "
            "not seen, or fit it again."
        )
    return model, is_labeled[is_usable], margins[is_usable]
