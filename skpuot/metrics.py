"""Judge a classifier with no labeled negatives.

Every function takes PU labels. They all assume that the labeled positives are a
random sample of the positives, and rows that the model did not see in training.
`prior` is the share of positives among the unlabeled rows.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.metrics import make_scorer, roc_auc_score

from skpuot._utils import (
    check_choice,
    check_real,
    check_sample_weight,
    parse_labels,
    read_labels,
)

__all__ = [
    "lee_liu_score",
    "make_pu_scorer",
    "pu_accuracy_score",
    "pu_f1_score",
    "pu_g_score",
    "pu_precision_score",
    "pu_recall_score",
    "pu_roc_auc_score",
]


def pu_g_score(
    y: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return sqrt(precision * recall) against the labels as given.

    This is the estimators' `score`. It needs no prior, and on PU labels it ranks
    models as the G-measure on the true labels would.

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
    weights = check_sample_weight(sample_weight, np.size(y))
    classes, positive, in_p = parse_labels(y, pos_label, sample_weight=weights)
    area = roc_auc_score(in_p, y_score, sample_weight=weights)
    if area < 0.5 and positive == classes[0]:
        warnings.warn(
            f"The scores are lower for the positive label, {positive!r}. It sorts "
            "first, and a classifier scores the label that sorts last. Negate "
            f"them, give make_scorer pos_label={positive!r}, or use make_pu_scorer.",
            UserWarning,
            stacklevel=2,
        )
    return float(np.clip((area - prior / 2) / (1 - prior), 0, 1))


_WITHOUT_PRIOR = {"g": pu_g_score, "lee_liu": lee_liu_score, "recall": pu_recall_score}
_WITH_PRIOR = {
    "accuracy": pu_accuracy_score,
    "f1": pu_f1_score,
    "precision": pu_precision_score,
    "roc_auc": pu_roc_auc_score,
}


def make_pu_scorer(
    name: str = "g", *, prior: float | None = None, pos_label: object = None
) -> "_PUScorer":
    """Make a `scoring` argument for any classifier that is fitted on PU labels.

    Parameters
    ----------
    name : {"g", "lee_liu", "recall", "precision", "f1", "accuracy", "roc_auc"}
        The metric of this module.
    prior : float, default=None
        Share of positives among the unlabeled rows; the last four metrics need it.
        It is fixed here, not read from the model, so that scores can be compared.
    pos_label : label, default=None
        The label of the positives. By default it is the model's, also inside a
        Pipeline or a search, and otherwise the one that `y` makes plain.
        ``TunedThresholdClassifierCV`` shows a scorer no model, so there only `y` tells.

    Returns
    -------
    callable
        ``scorer(estimator, X, y, sample_weight=None)``; higher is better. It can stand
        wherever a result of :func:`sklearn.metrics.make_scorer` can. With metadata
        routing it asks for `sample_weight`, until ``set_score_request`` is called.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> from sklearn.linear_model import LogisticRegression
    >>> from skpuot.datasets import make_pu_blobs
    >>> from skpuot.metrics import make_pu_scorer
    >>> X, y, _ = make_pu_blobs(prior=0.3, random_state=0)
    >>> scorer = make_pu_scorer("roc_auc", prior=0.3)
    >>> scores = cross_val_score(LogisticRegression(), X, y, scoring=scorer)
    >>> bool(scores.mean() > 0.9)
    True
    """
    if check_choice(name, "name", _WITHOUT_PRIOR | _WITH_PRIOR) in _WITH_PRIOR:
        check_real(prior, f"For {name!r}, prior", low=0, high=1, closed="right")
    return _PUScorer(name, prior, pos_label)


@dataclass(eq=False)
class _PUScorer:
    """Stands in for a scorer of scikit-learn's, which cannot see a model's label."""

    name: str
    prior: float | None
    pos_label: object
    requests: dict[str, Any] = field(default_factory=lambda: {"sample_weight": True})

    def __call__(
        self,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        return _score(estimator, X, y, sample_weight, **self._settings())

    def set_score_request(self, **requests: Any) -> Self:
        """Say which metadata to route here, as for any scorer."""
        self._plain_scorer().set_score_request(**requests)  # It checks them.
        self.requests = self.requests | requests
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Copying asks for these before there is any state.
            raise AttributeError(name)
        return getattr(self._plain_scorer(), name)

    def __repr__(self) -> str:
        settings = f"prior={self.prior!r}, pos_label={self.pos_label!r}"
        return f"make_pu_scorer({self.name!r}, {settings})"

    def _settings(self) -> dict[str, Any]:
        return {"name": self.name, "prior": self.prior, "pos_label": self.pos_label}

    def _plain_scorer(self) -> Any:
        scorer = make_scorer(_score_without_model, **self._settings())
        with config_context(enable_metadata_routing=True):
            return scorer.set_score_request(**self.requests)


def _score(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    name: str,
    prior: Any,
    pos_label: object,
) -> float:
    """Score a model. The pickled scorers of release 0.1 name this function."""
    given = _model_pos_label(estimator) if pos_label is None else pos_label
    _, positive, in_p = parse_labels(y, given)
    if name != "roc_auc":
        metric, found = _metric(name, prior), estimator.predict(X)
        return metric(y, found, pos_label=positive, sample_weight=sample_weight)
    if hasattr(estimator, "decision_function"):
        scores = estimator.decision_function(X)
    else:
        scores = estimator.predict_proba(X)[:, 1]
    scores = scores if estimator.classes_[1] == positive else -scores
    return pu_roc_auc_score(in_p, scores, prior=prior, sample_weight=sample_weight)


def _score_without_model(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    name: str,
    prior: float | None,
    pos_label: object,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Score the labels that one threshold gives."""
    _, positive, in_p = parse_labels(y_true, pos_label)
    if pos_label is None and in_p.mean() > 0.5:
        warnings.warn(
            f"Taking {positive!r} for the positive label, although it marks most rows. "
            "The model's label cannot be seen here, so give make_pu_scorer pos_label.",
            UserWarning,
            stacklevel=2,
        )
    metric, is_found = _metric(name, prior), np.asarray(y_pred) == positive
    return metric(in_p, is_found, pos_label=True, sample_weight=sample_weight)


