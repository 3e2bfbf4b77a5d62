"""The names of rows, also as they come back from a spreadsheet."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from skpuot._utils import BoolArray, IndexArray

_MAX_NAMED = 5


def row_names(X: Any) -> pd.Index:
    """Return X's pandas index, which must tell all rows apart, or else positions."""
    if not isinstance(X, pd.DataFrame | pd.Series):
        return pd.RangeIndex(X.shape[0] if hasattr(X, "shape") else len(X))
    advice = "Give each row a name of its own, as X.reset_index(drop=True) does."
    if X.index.to_frame().isna().any(axis=None):
        raise ValueError(f"X's index names the rows, but has missing values. {advice}")
    if X.index.has_duplicates:
        repeated = X.index[X.index.duplicated()].unique()
        raise ValueError(
            f"X's index names the rows, but repeats {some_of(repeated)}. {advice}"
        )
    return X.index


def names_as_text(names: pd.Index) -> pd.Index:
    """Return names that are the same whether a file's were read as numbers or text."""
    texts = pd.Index(list(map(_as_text, names.tolist())), dtype=object)
    if texts.has_duplicates:
        raise ValueError(
            "A journal keeps the rows' names as text, and these are then the same: "
            f"{some_of(names[texts.duplicated(keep=False)])}."
        )
    return texts


def read_rows(rows: Any, names: pd.Index) -> BoolArray:
    """Return a mask over X, from row names, a frame of rows, or a mask."""
    if isinstance(rows, pd.DataFrame):
        rows = rows.index
    if not pd.api.types.is_list_like(rows):
        raise TypeError(f"rows must be a list of rows' names or a mask; got {rows!r}.")
    if pd.api.types.infer_dtype(values := list(rows)) == "boolean":
        if isinstance(rows, pd.Series):
            values = list(rows.index[rows.fillna(False).to_numpy(bool)])
        elif len(values) == len(names):
            return np.array(values, dtype=bool)
        else:
            raise ValueError(
                f"A mask needs a value for each of X's {len(names)} rows; got "
                f"{len(values)}."
            )
    is_chosen = np.zeros(len(names), dtype=bool)
    is_chosen[locate(values, names)] = True
    return is_chosen


def locate(rows: Iterable[Any], names: pd.Index) -> IndexArray:
    """Return the positions of named rows, or name those that X does not have."""
    wanted = pd.Index(list(rows), tupleize_cols=False)
    positions = names.to_flat_index().get_indexer(wanted)
    positions[[_may_be_misread(row, names) for row in wanted]] = -1
    if (is_lost := positions < 0).any():
        # A sheet turns numbers into text and back, and dates into text.
        spelled = pd.Series(range(len(names)), list(map(_as_text, names)))
        spelled = spelled[~spelled.index.duplicated(keep=False)]
        texts = list(map(_as_text, wanted[is_lost]))
        positions[is_lost] = spelled.reindex(texts, fill_value=-1)
    if (positions < 0).any():
        raise ValueError(
            f"X has no row named {some_of(wanted[positions < 0])}. "
            f"Its rows have names like {some_of(names[:2])}."
        )
    return positions


def _may_be_misread(row: object, names: pd.Index) -> bool:
    """Whether pandas would guess: at a rounded long number, or at day and month."""
    if isinstance(row, float):
        return abs(row) >= 2**53 and names.dtype.kind in "iu"
    return isinstance(row, str) and isinstance(names, pd.DatetimeIndex | pd.PeriodIndex)


def _as_text(name: object) -> str:
    if isinstance(name, tuple):
        return repr(list(map(_as_text, name)))
    text = str(name).strip().removesuffix(" 00:00:00")
    return text.removesuffix(".0") if isinstance(name, float) and name < 2**53 else text


def some_of(items: Iterable[Any], *, quote: bool = True) -> str:
    """List the first few items for a message."""
    items = list(items)
    shown = (repr(plain(item)) if quote else item for item in items[:_MAX_NAMED])
    more = len(items) - _MAX_NAMED
    return ", ".join(shown) + (f" and {more} more" if more > 0 else "")


def plain(value: object) -> object:
    """Return a value whose `repr` does not mention NumPy."""
    return value.item() if isinstance(value, np.generic) else value
