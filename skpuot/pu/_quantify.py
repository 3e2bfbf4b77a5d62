"""Count the positives in a batch of new rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from skpuot._storage import Stored
from skpuot._utils import (
    FloatArray,
    check_real,
)
from skpuot.pu._batch import shift_to_mean
from skpuot.pu._scored_batch import ScoredBatch


@dataclass(frozen=True)
class BatchEstimate(Stored):
    """How many positives a batch holds: the result of :func:`quantify`.

    Attributes
    ----------
    count : float
        The estimated number of positives.
    low, high : float
        An interval for that number.
    prior : float
        Their estimated share of the batch.
    probabilities : ndarray of shape (n_samples,)
        Each row's chance of being positive, at that share. They sum to `count`.
    labels : ndarray of shape (n_samples,)
        The model's positive label for the ``round(count)`` likeliest rows, and its
        other label for the rest.

    Examples
    --------
    >>> from skpuot import PartialWPU, quantify
    >>> model = PartialWPU(0.5).fit([[0], [1], [2], [9], [8], [1]], [1, 1, 0, 0, 0, 0])
    >>> quantify(model, [[0.5], [9.5], [8.5]]).labels
    array([1, 0, 0])
    """

    count: float
    low: float
    high: float
    prior: float
    probabilities: FloatArray
    labels: NDArray[Any]


def quantify(model: BaseEstimator, X: Any, *, confidence: float = 0.9) -> BatchEstimate:
    """Estimate how many positives a batch of new rows holds.

    Their share may differ from the fitted pool's, so summed probabilities would miss
    it. The batch is read as a mix of the fitted positives and negatives. What no share
    explains is drift. Columns that have moved but tell little, such as a date, are set
    back to their fitted values. If others have moved, the batch is refused.

    Parameters
    ----------
    model : PartialWPU, or a Pipeline or search that ends in one
        A fitted model.
    X : {array-like, sparse matrix, frame} of shape (n_samples, n_features)
        Rows that the model has not seen, as `predict` takes them.
    confidence : float, default=0.9
        How often the interval should hold. It allows for the size of the batch, for the
        few known positives, and for an estimated prior.

    Returns
    -------
    BatchEstimate
        With `count`, `low`, `high`, `prior`, `probabilities` and `labels`.

    Raises
    ------
    ValueError
        If columns on which the count depends have moved since the fit. It names them.

    Examples
    --------
    >>> from skpuot import PartialWPU, quantify
    >>> from skpuot.datasets import make_pu_blobs
    >>> X, y, y_true = make_pu_blobs(100, 3000, prior=0.05, random_state=0)
    >>> model = PartialWPU(0.05).fit(X[:2000], y[:2000])
    >>> batch = quantify(model, X[2000:])
    >>> bool(batch.low <= y_true[2000:].sum() <= batch.high)
    True
    """
    check_real(confidence, "confidence", low=0, high=1, closed="neither")
    batch = ScoredBatch(model, X, confidence)
    if moved := batch.name_moved():
        names = ", ".join(moved[:8]) + f" and {len(moved) - 8} more" * (len(moved) > 8)
        raise ValueError(
            "The batch differs from the fitted rows in a way that no share of "
            "positives explains, so it cannot be counted. These columns have moved: "
            f"{names}. Check their units and spelling. If the change is real, fit "
            "again with the batch as U and with recent positives."
        )
    share, n_filled = batch.estimate.share, len(batch.filled)
    count, low, high = np.multiply(batch.estimate, n_filled).tolist()
    low, high = min(count, round(low)), max(count, round(high))
    chances, is_positive = np.zeros(batch.n_rows), np.zeros(batch.n_rows, dtype=bool)
    if n_filled:
        chances[batch.filled] = shift_to_mean(batch.log_odds, share)
    best = np.argsort(-batch.log_odds, kind="stable")[: round(count)]
    is_positive[batch.filled[best]] = True
    labels = batch.estimator._to_labels(is_positive)
    return BatchEstimate(count, float(low), float(high), float(share), chances, labels)
