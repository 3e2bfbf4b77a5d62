"""Exact partial transport for a cost matrix, by the dummy-point construction."""

import numpy as np

from skpuot._utils import FloatArray, check_real
from skpuot.solvers._exact._simplex import TransportResult, solve_transport


def check_mass(mass: float, a: FloatArray, b: FloatArray) -> float:
    """Return a mass that `a` and `b` can carry, forgiving rounding in their sums."""
    with np.errstate(over="ignore"):
        totals = a.sum(), b.sum()
    if not max(totals) < 1e300:
        raise ValueError("The totals of a and b must be below 1e300: rescale them.")
    available = float(min(totals))
    # Wide enough for weights that were once float32.
    mass = check_real(mass, "mass", low=0, high=available * (1 + 1e-6), closed="right")
    return min(mass, available)


def solve_partial(
    a: FloatArray, b: FloatArray, cost: FloatArray, mass: float
) -> TransportResult:
    """Solve partial transport on checked input, by POT's simplex."""
    lowest = cost.min()
    result = solve_transport(*add_dummies(a, b, cost - lowest, mass))

    plan = result.plan[:-1, :-1]
    if abs(plan.sum() - mass) > 1e-6 * mass:
        raise RuntimeError(
            f"The simplex moved a mass of {plan.sum():g}, not {mass:g}: "
            "mass is too small beside the totals of a and b."
        )
    u, v = result.duals
    duals = np.minimum(u[:-1] + v[-1], 0), np.minimum(v[:-1] + u[-1], 0)
    mass_dual = float(lowest - u[-1] - v[-1])
    return TransportResult(plan, float((plan * cost).sum()), duals, mass_dual)


def add_dummies(
    a: FloatArray, b: FloatArray, cost: FloatArray, mass: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the balanced problem that a partial one of non-negative cost equals."""
    extended = np.zeros((len(a) + 1, len(b) + 1))
    # Any positive cost keeps the two dummies apart.
    extended[:-1, :-1], extended[-1, -1] = cost, cost.max() or 1.0
    spare = np.array([b.sum(), a.sum()]) - mass
    spare[spare <= 1e-14 * mass] = 0
    return np.append(a, spare[0]), np.append(b, spare[1]), extended
