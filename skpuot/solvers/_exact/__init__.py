"""Exact transport on a cost matrix that fits in memory."""

from skpuot.solvers._exact._partial import check_mass, solve_partial
from skpuot.solvers._exact._rough_duals import rough_duals
from skpuot.solvers._exact._simplex import (
    SIMPLEX_BYTES_PER_PAIR,
    TransportResult,
    solve_transport,
)
from skpuot.solvers._exact._small_transport import exact_cost, exact_plan
from skpuot.solvers._exact._tree_kernels import (
    ARC,
    NODE,
    NONE,
    TOLERANCE,
    Records,
    pivot_on,
    refresh,
)
