"""Free text as TF-IDF of its words, in any script."""

import re
import unicodedata
from functools import cache

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import (
    CountVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.utils import Bunch

from skpuot._utils import Matrix
from skpuot.preprocessing._column import Column

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
# So many words of a text weigh as much in a distance as a number does.
_WORDS_PER_COLUMN = 8
_MAX_WORDS = 20_000


def fit_words(fitted: Bunch, column: Column) -> Matrix:
    """Learn the words and encode the column, in one pass over its distinct texts."""
    n_rows = len(column.codes)
    counter = CountVectorizer(token_pattern=_token_pattern())
    try:
        counts = counter.fit_transform(map(_space_out, column.texts))[column.codes]
    except ValueError:  # There is no word.
        return sparse.csr_array((n_rows, 0))
    n_cells = np.bincount(counts.indices, minlength=counts.shape[1])
    kept = np.flatnonzero((n_cells >= 2) & (n_cells <= max(n_rows - 1, 2)))
    if not len(kept):
        return sparse.csr_array((n_rows, 0))
    totals = np.ravel(counts.sum(axis=0))[kept]
    kept = np.sort(kept[np.argsort(-totals, kind="stable")[:_MAX_WORDS]])
    words = counter.get_feature_names_out()[kept].tolist()

    weighting = TfidfTransformer(sublinear_tf=True)
    rows = weighting.fit_transform(counts[:, kept].sorted_indices())
    fitted.words = TfidfVectorizer(
        token_pattern=_token_pattern(), vocabulary=words, sublinear_tf=True
    )
    fitted.words.idf_ = weighting.idf_
    n_words = rows.nnz / np.count_nonzero(np.diff(rows.indptr))
    fitted.length = max(n_words / _WORDS_PER_COLUMN, 1) ** 0.5
    fitted.features = [("word", word) for word in words]
    return rows * fitted.length


def encode_words(fitted: Bunch, column: Column) -> Matrix:
    """Return a sparse row for each cell."""
    rows = fitted.words.transform(map(_space_out, column.texts))
    return (rows * fitted.length)[column.codes]


def _space_out(text: str) -> str:
    """Part words at underscores, and cut unspaced scripts into overlapping pairs."""
    text = text.replace("_", " ")
    return text if text.isascii() else _UNSPACED_RUN.sub(_pairs, text)


def _pairs(run: re.Match[str]) -> str:
    return f" {' '.join(map(str.__add__, run[0], run[0][1:]))} "


@cache
def _token_pattern() -> str:
    """Match words that start with no digit. Python's \\w lacks the combining marks."""
    marks = "".join(
        mark
        for mark in map(chr, range(0x300, 0x10000))
        if unicodedata.category(mark).startswith("M")
    )
    letter = rf"[\w{marks}{UNSPACED}]"
    return rf"(?<!{letter})(?!\d){letter}{{2,}}"
