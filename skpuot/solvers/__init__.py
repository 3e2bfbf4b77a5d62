"""Optimal transport solvers: arrays in, frozen results out."""

from skpuot.solvers._partial import partial_wasserstein
from skpuot.solvers._simplex import TransportResult

__all__ = [
    "TransportResult",
    "partial_wasserstein",
]
