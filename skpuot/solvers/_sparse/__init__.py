"""Exact partial transport by a simplex that looks at few edges at a time."""

from skpuot.solvers._sparse._costs import Cost, MatrixCost, make_cost
from skpuot.solvers._sparse._matrix import MatrixNetwork
from skpuot.solvers._sparse._scan import Scanner, Summary
from skpuot.solvers._sparse._solver import SparsePartialSolver, move_whole_rows
