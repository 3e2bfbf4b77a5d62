"""Read scores off a fitted model, so that they treat P and U alike."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import column_or_1d

from skpuot._utils import (
    BoolArray,
    FloatArray,
    check_row_order,
    encode,
    last_step,
    parse_labels,
)
from skpuot.pu import FairScores, PartialWPU, fair_scores


def read_scores(
    y: ArrayLike, scores: ArrayLike, pos_label: object
) -> tuple[BoolArray, FloatArray]:
    """Return the mask of P, and one finite score for each row."""
    values = column_or_1d(scores, dtype=np.float64)
    if not np.isfinite(values).all():
        raise ValueError("The scores hold NaN or infinity.")
    return parse_labels(y, pos_label, n_samples=len(values)).is_positive, values


def score_by_model(
    estimator: Any, X: Any, y: ArrayLike, reviewed: ArrayLike | None
) -> tuple[PartialWPU, FairScores]:
    """Return the last step, and its scores of the rows."""
    model = last_step(estimator)
    if not isinstance(model, PartialWPU):
        raise TypeError(
            "estimator must be a PartialWPU or a Pipeline that ends in one; got "
            f"{model!r}. For another model, pass held-out scores to from_predictions."
        )
    check_row_order(X, y=y, reviewed=reviewed)
    return model, fair_scores(model, encode(estimator, X), y, reviewed)
