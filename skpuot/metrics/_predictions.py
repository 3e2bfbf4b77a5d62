"""Metrics of predicted labels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skpuot._utils import check_real, read_labels
from skpuot.metrics._input import check_roles, read_input


def pu_g_score(
    y: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return sqrt(precision * recall) against the labels as given.

    It needs no prior, and on PU labels it ranks models as the G-measure on the true
    labels would. Where the signal is weak, that favours flagging everything.

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        PU labels.
    y_pred : array-like of shape (n_samples,)
        Predicted labels.
    pos_label : label, default=None
        The label of the positives, where `y` does not make it plain.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.

    Returns
    -------
    float
        Between 0 and 1; higher is better.

    Examples
    --------
    >>> from skpuot.metrics import pu_g_score
    >>> pu_g_score([1, 1, 0, 0, 0, 0], [1, 1, 1, 1, 0, 0])
    0.707...
    """
    found = _found_shares(y, y_pred, pos_label, sample_weight)
    return float(np.sqrt(found.lee_liu * found.labeled_share))


def lee_liu_score(
    y: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return recall ** 2 / (share of all rows found), after Lee and Liu (2003).

    It needs no prior, and is proportional to the true precision times recall.

    Parameters
    ----------
    y, y_pred, pos_label, sample_weight
        As for :func:`pu_g_score`.

    Returns
    -------
    float
        At least 0; calling every row positive scores 1.

    Examples
    --------
    >>> from skpuot.metrics import lee_liu_score
    >>> round(lee_liu_score([1, 1, 0, 0, 0, 0], [1, 1, 1, 1, 0, 0]), 2)
    1.5
    """
    return _found_shares(y, y_pred, pos_label, sample_weight).lee_liu


def pu_recall_score(
    y: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Estimate recall as the share of labeled positives found.

    Parameters
    ----------
    y, y_pred, pos_label, sample_weight
        As for :func:`pu_g_score`.

    Returns
    -------
    float
        Between 0 and 1.

    Examples
    --------
    >>> from skpuot.metrics import pu_recall_score
    >>> pu_recall_score([1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0])
    0.5
    """
    return _found_shares(y, y_pred, pos_label, sample_weight).of_positives


def pu_precision_score(
    y: ArrayLike,
    y_pred: ArrayLike,
    *,
    prior: float,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Estimate the share of true positives among the unlabeled rows found.

    Parameters
    ----------
    y, y_pred, pos_label, sample_weight
        As for :func:`pu_g_score`.
    prior : float in (0, 1]
        Share of positives among the unlabeled rows.

    Returns
    -------
    float
        Between 0 and 1; 0 if no unlabeled row is found.

    Examples
    --------
    >>> from skpuot.metrics import pu_precision_score
    >>> pu_precision_score([1, 1, 0, 0, 0, 0], [1, 1, 1, 1, 0, 0], prior=0.25)
    0.5
    """
    found = _found_shares(y, y_pred, pos_label, sample_weight, prior)
    return found.hits(prior) / (found.of_unlabeled or 1.0)


def pu_f1_score(
    y: ArrayLike,
    y_pred: ArrayLike,
    *,
    prior: float,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Estimate the F1 score on the unlabeled rows.

    Parameters
    ----------
    y, y_pred, pos_label, sample_weight
        As for :func:`pu_g_score`.
    prior : float in (0, 1]
        Share of positives among the unlabeled rows.

    Returns
    -------
    float
        Between 0 and 1.

    Examples
    --------
    >>> from skpuot.metrics import pu_f1_score
    >>> pu_f1_score([1, 1, 0, 0, 0, 0], [1, 1, 1, 1, 0, 0], prior=0.25)
    0.666...
    """
    found = _found_shares(y, y_pred, pos_label, sample_weight, prior)
    return 2 * found.hits(prior) / (prior + found.of_unlabeled)


def pu_accuracy_score(
    y: ArrayLike,
    y_pred: ArrayLike,
    *,
    prior: float,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Estimate the accuracy on the unlabeled rows.

    Parameters
    ----------
    y, y_pred, pos_label, sample_weight
        As for :func:`pu_g_score`.
    prior : float in (0, 1]
        Share of positives among the unlabeled rows.

    Returns
    -------
    float
        Between 0 and 1.

    Examples
    --------
    >>> from skpuot.metrics import pu_accuracy_score
    >>> pu_accuracy_score([1, 1, 0, 0, 0, 0], [1, 1, 1, 1, 0, 0], prior=0.25)
    0.75
    """
    found = _found_shares(y, y_pred, pos_label, sample_weight, prior)
    return 2 * found.hits(prior) + 1 - prior - found.of_unlabeled


class _Found(NamedTuple):
    """The shares of P and of U that are called positive, and P's share of all rows."""

    of_positives: float
    of_unlabeled: float
    labeled_share: float

    @property
    def lee_liu(self) -> float:
        share = self.labeled_share
        of_all = share * self.of_positives + (1 - share) * self.of_unlabeled
        return self.of_positives**2 / of_all if of_all else 0.0

    def hits(self, prior: float) -> float:
        """Return the share of U that is positive and found, within what can be."""
        prior = check_real(prior, "prior", low=0, high=1, closed="right")
        fewest = prior + self.of_unlabeled - 1
        return min(max(prior * self.of_positives, fewest), self.of_unlabeled)


def _found_shares(
    y: ArrayLike,
    y_pred: ArrayLike,
    pos_label: object,
    sample_weight: ArrayLike | None,
    prior: float | None = None,
) -> _Found:
    labels, weights = read_input(y, pos_label, sample_weight, y_pred=y_pred)
    classes, positive, in_p = labels
    predicted, seen = read_labels(y_pred)
    if len(predicted) != len(in_p):
        raise ValueError(f"y has {len(in_p)} labels, but y_pred has {len(predicted)}.")
    others = set(seen.tolist()) - {positive}
    if len(others) > 1 or not others <= {*classes.tolist(), 0, -1}:
        raise ValueError(
            f"y_pred holds {seen.tolist()}, but y's labels are {classes.tolist()}."
        )
    is_found = predicted == positive
    found = _Found(
        float(np.average(is_found[in_p], weights=weights[in_p])),
        float(np.average(is_found[~in_p], weights=weights[~in_p])),
        float(np.average(in_p, weights=weights)),
    )
    if prior is not None and pos_label is None:
        check_roles(labels, found.of_positives, found.of_unlabeled, prior)
    return found
