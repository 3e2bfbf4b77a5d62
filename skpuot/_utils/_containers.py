"""Reach into what users pass: the steps of a Pipeline, the rows of any table."""

from typing import Any

import narwhals.stable.v2 as nw
from scipy import sparse
from sklearn.pipeline import Pipeline

from skpuot._utils._validation import IndexArray


def last_step(model: Any) -> Any:
    """Return the estimator that `model` is, or ends in."""
    return last_step(model[-1]) if isinstance(model, Pipeline) else model


def encode(model: Any, X: Any) -> Any:
    """Return X as the last step of a fitted model sees it."""
    if not isinstance(model, Pipeline):
        return X
    return encode(model[-1], model[:-1].transform(X) if len(model) > 1 else X)


def take_rows(X: Any, rows: IndexArray) -> Any:
    """Return some rows of a frame, a series, an array, a sparse matrix or a list."""
    if hasattr(X, "iloc"):  # Narwhals refuses a frame that repeats a column's name.
        return X.iloc[rows]
    if sparse.issparse(X):
        return X.tocsr()[rows]
    if not hasattr(X, "shape"):
        return [X[row] for row in rows]
    table = nw.from_native(X, eager_only=True, allow_series=True, pass_through=True)
    return nw.to_native(table[rows], pass_through=True)


def column_names(X: Any, n_columns: int) -> list[Any]:
    """Return the names of a frame's columns, or else their positions."""
    is_arrow = nw.dependencies.is_pyarrow_table(X)
    return list(X.column_names if is_arrow else getattr(X, "columns", range(n_columns)))
