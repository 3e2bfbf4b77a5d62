"""Exact partial transport under a given cost matrix."""

from dataclasses import replace

from numpy.typing import ArrayLike

from skpuot._utils import check_floats, check_memory, check_weights
from skpuot.solvers._exact import TransportResult, check_mass
from skpuot.solvers._partial._certified import solve_certified
from skpuot.solvers._sparse import MatrixCost

# The cost, at most one copy, and the plan.
_BYTES_PER_PAIR = 24
_LARGEST_COST = 1e305


def partial_wasserstein(
    a: ArrayLike, b: ArrayLike, cost: ArrayLike, *, mass: float
) -> TransportResult:
    """Move a given mass from `a` to `b` at the least cost, exactly.

    Minimises ``(plan * cost).sum()`` over non-negative plans of total `mass` whose row
    sums are at most `a` and whose column sums are at most `b`. A dummy point on each
    side takes up what is not moved (Chapel, Alaya and Gasso, 2020). If the costs are
    distances between points, `partial_wasserstein_points` needs no matrix.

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
        With `plan`, `cost`, `duals`, `mass_dual` and `gap`.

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
    if len(a) * len(b) > 1e7:  # Asking the system costs as much as a small solve.
        check_memory(
            _BYTES_PER_PAIR * len(a) * len(b),
            what=f"Exact transport on a {len(a):,} x {len(b):,} cost matrix",
            advice="Use partial_wasserstein_points, which never holds the matrix.",
        )
    cost = check_floats(cost, "cost", (len(a), len(b)))
    lowest, highest = float(cost.min()), float(cost.max())
    if max(highest, -lowest) > _LARGEST_COST:
        raise ValueError(f"No cost may lie beyond ±{_LARGEST_COST:g}: rescale them.")
    # A large common part would leave too few digits to the differences.
    shift = lowest if abs(lowest) > 16 * (highest - lowest) else 0.0
    result = solve_certified(a, b, MatrixCost(cost - shift if shift else cost), mass)
    return replace(
        result,
        plan=result.plan.toarray(),
        cost=result.cost + shift * mass,
        mass_dual=result.mass_dual + shift,
    )
