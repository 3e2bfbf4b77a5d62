"""Learn each column's encoding, and apply it.

A fitted column is a Bunch of plain values. Its `features` hold a kind and a term for
each column of numbers that it gives.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from skpuot._utils import Matrix, row_blocks
from skpuot.preprocessing._column import Column
from skpuot.preprocessing._kinds import MIN_IDENTIFIERS, has_few_values, recognise
from skpuot.preprocessing._levels import encode_levels, fit_levels, merges_levels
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
    "text": (fit_words, encode_words),
    "vector": (fit_vectors, encode_vectors),
}
_NAMES = {
    "number": "{0}",
    "date": "{0}",
    "derived": "{0} ({1})",
    "missing": "{0} is missing",
    "level": "{0} = {1}",
    "word": "{0} has {1}",
}


def name_feature(column: str, kind: str, term: str) -> str:
    """Return a name that reads as a statement about the user's column."""
    return _NAMES[kind].format(column, term)


def fit_columns(
    table: pd.DataFrame, kept: set[str]
) -> list[tuple[Bunch, Matrix, list[str]]]:
    """Return each column's encoding, features and notes. The `kept` are no identifiers.

    A word means the same in a title as in an abstract. So the longest free text also
    takes in the other ones, whose positions are in its list `joined`.
    """
    fits, texts = {}, {}
    for source, (name, cells) in enumerate(table.items()):
        column = Column(cells)
        fitted = _recognise(column, name in kept)
        if fitted.kind == "text" and not has_few_values(column):
            texts[source] = fitted, column
        else:
            fits[source] = *_fit(fitted, column, name in kept), column.notes
    by_length = sorted(texts, key=lambda source: mean_length(texts[source][1]))
    for source in by_length:
        fitted, column = texts[source]
        for other in by_length[:-1] if source == by_length[-1] else ():
            if fits[other][0].features:
                fitted.joined += [other] * count_repeats(texts[other][1], column)
        whole = join_texts(column, [texts[other][1] for other in fitted.joined])
        fits[source] = *_fit(fitted, whole, column.name in kept), column.notes
    return [fits[source] for source in sorted(fits)]


def fit_column(column: Column, *, keep: bool) -> tuple[Bunch, Matrix]:
    """Return the encoding and the features of one column by itself."""
    return _fit(_recognise(column, keep), column, keep)


def _recognise(column: Column, keep: bool) -> Bunch:
    return Bunch(**recognise(column, keep=keep), features=[], joined=[])


def _fit(fitted: Bunch, column: Column, keep: bool) -> tuple[Bunch, Matrix]:
    if fitted.kind == "identifier":
        return fitted, np.empty((len(column.cells), 0))
    rows = _ENCODINGS[fitted.kind][0](fitted, column)
    # Words leave out digits and signs. A stray cell, such as a typo, does not count.
    are_phrases = fitted.kind == "text" and has_few_values(column)
    if are_phrases and merges_levels(column, rows, min_count=2):
        fitted = Bunch(kind="category", joined=[])
        rows = fit_levels(fitted, column)
    # No level or word recurs, as in "Customer 1", "Customer 2" and so on.
    is_idle = fitted.kind in ("category", "text") and not fitted.features
    if is_idle and not keep and len(column.texts) > MIN_IDENTIFIERS:
        fitted.kind = "identifier"
    return fitted, rows.astype(np.float32)


def encode_columns(
    encodings: list[Bunch], table: pd.DataFrame
) -> Iterator[tuple[Matrix, list[str]]]:
    """Yield the features of one or more columns at a time, and the notes on them.

    Neighbouring columns of numbers go together, since on a few rows each call to pandas
    costs more than the work.
    """
    is_stored = [
        fitted["kind"] == "number" and dtype.kind in "biuf"
        for fitted, dtype in zip(encodings, table.dtypes.tolist(), strict=True)
    ]
    for are_numbers, group in groupby(range(len(encodings)), is_stored.__getitem__):
        sources = list(group)
        if not are_numbers:
            used = [source for source in sources if encodings[source].features]
            yield from (_encode(encodings[source], table, source) for source in used)
            continue
        for block in row_blocks(len(sources), 8 * len(table), max_mib=0.25):
            run = slice(sources[block][0], sources[block][-1] + 1)
            values = table.iloc[:, run].to_numpy(float, na_value=np.nan)
            yield encode_numbers(encodings[run], values), []


def _encode(
    fitted: Bunch, table: pd.DataFrame, source: int
) -> tuple[Matrix, list[str]]:
    cells = table.iloc[:, source]
    # Only the pickles of release 0.2 have a `convert`.
    column = Column(fitted.convert(cells) if "convert" in fitted else cells)
    others = {other: Column(table.iloc[:, other]) for other in fitted.joined}
    whole = join_texts(column, [others[other] for other in fitted.joined])
    return encode_column(fitted, whole), column.notes


def encode_column(fitted: Bunch, column: Column) -> Matrix:
    """Return a column's features, sparse for levels and words and else dense."""
    return _ENCODINGS[fitted.kind][1](fitted, column)
