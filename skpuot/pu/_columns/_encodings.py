"""Learn each kind of column's encoding, and apply it.

A fitted column is a Bunch of plain values. Its `features` hold a kind and a term for
each column of numbers that it gives.
"""

import unicodedata
import warnings
from functools import cache

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import Bunch

from skpuot._utils import FloatArray, Matrix
from skpuot.pu._columns._kinds import MIN_IDENTIFIERS, UNSPACED, recognise
from skpuot.pu._columns._values import (
    NO_VALUE,
    level_keys,
    parse_dates,
    parse_numbers,
    spell,
    stack_vectors,
    stored_numbers,
)

_MAX_LEVELS, _MIN_LEVEL_COUNT = 300, 5
_MIN_UNSEEN = 20
# So many words of a text weigh as much in a distance as a number does.
_WORDS_PER_COLUMN = 8
_MAX_WORDS, _MAX_DOCUMENTS = 20_000, 50_000
# In standard deviations. Values further out than this count by their logarithm.
_TAIL = 3.0
_IQR = 2
_DATE_PARTS = np.array(["", "month", "weekday", "hour"])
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


def fit_column(column: pd.Series, *, keep: bool) -> Bunch:
    """Recognise a column and learn its encoding. With `keep`, it is no identifier."""
    fitted = recognise(column)
    if keep and fitted.kind == "identifier":
        is_read = ~np.isnan(parse_numbers(spell(column)[1], *fitted.notation))
        fitted.kind = "number" if is_read.mean() > 0.5 else "text"
    fitted.features = []
    if fitted.kind in ("number", "date"):
        _fit_numbers(fitted, _read_numbers(fitted, column, warn=False))
    elif fitted.kind == "category":
        _fit_levels(fitted, column)
    elif fitted.kind == "text":
        _fit_words(fitted, column)
    elif fitted.kind == "vector":
        _fit_vectors(fitted, stack_vectors(column, fitted.length))
    # No level or word recurs, as in "Customer 1", "Customer 2" and so on.
    is_idle = fitted.kind in ("category", "text") and not fitted.features
    if is_idle and not keep and len(spell(column)[1]) > MIN_IDENTIFIERS:
        fitted.kind = "identifier"
    return fitted


def encode_column(fitted: Bunch, column: pd.Series) -> Matrix:
    """Return the column's features, dense for numbers and else sparse."""
    if fitted.kind in ("number", "date"):
        return _encode_numbers(fitted, _read_numbers(fitted, column, warn=True))
    if fitted.kind == "vector":
        rows = (stack_vectors(column, fitted.length) - fitted.center) / fitted.unit
        return np.nan_to_num(rows, copy=False)
    codes, texts = spell(column)
    if fitted.kind == "text":
        return (fitted.words.transform(texts) * fitted.length)[codes]
    rows = fitted.levels.transform(level_keys(texts).to_numpy()[:, None])[codes]
    is_filled = (texts != "").to_numpy()[codes]
    if fitted.is_closed and is_filled.sum() >= _MIN_UNSEEN and not rows[is_filled].nnz:
        warnings.warn(
            f"Column {column.name!r} holds none of the levels seen in fit: "
            f"{texts[np.unique(codes[is_filled])[:3]].tolist()} in place of "
            f"{[term for _, term in fitted.features if term][:3]}.",
            DataConversionWarning,
            stacklevel=2,
        )
    return rows


def _read_numbers(fitted: Bunch, column: pd.Series, *, warn: bool) -> FloatArray:
    """Return the values in the first column, and after them the parts of a date."""
    is_date = fitted.kind == "date"
    values = stored_numbers(column) if is_date == (column.dtype.kind == "M") else None
    if values is None:
        codes, texts = spell(column)
        if is_date:
            values = parse_dates(texts, day_first=fitted.day_first)
        else:
            values = parse_numbers(texts, *fitted.notation)
        unread = texts[np.isnan(values) & (texts != "")]
        unread = unread[~unread.str.fullmatch(NO_VALUE, case=False)]
        if warn and len(unread):
            warnings.warn(
                f"Column {column.name!r} holds {fitted.kind}s, so these cells count as "
                f"gaps: {unread.head(5).tolist()} ({len(unread)} distinct in all).",
                DataConversionWarning,
                stacklevel=2,
            )
        values = values[codes]
    if not is_date:
        return values[:, None]
    dates = pd.DatetimeIndex(values.astype("datetime64[s]"))
    return np.column_stack([values, dates.month, dates.day_of_week, dates.hour])


def _fit_numbers(fitted: Bunch, values: FloatArray) -> None:
    scalings = np.array([_scaling(part) for part in values.T])
    fitted.parts = np.flatnonzero(scalings[:, 1])
    fitted.scalings = scalings[fitted.parts].T
    for term in _DATE_PARTS[fitted.parts].tolist():
        fitted.features.append(("derived" if term else fitted.kind, term))
    fitted.marks_gaps = bool(0 < np.isnan(values[:, 0]).mean() < 1)
    if fitted.marks_gaps:
        fitted.features.append(("missing", ""))


