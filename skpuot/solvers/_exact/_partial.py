"""Exact partial transport for a cost matrix, by the dummy-point construction."""

import numpy as np
from numpy.typing import ArrayLike

from skpuot._utils import (
    FloatArray,
    check_floats,
    check_memory,
    check_real,
    check_weights,
)
from skpuot.solvers._exact._simplex import (
    SIMPLEX_BYTES_PER_PAIR,
    TransportResult,
    solve_transport,
)


def partial_wasserstein(
    a: ArrayLike, b: ArrayLike, cost: ArrayLike, *, mass: float
) -> TransportResult:
    """Move a given mass from `a` to `b` at the least cost, exactly.

    Minimises ``(plan * cost).sum()`` over non-negative plans of total `mass` whose row
    sums are at most `a` and whose column sums are at most `b`. A dummy point on each
    side takes up what is not moved (Chapel, Alaya and Gasso, 2020).

    Parameters
    ----------
    a : array-like of shape (n,)
        Non-negative weights of the sources.
    b : array-like of shape (m,)
        Non-negative weights of the targets. The totals need not agree.
    cost : array-like of shape (n, m)
        Finite costs, of any sign and scale.
    mass : float
        Mass to move, in ``(0, min(sum(a), sum(b))]``.

    Returns
    -------
    TransportResult
        With `plan`, `cost`, `duals`, `mass_dual` and `converged`.

    Examples
    --------
    >>> from skpuot.solvers import partial_wasserstein
    >>> a = b = [0.5, 0.5]
    >>> result = partial_wasserstein(a, b, [[1, 4], [3, 2]], mass=0.75)
    >>> result.plan
    array([[0.5 , 0.  ],
           [0.  , 0.25]])
    >>> result.cost
    1.0
    """
    a, b = check_weights(a, "a"), check_weights(b, "b")
    mass = check_mass(mass, a, b)
    check_memory(
        SIMPLEX_BYTES_PER_PAIR * len(a) * len(b),
        what=f"Exact transport on a {len(a):,} x {len(b):,} cost matrix",
        advice="Use fewer points, or PartialWPU, which never holds the matrix.",
    )
    return solve_partial(a, b, check_floats(cost, "cost", (len(a), len(b))), mass)


def check_mass(mass: float, a: FloatArray, b: FloatArray) -> float:
    """Return a mass that `a` and `b` can carry, forgiving rounding in their sums."""
    available = float(min(a.sum(), b.sum()))
    # Wide enough for weights that were once float32.
    mass = check_real(mass, "mass", low=0, high=available * (1 + 1e-6), closed="right")
    return min(mass, available)


def solve_partial(
    a: FloatArray, b: FloatArray, cost: FloatArray, mass: float
) -> TransportResult:
    """Solve partial transport on checked input."""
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
