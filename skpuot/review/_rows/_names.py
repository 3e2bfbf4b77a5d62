"""The names of rows, also as they come back from a spreadsheet."""

from collections.abc import Iterable
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from skpuot._utils import IndexArray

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
    texts = pd.Index(list(map(as_text, names.tolist())), dtype=object)
    if texts.has_duplicates:
        raise ValueError(
            "A journal keeps the rows' names as text, and these are then the same: "
            f"{some_of(names[texts.duplicated(keep=False)])}."
        )
    return texts


def joined_names(names: pd.Index, others: pd.Index) -> pd.Index:
    """Append the names of rows that X lacks, in the type of X's if they fit it."""
    with suppress(TypeError, ValueError, OverflowError):
        if names_as_text(typed := others.astype(names.dtype)).equals(others):
            others = typed
    return names.to_flat_index().append(others).rename(names.name)


def named_rows(rows: Any, names: pd.Index) -> Iterable[Any]:
    """Return row names, given those, a frame of rows, or a mask over X."""
    if isinstance(rows, pd.DataFrame):
        return rows.index
    if not pd.api.types.is_list_like(rows):
        raise TypeError(f"rows must be a list of rows' names or a mask; got {rows!r}.")
    if pd.api.types.infer_dtype(values := list(rows)) != "boolean":
        return values
    if isinstance(rows, pd.Series):
        return rows.index[rows.fillna(False).to_numpy(bool)]
    if len(values) != len(names):
        raise ValueError(
            f"A mask needs a value for each of X's {len(names)} rows; got "
            f"{len(values)}."
        )
    return names[np.array(values, dtype=bool)]


def locate(rows: Iterable[Any], names: pd.Index) -> IndexArray:
    """Return the positions of named rows, or name those that X does not have."""
    wanted = pd.Index(list(rows), tupleize_cols=False)
    positions = names.to_flat_index().get_indexer(wanted)
    positions[[_may_be_misread(row, names) for row in wanted]] = -1
    if (is_lost := positions < 0).any():
        positions[is_lost] = _locate_by_text(wanted[is_lost], names)
    if (positions < 0).any():
        raise ValueError(
            f"X has no row named {some_of(wanted[positions < 0])}. "
            f"Its rows have names like {some_of(names[:2])}."
        )
    return positions


def _locate_by_text(wanted: pd.Index, names: pd.Index) -> IndexArray:
    """Find names that a sheet has turned from numbers or dates into text, or back."""
    spelled = pd.Series(range(len(names)), list(map(as_text, names)))
    if numbers := [row for row in wanted if isinstance(row, Real)]:
        values = pd.to_numeric(spelled.index, errors="coerce")
        is_shared = values.duplicated(keep=False) & values.notna()
        if (is_unclear := is_shared & values.isin(numbers)).any():
            raise ValueError(
                "Rows are named by numbers that do not tell these names apart: "
                f"{some_of(names[is_unclear])}. Read the sheet with dtype=str, and "
                "only then set its index."
            )
    spelled = spelled[~spelled.index.duplicated(keep=False)]
    texts = list(map(as_text, wanted))
    # An apostrophe keeps a spreadsheet from taking a name for a formula.
    texts = [x if x in spelled.index else x.removeprefix("'").strip() for x in texts]
    return spelled.reindex(texts, fill_value=-1).to_numpy()


def _may_be_misread(row: object, names: pd.Index) -> bool:
    """Whether pandas would guess: at a rounded long number, or at day and month."""
    if isinstance(row, float):
        return abs(row) >= 2**53 and names.dtype.kind in "iu"
    return isinstance(row, str) and isinstance(names, pd.DatetimeIndex | pd.PeriodIndex)


def as_text(name: object) -> str:
    if isinstance(name, tuple):
        return repr(list(map(as_text, name)))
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
