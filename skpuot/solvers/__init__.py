"""Optimal transport solvers: arrays in, frozen results out."""

from skpuot.solvers._barycenter import BarycenterResult, barycenter
from skpuot.solvers._divergence import DivergenceResult, sinkhorn_divergence
from skpuot.solvers._gromov import partial_gromov_wasserstein
from skpuot.solvers._gromov_descent import GromovResult
from skpuot.solvers._legendre import legendre_transform
from skpuot.solvers._partial import partial_wasserstein
from skpuot.solvers._simplex import TransportResult
from skpuot.solvers._sinkhorn import SinkhornResult, sinkhorn

__all__ = [
    "BarycenterResult",
    "DivergenceResult",
    "GromovResult",
    "SinkhornResult",
    "TransportResult",
    "barycenter",
    "legendre_transform",
    "partial_gromov_wasserstein",
    "partial_wasserstein",
    "sinkhorn",
    "sinkhorn_divergence",
]
