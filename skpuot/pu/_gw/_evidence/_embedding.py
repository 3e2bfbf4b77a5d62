"""A few coordinates for each row, which keep its neighbours and have no unit."""

from dataclasses import replace

import numpy as np
from sklearn.decomposition import KernelPCA
from sklearn.preprocessing import normalize

from skpuot._utils import FloatArray, IndexArray, Matrix, row_blocks, row_bytes
from skpuot.pu._gw._space import MetricSpace

_N_LANDMARKS, _N_AXES, _SHARPNESS = 500, 40, 2


class KernelEmbedding:
    """Kernel principal components of the first shuffled rows, scaled to length one.

    `whiten` halves the lead of the first axes, which alone cannot tell clusters apart
    by their shape.
    """

    def __init__(
        self, space: MetricSpace, shuffled: IndexArray, *, whiten: bool = False
    ) -> None:
        rows = shuffled[:_N_LANDMARKS]
        self._space, self._landmarks = space, space.keep(rows)
        squares = space.within(rows) ** 2
        self._width = float(np.median(squares) or squares.mean() or 1) / _SHARPNESS
        kernel = np.exp(-squares / self._width)
        # Not every metric gives a definite kernel. This changes none of its axes.
        kernel += np.eye(len(rows)) * (1e-6 - min(np.linalg.eigvalsh(kernel)[0], 0))
        self._pca = KernelPCA(_N_AXES, kernel="precomputed", eigen_solver="dense")
        self._pca.set_output(transform="default").fit(kernel)
        self._scales = self._pca.eigenvalues_.clip(min=1e-6) ** (-0.25 * whiten)

    def __call__(self, table: Matrix, rows: IndexArray) -> FloatArray:
        """Return the coordinates of some rows of a table with the same columns."""
        space = replace(self._space, X=table)
        coordinates = np.empty((len(rows), len(self._scales)))
        for block in row_blocks(len(rows), 24 * _N_LANDMARKS + row_bytes(table)):
            squares = space.to_kept(rows[block], self._landmarks) ** 2
            components = self._pca.transform(np.exp(-squares / self._width))
            coordinates[block] = normalize(components.round(9) * self._scales)
        return coordinates
