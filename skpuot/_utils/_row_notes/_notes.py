"""Notes that travel with an encoder's output.

A Pipeline hands on nothing but X, and any estimator must be able to use that. So the
notes lie beside the numbers, and a table that is derived from them has none.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skpuot._utils._row_notes._groups import find_group_key, rarer_rows, read_key
from skpuot._utils._validation import BoolArray, Matrix

_NOTES = "_skpuot_row_notes"


def add_notes(
    rows: Matrix, is_blank: Any, groups: Any = None, sources: Any = None
) -> Matrix:
    """Return the rows, noting which had no value at all and which belong together.

    `sources` names the user's column behind each of theirs.
    """
    if isinstance(rows, np.ndarray):  # It takes no attribute.
        if not is_blank.any():
            return rows
        return np.ma.array(rows, mask=np.repeat(is_blank[:, None], rows.shape[1], 1))
    index = None
    if isinstance(rows, pd.DataFrame):
        index = rows.index
        # Unlike `attrs`, this reaches a cached copy but no slice.
        object.__setattr__(rows, "_metadata", [_NOTES])
    object.__setattr__(rows, _NOTES, (index, is_blank, groups, sources))
    return rows


def blank_rows(X: Any, rows: Matrix) -> BoolArray:
    """Say which rows have no value at all. `rows` is X as it was checked."""
    if notes := _read_notes(X):
        return np.ravel(np.asarray(notes[1]))
    if np.ma.isMaskedArray(X):
        is_masked = np.ma.getmaskarray(X)
        if (is_masked != is_masked[:, :1]).any():
            raise ValueError("X has masked cells. make_pu_pipeline fills such gaps.")
        return is_masked[:, 0]
    if isinstance(rows, np.ndarray) and np.isnan(rows[:, 0]).any():
        return np.asarray(np.isnan(rows).all(axis=1))
    if sparse.issparse(rows) and np.isnan(rows.data).any():
        return np.ravel((rows != rows).sum(axis=1)) == rows.shape[1]
    return np.zeros(rows.shape[0], bool)


def noted_groups(X: Any, y: Any) -> Any:
    """Return the repeating identifier that X's encoder found, or that its index is."""
    if notes := _read_notes(X):
        return notes[2]
    if not isinstance(X, pd.DataFrame):
        return None
    place = find_group_key(X.iloc[:, :0], rarer_rows(y, len(X)))
    return None if place is None else read_key(X, place).to_numpy()


def noted_sources(X: Any) -> list[Any] | None:
    """Return the user's column behind each column of X, if an encoder made X."""
    sources = notes[3] if (notes := _read_notes(X)) else None
    # A column may have been added in place since.
    return sources if sources and len(sources) == X.shape[1] else None


def _read_notes(X: Any) -> Any:
    notes = getattr(X, "__dict__", {}).get(_NOTES)
    # A frame may have been sorted in place since.
    is_stale = notes and notes[0] is not None and not notes[0].equals(X.index)
    return None if is_stale else notes
