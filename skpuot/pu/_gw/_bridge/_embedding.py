"""A few coordinates for each row, which keep its neighbours and have no unit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.preprocessing import normalize

from skpuot._utils import FloatArray, IndexArray, Matrix, row_blocks, row_bytes
from skpuot.pu._gw._space import Space

_N_LANDMARKS, _N_AXES = 500, 40
_SHARPNESS = 2


@dataclass(frozen=True)
class Embedding:
    """Kernel principal components, half whitened and scaled to length one.

    Without whitening, the first few axes would decide every match.
    """

    landmarks: Matrix
    width: float
    mean: FloatArray
    axes: FloatArray

    @classmethod
    def fit(cls, space: Space, shuffled: IndexArray) -> Self:
        """Take the first of some shuffled rows as landmarks."""
        rows = shuffled[:_N_LANDMARKS]
        squares = space.within(rows) ** 2
        width = float(np.median(squares) or squares.mean() or 1) / _SHARPNESS
        kernel = np.exp(-squares / width)
        mean = kernel.mean(axis=0)
        centred = kernel - mean - mean[:, None] + mean.mean()
        variances, axes = (part[..., -_N_AXES:] for part in np.linalg.eigh(centred))
        is_real = variances > 1e-5 * variances[-1] + 1e-9
        axes = axes * is_real / np.where(is_real, variances, 1) ** 0.75
        return cls(space.keep(rows), width, mean, axes)

    def transform(self, space: Space, rows: IndexArray) -> FloatArray:
        """Return the coordinates of any rows."""
        if not len(rows):
            return self.axes[:0]
        blocks = row_blocks(len(rows), 24 * len(self.mean) + row_bytes(space.X))
        squares = (space.to_kept(rows[block], self.landmarks) ** 2 for block in blocks)
        kernels = (np.exp(-block / self.width) - self.mean for block in squares)
        return normalize(np.vstack([kernel @ self.axes for kernel in kernels]))
