"""Learn each column's encoding, apply it, and refuse what no longer suits it.

A fitted column is a Bunch of plain values. Its `features` hold a kind and a term for
each column of numbers that it gives.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from skpuot._utils import BoolArray, Matrix, row_blocks
from skpuot.preprocessing._cells import Column, Rules
from skpuot.preprocessing._kinds import MIN_IDENTIFIERS, recognise, recurs
from skpuot.preprocessing._levels import (
    FEW_LEVELS,
    encode_levels,
    fit_levels,
    merges_levels,
)
from skpuot.preprocessing._text import (
    count_repeats,
    encode_words,
    fit_words,
    join_texts,
    mean_length,
)
from skpuot.preprocessing._values import encode_numbers, encode_values, fit_values
from skpuot.preprocessing._vectors import encode_vectors, fit_vectors

# For each kind of column: how to fit and encode it, and how to encode it later.
_ENCODINGS = {
    "number": (fit_values, encode_values),
    "date": (fit_values, encode_values),
    "category": (fit_levels, encode_levels),
    "tags": (fit_levels, encode_levels),
    "text": (fit_words, encode_words),
    "vector": (fit_vectors, encode_vectors),
}
# Fewer odd cells than these may be strays, whatever their share of a batch.
_MIN_ROWS, _MIN_DISTINCT = 20, 5


def fit_columns(
    table: pd.DataFrame, kept: set[str], rules: Rules, is_labeled: BoolArray | None
) -> list[tuple[Bunch, Matrix]]:
    """Return each column's encoding and features. The `kept` are no identifiers.

    A word means the same in a title as in an abstract. So the longest free text also
    takes in the other ones, whose positions are in its list `joined`.
    """
    fits, texts = {}, {}
    for source, (name, cells) in enumerate(table.items()):
        column = Column(cells, rules, is_labeled)
        fitted = Bunch(**recognise(column, keep=name in kept), joined=[])
        if fitted.kind == "text" and not recurs(column):
            texts[source] = fitted, column
        else:
            fits[source] = _fit(fitted, column, name in kept)
    by_length = sorted(texts, key=lambda source: mean_length(texts[source][1]))
    for source in by_length:
        fitted, column = texts[source]
        for other in by_length[:-1] if source == by_length[-1] else ():
            if fits[other][0].features:
                fitted.joined += [other] * count_repeats(texts[other][1], column)
        whole = join_texts(column, [texts[other][1] for other in fitted.joined])
        fits[source] = _fit(fitted, whole, column.name in kept)
        fitted.gap_share = float(column.is_gap.mean())
    return [fits[source] for source in sorted(fits)]


def fit_column(column: Column, *, keep: bool) -> tuple[Bunch, Matrix]:
    """Return the encoding and the features of one column; an unreadable one's cells."""
    try:
        return _fit(recognise(column, keep=keep), column, keep)
    except ValueError:
        return _fit(Bunch(kind="category"), column, keep)


def _fit(fitted: Bunch, column: Column, keep: bool) -> tuple[Bunch, Matrix]:
    fitted.features = []
    if fitted.kind == "identifier":
        return fitted, np.empty((len(column.cells), 0))
    rows = _ENCODINGS[fitted.kind][0](fitted, column)
    # Words leave out digits and signs. A stray cell, such as a typo, does not count.
    are_phrases = fitted.kind == "text" and recurs(column)
    if are_phrases and merges_levels(column, rows, min_count=2):
        fitted = Bunch(kind="category", joined=[])
        rows = fit_levels(fitted, column)
    if fitted.kind in ("category", "tags", "text"):
        # No level or word recurs, as in "Customer 1", "Customer 2" and so on.
        if not fitted.features and not keep and len(column.texts) > MIN_IDENTIFIERS:
            return _fit(Bunch(kind="identifier", joined=[]), column, keep)
        # Cells with only rare levels or words stand for those that new rows will bring.
        fewest = _MIN_ROWS if rows.shape[1] > FEW_LEVELS else 2
        column.is_unread = rows @ np.ravel(rows.sign().sum(axis=0) >= fewest) == 0
    fitted.gap_share = float(column.is_gap.mean())
    n_unread = (column.is_unread & ~column.is_gap).sum()
    fitted.unread_share = float(n_unread / max((~column.is_gap).sum(), 1))
    return fitted, rows.astype(np.float32)


def encode_columns(
    encodings: list[Bunch], table: pd.DataFrame, rules: Rules, n_filled_rows: int
) -> Iterator[Matrix]:
    """Yield the features of one or more columns at a time.

    Neighbouring columns of numbers go together, since on a few rows each call to pandas
    costs more than the work.
    """

    def encode(source: int) -> Matrix:
        fitted, column = encodings[source], Column(table.iloc[:, source], rules)
        others = {other: Column(table.iloc[:, other], rules) for other in fitted.joined}
        whole = join_texts(column, [others[other] for other in fitted.joined])
        rows = encode_column(fitted, whole)
        _check_is_read(fitted, whole)
        if not fitted.gap_share and n_filled_rows >= _MIN_ROWS and column.is_gap.all():
            raise ValueError(
                f"Column {column.name!r} is empty in all {len(table)} rows, but had no "
                "gap in fit. Fill it, or fit again without it."
            )
        return rows

    is_stored = [
        fitted["kind"] == "number" and dtype.kind in "biuf"
        for fitted, dtype in zip(encodings, table.dtypes.tolist(), strict=True)
    ]
    for are_numbers, group in groupby(range(len(encodings)), is_stored.__getitem__):
        sources = list(group)
        for block in row_blocks(len(sources), 8 * len(table), max_mib=0.25):
            run = slice(sources[block][0], sources[block][-1] + 1)
            if are_numbers:
                values = table.iloc[:, run].to_numpy(float, na_value=np.nan)
                limits = [fitted["limit"] for fitted in encodings[run]]
                is_usual = abs(values) <= limits
                is_safe = len(table) < _MIN_DISTINCT or is_usual.all()
                if is_safe or is_usual.mean(axis=0).min() > 2 / 3:
                    yield encode_numbers(encodings[run], values, rules.tail)
                    continue
            yield from (encode(k) for k in sources[block] if encodings[k].features)


def encode_column(fitted: Bunch, column: Column) -> Matrix:
    """Return a column's features, sparse for levels and words and else dense."""
    return _ENCODINGS[fitted.kind][1](fitted, column)


def _check_is_read(fitted: Bunch, column: Column) -> None:
    """Refuse a column of which over a third makes no sense, beyond what `fit` met."""
    if (n_unread := column.is_unread.sum()) < _MIN_DISTINCT:
        return
    n_filled, cells = (~column.is_gap).sum(), column.show(column.is_unread)
    are_many = n_unread >= _MIN_ROWS or len(cells) >= _MIN_DISTINCT
    if are_many and n_unread > n_filled * (1 / 3 + 2 * fitted.unread_share):
        known = [term for kind, term in fitted.features if kind in ("level", "word")]
        held = f"{fitted.kind} such as {known[:3]}" if known else f"{fitted.kind}s"
        raise ValueError(
            f"Column {column.name!r} was read as {held} in fit, but {n_unread} of its "
            f"{n_filled} cells are now written in another way or on another scale, "
            f"such as {cells}. Write them as in fit, as with X[{column.name!r}]."
            "replace(...), pd.to_numeric or pd.to_datetime, or fit on such rows too."
        )
