"""Exact partial transport that never holds the cost matrix."""

from skpuot.solvers._sparse._costs import Cost, MatrixCost, make_cost
from skpuot.solvers._sparse._rounding import move_whole_rows
from skpuot.solvers._sparse._scan import Scanner
from skpuot.solvers._sparse._solver import SparsePartialSolver
