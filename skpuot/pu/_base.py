"""What the PU estimators share: labels in, labels out, and the PU score."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skpuot._storage import Stored
from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    PULabels,
    check_row_order,
    check_sample_weight,
    parse_labels,
    read_labels,
    scored_positives,
)
from skpuot.pu._inference import positive_probability

# Without it, the top few rows win a sweep wherever they hold one more known positive.
_SMALL_SHARE = 0.05


def markedness(
    is_labeled: BoolArray, is_found: BoolArray, weights: FloatArray
) -> float:
    """Return the `score` of some flags; zero if there is no P or no U to compare."""
    sides = weights * is_labeled, weights * ~is_labeled
    if not all(side.any() for side in sides):
        return 0.0
    of_p, of_u = (np.average(is_found, weights=side) for side in sides)
    spread = (of_u + _SMALL_SHARE) * (1 - of_u + _SMALL_SHARE)
    return float((of_p - of_u) * _SMALL_SHARE * (1 + _SMALL_SHARE) / spread)


def count_positives(prior: float, n_unlabeled: float) -> int:
    """Return k, the number of unlabeled rows to select."""
    return max(1, round(prior * n_unlabeled))


class TrainingScores(NamedTuple):
    """One value for each row that a model was fitted on.

    `margins` rank U, and are held out where the model can do that. One row of each
    independent group of P has the margin that it would have had in U, and the rest of P
    has NaN. `own_fold` ranks P and U alike, and is NaN where the margin is.
    `probabilities` are those of a row of U.
    """

    margins: FloatArray
    own_fold: FloatArray
    probabilities: FloatArray


class BasePU(ClassifierMixin, Stored, BaseEstimator, ABC):
    """Base of the PU estimators.

    `fit` sets the attributes below, and `_margin` scores rows. That method and those
    from `_read_labels` to `_name_positives` are all that `Review` may use.
    """

    classes_: NDArray[Any]
    pos_label_: Any
    transduction_: NDArray[Any]
    calibration_: FloatArray
    plan_: Matrix
    prior_: float

    __metadata_request__score: ClassVar = {"reviewed": True}

    @abstractmethod
    def fit(self, X: ArrayLike, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Find the positives among the unlabeled rows."""

    @abstractmethod
    def _margin(self, X: ArrayLike) -> FloatArray:
        """Validate X and score each row alone: above zero is positive, never zero."""

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """Score each row, whatever the other rows are.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to score.

        Returns
        -------
        ndarray of shape (n_samples,)
            Above zero means ``classes_[1]``, as everywhere in scikit-learn. So where
            the positive label sorts first, positives have the *low* scores.
        """
        check_is_fitted(self)
        margin = self._margin(X)
        return margin if self._positive_index == 1 else -margin

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Label each row, whatever the other rows are.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to label. For the training rows, `transduction_` is the better answer.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`; the unlabeled rows' label stands for negative.
        """
        is_second_class = self.decision_function(X) > 0
        return self.classes_[is_second_class.astype(np.intp)]

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Return each row's chance of being negative and of being positive.

        This is not the chance of being labeled. It is calibrated from the PU labels
        and `prior_` alone, by default for rows drawn like the unlabeled ones.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to score.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            Columns in the order of `classes_`. `predict` calls a row positive above
            a chance that need not be 0.5.
        """
        check_is_fitted(self)
        chance = self._probability(self._margin(X))
        columns = [1 - chance, chance]
        return np.column_stack(columns if self._positive_index else columns[::-1])

    def fit_predict(
        self,
        X: ArrayLike,
        y: Any = None,
        sample_weight: ArrayLike | None = None,
        **params: Any,
    ) -> NDArray[Any]:
        """Fit, and return `transduction_`.

        Parameters
        ----------
        X, y, sample_weight, **params
            As for `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            A label for every training row.
        """
        self.fit(X, y, sample_weight=sample_weight, **params)
        return self.transduction_.copy()

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        reviewed: ArrayLike | None = None,
    ) -> float:
        """Return how much richer in positives the flagged rows are than the others.

        If the share r of P is flagged and the share q of U, that difference, known as
        markedness, is proportional to ``(r - q) / (q * (1 - q))``. It peaks where the
        flags match the positives, and is zero for random flags, however many. Here 0.05
        is added to both q and 1 - q, so that a few rows cannot win by luck.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to label.
        y : array-like of shape (n_samples,)
            True or PU labels, with the positive label used in `fit`.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.
        reviewed : array-like of shape (n_samples,), default=None
            True for the rows of U that were checked, which count as unlabeled whatever
            their label. With metadata routing, it is asked for by default. A model
            that was fitted with reviews refuses to score without it.

        Returns
        -------
        float
            Higher is better. The scale is such that perfect flags get 1 on true labels.
            On PU labels they get less, the more positives U hides.
        """
        check_row_order(X, y=y, sample_weight=sample_weight, reviewed=reviewed)
        is_found = self.predict(X) == self.pos_label_
        labels, classes = read_labels(y, len(is_found))
        seen, known = classes.tolist(), self.classes_.tolist()
        if self.pos_label_ not in seen and not set(seen) <= {*known, 0, -1}:
            raise ValueError(
                f"y holds {seen}, but fit's positive label was {self.pos_label_!r}."
            )
        is_positive = scored_positives(labels == self.pos_label_, reviewed, [self])
        weights = check_sample_weight(sample_weight, len(labels))
        return markedness(is_positive, is_found, weights)

    def _read_labels(self, y: ArrayLike | None, n_rows: int) -> PULabels:
        """Return the two labels and the mask of P, before any fit or review."""
        return parse_labels(y, self.pos_label, n_samples=n_rows)

    def _refit(self, X: ArrayLike, y: ArrayLike, **params: Any) -> Self:
        """Return a new fitted model. If this one is fitted, it was on the same X."""
        return clone(self).fit(X, y, **params)

    def _training_scores(self, X: ArrayLike, is_labeled: BoolArray) -> TrainingScores:
        """Score X, which is what the model was fitted on."""
        margins = self._margin(X)
        of_u = np.where(is_labeled, np.nan, margins)
        return TrainingScores(of_u, of_u, self._probability(margins))

    def _informative_rows(self, is_reviewed: BoolArray, n: int) -> IndexArray:
        """Return up to `n` open training rows to check before the best ones."""
        return np.empty(0, np.intp)

    def _partners(
        self, X: ArrayLike, rows: IndexArray, is_labeled: BoolArray
    ) -> IndexArray:
        """Return the place in P of the partner of some training rows of U, or -1."""
        flows = self.plan_[(~is_labeled).cumsum()[rows] - 1]
        return np.where(flows.sum(axis=1) > 0, flows.argmax(axis=1), -1)

    def _name_positives(self, names: pd.Index, is_labeled: BoolArray) -> pd.Index:
        """Return the names of the rows of P, given those of the training rows."""
        return names[is_labeled]

    def _probability(self, margins: FloatArray) -> FloatArray:
        return positive_probability(margins, self.calibration_)

    @property
    def _positive_index(self) -> int:
        return self.classes_.tolist().index(self.pos_label_)

    def _to_labels(self, is_positive: BoolArray) -> NDArray[Any]:
        positive = self._positive_index
        return self.classes_[np.where(is_positive, positive, 1 - positive)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags
