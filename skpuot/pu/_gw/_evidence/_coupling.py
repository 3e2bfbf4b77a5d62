"""Entropic fused partial Gromov-Wasserstein between a source and a pool.

The structure of a side is the inner products of its coordinates, X or Y. The gradient
at a plan T is then ``-X (X'TY) Y'``, so a small matrix, the *alignment*, stands for T
and gives a cost for any two rows. Pairs enter as a fixed part of the alignment, and
shared columns as further coordinates that are aligned already.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve
from scipy.special import softmax

from skpuot._utils import BoolArray, FloatArray
from skpuot.solvers._entropic import solve_entropic

# Of the entropy, beside similarities with a deviation of one.
_REG = 0.3
_RIDGE = 0.3
# With a linear term, this share of either side moves: each may have classes of its own.
_MASS = 0.7
_N_STEPS, _N_STEPS_UNGUIDED = 4, 8
_TOL, _MAX_SWEEPS = 0.02, 13


class Coordinates(NamedTuple):
    """Rows in their side's own coordinates, and in those of the shared columns."""

    own: FloatArray
    shared: FloatArray

    def take(self, rows: slice | BoolArray) -> "Coordinates":
        """Return some of the rows."""
        return Coordinates(self.own[rows], self.shared[rows])


@dataclass(frozen=True)
class Coupling:
    """A solved plan, as factors. `objective` compares starts; lower is better."""

    alignment: FloatArray
    shared_weight: float
    source: Coordinates
    log_scalings: FloatArray
    objective: float

    def carry(self, rows: Coordinates) -> FloatArray:
        """Map rows of the source's side to the pool's coordinates."""
        return np.hstack([rows.own @ self.alignment, self.shared_weight * rows.shared])

    def transport(self, values: FloatArray, pool: Coordinates) -> FloatArray:
        """Return the mean value of the source rows that each pool row is matched to."""
        similarities = np.hstack(pool) @ self.carry(self.source).T
        return softmax(similarities / _REG + self.log_scalings, axis=1) @ values


def align_pairs(source: FloatArray, pool: FloatArray) -> FloatArray:
    """Return the sum of the ridge maps between paired rows, one for each direction."""

    def ridge(X: FloatArray, Y: FloatArray) -> FloatArray:
        return solve(X.T @ X + _RIDGE * np.eye(X.shape[1]), X.T @ Y, assume_a="pos")

    return ridge(source, pool) + ridge(pool, source).T


def couple(
    source: Coordinates,
    pool: Coordinates,
    keypoints: FloatArray,
    fuse: float,
    start: FloatArray | float = 0.0,
) -> Coupling:
    """Alternate between the plan and the alignment that it gives.

    The pairs, whose alignment is `keypoints`, and the shared columns make the first
    plan, and then have the weight `fuse`. Without them, only a `start` breaks the
    symmetry, and all mass moves, as only size tells classes apart.
    """
    X, Y = source.own, pool.own
    keypoints = keypoints / _spread(X @ keypoints, Y)
    is_guided = bool(keypoints.any() or source.shared.any())
    room = 1 / _MASS if is_guided else 1
    a, b = (np.full((1, len(rows)), room / len(rows), np.float32) for rows in (X, Y))
    right, learned = np.hstack(pool), start + np.zeros_like(keypoints)
    for step in range(_N_STEPS if is_guided else _N_STEPS_UNGUIDED):
        share = is_guided * (fuse if step else 1)
        alignment = share * keypoints + (1 - share) * learned / _spread(X @ learned, Y)
        weight = share / _spread(source.shared, pool.shared)
        left = np.hstack([X @ alignment, weight * source.shared])
        spread = _spread(left, right)
        cost = (left / -spread).astype(np.float32) @ right.T.astype(np.float32)
        cost -= cost.min()
        solution = solve_entropic(
            a, b, [cost], reg=_REG, is_partial=is_guided, tol=_TOL, max_iter=_MAX_SWEEPS
        )
        log_u, log_v = solution.log_u[0], solution.log_v[0]
        plan = np.exp(log_u[:, None] + (log_v + solution.log_w[0]) - cost / _REG)
        learned = X.T @ (plan @ Y.astype(np.float32))
    objective = -float(np.sum(learned**2))
    return Coupling(alignment / spread, weight / spread, source, log_u, objective)


def _spread(left: FloatArray, right: FloatArray) -> float:
    """Return the root mean square of ``left @ right.T``, or one if that is zero."""
    total = np.sum((left.T @ left) * (right.T @ right))
    return float(np.sqrt(max(total, 0) / len(left) / len(right))) or 1.0
