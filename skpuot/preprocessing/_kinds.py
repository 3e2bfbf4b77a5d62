"""Recognise what a column holds, from its name and cells, or refuse it."""

import re
from collections.abc import Callable
from typing import NoReturn

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from skpuot._utils import FloatArray
from skpuot._utils._row_notes import ENTITIES, name_matches, names_entities
from skpuot.preprocessing._cells import (
    DURATION,
    FLAG,
    Column,
    DateFormat,
    Guess,
    NumberFormat,
    Rules,
    guess_date_format,
    guess_number_format,
)
from skpuot.preprocessing._levels import (
    FEW_LEVELS,
    MAX_LEVELS,
    merges_levels,
    split_tags,
)
from skpuot.preprocessing._values import read_values
from skpuot.preprocessing._vectors import vector_length

_KEY_NAME = rf"""
    ^(id|pk)\ | (^|\ )(id|uuid|guid|key|pk|doi|ssn|phone)$
    | (^|\ )({ENTITIES}|order|invoice|serial|record|row|case|phone)
      \ ?(id|no|nr|num|number|ref)$
"""
_COUNTER_NAME = r"^(no|nr|ref|row|rownames|index|idx|serial|unnamed\ 0)$"
_CODE_NAME = r"(^|\ )(zip|zipcode|postcode|(?<!of\ )code)$"
_MEASURE_NAME = r"rank|(^|\ )(year|month|week|day|date|age|time|t)s?($|\ )"
# Cells with values that levels and words would lose.
_VALUES = r"""(?x)
    (?<![\w.'"]) \d+\.\d+ (?![\d./]) | (?<![\w.,]) \d+,\d+ (?![\d.,])  # 0.12;0.12
    | ^\d{1,3} \ ? [-/x:'] \ ? \d{1,3} \D{0,8}$                        # 120/80
    | ^(\d{1,5} (\ [^\W\d]{1,7} | [a-z]{1,3}) \ ?){1,3}$               # 3h 20m
    | ^(?=.*\d\D+\d) \D* (\d\d?\D+)* (19|20)\d\d (\D+\d\d?)* \D*$      # 4 mars 2024
"""
MIN_IDENTIFIERS = 10
_N_SAMPLED, _N_CHARACTERS = 2_000, 100
# A few remarks leave a column numeric, but "1", "2" and "many" are levels.
_MOST, _NEARLY_ALL, _STRAY = 0.8, 0.9, 0.02


def recognise(column: Column, *, keep: bool) -> Bunch:
    """Return the column's `kind`, and the `format` of its numbers or dates.

    With `keep`, the kind is not "identifier".
    """
    dtype = column.cells.dtype
    if dtype.kind == "M":
        return Bunch(kind="date", format=DateFormat(), gap_word="")
    if dtype.kind == "m":
        return Bunch(kind="number", format=NumberFormat(".", DURATION), gap_word="")
    if dtype.kind not in "biuf" and (length := vector_length(column, _STRAY)):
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
    if guess and not (is_meant and (guess.doubt or guess.share < 1)):
        return _settle(column, "date", guess, keep)
    if not is_meant and not _is_named(column, _KEY_NAME, _CODE_NAME):
        _check_holds_no_values(column)
    return Bunch(kind="text" if keep and kind == "identifier" else kind)


def _has_few_values(column: Column) -> bool:
    """Return whether the distinct cells are few, and recur."""
    return len(column.texts) - 1 <= min(FEW_LEVELS, len(column.codes) / 2)


def recurs(column: Column) -> bool:
    """Return whether the distinct cells recur enough to be levels."""
    most = min(len(column.codes) / 5, MAX_LEVELS)
    return _has_few_values(column) or len(column.texts) - 1 <= most


def _guess_stored(column: Column) -> Guess:
    """Return how stored numbers are to be read, should they come as text later."""
    is_flag = np.isin(column.numbers, [0, 1]) | np.isnan(column.numbers)
    return Guess(NumberFormat(".", FLAG if is_flag.all() else ""), 1)