def _scaling(values: FloatArray) -> tuple[float, float, float, float]:
    """Return a centre, a unit (0 for a constant), and stand-ins for the infinities."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return 0, 0, 0, 0
    quantiles = np.quantile(finite, [0, 0.01, 0.25, 0.5, 0.75, 0.99, 1], method="lower")
    low, first, lower, center, upper, last, high = quantiles
    if ((finite == low) | (finite == high)).all():
        unit = high - low or float(np.isinf(values).any())  # A flag, like a level.
    elif first < last:
        unit = ((finite.clip(first, last) - center) / (last - first)).std()
        unit *= last - first
        # A common stand-in such as -9999 must not flatten the real values.
        unit = min(unit, _IQR * (upper - lower) or unit)
    else:
        unit = np.median(abs(finite[finite != center] - center))
    return center, unit, low - unit, high + unit


def _encode_numbers(fitted: Bunch, values: FloatArray) -> FloatArray:
    center, unit, below, above = fitted.scalings
    parts = values[:, fitted.parts]
    parts = np.nan_to_num(parts, copy=False, nan=center, neginf=below, posinf=above)
    with np.errstate(over="ignore"):
        parts = np.nan_to_num((parts - center) / unit, copy=False)
    is_far = abs(parts) > _TAIL
    far = parts[is_far]
    parts[is_far] = np.sign(far) * (_TAIL + np.log1p(abs(far) - _TAIL))
    return np.c_[parts, np.isnan(values[:, 0])] if fitted.marks_gaps else parts


def _fit_vectors(fitted: Bunch, rows: FloatArray) -> None:
    """The entries share a unit, and together vary as much as one number does."""
    entries = pd.DataFrame(rows)
    fitted.center = entries.mean().fillna(0).to_numpy()
    fitted.unit = entries.var(ddof=0).sum() ** 0.5
    if fitted.unit:
        fitted.features = [("derived", str(k)) for k in range(fitted.length)]


def _fit_levels(fitted: Bunch, column: pd.Series) -> None:
    codes, texts = spell(column)
    cells = pd.DataFrame({"key": level_keys(texts), "text": texts})
    cells["n"] = np.bincount(codes, minlength=len(texts))
    # A level goes by its commonest spelling, and no choice depends on the rows' order.
    cells = cells.sort_values(["n", "text"], ascending=[False, True])
    levels = cells.groupby("key").agg({"text": "first", "n": "sum"})
    fewest = _MIN_LEVEL_COUNT if len(levels) > _MAX_LEVELS / 10 else 1
    levels = levels[levels["n"].between(fewest, len(codes) - 1)]
    levels = levels.nlargest(_MAX_LEVELS, "n").sort_index()
    if len(levels):
        keys = levels.index.to_numpy(object)
        encoder = OneHotEncoder(
            categories=[keys], handle_unknown="ignore", dtype=np.float32
        )
        fitted.levels = encoder.fit(keys[:, None])
        # Where most cells had a level, a batch without any is another coding.
        n_filled = cells["n"][cells["key"] != ""].sum()
        fitted.is_closed = bool(levels["n"][keys != ""].sum() > n_filled / 2)
        fitted.features = [("level" if t else "missing", t) for t in levels["text"]]


def _fit_words(fitted: Bunch, column: pd.Series) -> None:
    codes, texts = spell(column)
    sample = codes[np.random.RandomState(0).permutation(len(codes))[:_MAX_DOCUMENTS]]
    words = TfidfVectorizer(
        token_pattern=_token_pattern(),
        min_df=2,
        max_df=max(len(sample) - 1, 2),
        max_features=_MAX_WORDS,
        sublinear_tf=True,
        dtype=np.float32,
    )
    try:
        rows = words.fit_transform(texts[sample])
    except ValueError:  # No word is left.
        return
    n_words = rows.nnz / np.count_nonzero(np.diff(rows.indptr))
    fitted.words, fitted.length = words, max(n_words / _WORDS_PER_COLUMN, 1) ** 0.5
    fitted.features = [("word", word) for word in words.get_feature_names_out()]


@cache
def _token_pattern() -> str:
    """Match words with their combining marks, or overlapping pairs of ideographs."""
    marks = "".join(
        mark
        for mark in map(chr, range(0x300, 0x10000))
        if unicodedata.category(mark).startswith("M")
    )
    letter = rf"[^\W_{UNSPACED}]"
    word = rf"(?<!{letter})(?<![{marks}])(?!\d){letter}(?:{letter}|[{marks}])+"
    return rf"(?=([{UNSPACED}]{{2}}|{word}))"
