"""Partial Gromov-Wasserstein, by Frank-Wolfe descent."""

from skpuot.solvers._gromov._descent import GromovProblem, GromovResult, descend
from skpuot.solvers._gromov._linear_step import LinearStep
from skpuot.solvers._gromov._partial import (
    check_gromov_memory,
    partial_gromov_wasserstein,
    warn_unconverged,
)
from skpuot.solvers._gromov._starts import (
    barycenter_atom,
    matching_cost,
    monotone_plan,
    quantile_plan,
)
