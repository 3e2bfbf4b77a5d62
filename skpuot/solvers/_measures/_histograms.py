"""Checks of tables that hold one histogram a row."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array

from skpuot._storage import Stored
from skpuot._utils import FloatArray, IndexArray, Matrix, check_choice, check_rows


class HistogramEstimator(Stored, BaseEstimator):
    """An estimator of non-negative rows, dense or sparse."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        return tags


def check_histograms(
    X: ArrayLike, *, name: str = "X", on_empty: str = "raise"
) -> Matrix:
    """Return a float64 copy whose rows sum to one; sparse input becomes CSR."""
    rows = check_array(X, accept_sparse="csr", dtype=np.float64, input_name=name)
    return _normalise(rows, name, on_empty)


def _normalise(rows: Matrix, name: str, on_empty: str) -> Matrix:
    check_choice(on_empty, "on_empty", ("raise", "uniform"))
    if sparse.issparse(rows):
        rows = sparse.csr_array(rows, dtype=np.float64, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
    else:
        rows = np.array(rows, dtype=np.float64, order="C")
    if rows.min() < 0:
        raise ValueError(
            f"Negative values in data: row {(rows < 0).nonzero()[0][0]} of {name} is "
            "not a histogram. Shift or clip it, and do not centre it beforehand."
        )
    with np.errstate(over="ignore"):
        totals = rows.sum(axis=1)
    if np.isinf(totals).any():
        raise ValueError(f"The sum of row {totals.argmax()} of {name} overflows.")
    is_empty = totals == 0
    if is_empty.any():
        if on_empty == "raise":
            raise ValueError(
                f"{name} has no mass in row {is_empty.argmax()}: it is all zero "
                f"({is_empty.sum()} such in all). Drop it, or give it some mass."
            )
        container = sparse.csr_array if sparse.issparse(rows) else np.asarray
        ones = container(np.ones((1, rows.shape[1])))
        rows = rows + container(is_empty[:, None] * 1.0) @ ones
    if sparse.issparse(rows):
        rows.sort_indices()
        rows.data /= np.repeat(rows.sum(axis=1), np.diff(rows.indptr))
    else:
        rows /= rows.sum(axis=1, keepdims=True)
    return rows


def validate_histograms(
    estimator: BaseEstimator, X: ArrayLike, *, reset: bool
) -> Matrix:
    """Check an estimator's input: its columns, then its rows as histograms."""
    on_empty = getattr(estimator, "on_empty", "raise")
    return _normalise(check_rows(estimator, X, reset=reset), "X", on_empty)


def dense_rows(X: Matrix, rows: slice | IndexArray = slice(None)) -> FloatArray:
    """Return some rows of a dense or sparse table as an array."""
    return X[rows].toarray() if sparse.issparse(X) else X[rows]


def nonzero_bins(X: Matrix, row: int) -> tuple[IndexArray, FloatArray]:
    """Return the non-empty bins of one checked histogram, and their weights."""
    if sparse.issparse(X):
        stored = slice(X.indptr[row], X.indptr[row + 1])
        return X.indices[stored], X.data[stored]
    bins = np.flatnonzero(X[row])
    return bins, X[row, bins]


def sort_bins(X: Matrix, points: FloatArray) -> tuple[sparse.csr_array, IndexArray]:
    """Return checked histograms with their bins sorted by location, and that order."""
    order = np.lexsort(points.T[::-1])
    return sparse.csr_array(X)[:, order].sorted_indices(), order


def bin_counts(X: Matrix) -> IndexArray:
    """Return the number of non-empty bins in each checked histogram."""
    return np.diff(X.indptr) if sparse.issparse(X) else np.count_nonzero(X, axis=1)


def occupied_bins(X: Matrix) -> IndexArray:
    """Return the bins that hold mass in any row."""
    return np.flatnonzero(X.sum(axis=0))
