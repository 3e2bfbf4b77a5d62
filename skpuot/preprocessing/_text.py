"""Free text as TF-IDF of its words and pairs of words, in any script."""

import re
import unicodedata
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import (
    CountVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.utils import Bunch

from skpuot._utils import Matrix
from skpuot.preprocessing._cells import Column

# So many words of a text weigh as much in a distance as a number does.
_WORDS_PER_COLUMN = 8
_MAX_TERMS, _MAX_TEXTS = 20_000, 20_000
_MAX_REPEATS = 3


def fit_words(fitted: Bunch, column: Column) -> Matrix:
    """Learn the terms and encode the column, in one pass over its distinct texts."""
    # The terms come from the commonest texts, whatever the order of the rows.
    n_rows = np.bincount(column.codes, minlength=len(column.texts))
    order = np.lexsort([pd.util.hash_array(column.texts.to_numpy()), -n_rows])
    texts, n_rows = _space_out(column)[order], n_rows[order[:_MAX_TEXTS]]
    pattern = _token_pattern(column.rules.unspaced)
    settings = {"token_pattern": pattern, "ngram_range": (1, 2)}
    counter = CountVectorizer(**settings)
    try:
        counts = counter.fit_transform(texts[:_MAX_TEXTS])
    except ValueError:  # There is no word.
        return sparse.csr_array((len(column.codes), 0))
    n_cells = n_rows @ counts.sign()
    kept = np.flatnonzero((n_cells >= 2) & (n_cells <= max(len(column.codes) - 1, 2)))
    if not len(kept):
        return sparse.csr_array((len(column.codes), 0))
    kept = np.sort(kept[np.argsort(-n_cells[kept], kind="stable")[:_MAX_TERMS]])
    terms = counter.get_feature_names_out()[kept].tolist()

    weighting = TfidfTransformer(sublinear_tf=True)
    weighting.idf_ = 1 + np.log((1 + n_rows.sum()) / (1 + n_cells[kept]))
    fitted.words = TfidfVectorizer(**settings, vocabulary=terms, sublinear_tf=True)
    fitted.words.idf_ = weighting.idf_
    rows = weighting.transform(counts[:, kept].sorted_indices())
    n_words = rows.sign() @ np.array([" " not in term for term in terms], float)
    mean = np.average(n_words, weights=n_rows * (n_words > 0) + 1e-12)
    fitted.length = max(mean / _WORDS_PER_COLUMN, 1) ** 0.5
    fitted.features = [("word", term) for term in terms]
    if len(rest := texts[_MAX_TEXTS:]):
        rows = sparse.vstack([rows, fitted.words.transform(rest)])
    return (rows * fitted.length)[order.argsort()[column.codes]]


def mean_length(column: Column) -> float:
    """Return the number of characters in a cell that is no gap."""
    lengths = column.texts.str.len().to_numpy()[column.codes]
    return lengths.sum() / max(np.count_nonzero(lengths), 1)


def count_repeats(short: Column, long: Column) -> int:
    """Say how often a short text counts within a long one: a title says more a word."""
    ratio = mean_length(long) / mean_length(short)
    return min(round(ratio**0.5), _MAX_REPEATS)


def join_texts(column: Column, others: list[Column]) -> Column:
    """Return the column with the texts of the others before its own."""
    if not others:
        return column
    parts = [part.texts.to_numpy()[part.codes] for part in (*others, column)]
    texts = list(map(" ".join, zip(*parts, strict=True)))
    return Column(pd.Series(texts, name=column.name, dtype=object), column.rules)


def encode_words(fitted: Bunch, column: Column) -> Matrix:
    """Return a sparse row for each cell."""
    rows = fitted.words.transform(_space_out(column))[column.codes]
    column.is_unread = (np.diff(rows.indptr) == 0) & ~column.is_gap
    return rows * fitted.length


def _space_out(column: Column) -> NDArray[np.object_]:
    """Part words at underscores, and cut unspaced scripts into overlapping pairs."""
    run = re.compile(f"[{column.rules.unspaced}]+")
    texts = (text.replace("_", " ") for text in column.spellings)
    return np.array([t if t.isascii() else run.sub(_pairs, t) for t in texts], object)


def _pairs(run: re.Match[str]) -> str:
    return f" {' '.join(map(str.__add__, run[0], run[0][1:]))} "


@cache
def _token_pattern(unspaced: str) -> str:
    """Match words that start with no digit. Python's \\w lacks the combining marks."""
    marks = "".join(
        mark
        for mark in map(chr, range(0x300, 0x10000))
        if unicodedata.category(mark).startswith("M")
    )
    letter = rf"[\w{marks}{unspaced}]"
    return rf"(?<!{letter})(?!\d){letter}{{2,}}"
