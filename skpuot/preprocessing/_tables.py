"""Any table as a pandas frame with distinct text names, and what it must not be."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy import sparse

from skpuot._utils import BoolArray, Partitions
from skpuot._utils._row_notes import rarer_rows
from skpuot.preprocessing._cells import Column, Rules

# So many records may all lack a key, or more if that is no surprise.
_FEW_RECORDS, _SURPRISE = 4, 1e-6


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


def check_layout(table: pd.DataFrame) -> None:
    """Refuse a file with another separator, or with lines around the table."""
    for name, cells in table.items():
        if cells.dtype.kind not in "iuf":
            continue
        values = cells.to_numpy(float, na_value=0)
        total, others = values[-1], values[:-1]
        if np.inf > total > 5 * others.max(initial=0) and np.isclose(
            others.sum() / total, 1
        ):
            raise ValueError(
                f"The last row of X holds the total of {name!r}. Read the file with "
                "skipfooter=1, or drop that row from X and y."
            )
    unnamed = table.filter(regex=r"^Unnamed: \d+$").notna().any()
    if unnamed.sum() > max(table.shape[1] / 2, 1) or table.columns[0].startswith(
        ("sep=", "```")
    ):
        raise ValueError(
            f"X has columns such as {list(table)[:3]}, so its header was not on the "
            "file's first line. Read the file with skiprows=, or with header=None."
        )
    for name in table:
        separator = max(";\t|,", key=name.count)
        n = name.count(separator)
        is_alone = n and table.shape[1] == 1
        if (n > 1 and separator != ",") or (
            is_alone and (n > 1 or all(separator in str(cell) for cell in table[name]))
        ):
            raise ValueError(
                f"X has a column named {name[:60]!r}, which looks like a whole header. "
                f"Read the file with sep={separator!r}."
            )


def check_keys(table: pd.DataFrame, gap_shares: dict[str, float], known: Any) -> None:
    """Refuse records that lack a key unless, as a few may, they leave out a gap."""
    others = {name.casefold(): name for name in table if name not in known}
    for name in gap_shares.keys() - set(table):
        near = get_close_matches(name.casefold(), others, cutoff=0.8)
        are_many = len(table) > _FEW_RECORDS
        if near or (are_many and gap_shares[name] ** len(table) < _SURPRISE):
            hint = f" Is it spelled {others[near[0]]!r}?" if near else ""
            raise ValueError(
                f"No record has the key {name!r}, which was a column in fit.{hint} Add "
                "the key, with None for a gap."
            )


def find_blank_rows(table: pd.DataFrame, rules: Rules, sources: Any) -> BoolArray:
    """Say which rows have no value in any of some columns."""
    is_blank, dtypes = np.ones(len(table), bool), table.dtypes.tolist()
    for source in sorted(sources, key=lambda source: dtypes[source].kind == "O"):
        cells = table.iloc[:, source]
        cells = cells if is_blank.all() else cells[is_blank]
        is_blank[is_blank] = Column(cells, rules).is_gap
        if not is_blank.any():
            break
    return is_blank


def sample_partitions(X: Any, y: Any) -> tuple[Any, Any]:
    """Return some rows of a Dask collection from each of two labels, and theirs."""
    table, rng = Partitions(X), np.random.default_rng(0)
    if (sides := rarer_rows(y, table.shape[0])) is None:
        sides = np.zeros(table.shape[0], dtype=bool)
    drawn = [table.draw(np.flatnonzero(side), rng) for side in (sides, ~sides)]
    rows = np.sort(np.concatenate(drawn))
    return table[rows], sides[rows]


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
