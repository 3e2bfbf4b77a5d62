"""A linear ranking for finding the last positives among very many columns.

The guide blends its learners to get the top of the list right, and scores each row by
models that saw only part of the data. On text, one strongly regularised ridge on all
rows brings the last positives sooner, for a small part of a fit's time. It cannot see
thresholds or interactions, so it must keep up with the model on held-out positives.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge
from sklearn.utils import Bunch, get_tags

from skpuot._utils import (
    FloatArray,
    IndexArray,
    Matrix,
    check_rows,
    load_rows,
    row_blocks,
    row_bytes,
)
from skpuot.review._ledger import POSITIVE, is_open

_MIN_COLUMNS = 1_000
_MAX_POSITIVES, _MAX_OTHERS, _MAX_BYTES = 2_000, 20_000, 2**27
_N_FOLDS = 5
# The ridge gives way once it ranks the positives lower by this many standard errors.
_MAX_LAG = 2.0


def suits_ridge(estimator: BaseEstimator, encoded: Any) -> bool:
    """Whether the rows are wide, and the user left the choice of learner open."""
    if getattr(estimator, "guide", None) != "auto":
        return False
    tags = get_tags(estimator).input_tags
    width = encoded.shape[1] if hasattr(encoded, "shape") else len(encoded[0])
    return width > _MIN_COLUMNS and not (tags.pairwise or tags.allow_nan)


class RidgeRanker:
    """The positives so far against all other rows. `lots` is a random order of X."""

    def __init__(
        self, estimator: BaseEstimator, encoded: Any, ledger: Bunch, lots: IndexArray
    ) -> None:
        self._estimator, self._ledger = estimator, ledger
        self._X = check_rows(estimator, encoded, reset=False)
        self._is_positive = ledger.is_known | (ledger.answers == POSITIVE)
        n_others = min(_MAX_OTHERS, max(_MAX_BYTES // (row_bytes(self._X) + 1), 1_000))
        self._positives = lots[self._is_positive[lots]][:_MAX_POSITIVES]
        self._others = lots[~self._is_positive[lots]][: int(n_others)]
        self._penalty = _spread(load_rows(self._X, self._others))

    def scores(self) -> FloatArray:
        """Return a score for each row of X."""
        slopes = self._slopes(np.append(self._positives, self._others))
        blocks = row_blocks(len(self._is_positive), row_bytes(self._X))
        return np.concatenate([load_rows(self._X, rows) @ slopes for rows in blocks])

    def keeps_up(self, margins: FloatArray, groups: Any) -> bool:
        """Whether held-out positives rank about as high as by the model's `margins`."""
        rows = np.append(self._positives, self._others)
        keys = rows if groups is None else np.ravel(np.asarray(groups, object))[rows]
        codes = pd.factorize(keys)[0]
        folds = np.where(codes < 0, np.arange(len(rows)), codes) % _N_FOLDS
        # Rows that were read are no yardstick: one of the two rankings chose them.
        pool = self._others[is_open(self._ledger)[self._others]][:2_000]
        is_judge = self._is_positive[rows] & ~np.isnan(margins[rows])
        lags = []
        for fold in np.unique(folds[is_judge]):
            taught, judges = rows[folds != fold], rows[is_judge & (folds == fold)]
            if len(pool) and 0 < self._is_positive[taught].sum() < len(taught):
                both = np.append(judges, pool)
                scores = load_rows(self._X, both) @ self._slopes(taught)
                own, rival = (_depths(s, len(judges)) for s in (scores, margins[both]))
                lags += list(own - rival)
        if len(lags) < 2:
            return True
        return bool(np.mean(lags) <= _MAX_LAG * np.std(lags) / np.sqrt(len(lags) - 1))

    def _slopes(self, rows: IndexArray) -> FloatArray:
        # Both sides weigh as much as the positives, so few of them get a smooth model.
        target = self._is_positive[rows]
        weights = np.where(target, 1, target.sum() / np.sum(~target))
        ridge = Ridge(self._penalty, solver="lsqr", tol=1e-3, max_iter=200)
        return ridge.fit(load_rows(self._X, rows), target, weights).coef_


def _spread(X: Matrix) -> float:
    """Return the total variance, in which a few loud columns count for no more."""
    squares = X.multiply(X) if sparse.issparse(X) else X**2
    variances = np.ravel(squares.mean(axis=0)) - np.ravel(X.mean(axis=0)) ** 2
    variances = variances[variances > 0]
    if not len(variances):
        return 1.0
    return float(variances.clip(max=20 * np.quantile(variances, 0.9)).sum())


def _depths(scores: FloatArray, n_first: int) -> FloatArray:
    """Return, for each of the first scores, the share of the later ones above it."""
    above = rankdata(-scores)[:n_first] - rankdata(-scores[:n_first])
    return above / (len(scores) - n_first)
