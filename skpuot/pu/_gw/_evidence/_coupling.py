"""Entropic transport between a source and a pool that have other columns.

A small matrix, the *alignment*, takes the source's coordinates X to the pool's, Y, and
so gives a similarity for any two rows. Pairs give it by regression. With no link at
all, Gromov-Wasserstein between the sides' inner products finds it: the gradient at a
plan T is ``-X (X'TY) Y'``, so ``X'TY`` is the next alignment.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve

from skpuot._utils import BoolArray, FloatArray
from skpuot.solvers._entropic import solve_entropic

# Of the entropy, beside similarities with a deviation of one.
_REG = 0.3
_RIDGE = 0.3
_N_STEPS = 8
_TOL, _MAX_SWEEPS = 0.02, 13


class Coordinates(NamedTuple):
    """Rows in their side's own coordinates, and in those of the shared columns."""

    own: FloatArray
    shared: FloatArray

    def take(self, rows: slice | BoolArray) -> "Coordinates":
        """Return some of the rows."""
        return Coordinates(self.own[rows], self.shared[rows])


Sides = tuple[Coordinates, Coordinates]


def align_pairs(source: FloatArray, pool: FloatArray) -> FloatArray:
    """Return the sum of the ridge maps between paired rows, one for each direction."""

    def ridge(X: FloatArray, Y: FloatArray) -> FloatArray:
        return solve(X.T @ X + _RIDGE * np.eye(X.shape[1]), X.T @ Y, assume_a="pos")

    return ridge(source, pool) + ridge(pool, source).T


def align_shapes(X: FloatArray, Y: FloatArray, alignment: FloatArray) -> FloatArray:
    """Descend from an alignment. The larger the result's norm, the lower the loss."""
    for _ in range(_N_STEPS):
        alignment = X.T @ (couple(X @ alignment, Y, 1) @ Y.astype(np.float32))
    return alignment


def carry(rows: Coordinates, alignment: FloatArray, sides: Sides) -> FloatArray:
    """Map rows of the source's side to the pool's, own and shared columns alike."""
    source, pool = sides
    own = rows.own @ alignment / _spread(source.own @ alignment, pool.own)
    return np.hstack([own, rows.shared / _spread(source.shared, pool.shared)])


def couple(source: FloatArray, pool: FloatArray, mass: float) -> FloatArray:
    """Return the plan that joins the share `mass` of either side by inner products."""
    a, b = (np.full((1, len(x)), 1 / mass / len(x), np.float32) for x in (source, pool))
    scaled = source / -_spread(source, pool)
    cost = scaled.astype(np.float32) @ pool.T.astype(np.float32)
    cost -= cost.min()
    solution = solve_entropic(
        a, b, [cost], reg=_REG, is_partial=mass < 1, tol=_TOL, max_iter=_MAX_SWEEPS
    )
    return np.exp(solution.log_u.T + (solution.log_v + solution.log_w) - cost / _REG)


def _spread(left: FloatArray, right: FloatArray) -> float:
    """Return the root mean square of ``left @ right.T``, or one if that is zero."""
    total = np.sum((left.T @ left) * (right.T @ right))
    return float(np.sqrt(max(total, 0) / len(left) / len(right))) or 1.0