def _metric(name: str, prior: Any) -> Callable[..., float]:
    return _WITHOUT_PRIOR.get(name) or partial(_WITH_PRIOR[name], prior=prior)


def _model_pos_label(model: Any) -> object:
    """Return the positive label of a model, or of the last part of it that has one."""
    model = getattr(model, "best_estimator_", model)
    for name in "pos_label_", "pos_label":
        if (label := getattr(model, name, None)) is not None:
            return label
    parts = model.get_params().values() if isinstance(model, BaseEstimator) else ()
    labels = (
        _model_pos_label(part)
        for part in reversed([*parts])
        if isinstance(part, BaseEstimator)
    )
    return next((label for label in labels if label is not None), None)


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
    weights = check_sample_weight(sample_weight, np.size(y))
    classes, positive, in_p = parse_labels(y, pos_label, sample_weight=weights)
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
    if prior is not None and pos_label is None and in_p.mean() > 0.5:
        prior = check_real(prior, "prior", low=0, high=1, closed="right")
        # U's hidden positives alone would be found this often, if the roles are right.
        expected = prior * found.of_positives * (~in_p).sum()
        if is_found[~in_p].sum() < expected - 3 * np.sqrt(expected):
            warnings.warn(
                f"Taking {positive!r} for the positive label, but it marks most rows, "
                "and too few of the others are found for this prior. If the roles are "
                "the other way round, set pos_label, or use make_pu_scorer.",
                UserWarning,
                stacklevel=3,
            )
    return found
