"""From raw documents to weighted clouds of word vectors."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize as to_unit_length

from skpuot._utils import FloatArray, check_flag, gather
from skpuot.features._text._lexicon import Lexicon, Vectors

Documents = Iterable[str] | Iterable[Iterable[str]]


class BagReader:
    """Counts the words of documents that have a vector."""

    def __init__(
        self,
        vectors: Vectors,
        *,
        tokenizer: Callable[[str], Iterable[str]] | None,
        lowercase: bool,
        stop_words: str | Collection[str] | None,
        normalize: bool,
    ) -> None:
        is_lookup = hasattr(vectors, "__contains__") and hasattr(vectors, "__getitem__")
        if not is_lookup or isinstance(vectors, str | list | tuple | np.ndarray):
            raise ValueError(
                "vectors must map words to vectors, as a dict or gensim's KeyedVectors "
                f"does; got {type(vectors).__name__}."
            )
        if tokenizer is not None and not callable(tokenizer):
            raise ValueError(
                f"tokenizer must be a function or None; got {tokenizer!r}."
            )
        dropped = CountVectorizer(stop_words=stop_words).get_stop_words() or ()
        lowercase = check_flag(lowercase, "lowercase")
        self.lexicon = Lexicon(vectors, dropped, lowercase=lowercase)
        self.vectors, self.tokenize = vectors, tokenizer or self.lexicon.split
        self.normalize = check_flag(normalize, "normalize")

    def read(
        self, X: Documents, name: str = "X"
    ) -> tuple[sparse.csr_array, FloatArray]:
        """Return each document's word frequencies, and the vectors of the columns."""
        documents = _as_list(X, name)
        columns: dict[str, int] = {}
        indices: list[int] = []
        counts, indptr = [], [0]
        for row, document in enumerate(documents):
            bag = Counter(map(self.lexicon.key, self._tokens(document, row, name)))
            # Sorted, so that the order of words and of documents cannot matter.
            for word in sorted(word for word in bag if word is not None):
                indices.append(columns.setdefault(word, len(columns)))
                counts.append(bag[word])
            indptr.append(len(indices))
        shape = len(documents), len(columns)
        bags = sparse.csr_array((np.array(counts, float), indices, indptr), shape)
        bags.data /= np.repeat(bags.sum(axis=1), np.diff(indptr))
        return bags, self._look_up(list(columns))

    def _tokens(self, document: object, row: int, name: str) -> Iterable[str]:
        if isinstance(document, bytes):
            document = document.decode()
        if isinstance(document, str):
            return self.tokenize(document)
        if isinstance(document, list | tuple | np.ndarray) and all(
            isinstance(token, str) for token in document
        ):
            return document
        raise ValueError(
            f"Document {row} of {name} is {document!r:.40}, but it must be a string or "
            'a list of words. Replace missing documents by "".'
        )

    def _look_up(self, words: list[str]) -> FloatArray:
        if not words:
            return np.empty((0, 0))
        vectors = [np.asarray(self.vectors[word], dtype=np.float64) for word in words]
        for word, vector in zip(words, vectors, strict=True):
            if vector.ndim != 1 or vector.shape != vectors[0].shape or not vector.size:
                raise ValueError(
                    f"The vectors must be of one length, but {words[0]!r} has shape "
                    f"{vectors[0].shape} and {word!r} has shape {vector.shape}."
                )
        table = np.array(vectors)
        is_finite = np.isfinite(table).all(axis=1)
        if not is_finite.all():
            word = words[is_finite.argmin()]
            raise ValueError(f"The vector of {word!r} contains NaN or infinity.")
        return to_unit_length(table) if self.normalize else table


def _as_list(X: Any, name: str) -> list[object]:
    """Accept any collection of documents, or a table with one column of them."""
    X = gather(X, "Word mover's distance")
    is_table = len(getattr(X, "shape", ())) == 2
    if is_table and X.shape[1] == 1 and not sparse.issparse(X):
        X = np.asarray(X, dtype=object)[:, 0]
    elif is_table:
        raise ValueError(
            f"{name} must be one column of raw documents; got shape {X.shape}."
        )
    if isinstance(X, str | bytes | Mapping) or not isinstance(X, Iterable):
        raise ValueError(
            f"{name} must be a list of documents; got one {type(X).__name__}."
        )
    documents = list(X.to_list() if hasattr(X, "to_list") else X)
    if not documents:
        raise ValueError(f"{name} holds no documents.")
    return documents


def warn_of_empty(bags: sparse.csr_array) -> None:
    """Warn once if any documents have no word."""
    is_empty = np.diff(bags.indptr) == 0
    if is_empty.any():
        warnings.warn(
            f"{is_empty.sum()} of the {len(is_empty)} documents are empty or "
            f"have no word with a vector (the first is row {is_empty.argmax()}). They "
            "are placed far from all others, at empty_distance_ or more.",
            UserWarning,
            stacklevel=3,
        )
