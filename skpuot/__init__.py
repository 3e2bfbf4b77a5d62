"""Positive-unlabeled learning by partial optimal transport."""

from skpuot.pu._partial_gw import AmbiguousMatchWarning, PartialGWPU
from skpuot.pu._partial_w import PartialWPU

__version__ = "0.1.0"

__all__ = [
    "AmbiguousMatchWarning",
    "PartialGWPU",
    "PartialWPU",
]
