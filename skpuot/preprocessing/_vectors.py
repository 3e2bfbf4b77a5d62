"""Columns whose cells are vectors of one length, such as embeddings."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.utils import Bunch

from skpuot._utils import FloatArray
from skpuot.preprocessing._cells import LISTS, Column

_NUMBERS = "floating", "integer", "mixed-integer-float"
# Shorter lists of whole numbers are more often the codes of tags.
_MIN_WHOLE_LENGTH = 8
_N_SAMPLED = 200


def vector_length(column: Column, stray: float) -> int:
    """Return the length of the vectors in all but `stray` of the cells, or else 0."""
    cells = column.cells.dropna()
    cells = cells.iloc[:: 1 + len(cells) // _N_SAMPLED].tolist()
    lengths = np.array([len(_as_vector(cell)) for cell in cells], np.intp)
    if not lengths.any():
        return 0
    lengths = lengths[[str(cell) not in ("", "[]") for cell in cells]]
    length = int(np.bincount(lengths).argmax())
    is_real = length >= _MIN_WHOLE_LENGTH or any("." in str(cell) for cell in cells)
    n_odd = (lengths != length).sum()
    return length if is_real and n_odd <= max(1, stray * len(lengths)) else 0


def fit_vectors(fitted: Bunch, column: Column) -> FloatArray:
    """The entries share a unit, and together vary as much as one number does."""
    rows = _stack(column, fitted.length)
    entries = pd.DataFrame(rows)
    fitted.center = entries.mean().fillna(0).to_numpy()
    fitted.unit = entries.var(ddof=0).sum() ** 0.5
    if not fitted.unit:
        return rows[:, :0]
    fitted.features = [("derived", str(k)) for k in range(fitted.length)]
    return _scale(fitted, rows)


def encode_vectors(fitted: Bunch, column: Column) -> FloatArray:
    """Return a row for each cell. A gap lies at the centre."""
    return _scale(fitted, _stack(column, fitted.length))


def _scale(fitted: Bunch, rows: FloatArray) -> FloatArray:
    return np.nan_to_num((rows - fitted.center) / fitted.unit, copy=False)


def _stack(column: Column, length: int) -> FloatArray:
    rows = np.full((len(column.cells), length), np.nan)
    for row, cell in column.cells.reset_index(drop=True).dropna().items():
        if len(vector := _as_vector(cell)) == length:
            rows[row] = vector
        else:
            column.is_unread[row] = str(cell).strip() not in ("", "[]")
    return np.where(np.isinf(rows), np.nan, rows)


def _as_vector(cell: Any) -> FloatArray:
    """Read a list of numbers, also as a CSV file holds it. All else is empty."""
    if isinstance(cell, LISTS) and infer_dtype(cell) in _NUMBERS and np.ndim(cell) == 1:
        return np.array(cell, float)
    if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError):
            return np.array(cell[1:-1].replace(",", " ").split(), float)
    return np.empty(0)
