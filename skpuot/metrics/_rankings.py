"""Metrics of scores, which all follow from the ROC curve of P against U."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import auc, roc_curve

from skpuot._utils import FloatArray, PULabels, check_real
from skpuot.metrics._input import check_roles, read_input


def pu_roc_auc_score(
    y: ArrayLike,
    y_score: ArrayLike,
    *,
    prior: float,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Estimate the area under the ROC curve of positives against negatives.

    The positives hidden in U pull the area of P against U towards one half; this
    undoes that.

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        PU labels.
    y_score : array-like of shape (n_samples,)
        Scores, higher for positives. Those of a `decision_function` are higher for the
        label that sorts last, so negate them where the positive label sorts first.
        There, scores that may be the other label's are refused.
    prior : float in (0, 1)
        Share of positives among the unlabeled rows.
    pos_label : label, default=None
        The label of the positives, where `y` does not make it plain.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.

    Returns
    -------
    float
        Between 0 and 1.

    Examples
    --------
    >>> from skpuot.metrics import pu_roc_auc_score
    >>> pu_roc_auc_score([1, 1, 0, 0, 0, 0], [5, 3, 4, 2, 1, 0], prior=0.25)
    1.0
    """
    prior = check_real(prior, "prior", low=0, high=1, closed="neither")
    of_u, of_p, _ = _shares_above(y, y_score, pos_label, sample_weight)
    return float(np.clip((auc(of_u, of_p) - prior / 2) / (1 - prior), 0, 1))


def pu_average_precision_score(
    y: ArrayLike,
    y_score: ArrayLike,
    *,
    prior: float,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Estimate the average precision of the ranking of the unlabeled rows.

    It is the precision of :func:`pu_precision_recall_curve` at each labeled positive,
    on average. A ranking by chance scores the prior.

    Parameters
    ----------
    y, y_score, pos_label, sample_weight
        As for :func:`pu_roc_auc_score`.
    prior : float in (0, 1]
        Share of positives among the unlabeled rows.

    Returns
    -------
    float
        Between 0 and 1.

    Examples
    --------
    >>> from skpuot.metrics import pu_average_precision_score
    >>> pu_average_precision_score([1, 1, 0, 0, 0, 0], [5, 1, 4, 2, 0, 0], prior=0.25)
    0.75
    """
    of_u, of_p, _ = _shares_above(y, y_score, pos_label, sample_weight, prior)
    return float(np.diff(of_p) @ _precisions(of_u, of_p, prior)[1:])


def pu_precision_recall_curve(
    y: ArrayLike,
    y_score: ArrayLike,
    *,
    prior: float,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Estimate precision and recall on the unlabeled rows, at every threshold.

    The results are laid out as those of :func:`sklearn.metrics.precision_recall_curve`,
    so :class:`sklearn.metrics.PrecisionRecallDisplay` can draw them.

    Parameters
    ----------
    y, y_score, pos_label, sample_weight
        As for :func:`pu_roc_auc_score`.
    prior : float in (0, 1]
        Share of positives among the unlabeled rows.

    Returns
    -------
    precision, recall : ndarray of shape (n_thresholds + 1,)
        Those of the rows that score at least each threshold, and last 1 and 0. The
        precision is 1 where no unlabeled row scores that high.
    thresholds : ndarray of shape (n_thresholds,)
        The distinct scores, in rising order.

    Examples
    --------
    >>> from skpuot.metrics import pu_precision_recall_curve
    >>> y, y_score = [1, 1, 0, 0, 0, 0], [2, 1, 2, 1, 0, 0]
    >>> precision, recall, thresholds = pu_precision_recall_curve(y, y_score, prior=0.4)
    >>> precision
    array([0.4, 0.8, 0.8, 1. ])
    >>> recall
    array([1. , 1. , 0.5, 0. ])
    """
    of_u, of_p, thresholds = _shares_above(y, y_score, pos_label, sample_weight, prior)
    return _precisions(of_u, of_p, prior)[::-1], of_p[::-1], thresholds[:0:-1]


def pu_lift_score(
    y: ArrayLike,
    y_score: ArrayLike,
    *,
    top: float = 0.05,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Estimate how many times richer in positives the top of U is than all of U.

    It is the share of P above the cut that takes the share `top` of U, over `top`, and
    needs no prior. Rows that tie at the cut count in part.

    Parameters
    ----------
    y, y_score, pos_label, sample_weight
        As for :func:`pu_roc_auc_score`.
    top : float in (0, 1], default=0.05
        The share of the unlabeled rows that would be taken.

    Returns
    -------
    float
        Between 0 and ``1 / top``. A ranking by chance scores 1.

    Examples
    --------
    >>> from skpuot.metrics import pu_lift_score
    >>> pu_lift_score([1, 1, 0, 0, 0, 0], [5, 1, 4, 2, 0, 0], top=0.25)
    2.0
    """
    top = check_real(top, "top", low=0, high=1, closed="right")
    of_u, of_p, _ = _shares_above(y, y_score, pos_label, sample_weight)
    return float(np.interp(top, of_u, of_p) / top)


def _shares_above(
    y: ArrayLike,
    y_score: ArrayLike,
    pos_label: object,
    sample_weight: ArrayLike | None,
    prior: float | None = None,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the shares of U and of P that reach each score, from infinity down."""
    labels, weights = read_input(y, pos_label, sample_weight, y_score=y_score)
    of_u, of_p, thresholds = roc_curve(
        labels.is_positive, y_score, sample_weight=weights, drop_intermediate=False
    )
    if labels.pos_label == labels.classes[0]:
        _check_direction(labels, weights, auc(of_u, of_p), pos_label is not None)
    if prior is not None and pos_label is None:
        middle = of_p.searchsorted(0.5)
        check_roles(labels, of_p[middle], of_u[middle], prior)
    return of_u, of_p, thresholds


def _check_direction(
    labels: PULabels, weights: FloatArray, area: float, is_named: bool
) -> None:
    """Refuse scores that may be those of U's label, which sorts last.

    `make_scorer` passes those, unless it is told of `pos_label`. So a label that was
    not named needs clear evidence for its scores, and a named one only none against.
    """
    sides = weights[labels.is_positive], weights[~labels.is_positive]
    by_chance = np.sqrt(sum(w @ w / w.sum() ** 2 for w in sides) / 12)
    positive = labels.pos_label
    if is_named and area < 0.5 - 3 * by_chance:
        raise ValueError(
            f"The scores are lower for the positive label, {positive!r}. It sorts "
            "first, and a classifier scores the label that sorts last, so negate them. "
            f"To judge them as they are, pass y == {positive!r} without pos_label."
        )
    if not is_named and area < 0.5 + 3 * by_chance:
        raise ValueError(
            f"The positive label, {positive!r}, sorts first, and the scores may be "
            "those of the label that sorts last. Use make_pu_scorer, or give "
            f"pos_label={positive!r} to make_scorer. In a direct call, give it to the "
            "metric, and negate the scores of a decision_function."
        )


def _precisions(of_u: FloatArray, of_p: FloatArray, prior: float) -> FloatArray:
    prior = check_real(prior, "prior", low=0, high=1, closed="right")
    hits = np.clip(prior * of_p, prior + of_u - 1, of_u)
    return np.divide(hits, of_u, out=np.ones(len(hits)), where=of_u > 0)
