"""Training sets: all the known positives outside a fold, and a draw of the rest."""

from dataclasses import dataclass

import numpy as np

from skpuot._utils import BoolArray, FloatArray, IndexArray
from skpuot.ranking._rows._sample import Sample

# A bag leaves out this much of U at least, so that several models can score each row.
_MAX_SHARE = 0.6


@dataclass(frozen=True)
class Bag:
    """Rows of a sample, with target 1 for the known positives and 0 for the others."""

    rows: IndexArray
    target: FloatArray
    weights: FloatArray
    min_leaf: int = 1


class Bags:
    """Draws bags from the training rows of one fold."""

    def __init__(self, sample: Sample, is_train: BoolArray, seed: int) -> None:
        self.sample, self.rng = sample, np.random.default_rng(seed)
        self._positive = sample.positive
        self._positives = np.flatnonzero(is_train & (self._positive > 0))
        if not sample.negative[is_train].any():  # The fold holds all of a tiny U.
            is_train = np.ones_like(is_train)
        self._refuted = np.flatnonzero(is_train & (sample.refuted > 0))
        self._pool = np.flatnonzero(is_train & (sample.in_u > 0))

    def draw(
        self, size: int, *, n_positive: int | None = None, max_share: float = _MAX_SHARE
    ) -> Bag:
        """Return the positives, `size` rows of U and as many confirmed negatives."""
        positives = self._choose(self._positives, n_positive or len(self._positives))
        refuted = self._choose(self._refuted, size)
        pool = self._choose(self._pool, min(size, np.ceil(max_share * len(self._pool))))
        rows = np.concatenate([positives, refuted, pool])
        weights = self._positive[positives], self.sample.refuted[refuted]
        return Bag(
            rows,
            (np.arange(len(rows)) < len(positives)).astype(np.float64),
            np.concatenate([*weights, self.sample.in_u[pool]]),
        )

    def draw_wide(self, limit: int) -> Bag:
        """Return a bag with up to `limit` rows of U, and half if positives are few."""
        return self.draw(np.clip(40 * len(self._positives), limit // 2, limit))

    def draw_deep(self) -> Bag:
        """Return a bag with many rows of U a positive, weighted halfway to even."""
        n_positive = min(len(self._positives), 800)
        bag = self.draw(np.clip(20 * n_positive, 100, 2_000), n_positive=n_positive)
        of_p = bag.weights @ bag.target
        weights = bag.weights * (bag.weights.sum() / of_p - 1) ** (bag.target / 2)
        return Bag(bag.rows, bag.target, weights, max(3, n_positive // 100))

    def draw_even(self) -> Bag:
        """Return a bag with as many rows of U as positives."""
        n_positive = min(len(self._positives), 150)
        return self.draw(n_positive, n_positive=n_positive)

    def _choose(self, rows: IndexArray, size: int) -> IndexArray:
        return self.rng.choice(rows, min(int(size), len(rows)), replace=False)
