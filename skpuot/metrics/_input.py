"""A metric's labels and weights, and whether the labels have the right roles.

A metric sees no model, so it cannot ask which label that took for the positives.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skpuot._utils import (
    FloatArray,
    PULabels,
    check_real,
    check_row_order,
    check_sample_weight,
    parse_labels,
)

# Past this share, the other rows are too few for `check_roles` to see a swap.
_NEARLY_ALL = 0.95
_WHAT_TO_SET = "Set pos_label to the label of the positives, or use make_pu_scorer."


def read_input(
    y: ArrayLike, pos_label: object, sample_weight: ArrayLike | None, **judged: Any
) -> tuple[PULabels, FloatArray]:
    """Return the labels and the weights. Of what is `judged`, the order is checked."""
    check_row_order(y=y, **judged, sample_weight=sample_weight)
    weights = check_sample_weight(sample_weight, np.size(y))
    labels = parse_labels(y, pos_label, sample_weight=weights, may_guess=False)
    is_word = isinstance(labels.pos_label, str)
    if pos_label is None and not is_word and labels.is_positive.mean() > _NEARLY_ALL:
        raise ValueError(
            f"{labels.pos_label!r} is read as the positive label, but it marks nearly "
            f"all rows, as the pool's label would. {_WHAT_TO_SET}"
        )
    return labels, weights


def check_roles(labels: PULabels, of_p: float, of_u: float, prior: float) -> None:
    """Refuse a P that looks like the pool, given the shares of P and U found."""
    prior = check_real(prior, "prior", low=0, high=1, closed="right")
    n_u = np.sum(~labels.is_positive)
    # U's hidden positives alone would be found this often, if the roles are right.
    expected = prior * of_p * n_u
    if labels.is_positive.sum() > n_u and of_u * n_u < expected - 3 * np.sqrt(expected):
        raise ValueError(
            f"{labels.pos_label!r} is read as the positive label, but it marks most "
            f"rows, and too few of the others are found for this prior. {_WHAT_TO_SET}"
        )
