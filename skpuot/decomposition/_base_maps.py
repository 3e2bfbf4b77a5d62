"""Optimal maps from one base measure to many histograms.

Each class holds `maps`, a matrix or operator with one row a histogram: the mean
destination of every point of the base, flattened.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator
from sklearn.utils import gen_batches

from skpuot._utils import FloatArray, Matrix, Workers
from skpuot.solvers._barycenter import Cloud, displacement
from skpuot.solvers._measures import nonzero_bins

# Cumulative masses that agree to this many decimals are one quantile level.
_LEVEL_DECIMALS = 13
_ROWS_PER_TASK = 32


def quantile_weights(X: sparse.csr_array, n_points: int) -> FloatArray:
    """Cut [0, 1] where any row's quantile function jumps; return the cells' lengths.

    The columns of X are in order along the line. Past `n_points` cells, take that
    many at fixed levels, finest in the tails.
    """
    levels = np.unique(np.append(_levels_before(X).round(_LEVEL_DECIMALS), 1))
    if len(levels) > n_points + 1:
        levels = (1 - np.cos(np.linspace(0, np.pi, n_points + 1))) / 2
    return np.diff(levels)


def _levels_before(X: sparse.csr_array) -> FloatArray:
    """Return, for each stored entry, the mass that precedes it in its row."""
    rows = np.split(X.data, X.indptr[1:-1])
    return np.concatenate([row.cumsum() - row for row in rows]).clip(0, 1)


class QuantileMaps:
    """Maps on a line: quantile functions, averaged over the cells of `weights`.

    They are kept as their jumps, which are about as few as the entries of X.
    """

    def __init__(
        self, X: sparse.csr_array, points: FloatArray, weights: FloatArray
    ) -> None:
        positions = points[X.indices, 0]
        heights = np.diff(positions, prepend=0)
        heights[X.indptr[:-1]] = positions[X.indptr[:-1]]
        levels, tops = _levels_before(X), weights.cumsum()
        cells = np.searchsorted(tops[:-1], levels, side="right")
        inside = ((tops[cells] - levels) / weights[cells]).clip(0, 1)
        # A jump raises its own cell's mean in part, and the later cells' in full.
        shape = (X.shape[0], len(weights) + 1)
        within = sparse.csr_array((heights * inside, cells, X.indptr), shape=shape)
        later = sparse.csr_array((heights * (1 - inside), cells + 1, X.indptr), shape)
        jumps = (within + later)[:, :-1]
        self.maps: Matrix = LinearOperator(
            jumps.shape,
            matvec=lambda field: jumps @ field.ravel()[::-1].cumsum()[::-1],
            rmatvec=lambda scores: (scores.ravel() @ jumps).cumsum(),
            dtype=np.float64,
        )

    def match(self, base: FloatArray, scores: FloatArray, fields: FloatArray) -> None:
        """Do nothing: on a line, the plan from any increasing image is the same."""


class CloudMaps:
    """Maps in two or more dimensions, from exact plans."""

    def __init__(
        self,
        X: sparse.csr_array,
        points: FloatArray,
        weights: FloatArray,
        n_jobs: int | None,
    ) -> None:
        self._X, self._points, self._weights, self._n_jobs = X, points, weights, n_jobs
        self.maps = np.empty((X.shape[0], len(weights) * points.shape[1]))

    def match(self, base: FloatArray, scores: FloatArray, fields: FloatArray) -> None:
        """Solve each row's plan from its own image of the base."""
        blocks = task_blocks(len(scores))
        results = Workers(_match_block, self._n_jobs).map(
            (
                self._X[rows],
                self._points,
                base + np.tensordot(scores[rows], fields, axes=1),
                self._weights,
            )
            for rows in blocks
        )
        for rows, maps in zip(blocks, results, strict=True):
            self.maps[rows] = maps


def task_blocks(n_rows: int) -> list[slice]:
    """Split rows, each of which costs one exact solve or more, into tasks."""
    return list(gen_batches(n_rows, _ROWS_PER_TASK))


def _match_block(
    X: sparse.csr_array, points: FloatArray, images: FloatArray, weights: FloatArray
) -> FloatArray:
    maps = [
        image + displacement((image, weights), cloud)[0]
        for image, cloud in zip(images, clouds(X, points), strict=True)
    ]
    return np.reshape(maps, (len(maps), -1))


def clouds(X: sparse.csr_array, points: FloatArray) -> Iterator[Cloud]:
    """Yield the locations and masses of each row's occupied bins."""
    for row in range(X.shape[0]):
        bins, masses = nonzero_bins(X, row)
        yield points[bins], masses
