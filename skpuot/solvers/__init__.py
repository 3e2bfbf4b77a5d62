"""Optimal transport solvers: arrays in, frozen results out."""

import sys as _sys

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
from skpuot.solvers._exact import TransportResult, partial_wasserstein
from skpuot.solvers._gromov import GromovResult, partial_gromov_wasserstein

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

# Results pickled by release 0.1 name these modules.
for _name in (
    "divergence",
    "free_support",
    "gromov_descent",
    "jko",
    "simplex",
    "sinkhorn",
):
    _sys.modules[f"{__name__}._{_name}"] = _sys.modules[__name__]