def _guess(column: Column, guess: Callable[[pd.Series, Rules], Guess]) -> Guess | None:
    """Return the format of all the texts, if most are of its kind."""
    # A stored number suits every format of numbers, as "0" does.
    texts = column.texts.where(column.is_written, "0")[column.holds_value]
    # A sample is quick to rule a kind out.
    for step in dict.fromkeys([1 + len(texts) // _N_SAMPLED, 1]):
        if texts.empty or (found := guess(texts[::step], column.rules)).share < _MOST:
            return None
    return found


def _settle(column: Column, kind: str, guess: Guess, keep: bool) -> Bunch:
    """Take the guess, unless its values lose something or only name rows."""
    found = Bunch(kind=kind, format=guess.format, gap_word="")
    values = read_values(found, column)
    if column.cells.dtype.kind not in "biuf":
        are_few = _has_few_values(column)
        are_codes = _is_named(column, _KEY_NAME, _CODE_NAME)
        if column.is_unread.any() and kind == "number" and (are_few or are_codes):
            return Bunch(kind="category")
        are_few |= len(column.texts) <= MIN_IDENTIFIERS
        if are_few and merges_levels(column, values[:, None]):
            return Bunch(kind="category")
    if kind == "number" and guess.format.unit != DURATION:
        found.kind = _kind_of_numbers(column, values, keep)
    if found.kind == kind and guess.doubt:
        _refuse(column, guess.doubt)
    if found.kind == kind and column.is_unread.any():
        found.gap_word = _check_unread(column, kind)
    return found


def _check_unread(column: Column, kind: str) -> str:
    """Allow stray cells, and one word such as "refused", which is returned."""
    counts = column.texts[column.codes[column.is_unread]].value_counts().sort_index()
    words = counts[~counts.index.str.contains(r"\d")]
    word = words.idxmax() if len(words) else ""
    if counts.sum() - counts.get(word, 0) > max(1, _STRAY * (~column.is_gap).sum()):
        convert = "to_datetime" if kind == "date" else "to_numeric"
        _refuse(
            column,
            f"holds {kind}s, but {counts.sum()} of its cells are written in another "
            f"way, such as {column.show(column.is_unread)}. Write them alike, or make "
            f"them gaps with X[name] = pd.{convert}(X[name], errors='coerce'). If the "
            "cells are codes, use X[name].astype('category').",
        )
    return word


def _check_holds_no_values(column: Column) -> None:
    """Refuse cells that hold measurements, unless they recur enough to be levels."""
    if len(column.texts) <= FEW_LEVELS or recurs(column):
        return
    starts = _sample(column)
    are_digits = 4 * starts.str.count(r"\d") >= starts.str.len()
    is_record = starts.str.match(r"""\[?\{.*['"]: ?-?\d""")
    lost = starts[is_record | are_digits & (starts.str.count(_VALUES) > 0)]
    if len(lost) > len(starts) / 2:
        _refuse(
            column,
            f"holds values that cannot be read, such as {lost.iloc[0][:60]!r}. "
            "Give each number or date a column of its own, as with X[name].str."
            "split(';', expand=True), pd.json_normalize or pd.to_datetime. If the "
            "cells are codes, use X[name].astype('category').",
        )


def _check_points(column: Column, numbers: FloatArray) -> None:
    """Refuse 1.25 beside 900, if it looks like "1.250" that was read as a fraction."""
    is_whole, sizes = numbers == numbers.round(), abs(numbers)
    small, large = sizes[~is_whole], np.unique(sizes[is_whole & (sizes >= 100)])
    fewest = max(MIN_IDENTIFIERS, min(len(numbers) / 100, 100))  # Beyond chance.
    if min(len(small), len(large)) < fewest or large[-1] >= 1000:
        return
    have_three = (small.round(3) == small).all() and (small.round(2) != small).any()
    if have_three and small.min() > 1 and 4 * np.median(small) < np.median(large):
        _refuse(
            column,
            f"holds {large[-1]:g} beside {small[0]:.3f}. If that point marks thousands,"
            " read the file with thousands='.' and decimal=','. If not, set X[name] = "
            "X[name].round(2).",
        )


def _refuse(column: Column, problem: str) -> NoReturn:
    name = repr(column.name)
    raise ValueError(f"Column {name} {problem.replace('X[name]', f'X[{name}]')}")


def _kind_of_numbers(column: Column, numbers: FloatArray, keep: bool) -> str:
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers) or (numbers != numbers.round()).any():
        _check_points(column, numbers)
        return "number"
    dtype = column.cells.dtype
    n_distinct = (
        column.cells.nunique() if dtype.kind in "biuf" else len(column.texts) - 1
    )
    is_distinct = _are_distinct(n_distinct, len(numbers))
    is_named = _is_named(column, _KEY_NAME, _COUNTER_NAME)
    if is_distinct and (is_named or _looks_counted(numbers)):
        is_kept = keep or (not is_named and _is_named(column, _MEASURE_NAME))
        return "number" if is_kept else "identifier"
    if names_entities(column.name, n_distinct, len(numbers)):
        return "number" if keep else "identifier"
    if dtype.kind in "iu" and n_distinct <= FEW_LEVELS and abs(numbers).max() > 2**53:
        return "category"  # A float would round off the digits in which they differ.
    return "category" if _is_named(column, _KEY_NAME, _CODE_NAME) else "number"


def _looks_counted(numbers: FloatArray) -> bool:
    """Return whether whole numbers were handed out in turn rather than measured."""
    steps = np.diff(np.sort(numbers))
    # A measurement repeats a value about half as often as it takes the next one. That
    # holds in a thin sample too.
    is_counted = (steps == 1).sum() >= min(len(steps), 30) + 8 * (steps == 0).sum()
    return bool(is_counted or not steps.any())  # Or they differ beyond 16 digits.


def _kind_of_strings(column: Column) -> str:
    starts, filled = _sample(column), column.codes[~column.is_gap]
    n_distinct = len(np.unique(filled))
    is_distinct = _are_distinct(n_distinct, len(filled))
    tags = [tag for start in starts for tag in split_tags(start, column.rules)]
    # Words would lose these tags: single letters, and digits that start a word.
    n_codes = sum(bool(re.search(r"^.$|(?<![^\W_])\d", tag)) for tag in tags)
    are_codes = n_codes > max(_MOST * len(tags), 1.1 * len(starts))
    n_unspaced = starts.str.count(f"[{column.rules.unspaced}]")
    n_words = 1 + (starts.str.count("[ ,;|]+") + n_unspaced / 3).mean()
    if are_codes and not _has_few_values(column):
        return "identifier" if is_distinct and _is_named(column, _KEY_NAME) else "tags"
    if n_words >= 4 or (n_words >= 1.5 and (is_distinct or n_distinct > 100)):
        return "text"
    is_key = is_distinct or names_entities(column.name, n_distinct, len(filled))
    return "identifier" if is_key else "category"


def _sample(column: Column) -> pd.Series:
    """Return the first characters of some filled cells."""
    filled = column.codes[~column.is_gap]
    rows = np.random.RandomState(0).permutation(len(filled))[:_N_SAMPLED]
    return column.texts[filled[rows]].str[:_N_CHARACTERS]


def _are_distinct(n_distinct: int, n_filled: int) -> bool:
    return n_distinct >= max(MIN_IDENTIFIERS, _NEARLY_ALL * n_filled)


def _is_named(column: Column, *patterns: str) -> bool:
    return name_matches(column.name, "|".join(patterns))
