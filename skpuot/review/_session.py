"""One search of a pool: what was asked, what was answered, and the model of both."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from skpuot._utils import IndexArray, Seed, check_integer, parse_labels
from skpuot.review._answers import read_answers, row_names


class Review:
    """Check the likeliest rows, and learn from the answers."""

    def __init__(
        self,
        model: BaseEstimator,
        X: Any,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        random_state: Seed = None,
    ) -> None:
        self._names = row_names(X)
        self._model = clone(model)
        is_pipeline = isinstance(model, Pipeline)
        self._estimator = self._model[-1] if is_pipeline else self._model
        self._rows = self._model[:-1].fit_transform(X, y) if is_pipeline else X
        self._fit_params = {} if groups is None else {"groups": groups}
        n_rows = len(self._names)
        if getattr(self._estimator, "positives", None) is None:
            labels = parse_labels(y, self._estimator.pos_label, n_samples=n_rows)
        else:
            labels = np.array([0, 1]), 1, np.zeros(n_rows, dtype=bool)
        self._classes, self._pos_label, self._is_known = labels
        self._answers = np.full(n_rows, -1, dtype=np.int8)
        self._is_stale = True

    @property
    def model_(self) -> BaseEstimator:
        """The model fitted on all that is known now."""
        if self._is_stale:
            y, reviewed = self._labels()
            estimator = self._estimator
            if hasattr(estimator, "_refit") and hasattr(estimator, "classes_"):
                estimator._refit(self._rows, y, reviewed)
            elif reviewed.any():
                estimator.fit(self._rows, y, reviewed=reviewed, **self._fit_params)
            else:
                estimator.fit(self._rows, y, **self._fit_params)
            self._is_stale = False
        return self._model

    def shortlist(self, n: int) -> pd.DataFrame:
        """Return the best unreviewed rows."""
        rows = self._ranking()[: check_integer(n, "n")]
        chances = self._estimator.predict_proba(self._rows)
        probability = chances[rows, self._estimator._positive_index]
        return pd.DataFrame({"probability": probability}, index=self._names[rows])

    def suggest(self, n: int) -> pd.Index:
        """Return the rows to check next."""
        rows = self._ranking()[: check_integer(n, "n")]
        if hasattr(self._estimator, "_suggest"):
            rows = self._estimator._suggest(self._rows, *self._labels(), len(rows))
        return self._names[rows]

    def record(self, labels: Any) -> None:
        """Take answers, as a Series or dict from row to true or false."""
        rows, is_positive = read_answers(labels, self._names)
        self._answers[rows] = is_positive
        self._is_stale = True

    def _labels(self) -> tuple[Any, Any]:
        is_positive = self._is_known | (self._answers == 1)
        is_second = is_positive == (self._classes[1] == self._pos_label)
        return self._classes[is_second.astype(int)], self._answers >= 0

    def _ranking(self) -> IndexArray:
        _ = self.model_
        rows = np.flatnonzero(~self._is_known & (self._answers < 0))
        return rows[np.argsort(-self._estimator._margin(self._rows)[rows])]
