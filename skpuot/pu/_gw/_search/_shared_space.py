"""What shared columns add to shape: which rows of U lie where P does, despite a shift.

Everything is computed from distances, so it holds for any metric and for sparse rows.
"""

from dataclasses import dataclass

import numpy as np

from skpuot._graph import top_k
from skpuot._utils import FloatArray, IndexArray
from skpuot.solvers._gromov import LinearStep

_MAX_VOTING_POSITIVES = 500
_RIDGE = 0.005
_HALF_PROXIMITY_ENERGY = 0.8


@dataclass(frozen=True)
class SharedSpace:
    """The distances within and between shuffled samples, of which `size` rows move."""

    unlabeled: FloatArray
    positives: FloatArray
    direct: FloatArray
    size: int

    @property
    def energy_noise(self) -> float:
        """The expected energy distance between two samples of one distribution."""
        return 1 / self.size + 1 / len(self.positives)

    def energy(self, selection: FloatArray) -> float:
        """Return the energy distance to P, over the mean distance within the two."""
        weights = selection / self.size
        within = weights @ self.unlabeled @ weights + self.positives.mean()
        between = 2 * (weights @ self.direct).mean()
        return max(between - within, 0.0) / (within / 2 + 1e-9)

    def shift(self, selection: FloatArray) -> float:
        """Return how much of the energy distance sampling does not explain."""
        return max(self.energy(selection) - self.energy_noise, 0)

    def proximity(self, selection: FloatArray) -> float:
        """Return 1 for rows that lie where P does, falling to 0 as they lie apart."""
        return 1 / (1 + (self.shift(selection) / _HALF_PROXIMITY_ENERGY) ** 4)

    def votes(self, positives: IndexArray) -> FloatArray:
        """Return how far transport and a kernel classifier select each row."""
        direct = self.direct[:, positives[:_MAX_VOTING_POSITIVES]]
        n_rows, n_positives = direct.shape
        a, b = np.full(n_rows, 1 / self.size), np.full(n_positives, 1 / n_positives)
        moved = LinearStep(a, b, min(a.sum(), b.sum()))(direct).sum(axis=1)
        among_p = self.positives[np.ix_(*[positives[:n_positives]] * 2)]
        squares = np.block([[self.unlabeled, direct], [direct.T, among_p]]) ** 2
        width = np.quantile(direct, self.size / n_rows / 2) ** 2 + 1e-9
        scores = moved, _kernel_ridge(np.exp(-squares / width), n_rows)
        return np.mean([top_k(score.round(9), self.size) for score in scores], axis=0)


def _kernel_ridge(kernel: FloatArray, n_unlabeled: int) -> FloatArray:
    """Score U by a least-squares classifier of P against U, in equal shares."""
    sizes = [n_unlabeled, len(kernel) - n_unlabeled]
    penalty = _RIDGE * np.repeat(sizes, sizes)
    labels = np.repeat([-1.0, 1.0], sizes)
    weights = np.linalg.solve(kernel + 1 + np.diag(penalty), labels)
    return (labels - penalty * weights)[:n_unlabeled]
