"""The linear step of Frank-Wolfe: partial transport under a changing cost."""

import numpy as np
from scipy import sparse

from skpuot._utils import FloatArray, Matrix
from skpuot.solvers._sparse import MatrixNetwork


class LinearStep:
    """Solves partial transport for one cost after another, each from the last basis."""

    def __init__(self, a: FloatArray, b: FloatArray, mass: float) -> None:
        # The simplex is at its best with the larger side in the rows.
        self._is_transposed = len(a) < len(b)
        self._a, self._b = (b, a) if self._is_transposed else (a, b)
        self._mass = mass
        self._network: MatrixNetwork | None = None

    def __call__(self, cost: FloatArray) -> Matrix:
        """Return an optimal plan in CSR form."""
        shape = cost.shape
        cost = np.ascontiguousarray(cost.T if self._is_transposed else cost, np.float64)
        if self._network is None:
            self._network = MatrixNetwork(self._a, self._b, self._mass, cost)
        else:
            self._network.set_cost(cost)
        self._network.optimise()
        rows, columns, masses, *_ = self._network.optimum()
        if self._is_transposed:
            rows, columns = columns, rows
        order = np.argsort(rows * shape[1] + columns)
        starts = np.append(0, np.bincount(rows, minlength=shape[0]).cumsum())
        return sparse.csr_array((masses[order], columns[order], starts), shape=shape)
