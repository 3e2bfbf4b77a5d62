"""Optimal transport solvers: arrays in, frozen results out."""

from skpuot.solvers._barycenter import BarycenterResult, barycenter
from skpuot.solvers._divergence import DivergenceResult, sinkhorn_divergence
from skpuot.solvers._free_support import (
    FreeSupportResult,
    free_support_barycenter,
    mccann_interpolation,
)
from skpuot.solvers._gromov import partial_gromov_wasserstein
from skpuot.solvers._gromov_descent import GromovResult
from skpuot.solvers._jko import JKOResult, jko_step
from skpuot.solvers._legendre import legendre_transform
from skpuot.solvers._pairwise import pairwise_wasserstein
from skpuot.solvers._partial import partial_wasserstein
from skpuot.solvers._simplex import TransportResult
from skpuot.solvers._sinkhorn import SinkhornResult, sinkhorn

__all__ = [
    "BarycenterResult",
    "DivergenceResult",
    "FreeSupportResult",
    "GromovResult",
    "JKOResult",
    "SinkhornResult",
    "TransportResult",
    "barycenter",
    "free_support_barycenter",
    "jko_step",
    "legendre_transform",
    "mccann_interpolation",
    "pairwise_wasserstein",
    "partial_gromov_wasserstein",
    "partial_wasserstein",
    "sinkhorn",
    "sinkhorn_divergence",
]
