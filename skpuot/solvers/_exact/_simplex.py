"""The one guarded call of POT's network simplex.

Ours prices a matrix against one tolerance; this one takes any size, sign and scale.
"""

from dataclasses import dataclass

import numpy as np

from skpuot._storage import Stored
from skpuot._utils import FloatArray, Matrix

# The cost matrix, its scaled copy, the plan and POT's arcs.
SIMPLEX_BYTES_PER_PAIR = 60
_OPTIMAL = 1
_TOLERANCE = 1e-9
# Past this ratio of the largest cost to those in use, the simplex loses the small ones.
_MAX_COST_RATIO = 1e4


@dataclass(frozen=True)
class TransportResult(Stored):
    """An optimal transport plan with the dual solution that certifies it.

    Attributes
    ----------
    plan : ndarray or sparse CSR array of shape (n, m)
        Mass moved from each source to each target; sparse if points were given.
    cost : float
        The objective, ``(plan * cost).sum()``.
    duals : tuple of ndarrays of shapes (n,) and (m,)
        Potentials ``(u, v)``, with ``u[i] + v[j] + mass_dual <= cost[i, j]`` and
        ``a @ u + b @ v + mass * mass_dual`` equal to the objective. In partial
        transport they are at most zero, and zero at points with mass to spare.
    mass_dual : float
        The price of one more unit of mass; zero in balanced transport.
    converged : bool
        Always true: an exact solver raises rather than return anything else.
    gap : float
        The difference between `cost` and the duals' value. No plan is cheaper by more
        than this, which is a rounding error. It is NaN if it was not computed.

    Examples
    --------
    >>> from skpuot.solvers import partial_wasserstein
    >>> result = partial_wasserstein([1, 1], [2], [[3], [5]], mass=1.5)
    >>> result.cost, result.mass_dual
    (5.5, 5.0)
    """

    plan: Matrix
    cost: float
    duals: tuple[FloatArray, FloatArray]
    mass_dual: float = 0.0
    converged: bool = True
    gap: float = np.nan


def solve_transport(a: FloatArray, b: FloatArray, cost: FloatArray) -> TransportResult:
    """Solve balanced transport exactly, or raise; the totals of `a` and `b` agree."""
    a, b, cost = (np.asarray(array, dtype=np.float64) for array in (a, b, cost))
    total = a.sum()
    if not (total > 0 and abs(total - b.sum()) <= 1e-6 * total):
        raise ValueError(f"The totals must be equal and positive: {total}, {b.sum()}.")
    if not (a.all() and b.all()):
        return _solve_on_supports(a, b, cost)

    lowest, highest = cost.min(), cost.max()
    if not np.isfinite(highest - lowest):
        raise ValueError("The cost holds NaN or infinity.")
    plan, u, v = _solve_at_safe_scale(a / total, b / b.sum(), cost - lowest)
    plan *= total
    return TransportResult(plan, float(np.vdot(plan, cost)), (u + lowest, v))


def _solve_on_supports(
    a: FloatArray, b: FloatArray, cost: FloatArray
) -> TransportResult:
    """Leave out empty points, then give them their tightest feasible duals."""
    rows, columns = a > 0, b > 0
    inner = solve_transport(a[rows], b[columns], cost[np.ix_(rows, columns)])
    plan, u, v = np.zeros(cost.shape), np.empty(len(a)), np.empty(len(b))
    plan[np.ix_(rows, columns)] = inner.plan
    u[rows], v[columns] = inner.duals
    u[~rows] = (cost[np.ix_(~rows, columns)] - v[columns]).min(axis=1)
    v[~columns] = (cost[:, ~columns] - u[:, None]).min(axis=0)
    return TransportResult(plan, inner.cost, (u, v))


def _solve_at_safe_scale(
    a: FloatArray, b: FloatArray, cost: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Solve, and again with huge costs capped while they dwarf those in use.

    Capping only lowers costs, so a plan that avoids the capped cells is optimal.
    """
    cap = cost.max() or 1.0
    solution = _call_simplex(a, b, cost, cap)
    while True:
        in_use = cost[solution[0] > 0].max()
        if in_use * _MAX_COST_RATIO >= cap or in_use == 0:
            return solution
        cap = in_use * _MAX_COST_RATIO / 10
        capped = _call_simplex(a, b, np.minimum(cost, cap), cap)
        if cost[capped[0] > 0].max() > cap:
            return solution
        solution = capped


def _call_simplex(
    a: FloatArray, b: FloatArray, cost: FloatArray, scale: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    import ot  # Late, since it imports PyTorch and JAX wherever they are installed.

    plan, log = ot.emd(
        a,
        b,
        np.divide(cost, scale, order="C"),
        numItermax=0,  # no cap
        log=True,
        center_dual=False,
        check_marginals=False,
    )
    error = max(np.abs(plan.sum(axis=1) - a).max(), np.abs(plan.sum(axis=0) - b).max())
    if log["result_code"] != _OPTIMAL or not error <= _TOLERANCE:
        raise RuntimeError(
            f"The network simplex found no optimal plan: {log['warning']} "
            f"(result code {log['result_code']}, marginals off by {error:.1e})."
        )
    # The simplex leaves rounding errors on edges that carry nothing.
    plan[plan < 1e-13 * np.minimum.outer(a, b)] = 0
    offset = log["v"].max()
    return plan, (log["u"] + offset) * scale, (log["v"] - offset) * scale
