"""Recognise what a column holds, from its name and cells and never from the labels."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from skpuot._utils import FloatArray
from skpuot.preprocessing._column import Column, Guess
from skpuot.preprocessing._dates import guess_date_format
from skpuot.preprocessing._levels import FEW_LEVELS, merges_levels
from skpuot.preprocessing._numbers import DURATION, FLAG, guess_number_format
from skpuot.preprocessing._text import UNSPACED
from skpuot.preprocessing._values import read_values
from skpuot.preprocessing._vectors import vector_length

_KEY_NAME = r"^(id|pk) |(^| |customer|user|client|row|order)(id|uuid|guid|key|pk)$"
_COUNTER_NAME = r"(^| )(no|nr|num|number|ref|row|index|idx|serial|code)$|^unnamed \d+$"
_CODE_NAME = r"(^| )(zip|zipcode|postcode|(?<!of )code)$"
MIN_IDENTIFIERS = 10
_N_SAMPLED, _N_CHARACTERS = 2_000, 100
# A few remarks leave a column numeric, but "1", "2" and "many" are levels.
_MOST, _NEARLY_ALL = 0.8, 0.9


def recognise(column: Column, *, keep: bool) -> Bunch:
    """Return the column's `kind`, and the `format` of its numbers or dates.

    The kinds are "number", "date", "category", "text", "vector" and "identifier".
    With `keep`, it is not the last.
    """
    dtype = column.cells.dtype
    if dtype.kind == "M":
        return Bunch(kind="date", format={"day": "%Y-%m-%d", "has_zones": False})
    if dtype.kind == "m":
        return Bunch(kind="number", format={"decimal": ".", "unit": DURATION})
    if dtype.kind not in "biuf" and (length := vector_length(column, _MOST)):
        return Bunch(kind="vector", length=length)
    if dtype.kind in "biuf" or (column.texts == "").all():
        return _settle(column, "number", _guess_stored(column), keep)

    # Leading zeros mark codes such as postcodes, and a dtype of categories is meant.
    is_meant, kind = dtype == "category", _kind_of_strings(column)
    is_code = is_meant or column.texts.str.fullmatch(r"0\d++").any()
    if not is_code or (keep and kind == "identifier"):
        if not column.is_written.any():
            return _settle(column, "number", _guess_stored(column), keep)
        if guess := _guess(column, guess_number_format):
            return _settle(column, "number", guess, keep)
    guess = _guess(column, guess_date_format)
    if guess and not (is_meant and guess.doubt):
        return _settle(column, "date", guess, keep)
    return Bunch(kind="text" if keep and kind == "identifier" else kind)


def has_few_values(column: Column) -> bool:
    """Return whether the distinct cells are few, and recur."""
    return len(column.texts) - 1 <= min(FEW_LEVELS, len(column.codes) / 2)


def _guess_stored(column: Column) -> Guess:
    """Return how stored numbers are to be read, should they come as text later."""
    is_flag = np.isin(column.numbers, [0, 1]) | np.isnan(column.numbers)
    return Guess({"decimal": ".", "unit": FLAG if is_flag.all() else ""}, 1)


def _guess(column: Column, guess_format: Callable[[pd.Series], Guess]) -> Guess | None:
    """Return the format of all the texts, if most are of its kind."""
    # A stored number suits every format of numbers, as "0" does.
    texts = column.texts.where(column.is_written, "0")[column.holds_value]
    # A sample is quick to rule a kind out.
    for step in dict.fromkeys([1 + len(texts) // _N_SAMPLED, 1]):
        if texts.empty or (guess := guess_format(texts.iloc[::step])).share < _MOST:
            return None
    return guess


def _settle(column: Column, kind: str, guess: Guess, keep: bool) -> Bunch:
    """Take the guess, unless its values lose something or only name rows."""
    found = Bunch(kind=kind, format=guess.format)
    values, unread = read_values(found, column)
    if column.cells.dtype.kind not in "biuf":
        are_few = has_few_values(column)
        if are_few and unread and kind == "number":  # Such as "5+" after 1 to 4.
            return Bunch(kind="category")
        are_few |= len(column.texts) <= MIN_IDENTIFIERS
        if are_few and merges_levels(column, values[:, None]):
            return Bunch(kind="category")
    if kind == "number" and guess.format["unit"] != DURATION:
        found.kind = _kind_of_numbers(column, values, keep)
    if found.kind == kind and guess.doubt:
        column.notes.append(f"In column {column.name!r}, {guess.doubt}")
    return found


def _kind_of_numbers(column: Column, numbers: FloatArray, keep: bool) -> str:
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers) or (numbers != numbers.round()).any():
        return "number"
    dtype, identifier = column.cells.dtype, "number" if keep else "identifier"
    n_distinct = (
        column.cells.nunique() if dtype.kind in "biuf" else len(column.texts) - 1
    )
    if _is_named(column, _KEY_NAME):
        return identifier if _are_many(n_distinct, len(numbers), 0.1) else "category"
    if _are_many(n_distinct, len(numbers), _NEARLY_ALL) and (
        _is_named(column, _COUNTER_NAME) or _looks_counted(numbers)
    ):
        return identifier
    if _are_many(n_distinct, len(numbers), 0.2) and _climbs_evenly(numbers):
        return identifier
    if dtype.kind in "iu" and n_distinct <= FEW_LEVELS and abs(numbers).max() > 2**53:
        return "category"  # A float would round off the digits in which they differ.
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


def _kind_of_strings(column: Column) -> str:
    filled = column.codes[(column.texts != "").to_numpy()[column.codes]]
    rows = np.random.RandomState(0).permutation(len(filled))[:_N_SAMPLED]
    starts = column.texts[filled[rows]].str[:_N_CHARACTERS]
    n_breaks = starts.str.count("[ ,;|]+") + starts.str.count(f"[{UNSPACED}]") / 3
    n_words, n_distinct = 1 + n_breaks.mean(), len(np.unique(filled))
    share = 0.1 if _is_named(column, _KEY_NAME) else _NEARLY_ALL
    is_distinct = _are_many(n_distinct, len(filled), share)
    if n_words >= 4 or (n_words >= 1.5 and (is_distinct or n_distinct > 100)):
        return "text"
    return "identifier" if is_distinct else "category"


def _are_many(n_distinct: int, n_filled: int, share: float) -> bool:
    return n_distinct >= max(MIN_IDENTIFIERS, share * n_filled)


def _is_named(column: Column, pattern: str) -> bool:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", str(column.name))
    return bool(re.search(pattern, words.strip().lower()))
