"""Exact transport for callers that solve many small problems and need no duals."""

import numpy as np

from skpuot._utils import FloatArray, check_memory
from skpuot.solvers._exact._partial import add_dummies, solve_partial
from skpuot.solvers._exact._simplex import SIMPLEX_BYTES_PER_PAIR, solve_transport
from skpuot.solvers._exact._tree_kernels import solve_dense

# With more points than this, the compiled simplex gains little on POT's.
_MAX_POINTS = 2000
_TOLERANCE = 1e-13
# The tolerance is a share of the largest cost, so that must not dwarf the result.
_MAX_COST_RATIO = 1e5
_NO_PLAN = np.empty((0, 0))


def exact_cost(
    a: FloatArray, b: FloatArray, cost: FloatArray, mass: float = 1.0
) -> float:
    """Return the least cost of moving `mass`.

    `a` and `b` are positive and sum to one; `cost` is finite and non-negative.
    """
    if mass == 1:
        value = _compiled(a, b, cost, _NO_PLAN)
        return solve_transport(a, b, cost).cost if value is None else value
    padded_a, padded_b, extended = add_dummies(a, b, cost, mass)
    total = 2 - mass
    value = _compiled(padded_a / total, padded_b / total, extended, _NO_PLAN)
    return solve_partial(a, b, cost, mass).cost if value is None else value * total


def exact_plan(a: FloatArray, b: FloatArray, cost: FloatArray) -> FloatArray:
    """Return an optimal plan, for input as in `exact_cost`."""
    plan = np.zeros(cost.shape)
    if _compiled(a, b, cost, plan) is None:
        return solve_transport(a, b, cost).plan
    return plan


def _compiled(
    a: FloatArray, b: FloatArray, cost: FloatArray, plan: FloatArray
) -> float | None:
    """Return the least cost, or `None` if the problem needs the general solver."""
    if len(a) + len(b) > _MAX_POINTS:
        check_memory(
            SIMPLEX_BYTES_PER_PAIR * cost.size,
            what=f"Exact transport between {len(a):,} and {len(b):,} points",
            advice="Use fewer bins, or set reg.",
        )
        return None
    highest = cost.max()
    # One memory layout means one compilation.
    weights, cost = np.concatenate([a, b]), np.ascontiguousarray(cost)
    value = solve_dense(weights, cost, _TOLERANCE * highest, plan)
    return value if value == 0 or value * _MAX_COST_RATIO >= highest else None
