"""From the sample's margins to any row, by its nearest anchors.

The gradient's column for a new row would rank it by how well it mimics P, which is what
the search has just set aside. Nearness agrees with a selection made on a graph.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from skpuot._utils import FloatArray, IndexArray, Matrix, Workers, row_blocks, row_bytes
from skpuot.pu._gw._space import Space

_N_BLENDED, _N_NEAREST = 10, 5
# Distances from a product of matrices are wrong by up to this share of the usual ones.
_ROUNDING = 1e-6
Rule = Callable[[FloatArray], FloatArray]


def score_rows(
    space: Space, rows: IndexArray, anchors: Matrix, rule: Rule, n_jobs: int | None
) -> FloatArray:
    """Apply `rule` to some rows' distances to the anchors."""
    row_size = 32 * anchors.shape[0] + 2 * row_bytes(space.X)
    blocks = Workers(_score_block, n_jobs, anchors=anchors, rule=rule).map(
        (replace(space, X=space.X[rows[block]]),)
        for block in row_blocks(len(rows), row_size)
    )
    return np.concatenate(list(blocks))


def _score_block(block: Space, anchors: Matrix, rule: Rule) -> FloatArray:
    return rule(block.to_kept(slice(None), anchors))


def extend_margins(
    distances: FloatArray, margins: FloatArray, reach: float
) -> FloatArray:
    """Blend the anchors' margins. A row beyond the reach of all anchors is negative."""
    distances = np.where(distances < _ROUNDING * reach, 0, distances / reach)
    blended = blend(distances, margins)
    novelty = np.clip(2 * distances.min(axis=1) - 1.5, 0, 1)
    return blended + novelty * (min(margins.min(), -1) - blended)


def fit_reach(space: Space, positives: IndexArray, unit: float) -> float:
    """Return twice the widest usual spacing of some rows."""
    if len(positives) < 2:
        return unit
    nearest = np.sort(space.within(positives), axis=1)[:, 1 : 1 + _N_NEAREST]
    widest = np.quantile(nearest.mean(axis=1), 0.99, method="lower")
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
