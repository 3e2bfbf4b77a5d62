"""The linear step of Frank-Wolfe: partial transport under a changing cost."""

from scipy import sparse

from skpuot._validation import FloatArray, Matrix
from skpuot.solvers._partial import solve_partial


class LinearStep:
    """Solves a sequence of partial transport problems that differ in their cost."""

    def __init__(self, a: FloatArray, b: FloatArray, mass: float) -> None:
        self._a, self._b, self._mass = a, b, mass

    def __call__(self, cost: FloatArray) -> Matrix:
        """Return an optimal plan in CSR form."""
        return sparse.csr_array(solve_partial(self._a, self._b, cost, self._mass).plan)
