"""What the two word mover's transformers share."""

import copy
from collections.abc import Callable, Collection, Iterable
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from skpuot._utils import FloatArray, IndexArray
from skpuot.features._base import BaseFeatures
from skpuot.features._text import BagReader, Clouds, Documents, Vectors, nearest_clouds


class BaseWordMovers(BaseFeatures):
    """Keeps some documents as bags of vectors, and measures others against them."""

    vectors: Vectors
    tokenizer: Callable[[str], Iterable[str]] | None
    lowercase: bool
    stop_words: str | Collection[str] | None
    normalize: bool
    n_jobs: int | None
    bags_: sparse.csr_array
    word_vectors_: FloatArray

    def _read(self, X: Documents, name: str = "X") -> Clouds:
        reader = BagReader(
            self.vectors,
            tokenizer=self.tokenizer,
            lowercase=self.lowercase,
            stop_words=self.stop_words,
            normalize=self.normalize,
        )
        return Clouds(*reader.read(X, name))

    def _read_training(self, X: Documents, name: str = "X") -> Clouds:
        documents = self._read(X, name)
        if not len(documents.points):
            raise ValueError(
                f"No word of {name} has a vector. Check the keys of vectors against "
                "tokenizer, lowercase and stop_words."
            )
        # A median, so that one far vector costs the others no precision.
        sample = documents.points[:: 1 + len(documents.points) // 1000]
        self.center_ = np.median(sample, axis=0)
        radius = np.linalg.norm(documents.points - self.center_, axis=1).max()
        self.empty_distance_ = float(2 * radius) or 1.0
        return documents

    def _nearest(self, queries: Clouds, count: int) -> tuple[FloatArray, IndexArray]:
        table = Clouds(self.bags_, self.word_vectors_)
        return nearest_clouds(
            self._place(queries), self._place(table), count, self.n_jobs
        )

    def _place(self, documents: Clouds) -> Clouds:
        """Centre the words, and give empty documents one word along an extra axis."""
        bags, vectors = documents
        points = np.zeros((len(vectors) + 1, len(self.center_) + 1))
        points[-1, -1] = self.empty_distance_
        if len(vectors):
            if vectors.shape[1] != len(self.center_):
                raise ValueError(
                    f"The vectors must be of one length; it was {len(self.center_)} "
                    f"in fit and is {vectors.shape[1]} here."
                )
            np.subtract(vectors, self.center_, out=points[:-1, :-1])
        is_empty = sparse.csr_array(np.diff(bags.indptr)[:, None] == 0, dtype=float)
        return Clouds(sparse.hstack([bags, is_empty], format="csr"), points)

    @property
    def _n_features_out(self) -> int:
        return self.bags_.shape[0]

    def __sklearn_clone__(self) -> Self:
        # The vectors can take gigabytes and are never changed, so clones share them.
        stripped = copy.copy(self)
        stripped.vectors = None
        twin = BaseFeatures.__sklearn_clone__(stripped)
        twin.vectors = self.vectors
        return twin

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags
