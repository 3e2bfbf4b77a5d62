"""The Gromov-Wasserstein plan: on the samples, and then between all rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from skpuot._graph import top_k
from skpuot._utils import FloatArray, IndexArray, Matrix
from skpuot.pu._gw._problem import SearchProblem
from skpuot.pu._gw._search import Start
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


def minimise_loss(
    problem: SearchProblem, start: Start
) -> tuple[FloatArray, GromovResult]:
    """Descend with every sampled row free to move. Return the rows, and their plan."""
    search, settings = problem.search, problem.sources.settings
    full = search.problem()
    relaxed = descend(full, start.plan, max_iter=settings.max_iter, tol=settings.tol)
    moved = relaxed.plan.sum(axis=1) * search.size
    rows = top_k(moved.round(9), search.size)
    if not settings.group_constraints or np.allclose(moved, rows, rtol=0, atol=1e-9):
        return rows, relaxed
    plan = sparse.csr_array(relaxed.plan)
    whole = match_rows(problem, Start(start.name, rows, plan, scale=relaxed.scale))
    n_iter = relaxed.n_iter + whole.n_iter
    converged = relaxed.converged and whole.converged
    return rows, replace(whole, n_iter=n_iter, converged=converged)


def match_rows(problem: SearchProblem, start: Start) -> GromovResult:
    """Descend on the selected rows alone, each of which then moves whole."""
    full, settings = problem.search.problem(), problem.sources.settings
    rows = np.flatnonzero(start.selection)
    inner = replace(
        full,
        a=full.a[rows],
        Ca=full.Ca[np.ix_(rows, rows)],
        cost=None if full.cost is None else full.cost[rows],
        mass=min(full.mass, full.a[rows].sum()),
    )
    if start.plan is None:
        assert problem.search.direct is not None
        cost = problem.search.direct[rows]
    else:
        to_searched = full.Cb[:, : start.plan.shape[1]]
        cost = matching_cost(start.scale * full.Ca[rows], start.plan, to_searched)
    # The second is exact if the rows are a copy of P.
    plans = (
        LinearStep(inner.a, inner.b, inner.mass)(cost),
        quantile_plan(inner, inner.a),
    )
    first = min(plans, key=inner.objective)
    result = descend(inner, first, max_iter=settings.max_iter, tol=settings.tol)
    plan = np.zeros((len(full.a), len(full.b)))
    plan[rows] = result.plan
    return replace(result, plan=plan)


def extend_plan(
    problem: SearchProblem, result: GromovResult, moved: FloatArray
) -> Matrix:
    """Return the plan between all rows that continues the samples' plan."""
    sources, fuse = problem.sources, problem.sources.settings.fuse
    U, P, plan = sources.unlabeled, sources.positives, sparse.csr_array(result.plan)
    shape = len(U.rows), len(P.rows)
    if not moved.any():
        return sparse.csr_array(shape)
    is_sampled = np.isin(np.flatnonzero(moved), U.sample).all()
    if U.is_complete and P.is_complete and is_sampled:
        edges = plan.tocoo()
        places = U.sample[edges.row], P.sample[edges.col]
        return sparse.csr_array((edges.data * problem.mass, places), shape)
    used = np.flatnonzero(plan.sum(axis=1))

    def cost_of(rows: IndexArray, columns: IndexArray) -> FloatArray:
        to_rows = U.to_sample(rows, used) * (result.scale * problem.ratio)
        cost = matching_cost(to_rows, plan[used], P.to_sample(columns, slice(None)))
        if not (fuse and problem.between):
            return cost
        direct = (problem.between(rows, columns) / P.unit) ** 2
        return 2 * (1 - fuse) * cost + fuse * direct

    capacities = (problem.mass + sources.settings.alpha) * P.counts / P.counts.sum()
    rng = np.random.default_rng(sources.seed)
    return _plan_in_blocks(cost_of, moved / U.counts.sum(), capacities, rng)


def plan_cost(problem: SearchProblem, plan: Matrix, result: GromovResult) -> float:
    """Return the objective of `plan`, or the samples' if it joins too many rows."""
    sources, mass, fuse = problem.sources, problem.mass, problem.sources.settings.fuse
    U, P = sources.unlabeled, sources.positives
    a, b = plan.sum(axis=1), plan.sum(axis=0)
    rows, columns = np.flatnonzero(a), np.flatnonzero(b)
    if not len(rows):
        return 0.0
    if max(len(rows), len(columns)) > sources.settings.max_samples:
        return result.cost * (mass * P.unit) ** 2
    on_rows = GromovProblem(
        a[rows],
        b[columns],
        U.space.within(U.rows[rows]) * problem.scale(result),
        P.space.within(P.rows[columns]),
        mass,
        mass * problem.between(rows, columns) ** 2
        if fuse and problem.between
        else None,
        fuse,
    )
    return on_rows.objective(plan[rows][:, columns])


def _plan_in_blocks(
    cost_of: Callable[[IndexArray, IndexArray], FloatArray],
    masses: FloatArray,
    capacities: FloatArray,
    rng: np.random.Generator,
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


def _deal(weights: FloatArray, rng: np.random.Generator) -> list[IndexArray]:
    rows = rng.permutation(np.flatnonzero(weights))
    return np.array_split(rows, -(-len(rows) // _BLOCK_ROWS))
