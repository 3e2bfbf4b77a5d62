"""Optimal transport solvers: arrays in, frozen results out."""

from skpuot.solvers._barycenter import (
    BarycenterResult,
    FreeSupportResult,
    barycenter,
    free_support_barycenter,
    mccann_interpolation,
)
from skpuot.solvers._distances import pairwise_wasserstein
from skpuot.solvers._entropic import (
    DivergenceResult,
    JKOResult,
    SinkhornResult,
    jko_step,
    legendre_transform,
    sinkhorn,
    sinkhorn_divergence,
)
from skpuot.solvers._exact import TransportResult
from skpuot.solvers._gromov import GromovResult, partial_gromov_wasserstein
from skpuot.solvers._partial import partial_wasserstein, partial_wasserstein_points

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
    "partial_wasserstein_points",
    "sinkhorn",
    "sinkhorn_divergence",
]
