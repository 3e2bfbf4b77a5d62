"""Whether a name still means the same thing, going by checksums of its row's cells.

Journals hold these checksums, so the way to compute them must never change.
"""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from skpuot._utils import BoolArray, FloatArray
from skpuot.preprocessing import as_table

# A checksum of 24 bits for each cell of some columns, and 0 for a gap.
Prints: TypeAlias = pd.DataFrame

_MAX_COLUMNS = 16
# If more than this share of the changed rows stand under other names, it is no chance.
_MOST = 0.7


def take_prints(X: Any, columns: Iterable[str] | None = None) -> Prints:
    """Return the prints of those columns that X has; by default, of telling ones."""
    if sparse.issparse(X):
        return pd.DataFrame(index=range(X.shape[0]))
    table = as_table(X)
    chosen = _telling_columns(table) if columns is None else columns
    prints = {name: _checksums(table[name]) for name in chosen if name in table}
    return pd.DataFrame(prints, range(len(table)))


def _telling_columns(table: pd.DataFrame) -> list[str]:
    """Choose the most varied columns. Half are no floats, which often change."""
    variety = pd.Series(0, table.columns)
    for name, cells in table.items():
        if not pd.Index(cells).equals(table.index):  # It would follow the names.
            with suppress(TypeError, NotImplementedError):  # Lists cannot be hashed.
                variety[name] = cells.nunique()
    names = variety[variety > 1].sort_values(ascending=False, kind="stable").index
    first = [name for name in names if table[name].dtype.kind != "f"]
    return list(dict.fromkeys([*first[: _MAX_COLUMNS // 2], *names]))[:_MAX_COLUMNS]


def _checksums(column: pd.Series) -> NDArray[np.uint32]:
    cells = column.infer_objects()
    if cells.dtype.kind in "biuf":
        # Single precision survives a CSV file, and a change of dtype.
        with np.errstate(over="ignore"):
            bits = (cells.to_numpy(np.float32, na_value=0) + 0).view(np.uint32)
        sums = (bits * np.uint32(2_654_435_761)) >> 8
    else:
        texts = (str(cell).strip().encode(errors="replace") for cell in cells.tolist())
        sums = np.fromiter(map(zlib.crc32, texts), np.uint32) >> 8
    return np.where(cells.isna(), 0, sums.clip(min=1)).astype(np.uint32)


def other_things(old: Prints, new: Prints) -> tuple[BoolArray, BoolArray]:
    """Mark the old rows that now have another name, and those unlike what they were.

    The index of both tables says which rows go by one name. Whole columns may have been
    updated and single cells edited, as long as some column has mostly stayed the same.
    """
    is_unlike, is_kept = np.zeros(len(old), dtype=bool), old.index.isin(new.index)
    is_unlike[is_kept] = _are_unlike(old[is_kept], new.loc[old.index[is_kept]])
    # A column whose values are mostly new ones would hide that rows have moved.
    columns = [name for name in old if new[name].isin(old[name]).mean() >= 0.5]
    if not columns:
        return np.zeros(len(old), dtype=bool), is_unlike
    before, now = (pd.util.hash_pandas_object(x[columns], False) for x in (old, new))
    is_changed = before != now.reindex(before.index, fill_value=0)
    is_changed &= ~before.duplicated(keep=False)
    is_moved = is_changed & before.isin(now)
    # Rows that have left are judged apart, as they may far outnumber the others.
    share = is_moved[is_changed].groupby(is_kept[is_changed]).transform("mean")
    return (is_moved & (share.reindex(old.index) > _MOST)).to_numpy(), is_unlike


def _are_unlike(old: Prints, new: Prints) -> BoolArray:
    """Mark the rows that differ in most of what the steady columns tell."""
    chances = np.array([_chance_of_a_match(old[name], new[name]) for name in old])
    is_compared = (old.to_numpy() != 0) & (new.to_numpy() != 0)
    differs = is_compared & (old.to_numpy() != new.to_numpy())
    shares = differs.sum(axis=0) / is_compared.sum(axis=0).clip(min=1)
    is_steady = shares < (1 - chances) / 2
    if not is_steady.any():
        return differs.any(axis=1)
    differs, is_compared = differs[:, is_steady], is_compared[:, is_steady]
    bits: FloatArray = -np.log2(chances[is_steady])
    return (differs.sum(axis=1) > 1) & (differs @ bits > is_compared @ bits / 2)


def _chance_of_a_match(old: pd.Series, new: pd.Series) -> float:
    """Return how often the filled cells of two rows agree, taken at random."""
    before, now = (x[x != 0].value_counts(normalize=True) for x in (old, new))
    return float((before * now).sum()) if len(before) and len(now) else 1.0
