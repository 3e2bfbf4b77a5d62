"""Positive-unlabeled learning by partial optimal transport."""

from skpuot.pu._partial_gw import AmbiguousMatchWarning, PartialGWPU
from skpuot.pu._partial_w import PartialWPU
from skpuot.pu._path import PriorPath, prior_path
from skpuot.pu._prior import PriorEstimate, estimate_prior

__version__ = "0.1.0"

__all__ = [
    "AmbiguousMatchWarning",
    "PartialGWPU",
    "PartialWPU",
    "PriorEstimate",
    "PriorPath",
    "estimate_prior",
    "prior_path",
]
