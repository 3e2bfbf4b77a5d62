"""The linear step of Frank-Wolfe: partial transport under a changing cost."""

import numpy as np
from scipy import sparse

from skpuot._utils import FloatArray, Matrix
from skpuot.solvers._exact import solve_partial
from skpuot.solvers._sparse import MatrixCost, SparsePartialSolver

# Below this many pairs, a dense solve is over before a sparse one is set up.
_MIN_SPARSE_PAIRS = 15_000
# At first the cost changes so much that the last duals are worse than none.
_COLD_STEPS = 2


class LinearStep:
    """Solves partial transport for one cost after another, each from the last duals."""

    def __init__(self, a: FloatArray, b: FloatArray, mass: float) -> None:
        # Both solvers are at their best with the larger side in the rows.
        self._is_transposed = len(a) < len(b)
        self._a, self._b = (b, a) if self._is_transposed else (a, b)
        self._mass = mass
        self._n_steps = 0
        self._potentials: FloatArray | None = None

    def __call__(self, cost: FloatArray) -> Matrix:
        """Return an optimal plan in CSR form."""
        cost = np.ascontiguousarray(cost.T if self._is_transposed else cost)
        if cost.size < _MIN_SPARSE_PAIRS:
            plan = solve_partial(self._a, self._b, cost, self._mass).plan
        else:
            plan = self._solve_sparse(cost)
        return sparse.csr_array(plan.T if self._is_transposed else plan)

    def _solve_sparse(self, cost: FloatArray) -> Matrix:
        solver = SparsePartialSolver(MatrixCost(cost), self._a)
        solution = solver.solve(self._b, self._mass, potentials=self._potentials)
        self._n_steps += 1
        if self._n_steps >= _COLD_STEPS:
            self._potentials = solution.potentials
        return solution.plan
