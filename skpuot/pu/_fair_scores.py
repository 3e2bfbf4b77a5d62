"""Score any table by a fitted model, so that P and U are treated alike."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import (
    BoolArray,
    FloatArray,
    Recogniser,
    check_reviewed,
    check_rows,
    parse_labels,
)
from skpuot.pu._partial_w import PartialWPU


class FairScores(NamedTuple):
    """The mask of P, the margins and the probabilities of the rows that have them."""

    is_labeled: BoolArray
    margins: FloatArray
    probabilities: FloatArray


def fair_scores(
    model: PartialWPU, X: Any, y: ArrayLike, reviewed: ArrayLike | None
) -> FairScores:
    """Give the rows that the model has seen their held-out scores.

    A positive that the model was fitted on is its own nearest partner, so its plain
    score is too high. Only one row of each group of P is kept.
    """
    check_is_fitted(model)
    X, held_out = check_rows(model, X, reset=False), model._held_out
    is_own = held_out.is_of(X)
    margins = (
        model._held_out_margins(X).copy() if is_own else model._rule(X, model.n_jobs)
    )
    is_labeled = parse_labels(y, model.pos_label_, n_samples=len(margins)).is_positive
    is_labeled &= ~check_reviewed(reviewed, len(margins))

    labeled, seen = np.flatnonzero(is_labeled), model.positive_indices_
    is_independent = np.isin(seen, held_out.independent_positives)
    recogniser, first = Recogniser.fit(model.positives_, is_preferred=is_independent)
    stored = np.where(is_independent, held_out.margins[seen], np.nan)[first]
    nearest, likeness = recogniser(X[labeled])
    margins[labeled] = np.where(likeness == 1, stored[nearest], margins[labeled])

    is_usable = ~np.isnan(margins)
    if not is_labeled[is_usable].any():
        raise ValueError(
            "No labeled positive has a held-out score. Pass rows that the model has "
            "not seen, or fit it again."
        )
    margins = margins[is_usable]
    return FairScores(is_labeled[is_usable], margins, model._probability(margins))
