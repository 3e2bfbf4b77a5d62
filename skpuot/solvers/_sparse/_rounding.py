"""Group constraints: from the linear program's plan to one that moves whole rows."""

from collections.abc import Iterator

import numpy as np

from skpuot._utils import FloatArray, IndexArray
from skpuot.solvers._sparse._solver import SparsePartialSolver, SparsePlan

_TOLERANCE = 1e-7
_POOL_SIZE = 64
# In a larger problem a trial costs more, and one exchange matters less.
_TRIAL_BUDGET, _MAX_TRIALS = 2000, 200


def move_whole_rows(solver: SparsePartialSolver) -> SparsePlan:
    """Round the solver's last optimum, so that each row moves whole or not at all.

    The rows that moved most are kept, and then exchanged with others while the cost
    falls. With unequal weights, one row may have to be split to meet the mass.
    """
    relaxed = solver.current_plan()
    shares = _moved_shares(solver, relaxed)
    if np.all(np.minimum(shares, 1 - shares) < _TOLERANCE):
        return relaxed

    ranking = np.argsort(-shares, kind="stable")
    last = int(np.searchsorted(solver.a[ranking].cumsum(), solver.mass * (1 - 1e-12)))
    # 1 must move and -1 must stay. One row, 0, is free and anchors the potentials.
    roles = np.full(len(shares), -1.0)
    roles[ranking[:last]], roles[ranking[min(last, len(shares) - 1)]] = 1, 0
    rounded, penalty = _enforce_roles(solver, roles)

    n_trials = int(
        min(_TRIAL_BUDGET / np.sqrt(np.prod(rounded.plan.shape)), _MAX_TRIALS)
    )
    if not n_trials:
        return rounded
    distance = np.abs(_margins(solver, np.arange(len(roles)), relaxed.potentials))
    pool = np.lexsort((-np.minimum(shares, 1 - shares), distance))[:_POOL_SIZE]
    if not _exchange_rows(solver, roles, pool, penalty, n_trials):
        return rounded
    return _enforce_roles(solver, roles)[0]


def _exchange_rows(
    solver: SparsePartialSolver,
    roles: FloatArray,
    pool: IndexArray,
    penalty: float,
    n_trials: int,
) -> bool:
    """Swap roles in place while the cost on the listed edges falls; say if any were."""
    network, has_changed = solver.network, False
    # Trials scan nothing, so the pool gets long lists and the potentials a wide box.
    solver.scan(pool, network.stay.clip(solver.stay), network.potentials, widening=4)
    radius = network.radius
    network.move_box(network.potentials, penalty / 100)
    network.optimise()
    best_cost, best_tree = solver.current_cost(), network.nodes.copy()
    exchanges = _promising_exchanges(solver, pool, roles)
    for _ in range(n_trials):
        pair = next(exchanges, None)
        if pair is None:
            break
        roles[pair] = roles[pair[::-1]]
        network.set_stay(solver.stay + penalty * roles)
        network.optimise()
        cost = np.inf if network.is_held else solver.current_cost()
        if cost < best_cost - 1e-12 * abs(best_cost):
            best_cost, best_tree, has_changed = cost, network.nodes.copy(), True
            exchanges = _promising_exchanges(solver, pool, roles)
        else:
            roles[pair], network.nodes[:] = roles[pair[::-1]], best_tree
    network.move_box(network.potentials, radius)
    return has_changed


def _moved_shares(solver: SparsePartialSolver, solution: SparsePlan) -> FloatArray:
    moved = solution.plan.sum(axis=1)[solver.order]
    return moved / np.where(solver.a > 0, solver.a, 1)


def _margins(
    solver: SparsePartialSolver, rows: IndexArray, potentials: FloatArray
) -> FloatArray:
    return solver.shortlists.margins(rows, potentials) + solver.stay[rows]


def _enforce_roles(
    solver: SparsePartialSolver, roles: FloatArray
) -> tuple[SparsePlan, float]:
    """Enforce the roles by a penalty, raised until no row would rather pay it."""
    network = solver.network
    penalty = 1e4 * (np.ptp(network.potentials) + network.radius)
    while True:
        network.set_stay(solver.stay + penalty * roles)
        solver.converge()
        solution = solver.current_plan()
        misplaced = np.abs(_moved_shares(solver, solution) - (roles > 0)) * solver.a
        if misplaced[roles != 0].max(initial=0) < _TOLERANCE * solver.a.max():
            return solution, penalty
        penalty *= 1e4


def _promising_exchanges(
    solver: SparsePartialSolver, pool: IndexArray, roles: FloatArray
) -> Iterator[IndexArray]:
    """Yield pairs of a moved and a kept row, by the most that a swap could save."""
    moved, kept = pool[roles[pool] >= 0], pool[roles[pool] < 0]
    potentials = solver.network.potentials
    savings = (
        _margins(solver, kept, potentials)
        - _margins(solver, moved, potentials)[:, None]
    )
    i, j = np.nonzero((savings > 0) & (solver.a[moved, None] == solver.a[kept]))
    for index in np.argsort(-savings[i, j], kind="stable"):
        yield np.array([moved[i[index]], kept[j[index]]])
