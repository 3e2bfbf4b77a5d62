"""Group constraints: from the linear program's plan to one that moves whole rows."""

from collections.abc import Iterator

import numpy as np

from skpuot._utils import FloatArray, IndexArray
from skpuot.solvers._sparse._listed import ListedSolver
from skpuot.solvers._sparse._matrix import MatrixSolver
from skpuot.solvers._sparse._problem import Optimum

_TOLERANCE = 1e-7
_POOL_SIZE = 32
# In a larger problem a trial costs more, and one exchange matters less.
_TRIAL_BUDGET, _MAX_TRIALS = 1000, 200


def is_whole(moved: FloatArray, a: FloatArray) -> bool:
    """Say whether each row moves all of its weight or none."""
    shares = _shares(moved, a)
    return bool(np.all(np.minimum(shares, 1 - shares) < _TOLERANCE))


def assign_roles(moved: FloatArray, a: FloatArray, mass: float) -> FloatArray:
    """Give 1 to the rows that moved most, which must move, and -1 to the others.

    The row that completes `mass` gets 0: it is free, and anchors the potentials.
    """
    ranking = np.argsort(-_shares(moved, a), kind="stable")
    last = np.searchsorted(a[ranking].cumsum()[:-1], mass * (1 - 1e-12))
    roles = np.full(len(a), -1.0)
    roles[ranking[:last]], roles[ranking[last]] = 1, 0
    return roles


def _shares(moved: FloatArray, a: FloatArray) -> FloatArray:
    return moved / np.where(a > 0, a, 1)


def round_in_place(solver: ListedSolver | MatrixSolver, roles: FloatArray) -> Optimum:
    """Make the rows keep to their roles; on a matrix, try exchanges of roles too."""
    rounded, penalty = _enforce(solver, roles)
    if not isinstance(solver, MatrixSolver):
        return rounded

    exchanges = _promising_exchanges(solver, roles, rounded.potentials)
    n_pairs = len(roles) * len(rounded.potentials)
    n_trials = min(_TRIAL_BUDGET / np.sqrt(n_pairs), _MAX_TRIALS)
    for _ in range(int(n_trials)):
        if (pair := next(exchanges, None)) is None:
            break
        tried, restore = roles.copy(), solver.network.save_basis()
        tried[pair] = roles[pair[::-1]]
        solver.network.set_reward(solver.reward + penalty * tried)
        found, best = solver.converge(), rounded.objective(solver.reward)
        if found.objective(solver.reward) < best - 1e-12 * abs(best):
            rounded, roles = found, tried
            exchanges = _promising_exchanges(solver, roles, found.potentials)
        else:
            restore()
    return rounded


def _enforce(
    solver: ListedSolver | MatrixSolver, roles: FloatArray
) -> tuple[Optimum, float]:
    """Solve again under a penalty, raised until no row would rather pay it."""
    network, a = solver.network, solver.a
    penalty = np.ptp(network.potentials) + network.radius
    while True:
        penalty *= 1e4
        network.set_reward(solver.reward + penalty * roles)
        optimum = solver.converge()
        misplaced = np.abs(optimum.moved(len(roles)) - (roles > 0) * a)
        if misplaced[roles != 0].max(initial=0) < _TOLERANCE * a.max():
            return optimum, penalty


def _promising_exchanges(
    solver: MatrixSolver, roles: FloatArray, potentials: FloatArray
) -> Iterator[IndexArray]:
    """Yield pairs of a moved and a kept row, by the most that a swap could save."""
    margins = solver.margins(potentials)
    order = np.argsort(margins, kind="stable")
    moved, kept = order[roles[order] >= 0], order[roles[order] < 0]
    moved, kept = moved[:_POOL_SIZE], kept[-_POOL_SIZE:]
    savings = margins[kept] - margins[moved, None]
    i, j = np.nonzero((savings > 0) & (solver.a[moved, None] == solver.a[kept]))
    for index in np.argsort(-savings[i, j], kind="stable"):
        yield np.array([moved[i[index]], kept[j[index]]])
