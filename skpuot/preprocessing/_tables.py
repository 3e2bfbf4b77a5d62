"""Any table as a pandas frame whose columns have distinct text names."""

from collections.abc import Iterable, Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy import sparse

from skpuot._utils import Partitions


def is_table(X: Any) -> bool:
    """Return whether X is a frame, or holds anything but numbers."""
    if sparse.issparse(X):
        return False
    if isinstance(X, pd.DataFrame) and X.shape[1]:
        return not all(
            isinstance(dtype, pd.SparseDtype) and dtype.kind in "biuf"
            for dtype in X.dtypes
        )
    if has_names(X):
        return True
    values = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
    if values.dtype.kind not in "OUSMm":
        return False
    kind = pd.api.types.infer_dtype(values.ravel())
    return kind not in ("integer", "floating", "mixed-integer-float", "boolean")


def has_names(X: Any) -> bool:
    """Return whether X names its columns: a frame, a dict of columns, or records."""
    if isinstance(X, np.ndarray):
        return X.dtype.names is not None
    if isinstance(X, list | tuple) and X:
        return isinstance(X[0], Mapping)
    return hasattr(X, "columns") or isinstance(X, Mapping)


def is_one_row(X: Any) -> bool:
    """Return whether X is a dict of cells, rather than of columns."""
    return isinstance(X, Mapping) and not all(map(is_list_like, X.values()))


def as_table(X: Any) -> pd.DataFrame:
    """Return X as a frame, without copying a pandas one."""
    if hasattr(X, "collect"):
        raise TypeError("X is a lazy frame. Pass X.collect().")
    if hasattr(X, "column_names"):  # Arrow's own conversion restores an index.
        table = X.to_pandas(types_mapper=_keep_views)
    elif hasattr(X, "iter_columns"):
        table = pd.DataFrame({name: _to_pandas(X[name]) for name in X.columns})
    else:
        try:
            table = pd.DataFrame(X)
        except UnicodeEncodeError:  # pandas' dtype for text refuses lone surrogates.
            table = pd.DataFrame(X, dtype=object)
    if 0 in table.shape:
        raise ValueError(f"X needs a row and a column, but has shape {table.shape}.")
    table.columns = names = distinct_names(map(str, table.columns.tolist()))
    for name, dtype in zip(names, table.dtypes.tolist(), strict=True):
        # pandas can do little with Arrow's lists, dictionaries and views.
        if isinstance(dtype, pd.ArrowDtype) and dtype.kind == "O":
            table[name] = _to_pandas(table[name]).set_axis(table.index)
    return table


def sample_partitions(X: Any, y: Any) -> Any:
    """Return some rows of a Dask collection in order, from each of two labels."""
    table, rng = Partitions(X), np.random.default_rng(0)
    sides = np.zeros(table.shape[0], dtype=bool)
    if y is not None and (labels := np.ravel(np.asarray(y))).shape == sides.shape:
        sides = pd.Series(labels).isin(labels[:1]).to_numpy()
    drawn = [table.draw(np.flatnonzero(side), rng) for side in (sides, ~sides)]
    return table[np.sort(np.concatenate(drawn))]


def _keep_views(arrow_type: Any) -> pd.ArrowDtype | None:
    """Older releases of pyarrow cannot convert its views."""
    return pd.ArrowDtype(arrow_type) if "view" in str(arrow_type) else None


def _to_pandas(cells: Any) -> pd.Series:
    """Polars' own conversion needs pyarrow, which its users often lack."""
    column = nw.from_native(cells, series_only=True)
    dtype = column.dtype
    if dtype.is_float() or (
        dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)
    ):
        return pd.Series(column.to_numpy())
    has_levels = dtype in (nw.Categorical, nw.Enum)
    return pd.Series(column.to_list(), dtype="category" if has_levels else None)


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the repeats of a name."""
    taken: dict[str, int] = {}
    for name in names:
        while name in taken:
            taken[name] += 1
            name = f"{name} ({taken[name]})"
        taken[name] = 1
    return list(taken)
