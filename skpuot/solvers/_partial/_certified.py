"""One exact solve on checked input, with the duals and the gap that prove it."""

import numpy as np
from scipy import sparse

from skpuot._utils import FloatArray
from skpuot.solvers._exact import TransportResult
from skpuot.solvers._sparse import (
    Cost,
    Optimum,
    Scanner,
    SparsePartialSolver,
    is_large,
    solve_on_matrix,
)


def solve_certified(
    a: FloatArray, b: FloatArray, cost: Cost, mass: float, n_jobs: int | None = None
) -> TransportResult:
    """Return the optimum, with a sparse plan.

    The rows' duals come from a pass of their own over the whole cost. So they are
    feasible whatever the solver did, and the gap bounds the plan's excess.
    """
    rows, columns = np.arange(len(a)), np.flatnonzero(b)
    weighty = cost if b.all() else cost.restrict(columns)
    if is_large(len(a), len(columns)):
        solver = SparsePartialSolver(weighty, a, n_jobs=n_jobs, is_one_off=True)
        found = solver.solve(b[columns], mass).optimum
        margins = solver.scanner.margins(rows, found.potentials)
    else:
        matrix = weighty.exact_block(rows)
        found = solve_on_matrix(a, b[columns], mass, matrix)
        margins = (found.potentials - matrix).max(axis=1)

    u, mass_dual = -margins.clip(min=0), float(found.potentials.max())
    v = np.empty(len(b))
    v[columns] = found.potentials - mass_dual
    if not b.all():  # Empty columns get the highest duals that are feasible.
        (empty,) = np.nonzero(b == 0)
        gains = Scanner(cost.transposed(rows), n_jobs).margins(empty, u)
        v[empty] = np.minimum(-gains - mass_dual, 0)
    value = float(found.masses @ found.costs)
    gap = abs(value - float(a @ u + b @ v + mass * mass_dual))
    plan = _as_csr(found._replace(columns=columns[found.columns]), (len(a), len(b)))
    return TransportResult(plan, value, (u, v), mass_dual, gap=gap)


def _as_csr(found: Optimum, shape: tuple[int, int]) -> sparse.csr_array:
    order = np.lexsort((found.columns, found.rows))
    starts = found.rows[order].searchsorted(np.arange(shape[0] + 1))
    return sparse.csr_array((found.masses[order], found.columns[order], starts), shape)
