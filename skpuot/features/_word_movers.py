"""Word mover's distance between raw documents (Kusner et al., 2015)."""

from collections.abc import Callable, Collection, Iterable
from typing import Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import FloatArray, Seed, check_choice, check_integer
from skpuot.features._text import Clouds, Documents, Vectors, warn_of_empty
from skpuot.features._word_base import BaseWordMovers


class WordMoversFeatures(BaseWordMovers):
    """Describe each document by its word mover's distances to reference documents.

    A document is a cloud of its words' vectors, weighted by their frequencies, and the
    distance is the 1-Wasserstein distance between two clouds. Words without a vector
    are dropped.

    Parameters
    ----------
    vectors : mapping from str to array-like of shape (d,)
        A dict, or gensim's ``KeyedVectors``. It is never copied or changed.
    references : "sample" or list of documents, default="sample"
        Non-empty training documents drawn at random, or the given ones.
    n_references : int, default=10
        How many to draw. Too few documents give fewer.
    tokenizer : callable, default=None
        Splits a string into words. `None` takes runs of letters, marks and digits,
        and cuts scripts without spaces, such as Chinese or Thai, into known words.
    lowercase : bool, default=True
        Use a word's lower-case form, unless only its written form has a vector.
    stop_words : "english" or list of str, default=None
        Words to drop.
    normalize : bool, default=False
        Scale the vectors to unit length, as gensim does by default.
    n_jobs : int, default=None
        Number of joblib workers.
    random_state : int or RandomState, default=None
        Seeds the choice of references. With None, each fit draws anew.

    Attributes
    ----------
    bags_ : sparse array of shape (n_references, n_words)
        Word frequencies of the references.
    word_vectors_ : ndarray of shape (n_words, d)
        The vectors of those words.
    reference_indices_ : ndarray of shape (n_references,)
        Where the references stand in `X`, or in `references` if given.
    center_ : ndarray of shape (d,)
        Middle of the vocabulary seen in `fit`.
    empty_distance_ : float
        Twice that vocabulary's radius. A document with no known word raises a warning,
        and lies at least this far from all others but its like.

    Examples
    --------
    >>> from skpuot.features import WordMoversFeatures
    >>> vectors = {"cat": [0, 0], "kitten": [0, 1], "tax": [4, 3]}
    >>> features = WordMoversFeatures(vectors, references=["cat", "tax"])
    >>> features.fit_transform(["A kitten!", "Cat tax"]).round(2)
    array([[1.  , 4.47],
           [2.5 , 2.5 ]])
    """

    def __init__(
        self,
        vectors: Vectors,
        *,
        references: str | Documents = "sample",
        n_references: int = 10,
        tokenizer: Callable[[str], Iterable[str]] | None = None,
        lowercase: bool = True,
        stop_words: str | Collection[str] | None = None,
        normalize: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.vectors = vectors
        self.references = references
        self.n_references = n_references
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.stop_words = stop_words
        self.normalize = normalize
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Documents, y: object = None) -> Self:
        """Choose the references.

        Parameters
        ----------
        X : iterable of documents
            Each is a string or a list of words.
        y : ignored

        Returns
        -------
        self
        """
        self._fit(X)
        return self

    def fit_transform(self, X: Documents, y: object = None) -> FloatArray:
        """Fit, and measure the same documents, which are read once.

        Parameters
        ----------
        X, y
            As for `fit`.

        Returns
        -------
        ndarray of shape (n_documents, n_references)
        """
        return self._measure(self._fit(X))

    def transform(self, X: Documents) -> FloatArray:
        """Measure each document's distances. Words unseen in `fit` count too.

        Parameters
        ----------
        X : iterable of documents
            Each is a string or a list of words.

        Returns
        -------
        ndarray of shape (n_documents, n_references)
        """
        check_is_fitted(self)
        return self._measure(self._read(X))

    def _fit(self, X: Documents) -> Clouds:
        count = check_integer(self.n_references, "n_references")
        if isinstance(self.references, str):
            check_choice(self.references, "references", ["sample"])
            documents = pool = self._read_training(X)
            usable = np.flatnonzero(np.diff(pool.masses.indptr))
            rng = check_random_state(self.random_state)
            chosen = np.sort(rng.permutation(usable)[:count])
        else:
            documents = self._read(X)
            pool = self._read_training(self.references, "references")
            lengths = np.diff(pool.masses.indptr)
            if not lengths.all():
                raise ValueError(
                    f"No word of reference {lengths.argmin()} has a vector."
                )
            chosen = np.arange(len(lengths))
        self.reference_indices_ = chosen
        self.bags_, self.word_vectors_ = pool.select(chosen)
        return documents

    def _measure(self, documents: Clouds) -> FloatArray:
        warn_of_empty(documents.masses)
        distances, columns = self._nearest(documents, self._n_features_out)
        return np.take_along_axis(distances, columns.argsort(axis=1), axis=1)
