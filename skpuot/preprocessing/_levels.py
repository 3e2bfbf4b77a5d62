"""Categories as a 0/1 column for each level."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import Bunch

from skpuot._utils import Matrix
from skpuot.preprocessing._column import Column

FEW_LEVELS = 30
_MAX_LEVELS, _MIN_LEVEL_COUNT = 300, 5
_MIN_UNSEEN = 20
_WHOLE_NUMBER = re.compile(r"^(-?)0*(0|[1-9]\d*+)(?:\.0++)?$")


def fit_levels(fitted: Bunch, column: Column) -> Matrix:
    """Choose the levels, and encode the column."""
    codes, texts = column.codes, column.texts
    cells = pd.DataFrame({"key": _level_keys(texts), "text": texts}, dtype=object)
    cells["length"] = texts.str.len()
    cells["n"] = np.bincount(codes, minlength=len(texts))
    # A level goes by its commonest spelling, and no choice depends on the rows' order.
    cells = cells.sort_values(["n", "length", "text"], ascending=[False, True, True])
    levels = cells.groupby("key").agg({"text": "first", "n": "sum"})
    fewest = _MIN_LEVEL_COUNT if (levels.index != "").sum() > FEW_LEVELS else 1
    levels = levels[levels["n"].between(fewest, len(codes) - 1)]
    levels = levels.nlargest(_MAX_LEVELS, "n").sort_index()
    # Where most cells had a level, a batch without any is another coding.
    n_filled = cells["n"][cells["key"] != ""].sum()
    fitted.is_closed = bool(levels["n"][levels.index != ""].sum() > n_filled / 2)
    fitted.features = [("level" if t else "missing", t) for t in levels["text"]]
    return encode_levels(fitted, column)


def encode_levels(fitted: Bunch, column: Column) -> Matrix:
    """Return a sparse row for each cell, which is empty for an unseen level."""
    terms = [term for _, term in fitted.features]
    places = {key: place for place, key in enumerate(_level_keys(terms))}
    levels = np.array([places.get(key, -1) for key in _level_keys(column.spellings)])
    levels = levels[column.codes]
    is_filled = np.array(list(map(bool, column.spellings)))[column.codes]
    is_unseen = is_filled.sum() >= _MIN_UNSEEN and (levels[is_filled] < 0).all()
    if fitted.is_closed and is_unseen:
        column.notes.append(
            f"Column {column.name!r} holds none of the levels seen in fit: "
            f"{column.texts[np.unique(column.codes[is_filled])[:3]].tolist()} in place "
            f"of {[term for term in terms if term][:3]}."
        )
    seen, starts = levels[levels >= 0], np.append(0, np.cumsum(levels >= 0))
    entries = np.ones(len(seen)), seen.astype(np.int32), starts.astype(np.int32)
    return sparse.csr_array(entries, shape=(len(levels), len(terms)))


def merges_levels(column: Column, rows: Matrix, min_count: int = 1) -> bool:
    """Return whether two levels with at least `min_count` cells have the same row."""
    levels = np.array(_level_keys(column.spellings), object)[column.codes]
    _, places, counts = np.unique(levels, return_index=True, return_counts=True)
    firsts = rows[places[counts >= min_count]]
    firsts = firsts.toarray() if sparse.issparse(firsts) else firsts
    return len(set(map(str, (firsts + 0).tolist()))) < len(firsts)  # NaN equals NaN.


def _level_keys(texts: Iterable[str]) -> list[str]:
    """Give one key to "Gold" and "gold", and to "07", 7 and 7.0."""
    return [_WHOLE_NUMBER.sub(r"\1\2", text.casefold()) for text in texts]
