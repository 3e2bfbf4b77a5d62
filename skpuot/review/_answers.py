"""Read row names and answers as they come back from a spreadsheet."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from skpuot._utils import BoolArray, IndexArray

_YES = ("1", "true", "yes", "y")
_NO = ("0", "false", "no", "n")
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


def read_answers(labels: object, names: pd.Index) -> tuple[IndexArray, BoolArray]:
    """Return the positions of the answered rows, once each, and which are positive."""
    if not isinstance(labels, pd.Series | Mapping):
        raise TypeError(
            "labels must be a pandas Series or a dict from row to true or false; got "
            f"{type(labels).__name__}. From a table, pass "
            "table.set_index(row_column)[answer_column]."
        )
    lines = [
        (row, label, _spelling(label))
        for row, label in labels.items()
        if _spelling(row) or _spelling(label)  # Spreadsheets end in empty lines.
    ]
    positions = locate([row for row, _, _ in lines], names)
    unclear = [
        f"{_plain(label)!r} for row {_plain(row)!r}"
        for row, label, word in lines
        if word not in (*_YES, *_NO, "")
    ]
    if unclear:
        raise ValueError(
            f"These labels are unclear: {some_of(unclear, quote=False)}. Write true or "
            "false, yes or no, 1 or 0, and leave a row blank until it is checked."
        )
    words = np.array([word for _, _, word in lines], dtype=str)
    yes, no = (positions[np.isin(words, answer)] for answer in (_YES, _NO))
    if len(both := np.intersect1d(yes, no)):
        raise ValueError(f"These rows are both true and false: {some_of(names[both])}.")
    rows = pd.unique(positions[words != ""])
    return rows, np.isin(rows, yes)


def check_has_names(labels: object, handed_out: pd.Index, n_rows: int) -> None:
    """Refuse answers to the rows handed out that are numbered by line instead."""
    n_lines = len(handed_out)
    if not isinstance(labels, pd.Series) or not 0 < n_lines <= len(labels) < n_rows:
        return
    lines = pd.RangeIndex(len(labels))
    answered = lines[[_spelling(label) != "" for label in labels]]
    if (
        isinstance(labels.index, pd.RangeIndex)
        and labels.index.equals(lines)
        and (answered < n_lines).all()
        and not set(answered) <= set(handed_out)
    ):
        raise ValueError(
            f"labels seems to answer the {n_lines} rows that were last handed out, but "
            "its index counts lines from 0 and does not name them. Read the sheet with "
            "index_col=0, or pass pd.Series(answers, index=rows). If rows 0, 1 and so "
            "on are meant, pass labels.to_dict()."
        )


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
    shown = (repr(_plain(item)) if quote else item for item in items[:_MAX_NAMED])
    more = len(items) - _MAX_NAMED
    return ", ".join(shown) + (f" and {more} more" if more > 0 else "")


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value


def _spelling(value: object) -> str:
    if pd.isna(value) is True:
        return ""
    return str(value).strip().casefold().removesuffix(".0")
