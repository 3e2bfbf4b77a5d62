"""Group constraints: from the linear program's plan to one that moves whole rows."""

from collections.abc import Iterator

import numpy as np

from skpuot._utils import FloatArray, IndexArray
from skpuot.solvers._sparse._listed import ListedSolver
from skpuot.solvers._sparse._problem import Optimum

_TOLERANCE = 1e-7
_POOL_SIZE = 64
# In a larger problem a trial costs more, and one exchange matters less.
_TRIAL_BUDGET, _MAX_TRIALS = 2000, 200


def is_whole(moved: FloatArray, a: FloatArray) -> bool:
    """Say whether each row moves all of its weight or none."""
    shares = _shares(moved, a)
    return bool(np.all(np.minimum(shares, 1 - shares) < _TOLERANCE))


def rank_rows(moved: FloatArray, a: FloatArray, mass: float) -> tuple[IndexArray, int]:
    """Return the rows, the most moved first, and the place where they fill `mass`."""
    ranking = np.argsort(-_shares(moved, a), kind="stable")
    last = int(np.searchsorted(a[ranking].cumsum(), mass * (1 - 1e-12)))
    return ranking, min(last, len(a) - 1)


def _shares(moved: FloatArray, a: FloatArray) -> FloatArray:
    return moved / np.where(a > 0, a, 1)


def round_in_place(solver: ListedSolver, moved: FloatArray) -> Optimum:
    """Force the rows that `moved` most to move whole, and try exchanges with others."""
    relaxed, shares = solver.potentials, _shares(moved, solver.a)
    ranking, last = rank_rows(moved, solver.a, solver.mass)
    # 1 must move and -1 must not. One row, 0, is free and anchors the potentials.
    roles = np.full(len(shares), -1.0)
    roles[ranking[:last]], roles[ranking[last]] = 1, 0
    solver.enforce(roles)
    rounded = solver.optimum()

    n_pairs = len(roles) * len(relaxed)
    n_trials = int(min(_TRIAL_BUDGET / np.sqrt(n_pairs), _MAX_TRIALS))
    if not n_trials:
        return rounded
    distance = np.abs(solver.margins(np.arange(len(roles)), relaxed))
    pool = np.lexsort((-np.minimum(shares, 1 - shares), distance))[:_POOL_SIZE]
    if not _exchange_rows(solver, roles, pool, n_trials):
        return rounded
    solver.enforce(roles)
    return solver.optimum()


def _exchange_rows(
    solver: ListedSolver, roles: FloatArray, pool: IndexArray, n_trials: int
) -> bool:
    """Swap roles in place while the cost falls; say if any were."""
    has_changed = False
    with solver.trials(pool) as is_cheaper:
        exchanges = _promising_exchanges(solver, pool, roles)
        for _ in range(n_trials):
            if (pair := next(exchanges, None)) is None:
                break
            roles[pair] = roles[pair[::-1]]
            if is_cheaper(roles):
                has_changed, exchanges = True, _promising_exchanges(solver, pool, roles)
            else:
                roles[pair] = roles[pair[::-1]]
    return has_changed


def _promising_exchanges(
    solver: ListedSolver, pool: IndexArray, roles: FloatArray
) -> Iterator[IndexArray]:
    """Yield pairs of a moved and a kept row, by the most that a swap could save."""
    moved, kept = pool[roles[pool] >= 0], pool[roles[pool] < 0]
    of_moved, of_kept = (solver.margins(x, solver.potentials) for x in (moved, kept))
    savings = of_kept - of_moved[:, None]
    i, j = np.nonzero((savings > 0) & (solver.a[moved, None] == solver.a[kept]))
    for index in np.argsort(-savings[i, j], kind="stable"):
        yield np.array([moved[i[index]], kept[j[index]]])
