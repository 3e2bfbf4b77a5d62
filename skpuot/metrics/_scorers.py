"""The metrics as scikit-learn's `scoring`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.metrics import make_scorer

from skpuot._storage import Stored
from skpuot._utils import (
    CLEAR_MAJORITY,
    check_choice,
    check_real,
    check_row_order,
    parse_labels,
    scored_positives,
)
from skpuot.metrics._predictions import (
    lee_liu_score,
    pu_accuracy_score,
    pu_f1_score,
    pu_g_score,
    pu_precision_score,
    pu_recall_score,
)
from skpuot.metrics._rankings import (
    pu_average_precision_score,
    pu_lift_score,
    pu_roc_auc_score,
)

_WITHOUT_PRIOR: dict[str, Callable[..., float]] = {
    "g": pu_g_score,
    "lee_liu": lee_liu_score,
    "recall": pu_recall_score,
    "lift": pu_lift_score,
}
_WITH_PRIOR = {
    "accuracy": pu_accuracy_score,
    "f1": pu_f1_score,
    "precision": pu_precision_score,
    "roc_auc": pu_roc_auc_score,
    "average_precision": pu_average_precision_score,
}
_OF_SCORES = "lift", "roc_auc", "average_precision"


def make_pu_scorer(
    name: str = "g", *, prior: float | None = None, pos_label: object = None
) -> "_PUScorer":
    """Make a `scoring` argument for any classifier that is fitted on PU labels.

    Parameters
    ----------
    name : str, default="g"
        The metric of this module: "g", "lee_liu", "recall", "lift", "precision", "f1",
        "accuracy", "roc_auc" or "average_precision". The lift is that of the top 5%.
    prior : float, default=None
        Share of positives among the unlabeled rows; the last five metrics need it.
        It is fixed here, not read from the model, so that scores can be compared.
    pos_label : label, default=None
        The label of the positives. By default it is the model's, also inside a
        Pipeline or a search, and otherwise the one that `y` makes plain.
        ``TunedThresholdClassifierCV`` shows a scorer no model, so there only `y` tells.

    Returns
    -------
    callable
        ``scorer(estimator, X, y, sample_weight=None, *, reviewed=None)``; higher is
        better. It can stand wherever a result of :func:`sklearn.metrics.make_scorer`
        can. Rows that are `reviewed` count as unlabeled, whatever their label. With
        metadata routing it asks for both arguments, unless ``set_score_request`` says
        otherwise.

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
class _PUScorer(Stored):
    """Stands in for a scorer of scikit-learn's, which cannot see a model's label."""

    name: str
    prior: float | None
    pos_label: object
    requests: dict[str, Any] = field(default_factory=dict)

    def __call__(
        self,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        reviewed: ArrayLike | None = None,
    ) -> float:
        settings = self._settings()
        return _score(estimator, X, y, sample_weight, reviewed=reviewed, **settings)

    def set_score_request(self, **requests: Any) -> Self:
        """Say which metadata to route here, as for any scorer."""
        self._plain_scorer().set_score_request(**requests)  # It checks them.
        self.requests = self.requests | requests
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Copying asks for these before there is any state.
            raise AttributeError(name)
        return getattr(self._plain_scorer(), name)

    def __reduce__(self) -> tuple[Any, ...]:
        return make_pu_scorer, (), self.__getstate__()  # This class has no public name.

    def __repr__(self) -> str:
        settings = f"prior={self.prior!r}, pos_label={self.pos_label!r}"
        return f"make_pu_scorer({self.name!r}, {settings})"

    def _settings(self) -> dict[str, Any]:
        return {"name": self.name, "prior": self.prior, "pos_label": self.pos_label}

    def _plain_scorer(self) -> Any:
        scorer = make_scorer(_score_without_model, **self._settings())
        requests = {"sample_weight": True, "reviewed": True} | self.requests
        with config_context(enable_metadata_routing=True):
            return scorer.set_score_request(**requests)


def _score(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    name: str,
    prior: Any,
    pos_label: object,
    reviewed: ArrayLike | None = None,
) -> float:
    """Score a model."""
    check_row_order(X, y=y, sample_weight=sample_weight, reviewed=reviewed)
    models = list(_models_in(estimator))
    labels = [
        getattr(m, key, None) for m in models for key in ("pos_label_", "pos_label")
    ]
    given = next((label for label in [pos_label, *labels] if label is not None), None)
    classes, positive, is_positive = parse_labels(y, given, may_guess=False)
    in_p, metric = scored_positives(is_positive, reviewed, models), _metric(name, prior)
    if name not in _OF_SCORES:
        y = np.where(in_p, positive, classes[classes != positive])
        found = estimator.predict(X)
        return metric(y, found, pos_label=positive, sample_weight=sample_weight)
    if hasattr(estimator, "decision_function"):
        scores = estimator.decision_function(X)
    else:
        scores = estimator.predict_proba(X)[:, 1]
    scores = scores if estimator.classes_[1] == positive else -scores
    return metric(in_p, scores, pos_label=True, sample_weight=sample_weight)


def _score_without_model(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    name: str,
    prior: float | None,
    pos_label: object,
    sample_weight: ArrayLike | None = None,
    reviewed: ArrayLike | None = None,
) -> float:
    """Score the labels that one threshold gives."""
    check_row_order(y=y_true, sample_weight=sample_weight, reviewed=reviewed)
    _, positive, in_p = parse_labels(y_true, pos_label, may_guess=False)
    if pos_label is None and in_p.mean() >= CLEAR_MAJORITY:
        raise ValueError(
            f"{positive!r} is read as the positive label, but it marks most rows. The "
            "model's label cannot be seen here, so give make_pu_scorer pos_label."
        )
    in_p = scored_positives(in_p, reviewed, [])
    metric, is_found = _metric(name, prior), np.asarray(y_pred) == positive
    return metric(in_p, is_found, pos_label=True, sample_weight=sample_weight)


def _metric(name: str, prior: Any) -> Callable[..., float]:
    return _WITHOUT_PRIOR.get(name) or partial(_WITH_PRIOR[name], prior=prior)


def _models_in(model: Any) -> Iterator[Any]:
    """Yield a model and then its parts, the last one first."""
    model = getattr(model, "best_estimator_", model)
    yield model
    if isinstance(model, BaseEstimator):
        # A wrapper keeps the fitted copy of its parameter as `estimator_`.
        parts = [*model.get_params().values(), vars(model).get("estimator_")]
        for part in reversed(parts):
            if isinstance(part, BaseEstimator):
                yield from _models_in(part)
