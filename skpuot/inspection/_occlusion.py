"""Copies of the user's rows with one part changed, in the very form that X has.

A Pipeline's first step may rely on anything about its input: the keys of a dict, None
rather than NaN, a whole number's type. So only the cell in question is touched.
"""

import re
from collections.abc import Mapping
from copy import copy
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from skpuot._utils import IndexArray, Matrix, stack_rows
from skpuot.preprocessing import as_table, has_names

_RECORD = Mapping | pd.Series
_ROW = _RECORD | list | tuple | np.ndarray


def holds_rows(X: Any) -> bool:
    """Whether X is a sequence of Python objects that are each a row of cells."""
    is_array = isinstance(X, np.ndarray) and X.dtype == object
    is_sequence = is_array or isinstance(X, list | tuple | pd.Series)
    return is_sequence and isinstance(next(iter(X)), _ROW)


def is_flat(X: Any) -> bool:
    """Whether X is one column: texts, or anything else but rows of cells."""
    return len(getattr(X, "shape", [0])) == 1 and not holds_rows(X)


def make_sample(known: Any, rows: Any) -> tuple[Any, Any]:
    """Return `own` and `sample` for `occlude`, with `rows` after the `known` rows."""
    if sparse.issparse(known) or sparse.issparse(rows):
        return known, stack_rows([known, rows]).astype(float)
    if holds_rows(known) and holds_rows(rows):
        both = [*known, *rows]
        return _rows_like(known, both), as_table(both)
    first, second = _as_table(known), _as_table(rows)
    if not (has_names(known) and has_names(rows)) and first.shape[1] == second.shape[1]:
        second.columns = first.columns
    missing = set() if holds_rows(rows) and has_names(rows) else {*first} - {*second}
    if odd := sorted(missing | {*second} - {*first}):
        raise ValueError(
            "rows must be the rows themselves, such as X.iloc[[3, 5]], with the "
            f"columns of X. The columns differ in {odd[:8]}."
        )
    second = second.reindex(columns=first.columns)
    sample = pd.DataFrame({name: _join(first[name], second[name]) for name in first})
    return rows if holds_rows(known) else known, sample


def _as_table(rows: Any) -> pd.DataFrame:
    if holds_rows(rows):
        return as_table(list(rows))
    return as_table(pd.Series(list(rows)) if is_flat(rows) else rows)


def _join(first: pd.Series, second: pd.Series) -> pd.Series:
    if first.dtype != second.dtype and {first.dtype.kind, second.dtype.kind} - {*"iuf"}:
        first, second = first.astype(object), second.astype(object)
    return pd.concat([first, second], ignore_index=True)


def occlude(own: Any, sample: Any, rows: IndexArray, candidates: pd.DataFrame) -> Any:
    """Return `rows` of `sample`, the first of them each without its candidate.

    `sample` is `own` as a table or a sparse array. Unless `own` holds rows as Python
    objects, it only shows the form that the result should have.
    """
    if sparse.issparse(sample):
        return _occlude_sparse(sample, rows, candidates)
    if holds_rows(own):
        return _occlude_rows(own, rows, candidates)
    return _like(own, _occlude_table(sample, rows, candidates))


def _occlude_sparse(
    sample: Matrix, rows: IndexArray, candidates: pd.DataFrame
) -> Matrix:
    row, column, neutral = candidates[["row", "column", "neutral"]].to_numpy().T
    changes = sample[neutral, column] * (neutral >= 0) - sample[row, column]
    places = np.array([np.arange(len(row)), column], dtype=sample.indices.dtype)
    shape = len(rows), sample.shape[1]
    return sample[rows] + sparse.csr_array((changes, tuple(places)), shape=shape)


def _occlude_rows(own: Any, rows: IndexArray, candidates: pd.DataFrame) -> Any:
    given = list(own)
    keys = pd.DataFrame(given).columns if isinstance(given[0], _RECORD) else None
    altered = [given[row] for row in rows]
    for place, candidate in enumerate(candidates.itertuples()):
        key = candidate.column if keys is None else keys[candidate.column]
        cells = _cells(altered[place])
        if candidate.word:
            cells[key] = _leave_out(cells[key], candidate.word)
        elif key in (neutral := _cells(given[candidate.neutral])):
            cells[key] = neutral[key]
        else:
            cells.pop(key, None)
        altered[place] = _row_like(altered[place], cells)
    return _rows_like(own, altered)


def _rows_like(own: Any, rows: list[Any]) -> Any:
    if isinstance(own, pd.Series):
        return pd.Series(rows, name=own.name)
    if isinstance(own, np.ndarray):
        return np.array(rows) if own.ndim > 1 else np.fromiter(rows, object)
    return rows


def _cells(row: Any) -> dict[Any, Any]:
    return dict(row.items() if isinstance(row, _RECORD) else enumerate(row))


def _row_like(row: Any, cells: dict[Any, Any]) -> Any:
    if isinstance(row, dict):  # A Counter or a defaultdict stays one.
        row = copy(row)
        row.clear()
        row.update(cells)
        return row
    if isinstance(row, Mapping):
        return cells
    if isinstance(row, pd.Series):
        return pd.Series(cells, dtype=row.dtype)
    if isinstance(row, np.ndarray):
        return np.array(list(cells.values()), object if row.dtype == object else None)
    return getattr(row, "_make", type(row))(cells.values())


def _occlude_table(
    sample: pd.DataFrame, rows: IndexArray, candidates: pd.DataFrame
) -> pd.DataFrame:
    altered = sample.iloc[rows].reset_index(drop=True)
    for column, own in candidates.groupby("column"):
        cells = sample.iloc[:, column]
        if own["word"].iloc[0]:
            values = cells.to_numpy(object)[rows]
            values[own.index] = list(map(_leave_out, values[own.index], own["word"]))
        else:
            sources = rows.copy()
            sources[own.index] = own["neutral"]
            values = cells.array.take(sources)
        # Left to itself, pandas makes text of objects, and NaN of their None.
        dtype = object if cells.dtype == object else None
        altered.isetitem(column, pd.Series(values, dtype=dtype))
    return altered


def _leave_out(text: object, word: str) -> str:
    # Some scripts put nothing between their words.
    for pattern in (r"(?i)(?<![^\W_]){}(?![^\W_])", "(?i){}"):
        shorter, n_found = re.subn(pattern.format(re.escape(word)), " ", str(text))
        if n_found:
            break
    return shorter


def _like(X: Any, table: pd.DataFrame) -> Any:
    """Return the table in a form that the model takes as it took X."""
    if isinstance(X, pd.DataFrame):
        return table.set_axis(X.columns, axis="columns")
    if is_flat(X):
        cells = table.iloc[:, 0]
        return cells.rename(X.name) if isinstance(X, pd.Series) else cells.tolist()
    if not nw.dependencies.is_into_dataframe(X):
        return table.to_numpy()
    frame = nw.from_native(X, eager_only=True)
    cells = table.astype(object).where(table.notna(), None).to_dict("list")
    altered = nw.from_dict(cells, backend=frame.implementation)
    return altered.with_columns(
        nw.col(name).cast(dtype)
        for name, dtype in frame.schema.items()
        if altered.schema[name] != dtype
    ).to_native()
