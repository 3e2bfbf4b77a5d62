"""Nearest documents in word mover's distance (Kusner et al., 2015)."""

from collections.abc import Callable, Collection, Iterable
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import FloatArray, IndexArray, check_integer
from skpuot.features._text import Clouds, Documents, Vectors, warn_of_empty
from skpuot.features._word_base import BaseWordMovers


class WordMoversNeighbors(BaseWordMovers):
    """Find each document's nearest training documents in word mover's distance.

    The neighbours are exact, but lower bounds spare most of the transport problems.
    `transform` gives the graph that ``KNeighborsClassifier(metric="precomputed")`` and
    its kin accept, like scikit-learn's ``KNeighborsTransformer``.

    Parameters
    ----------
    vectors : mapping from str to array-like of shape (d,)
        A dict, or gensim's ``KeyedVectors``. It is never copied or changed.
    n_neighbors : int, default=5
        Neighbours of each document. The graph holds one more, because a training
        document is its own nearest.
    tokenizer, lowercase, stop_words, normalize
        As in `WordMoversFeatures`.
    n_jobs : int, default=None
        Number of joblib workers.

    Attributes
    ----------
    bags_ : sparse array of shape (n_samples_fit_, n_words)
        Word frequencies of the training documents.
    word_vectors_ : ndarray of shape (n_words, d)
        The vectors of those words.
    n_samples_fit_ : int
        Number of training documents.
    center_, empty_distance_
        As in `WordMoversFeatures`.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> from skpuot.features import WordMoversNeighbors
    >>> vectors = {"cat": [0, 0], "kitten": [0, 1], "tax": [4, 3], "levy": [4, 4]}
    >>> model = make_pipeline(
    ...     WordMoversNeighbors(vectors, n_neighbors=1),
    ...     KNeighborsClassifier(n_neighbors=1, metric="precomputed"),
    ... ).fit(["the cat", "a tax"], ["pets", "money"])
    >>> model.predict(["My kitten", "This levy"]).tolist()
    ['pets', 'money']
    """

    def __init__(
        self,
        vectors: Vectors,
        *,
        n_neighbors: int = 5,
        tokenizer: Callable[[str], Iterable[str]] | None = None,
        lowercase: bool = True,
        stop_words: str | Collection[str] | None = None,
        normalize: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.vectors = vectors
        self.n_neighbors = n_neighbors
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.stop_words = stop_words
        self.normalize = normalize
        self.n_jobs = n_jobs

    def fit(self, X: Documents, y: object = None) -> Self:
        """Keep the documents to search among.

        Parameters
        ----------
        X : iterable of documents
            Each is a string or a list of words.
        y : ignored

        Returns
        -------
        self
        """
        check_integer(self.n_neighbors, "n_neighbors")
        self.bags_, self.word_vectors_ = self._read_training(X)
        self.n_samples_fit_ = self.bags_.shape[0]
        warn_of_empty(self.bags_)
        return self

    def fit_transform(self, X: Documents, y: object = None) -> sparse.csr_matrix:
        """Fit, and return the graph of the training documents.

        Parameters
        ----------
        X, y
            As for `fit`.

        Returns
        -------
        sparse matrix of shape (n_samples_fit_, n_samples_fit_)
        """
        self.fit(X)
        return self._graph(Clouds(self.bags_, self.word_vectors_))

    def transform(self, X: Documents) -> sparse.csr_matrix:
        """Return the distances to each document's ``n_neighbors + 1`` nearest.

        Parameters
        ----------
        X : iterable of documents
            Each is a string or a list of words.

        Returns
        -------
        sparse matrix of shape (n_documents, n_samples_fit_)
            Each row is stored nearest first, and a distance of zero is stored too.
        """
        return self._graph(self._read_queries(X))

    def kneighbors(
        self, X: Documents, n_neighbors: int | None = None
    ) -> tuple[FloatArray, IndexArray]:
        """Find each document's nearest training documents.

        Parameters
        ----------
        X : iterable of documents
            Each is a string or a list of words.
        n_neighbors : int, default=None
            How many; by default the constructor's.

        Returns
        -------
        distances : ndarray of shape (n_documents, n_neighbors)
            Nearest first.
        indices : ndarray of shape (n_documents, n_neighbors)
            Rows of the training set. Of equal distances the earlier row comes first.
        """
        queries = self._read_queries(X)
        count = self.n_neighbors if n_neighbors is None else n_neighbors
        return self._nearest(queries, self._check_count(count))

    def _read_queries(self, X: Documents) -> Clouds:
        check_is_fitted(self)
        queries = self._read(X)
        warn_of_empty(queries.masses)
        return queries

    def _check_count(self, n_neighbors: int) -> int:
        count = check_integer(n_neighbors, "n_neighbors")
        if count > self.n_samples_fit_:
            raise ValueError(
                f"n_neighbors is {count}, but only {self.n_samples_fit_} documents "
                "were fitted."
            )
        return count

    def _graph(self, queries: Clouds) -> sparse.csr_matrix:
        count = min(self._check_count(self.n_neighbors) + 1, self.n_samples_fit_)
        distances, columns = self._nearest(queries, count)
        return sparse.csr_matrix(
            (distances.ravel(), columns.ravel(), np.arange(0, columns.size + 1, count)),
            shape=(len(columns), self.n_samples_fit_),
        )
