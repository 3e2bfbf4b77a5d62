"""Reach into what users pass: the steps of a Pipeline, the rows of any table."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.pipeline import Pipeline


def last_step(model: Any) -> Any:
    """Return the estimator that `model` is, or ends in."""
    return last_step(model[-1]) if isinstance(model, Pipeline) else model


def encode(model: Any, X: Any) -> Any:
    """Return X as the last step of a fitted model sees it."""
    if not isinstance(model, Pipeline):
        return X
    return encode(model[-1], model[:-1].transform(X) if len(model) > 1 else X)


def take_rows(X: Any, rows: NDArray[np.intp]) -> Any:
    """Return some rows of a frame, a series, an array, a sparse matrix or a list."""
    if hasattr(X, "iloc"):  # Narwhals refuses a frame that repeats a column's name.
        return X.iloc[rows]
    if sparse.issparse(X):
        return X.tocsr()[rows]
    if not hasattr(X, "shape"):
        return [X[row] for row in rows]
    table = nw.from_native(X, eager_only=True, allow_series=True, pass_through=True)
    return nw.to_native(table[rows], pass_through=True)


def stack_rows(tables: Sequence[Any]) -> Any:
    """Put tables of one kind below each other. If any is sparse, so is the result.

    Frames are matched by their columns' names, and keep their index.
    """
    first = tables[0]
    if any(map(sparse.issparse, tables)):
        return sparse.vstack(list(map(sparse.csr_array, tables)), format="csr")
    if isinstance(first, pd.DataFrame):
        # pandas makes plain values of categories that differ between the tables.
        categorical = [
            name for name, kind in first.dtypes.items() if kind == "category"
        ]
        return pd.concat(tables).astype(dict.fromkeys(categorical, "category"))
    if isinstance(first, pd.Series):
        rows = pd.concat(tables)
        return rows.astype("category") if first.dtype == "category" else rows
    if isinstance(first, list | tuple):
        return [row for table in tables for row in table]
    if not nw.dependencies.is_into_dataframe(first):
        return np.concatenate(tables)
    frames = [nw.from_native(table, eager_only=True) for table in tables]
    return nw.concat([frame[frames[0].columns] for frame in frames]).to_native()


def column_names(X: Any, n_columns: int) -> list[Any]:
    """Return the names of a frame's columns, or else their positions."""
    is_arrow = nw.dependencies.is_pyarrow_table(X)
    return list(X.column_names if is_arrow else getattr(X, "columns", range(n_columns)))
