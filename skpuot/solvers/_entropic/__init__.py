"""Entropic transport, on any array API library."""

from skpuot.solvers._entropic._default_reg import resolve_reg
from skpuot.solvers._entropic._divergence import DivergenceResult, sinkhorn_divergence
from skpuot.solvers._entropic._gibbs import GibbsKernel, mean_cost, safe_log
from skpuot.solvers._entropic._jko import JKOResult, jko_step
from skpuot.solvers._entropic._legendre import conjugate, legendre_transform
from skpuot.solvers._entropic._scaling import (
    ANNEALING_RATIO,
    FIRST_OVERSHOOT,
    SWEEPS_PER_CHECK,
    next_overshoot,
    relax_logs,
    solve_entropic,
)
from skpuot.solvers._entropic._sinkhorn import (
    SinkhornResult,
    sinkhorn,
    warn_if_unconverged,
)
