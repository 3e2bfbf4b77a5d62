"""First plans for Gromov-Wasserstein, built from distances alone."""

import numpy as np
from scipy import sparse

from skpuot._utils import FloatArray, Matrix
from skpuot.solvers._gromov._descent import GromovProblem

_MAX_BARYCENTER_STEPS = 30


def monotone_plan(a: FloatArray, b: FloatArray) -> Matrix:
    """Couple two lists of weights in their order; `b` is scaled to `a`'s total."""
    ends_a = a.cumsum()
    ends_b = b.cumsum() * (ends_a[-1] / b.sum())
    cuts = np.unique(np.concatenate([[0.0], ends_a, ends_b]))
    masses, middles = np.diff(cuts), (cuts[1:] + cuts[:-1]) / 2
    is_real = masses > 1e-13 * ends_a[-1]
    rows, columns = (
        np.searchsorted(ends, middles[is_real]) for ends in (ends_a, ends_b)
    )
    return sparse.csr_array((masses[is_real], (rows, columns)), shape=(len(a), len(b)))


def quantile_plan(problem: GromovProblem, row_mass: FloatArray) -> Matrix:
    """Match the given mass of each row so that central points meet central points."""
    rows = np.argsort(problem.Ca @ row_mass, kind="stable")
    columns = np.argsort(problem.Cb @ problem.b, kind="stable")
    edges = monotone_plan(row_mass[rows], problem.b[columns]).tocoo()
    return sparse.csr_array(
        (edges.data, (rows[edges.row], columns[edges.col])), shape=edges.shape
    )


def barycenter_atom(squares: FloatArray, size: int, seed: int) -> FloatArray:
    """Mark the `size` points that one atom of a two-atom barycenter serves.

    This is the start of Chapel, Alaya and Gasso (2020, supplement, section 4), with
    that atom first placed on point `seed`. An atom is the mean of its points, so the
    squared distances between points suffice.
    """
    members = np.zeros(len(squares))
    preference = squares[seed] - squares.mean(axis=1)
    for _ in range(_MAX_BARYCENTER_STEPS):
        previous, members = members, np.zeros(len(squares))
        members[np.argsort(preference, kind="stable")[:size]] = 1
        if size == len(squares) or np.array_equal(members, previous):
            break
        preference = squares @ (members / size - (1 - members) / (len(squares) - size))
    return members


def matching_cost(
    to_rows: FloatArray, plan: Matrix, to_columns: FloatArray
) -> FloatArray:
    """Return the loss that each new pair would have with the pairs of `plan`.

    `to_rows` holds the distances from new points to the plan's rows, and `to_columns`
    those from other new points to its columns. This extends the gradient to them.
    """
    cost = -2 * (plan.T @ to_rows.T).T @ to_columns.T
    cost += (to_rows**2 @ plan.sum(axis=1))[:, None]
    cost += to_columns**2 @ plan.sum(axis=0)
    return cost
