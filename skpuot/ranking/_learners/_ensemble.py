"""Fitted trees as flat arrays, and one kernel that scores rows with them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skpuot._storage import stored
from skpuot._utils import FloatArray, IndexArray, compiled
from skpuot.ranking._learners._growth import Tree
from skpuot.ranking._rows import Views

_BLOCK_ROWS = 1024


@stored("Trees")
class Trees(NamedTuple):
    """The splits of many trees, parents first, and the values of their nodes.

    A split is a node, a feature and two children. It sends a row to the second child if
    the feature is above its threshold. `starts` has each tree's first split and node.
    """

    starts: NDArray[np.uint32]
    splits: NDArray[np.uint32]
    thresholds: NDArray[np.float32]
    values: FloatArray

    @classmethod
    def of(cls, trees: list[Tree], values: list[FloatArray]) -> Self:
        """Lay the trees end to end, with these values for their nodes."""
        sizes = [(len(tree.splits), len(tree.means)) for tree in trees]
        return cls(
            np.cumsum([(0, 0), *sizes], axis=0, dtype=np.uint32),
            np.concatenate([tree.splits for tree in trees]),
            np.concatenate([tree.thresholds for tree in trees]),
            np.concatenate(values),
        )

    def score(self, features: NDArray[np.float32], *, apart: bool) -> FloatArray:
        """Return each tree's values for the columns of `features`, or their mean."""
        n_trees = len(self.starts) - 1
        scores = np.zeros((n_trees if apart else 1, features.shape[1]))
        _add_leaf_values(features, *self, scores)
        return scores if apart else scores[0] / n_trees


@stored("Space")
@dataclass(frozen=True)
class Space:
    """What trees split on: some `columns`, and `axes` through the `rotated` of them."""

    columns: IndexArray
    rotated: IndexArray | None = None
    axes: FloatArray | None = None
    rounding: float = 1e-10

    def features(self, scaled: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return a row for each feature, given one for each scaled column."""
        features = scaled[self.columns] if len(self.columns) < len(scaled) else scaled
        if self.axes is None:
            return features
        along_axes = self.axes.T @ features[self.rotated]
        # Columns that cancel leave rounding errors, which differ from batch to batch.
        along_axes[np.abs(along_axes) < self.rounding] = 0
        return np.vstack([features, along_axes], dtype=np.float32)


@stored("Ensemble")
@dataclass(frozen=True)
class Ensemble:
    """The mean of some trees."""

    space: Space
    trees: Trees

    def __call__(self, views: Views, *, apart: bool = False) -> FloatArray:
        features = self.space.features(views.scaled_by_column)
        return self.trees.score(features, apart=apart)


@compiled
def _add_leaf_values(
    features: NDArray[np.float32],
    starts: NDArray[np.uint32],
    splits: NDArray[np.uint32],
    thresholds: NDArray[np.float32],
    values: FloatArray,
    scores: FloatArray,
) -> None:
    """Show each split to a whole block of rows.

    That tests far more splits than a walk would, but in vector instructions. On trees
    of a few hundred nodes it is several times as fast.
    """
    nodes = np.empty(_BLOCK_ROWS, np.uint32)
    # Indices are unsigned, since a check for negative ones would not vectorise.
    for first in np.arange(0, features.shape[1], _BLOCK_ROWS).astype(np.uint64):
        n_rows = np.uint64(min(_BLOCK_ROWS, features.shape[1] - np.int64(first)))
        for tree in range(len(starts) - 1):
            nodes[:n_rows] = 0
            for split in range(starts[tree, 0], starts[tree + 1, 0]):
                parent, feature = splits[split, 0], splits[split, 1]
                left, right = splits[split, 2], splits[split, 3]
                threshold = thresholds[split]
                for row in range(n_rows):
                    is_above = features[feature, first + row] > threshold
                    child = right if is_above else left
                    # A conditional store is many times slower on some processors.
                    nodes[row] += (child - parent) * np.uint32(nodes[row] == parent)
            root, total = starts[tree, 1], np.uint64(tree % len(scores))
            for row in range(n_rows):
                scores[total, first + row] += values[root + nodes[row]]
