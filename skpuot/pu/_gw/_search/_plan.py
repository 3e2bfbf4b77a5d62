"""From the best start to the plan: finish it on the samples, and extend it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from skpuot._graph import top_k
from skpuot._utils import FloatArray, IndexArray, Matrix
from skpuot.pu._gw._search._multistart import MultiStart, Start
from skpuot.solvers._gromov import (
    GromovProblem,
    GromovResult,
    LinearStep,
    descend,
    matching_cost,
    monotone_plan,
    quantile_plan,
)

_BLOCK_ROWS = 1000


def finish(
    search: MultiStart, best: Start, whole_rows: bool, max_iter: int, tol: float
) -> tuple[FloatArray, GromovResult]:
    """Return the final selection, and a stationary plan on all sampled positives."""
    problem = search.problem()
    if not search.by_loss:
        return best.selection, match_rows(problem, best, max_iter, tol)
    relaxed = descend(problem, best.plan, max_iter=max_iter, tol=tol)
    moved = relaxed.plan.sum(axis=1) * search.size
    selection = top_k(moved.round(9), search.size)
    if not whole_rows or np.allclose(moved, selection, rtol=0, atol=1e-9):
        return selection, relaxed
    plan = sparse.csr_array(relaxed.plan)
    best = best._replace(selection=selection, plan=plan, scale=relaxed.scale)
    whole = match_rows(problem, best, max_iter, tol)
    n_iter = relaxed.n_iter + whole.n_iter
    converged = relaxed.converged and whole.converged
    return selection, replace(whole, n_iter=n_iter, converged=converged)


def match_rows(
    problem: GromovProblem, outcome: Start, max_iter: int, tol: float
) -> GromovResult:
    """Descend on the selected rows alone, each of which then moves whole."""
    rows = np.flatnonzero(outcome.selection)
    inner = replace(
        problem,
        a=problem.a[rows],
        Ca=problem.Ca[np.ix_(rows, rows)],
        cost=None if problem.cost is None else problem.cost[rows],
        mass=min(problem.mass, problem.a[rows].sum()),
    )
    to_searched = problem.Cb[:, : outcome.plan.shape[1]]
    cost = matching_cost(outcome.scale * problem.Ca[rows], outcome.plan, to_searched)
    # The second is exact if the rows are a copy of P.
    starts = (
        LinearStep(inner.a, inner.b, inner.mass)(cost),
        quantile_plan(inner, inner.a),
    )
    start = min(starts, key=inner.objective)
    result = descend(inner, start, max_iter=max_iter, tol=tol)
    plan = np.zeros((len(problem.a), len(problem.b)))
    plan[rows] = result.plan
    return replace(result, plan=plan)


def plan_in_blocks(
    cost_of: Callable[[IndexArray, IndexArray], FloatArray],
    masses: FloatArray,
    capacities: FloatArray,
    rng: np.random.RandomState,
) -> Matrix:
    """Move all `masses` at a low cost, in memory that does not grow with their number.

    Rows and columns are dealt into random blocks, each a fair sample of its side, and
    transport is exact between paired blocks.
    """
    row_blocks, column_blocks = _deal(masses, rng), _deal(capacities, rng)
    row_totals = np.array([masses[block].sum() for block in row_blocks])
    column_totals = np.array([capacities[block].sum() for block in column_blocks])
    room = capacities.sum() / masses.sum()
    pairs = monotone_plan(row_totals, column_totals).tocoo()
    edges = []
    for i, j, mass in zip(pairs.row, pairs.col, pairs.data, strict=True):
        rows, columns = row_blocks[i], column_blocks[j]
        a = masses[rows] * (mass / row_totals[i])
        b = capacities[columns] * (room * mass / column_totals[j])
        block = LinearStep(a, b, min(a.sum(), b.sum()))(cost_of(rows, columns)).tocoo()
        edges.append((block.data, rows[block.row], columns[block.col]))
    data, *coordinates = (np.concatenate(part) for part in zip(*edges, strict=True))
    return sparse.csr_array((data, tuple(coordinates)), (len(masses), len(capacities)))


def _deal(weights: FloatArray, rng: np.random.RandomState) -> list[IndexArray]:
    rows = rng.permutation(np.flatnonzero(weights))
    return np.array_split(rows, -(-len(rows) // _BLOCK_ROWS))
