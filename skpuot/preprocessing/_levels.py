"""Categories, and lists of tags, as a 0/1 column for each level."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy import sparse
from sklearn.utils import Bunch

from skpuot._utils import Matrix
from skpuot.preprocessing._cells import Column, Rules

FEW_LEVELS, MAX_LEVELS = 30, 300
_MAX_TAGS, _MIN_LEVEL_COUNT = 3_000, 5


def fit_levels(fitted: Bunch, column: Column) -> Matrix:
    """Choose the levels, and encode the column."""
    n_rows = np.bincount(column.codes, minlength=len(column.spellings)).tolist()
    spellings: Counter[str] = Counter()
    for texts, n in zip(_split(fitted, column), n_rows, strict=True):
        for text in texts:
            spellings[text] += n
    # A level goes by its commonest spelling, and no choice depends on the rows' order.
    ranked = sorted(spellings, key=lambda text: (-spellings[text], len(text), text))
    names: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for key, text in zip(_keys(ranked, column.rules), ranked, strict=True):
        names.setdefault(key, text)
        counts[key] += spellings[text]
    fewest = _MIN_LEVEL_COUNT if len(counts.keys() - {""}) > FEW_LEVELS else 1
    counts[""] *= column.needs_flag(column.is_gap)
    keys = sorted(key for key, n in counts.items() if fewest <= n < len(column.codes))
    kind, most = ("word", _MAX_TAGS) if fitted.kind == "tags" else ("level", MAX_LEVELS)
    keys = sorted(sorted(keys, key=lambda key: -counts[key])[:most])
    fitted.levels = {key: place for place, key in enumerate(keys)}
    # Where levels come one after another, as months or files do, more will follow.
    are_in_turn = np.count_nonzero(np.diff(column.codes)) <= 3 * len(counts)
    fitted.n_to_come = len(keys) // 2 if are_in_turn else 0
    fitted.features = [(kind if key else "missing", names[key]) for key in keys]
    return encode_levels(fitted, column)


def encode_levels(fitted: Bunch, column: Column) -> Matrix:
    """Return a sparse row for each cell, which is empty for an unseen level."""
    cells = [_keys(texts, column.rules) for texts in _split(fitted, column)]
    known = fitted.levels
    seen = [sorted({known[key] for key in keys if key in known}) for keys in cells]
    places = np.array([place for cell in seen for place in cell], np.int32)
    starts = np.cumsum([0, *map(len, seen)], dtype=np.int32)
    is_unread = [any(keys) and not cell for keys, cell in zip(cells, seen, strict=True)]
    column.is_unread = np.array(is_unread)[column.codes]
    column.is_unread &= sum(is_unread) > fitted.n_to_come
    shape = len(cells), len(fitted.features)
    return sparse.csr_array((np.ones(len(places)), places, starts), shape)[column.codes]


def split_tags(text: str, rules: Rules) -> list[str]:
    """Return the distinct tags in "['a', 'b']" or "a|b"."""
    return list({"".join(groups) for groups in re.findall(rules.tag, text)} - {""})


def merges_levels(column: Column, rows: Matrix, min_count: int = 1) -> bool:
    """Return whether two levels with at least `min_count` cells have the same row."""
    levels = np.array(_keys(column.spellings, column.rules), object)[column.codes]
    _, places, counts = np.unique(levels, return_index=True, return_counts=True)
    firsts = rows[places[counts >= min_count]]
    firsts = firsts.toarray() if sparse.issparse(firsts) else firsts
    return len(set(map(str, (firsts + 0).tolist()))) < len(firsts)  # NaN equals NaN.


def _split(fitted: Bunch, column: Column) -> list[list[str]]:
    are_tags, rules = fitted.kind == "tags", column.rules
    return [split_tags(t, rules) if are_tags and t else [t] for t in column.spellings]


def _keys(texts: Iterable[str], rules: Rules) -> list[str]:
    """Give one key to "Gold" and "gold", and to "07", 7 and 7.0."""
    return [re.sub(rules.level, r"\1\2", text.casefold()) for text in texts]
