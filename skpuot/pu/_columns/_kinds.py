"""Recognise what a column holds, from its name and cells and never from the labels."""

import re
import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Bunch

from skpuot._utils import FloatArray
from skpuot.pu._columns._values import (
    NO_VALUE,
    is_day_first,
    notation,
    parse_dates,
    parse_numbers,
    spell,
    stored_numbers,
    vector_length,
)

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_KEY_NAME = r"^(id|pk) |(^| |customer|user|client|row|order)(id|uuid|guid|key|pk)$"
_COUNTER_NAME = r"(^| )(no|nr|num|number|ref|row|index|idx|serial|code)$|^unnamed \d+$"
_CODE_NAME = r"(^| )(zip|zipcode|postcode|(?<!of )code)$"
MIN_IDENTIFIERS = 10
_N_SAMPLED = 2_000
_MOST = 0.9


def recognise(column: pd.Series) -> Bunch:
    """Return the column's `kind`, and how its cells are to be read.

    The kinds are "number", "date", "category", "text", "vector" and "identifier".
    """
    found = Bunch(kind="number", notation=(".", ""), day_first=False)
    if column.dtype.kind in "Mm":
        found.kind = "date" if column.dtype.kind == "M" else "number"
        return found
    if (numbers := stored_numbers(column)) is not None:
        found.kind = _kind_of_numbers(column, numbers)
        return found
    if length := vector_length(column):
        found.kind, found.length = "vector", length
        return found

    codes, texts = spell(column)
    filled = codes[(texts != "").to_numpy()[codes]]
    if not len(filled):
        return found
    rows = np.random.RandomState(0).permutation(len(filled))[:_N_SAMPLED]
    sample = texts[filled[rows]].reset_index(drop=True)
    counts = sample.value_counts()
    counts = counts[~counts.index.str.fullmatch(NO_VALUE, case=False)]
    values = pd.Series(counts.index, dtype=object)
    found.notation = notation(values)
    # Leading zeros mark codes such as postcodes, and a dtype of categories is meant.
    is_code = values.str.fullmatch(r"0\d+").any() or column.dtype == "category"
    if not is_code and _is_mostly_read(counts, parse_numbers(values, *found.notation)):
        numbers = parse_numbers(texts, *found.notation)[codes]
        found.kind = _kind_of_numbers(column, numbers)
        _check_points(column, values, found.notation[0])
    elif _is_mostly_read(counts, parse_dates(values, day_first=False)):
        found.kind, found.day_first = "date", _settle_day_first(column, texts)
    else:
        found.kind = _kind_of_strings(column, sample, len(texts) - 1, len(filled))
    return found


def _is_mostly_read(counts: pd.Series, values: FloatArray) -> bool:
    """A few remarks leave a column numeric, but "1", "2" and "many" are levels."""
    is_read = ~np.isnan(values)
    return counts[is_read].sum() > counts.sum() / 3 and (~is_read).mean() <= 0.2


def _check_points(column: pd.Series, texts: pd.Series, decimal: str) -> None:
    """Warn of "1.250" beside "900", whose order depends on what the point means."""
    pointed = texts[texts.str.contains(".", regex=False)]
    is_grouped = pointed.str.fullmatch(r"\D*[1-9]\d{0,2}\.\d{3}\D*").all()
    if decimal == "." and is_grouped and 0 < len(pointed) < len(texts):
        warnings.warn(
            f"The numbers in column {column.name!r}, such as {pointed.iloc[0]!r}, are "
            "read with a decimal point. If it marks thousands, read the file with "
            "thousands='.'.",
            DataConversionWarning,
            stacklevel=2,
        )


def _settle_day_first(column: pd.Series, texts: pd.Series) -> bool:
    day_first = is_day_first(texts)
    if day_first is None:
        warnings.warn(
            f"The dates in column {column.name!r}, such as {texts.max()!r}, are read "
            "with the month first. If the day comes first, convert them with "
            "pandas.to_datetime(..., dayfirst=True).",
            DataConversionWarning,
            stacklevel=2,
        )
    return bool(day_first)


def _kind_of_numbers(column: pd.Series, numbers: FloatArray) -> str:
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers) or (numbers != numbers.round()).any():
        return "number"
    n_distinct = column.nunique()
    if _is_named(column, _KEY_NAME):
        return "identifier" if _are_many(n_distinct, len(numbers), 0.1) else "category"
    if _are_many(n_distinct, len(numbers), _MOST) and (
        _is_named(column, _COUNTER_NAME) or _looks_counted(numbers)
    ):
        return "identifier"
    if _are_many(n_distinct, len(numbers), 0.2) and _climbs_evenly(numbers):
        return "identifier"
    return "category" if _is_named(column, _CODE_NAME) else "number"


def _looks_counted(numbers: FloatArray) -> bool:
    """Return whether whole numbers were handed out in turn rather than measured."""
    gaps = np.diff(np.sort(numbers))
    if not gaps.any():
        return True  # They differ only beyond a float's 16 digits.
    # A measurement repeats a value about half as often as it takes the next one.
    n_next, n_repeats = (gaps == gaps[gaps > 0].min()).sum(), (gaps == 0).sum()
    return n_next >= max(MIN_IDENTIFIERS + 8 * n_repeats, len(gaps) / 20)


def _climbs_evenly(numbers: FloatArray) -> bool:
    """A sorted counter does, even with holes and repeats. Measurements bunch up."""
    steps = np.diff(numbers)
    is_sorted = bool((steps >= 0).all() or (steps <= 0).all())
    return is_sorted and np.corrcoef(numbers, np.arange(len(numbers)))[0, 1] ** 2 > 0.98


def _kind_of_strings(
    column: pd.Series, sample: pd.Series, n_distinct: int, n_filled: int
) -> str:
    n_breaks = sample.str.count("[ ,;|]+") + sample.str.count(f"[{UNSPACED}]") / 3
    n_words = 1 + n_breaks.mean()
    share = 0.1 if _is_named(column, _KEY_NAME) else _MOST
    is_distinct = _are_many(n_distinct, n_filled, share)
    if n_words >= 4 or (n_words >= 1.5 and (is_distinct or n_distinct > 100)):
        return "text"
    return "identifier" if is_distinct else "category"


def _are_many(n_distinct: int, n_filled: int, share: float) -> bool:
    return n_distinct >= max(MIN_IDENTIFIERS, share * n_filled)


def _is_named(column: pd.Series, pattern: str) -> bool:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", str(column.name))
    return bool(re.search(pattern, words.strip().lower()))
