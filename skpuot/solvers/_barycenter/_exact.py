"""Exact barycenters on fixed bins: a closed form on a line, else a linear program."""

import numpy as np
from scipy import optimize, sparse

from skpuot._utils import FloatArray, IndexArray, Matrix
from skpuot.solvers._measures import Support, occupied_bins, sort_bins

MAX_VARIABLES = 300_000


def exact_barycenter(
    rows: Matrix, shares: FloatArray, support: Support, p: float
) -> FloatArray:
    """Return the barycenter of checked histograms, for positive `shares` of sum one."""
    table = sparse.csr_array(rows)
    if len(shares) == 1:
        return table.toarray()[0]
    if support.n_dims == 1 and p == 2:
        return _average_quantiles(table, shares, support.points)
    candidates = _candidate_bins(table, support)
    check_program_size(
        table.nnz * len(candidates),
        advice="Set reg, with debias=True for a sharp result; the square of the bins' "
        "spacing is a good start.",
    )
    owner = np.repeat(np.arange(len(shares)), np.diff(table.indptr))
    cost = shares[owner, None] * support.cost(p, table.indices, candidates)
    histogram = np.zeros(support.n_bins)
    histogram[candidates] = best_masses(table.data, owner, cost)
    return histogram


def _average_quantiles(X: Matrix, shares: FloatArray, points: FloatArray) -> FloatArray:
    """Send each quantile level to the bin nearest the mean of the rows' quantiles."""
    table, order = sort_bins(X, points)
    line = points[order, 0] - points[order[0], 0]
    levels, jumps = [], []
    for row, share in enumerate(shares):
        stored = slice(table.indptr[row], table.indptr[row + 1])
        levels.append(np.append(0.0, np.cumsum(table.data[stored][:-1])))
        jumps.append(share * np.diff(line[table.indices[stored]], prepend=0.0))
    level, jump = np.minimum(np.concatenate(levels), 1.0), np.concatenate(jumps)
    rank = np.argsort(level, kind="stable")
    # Means often fall halfway between two bins; sharing those keeps the mean right.
    means = np.cumsum(jump[rank]) + 1e-11 * line[-1] * np.array([[-1], [1]])
    nearest = np.searchsorted((line[1:] + line[:-1]) / 2, means.ravel())
    masses = np.tile(np.diff(level[rank], append=1.0) / 2, 2)
    return np.bincount(order[nearest], masses, len(line)).astype(np.float64)


def check_program_size(n_variables: int, *, advice: str) -> None:
    """Refuse a linear program that would take many minutes."""
    if n_variables > MAX_VARIABLES:
        raise ValueError(
            f"The exact barycenter is a linear program of {n_variables:,} variables, "
            f"and the limit is {MAX_VARIABLES:,}. {advice}"
        )


def best_masses(masses: FloatArray, owner: IndexArray, cost: FloatArray) -> FloatArray:
    """Return the second marginal, common to several plans, that costs least.

    The plans' sources are stacked; `owner` tells the plan of each, in rising order.
    """
    n_rows, (n_sources, n_targets) = owner[-1] + 1, cost.shape
    if n_rows == 1:
        return np.bincount(cost.argmin(axis=1), masses, n_targets).astype(np.float64)
    membership = sparse.coo_array((np.ones(n_sources), (owner, np.arange(n_sources))))
    each_target = sparse.eye_array(n_targets)
    sent = sparse.kron(sparse.eye_array(n_sources), np.ones((1, n_targets)))
    received = sparse.kron(membership, each_target)
    center = sparse.kron(np.ones((n_rows, 1)), each_target)
    # HiGHS has absolute tolerances, so costs and masses are brought to about one.
    unit = np.median(cost[cost > 0]) if cost.any() else 1.0
    solution = optimize.linprog(
        np.append(cost.ravel() / unit, np.zeros(n_targets)),
        A_eq=sparse.block_array([[sent, None], [received, -center]]),
        b_eq=np.append(masses * n_targets, np.zeros(n_rows * n_targets)),
        method="highs-ipm",
        options={"presolve": False},  # It calls tiny masses infeasible.
    )
    if not solution.success:
        raise RuntimeError(f"The barycenter's program failed: {solution.message}")
    marginal = solution.x[-n_targets:].clip(min=0)
    return marginal / marginal.sum()


def _candidate_bins(table: Matrix, support: Support) -> IndexArray:
    """On a grid, no mass belongs outside the box around the occupied bins."""
    if support.axes is None:
        return np.arange(support.n_bins)
    points, used = support.points, support.points[occupied_bins(table)]
    is_inside = (points >= used.min(axis=0)) & (points <= used.max(axis=0))
    return np.flatnonzero(is_inside.all(axis=1))
