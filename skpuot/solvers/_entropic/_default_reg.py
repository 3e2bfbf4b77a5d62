"""A strength of entropy that follows the scale of the data."""

import numpy as np

from skpuot._utils import FloatArray, check_real
from skpuot.solvers._entropic._gibbs import GibbsKernel
from skpuot.solvers._measures import Support

_SHARE_OF_MEAN_COST = 0.02


def resolve_reg(reg: object, mean: FloatArray, support: Support, p: float) -> float:
    """Check `reg`. "auto" is 2% of the mean cost between two draws from `mean`.

    It stays above half the cost between neighbouring bins, where less only slows.
    """
    if not (isinstance(reg, str) and reg == "auto"):
        return check_real(reg, 'reg, if not "auto",', low=0, closed="neither")
    # With infinite reg the kernel is all ones, which leaves the cost itself.
    terms = GibbsKernel(support.cost_factors(p), np.inf).apply_cost(mean[None])
    mean_cost = float(np.vdot(mean, sum(terms)))
    return max(_SHARE_OF_MEAN_COST * mean_cost, support.spacing() ** p / 2)
