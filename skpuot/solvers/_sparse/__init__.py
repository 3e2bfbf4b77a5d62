"""Exact partial transport by a simplex that looks at few edges at a time."""

from skpuot.solvers._sparse._costs import Cost, MatrixCost, make_cost
from skpuot.solvers._sparse._matrix import MatrixNetwork, solve_on_matrix
from skpuot.solvers._sparse._problem import Optimum
from skpuot.solvers._sparse._routes import is_large
from skpuot.solvers._sparse._scan import Scanner, Summary
from skpuot.solvers._sparse._solver import SparsePartialSolver, move_whole_rows
