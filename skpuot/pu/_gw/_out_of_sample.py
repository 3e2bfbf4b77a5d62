"""From the sample's margins to any row, by its nearest anchors.

The gradient's column for a new row would rank it by how well it mimics P, which is what
the search has just set aside. Nearness agrees with a selection made on a graph.
"""

from dataclasses import dataclass, replace

import numpy as np

from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    Workers,
    row_blocks,
    row_bytes,
)
from skpuot.pu._gw._space import Space

_N_BLENDED, _N_NEAREST = 10, 5
# Distances from a product of matrices are wrong by up to this share of the usual ones.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Anchors:
    """Rows with known margins. A fit of release 0.1 has only a `cut` in their place."""

    kept: Matrix
    is_positive: BoolArray
    reach: float
    margins: FloatArray | None
    cut: float = 0.0

    def score(self, space: Space, rows: IndexArray, n_jobs: int | None) -> FloatArray:
        """Return the margins of some rows, none of them zero."""
        row_size = 32 * len(self.is_positive) + 2 * row_bytes(space.X)
        blocks = Workers(self._score_block, n_jobs).map(
            (replace(space, X=space.X[rows[block]]),)
            for block in row_blocks(len(rows), row_size)
        )
        margins = np.concatenate(list(blocks))
        return np.where(margins == 0, -1e-12, margins)

    def _score_block(self, block: Space) -> FloatArray:
        distances = block.to_kept(slice(None), self.kept)
        distances = np.where(distances < _ROUNDING * self.reach, 0, distances)
        if self.margins is None:
            return _contest(distances, self.is_positive, self.reach) - self.cut
        distances /= self.reach
        margins = blend(distances, self.margins)
        # A row beyond the reach of all anchors is like nothing seen.
        strangeness = np.clip(2 * distances.min(axis=1) - 1.5, 0, 1)
        return margins + strangeness * (min(self.margins.min(), -1) - margins)


def fit_reach(space: Space, positives: IndexArray, unit: float) -> float:
    """Return twice the widest usual spacing of some rows."""
    if not len(positives):
        return unit
    others = space.within(positives) + np.diag(np.full(len(positives), np.inf))
    widest = np.quantile(_mean_of_nearest(others, fallback=0), 0.99, method="lower")
    return 2 * float(widest) if widest > _ROUNDING * unit else unit


def blend(distances: FloatArray, margins: FloatArray) -> FloatArray:
    """Interpolate by Shepard's method: continuous, and exact at an anchor."""
    last = min(_N_BLENDED, distances.shape[1]) - 1
    # A little past the last neighbour, so that rows tied with it count alike.
    radii = 1.001 * np.partition(distances, last, axis=1)[:, [last]] + _ROUNDING
    rows, columns = np.nonzero(distances < radii)
    near = distances[rows, columns]
    weights = (radii[rows, 0] - near) / (near + _ROUNDING**2)
    return np.bincount(rows, weights * margins[columns]) / np.bincount(rows, weights)


def _contest(distances: FloatArray, is_positive: BoolArray, reach: float) -> FloatArray:
    """Score rows in [-1, 1] by whether positive anchors or the others are nearer."""
    to_positive = _mean_of_nearest(distances[:, is_positive], fallback=0)
    to_negative = _mean_of_nearest(distances[:, ~is_positive], fallback=reach)
    to_negative = np.minimum(to_negative, reach)
    total = to_negative + to_positive
    return (to_negative - to_positive) / np.where(total > 0, total, 1)


def _mean_of_nearest(distances: FloatArray, fallback: float) -> FloatArray:
    """Average each row's lowest finite distances."""
    if distances.shape[1] >= _N_NEAREST:
        distances = np.partition(distances, _N_NEAREST - 1, axis=1)[:, :_N_NEAREST]
    counts = np.isfinite(distances).sum(axis=1)
    sums = distances.sum(axis=1, where=np.isfinite(distances))
    return np.where(counts > 0, sums / np.maximum(counts, 1), fallback)
