"""A strength of entropy that follows the scale of the data."""

from skpuot._utils import FloatArray, check_real
from skpuot.solvers._entropic._gibbs import mean_cost
from skpuot.solvers._measures import Support

_SHARE_OF_MEAN_COST = 0.02


def resolve_reg(reg: object, mean: FloatArray, support: Support, p: float) -> float:
    """Check `reg`. "auto" is 2% of the mean cost between two draws from `mean`.

    It stays above half the cost between neighbouring bins, where less only slows.
    """
    if not (isinstance(reg, str) and reg == "auto"):
        return check_real(reg, 'reg, if not "auto",', low=0, closed="neither")
    scale = float(mean_cost(support.cost_factors(p), mean[None], mean[None])[0])
    return max(_SHARE_OF_MEAN_COST * scale, support.spacing() ** p / 2)
