"""Partial transport under one stored cost matrix after another."""

import numpy as np

from skpuot._utils import FloatArray
from skpuot.solvers._exact import Records
from skpuot.solvers._sparse._network import Network
from skpuot.solvers._sparse._problem import Weights
from skpuot.solvers._sparse._scan_kernels import gather_best


class MatrixNetwork(Network):
    """A pass over the matrix is cheap, so every edge is priced and none is listed.

    The matrices are C-ordered float64. A basis stays feasible when the cost changes.
    """

    _block = 64

    def __init__(
        self, a: FloatArray, b: FloatArray, mass: float, cost: FloatArray
    ) -> None:
        self._cost = cost
        unmoved = np.full(len(a), len(b)), np.zeros(len(a))
        super().__init__(Weights.from_floats(a, b, mass), unmoved, *self._wide_box())

    def set_cost(self, cost: FloatArray) -> None:
        """Keep the basis, under another cost."""
        self._cost = cost
        nodes, rows, columns = self._tree_edges()
        self.nodes["cost"][nodes] = cost[rows, columns]
        self.move_box(*self._wide_box())

    def _wide_box(self) -> tuple[FloatArray, float]:
        """Optimal potentials lie within the range of the costs, so it holds none."""
        largest = max(self._cost.max(), -self._cost.min())
        return np.zeros(self._cost.shape[1]), 4 * float(largest or 1)

    def _most_gathered(self) -> int:
        return 2 * len(self.rows)

    def _gather(self, out: Records) -> int:
        return gather_best(self.nodes, self._cost, self.potentials, out)
