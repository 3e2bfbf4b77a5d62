"""Exact transport between two weighted clouds, beside POT at its best.

POT solves on the cost matrix: by `emd` if all the mass moves, and otherwise by
`partial_wasserstein`. Beside our solver for points, its time includes the matrix.
"""

from functools import partial
from itertools import product

import numpy as np
import ot
import pandas as pd

from experiments.common import timed, timed_in_turns
from skpuot.solvers import partial_wasserstein, partial_wasserstein_points

COLUMNS, MASSES = (2, 16), (0.5, 0.9, 1.0)
# By the number of points a side.
REPEATS = {50: 30, 500: 5, 3000: 1}
NO_CAP = 10**9


def make_clouds(n_points: int, n_columns: int) -> tuple[np.ndarray, ...]:
    """Two normal clouds, half a deviation apart in each column, and uneven weights."""
    rng = np.random.default_rng(1)
    X, Y = rng.normal(size=(2, n_points, n_columns))
    a, b = rng.dirichlet(np.full(n_points, 2), size=2)
    return X, Y + 0.5, a, b


def load_compiled_code() -> None:
    for n_columns in COLUMNS:
        for n_points in 50, 800:
            X, Y, a, b = make_clouds(n_points, n_columns)
            partial_wasserstein_points(X, Y, a, b, mass=1)
            partial_wasserstein(a, b, ot.dist(X, Y), mass=1)


def pot_plan(a: np.ndarray, b: np.ndarray, cost: np.ndarray, mass: float) -> np.ndarray:
    if mass == 1:
        return ot.emd(a, b, cost, numItermax=NO_CAP)
    return ot.partial.partial_wasserstein(a, b, cost, m=mass, numItermax=NO_CAP)


def compare(n_points: int, n_columns: int, mass: float, repeats: int) -> dict:
    X, Y, a, b = make_clouds(n_points, n_columns)
    cost, to_build = timed(partial(ot.dist, X, Y, "euclidean"), repeats=repeats)
    (points, seconds), (matrix, on_matrix), (plan, pot) = timed_in_turns(
        partial(partial_wasserstein_points, X, Y, a, b, mass=mass),
        partial(partial_wasserstein, a, b, cost, mass=mass),
        partial(pot_plan, a, b, cost, mass),
        repeats=repeats,
    )
    pots = [to_build + pot]
    if mass == 1:  # The lazy solver needs no matrix, but moves all the mass or none.
        lazy = partial(ot.lp.emd2_lazy, metric="euclidean", numItermax=NO_CAP)
        pots.append(timed(partial(lazy, X, Y, a, b), repeats=repeats)[1])
    return {
        "points": n_points,
        "columns": n_columns,
        "mass": mass,
        "seconds": seconds,
        "speedup": min(pots) / seconds,
        "speedup_on_lazy": pots[1] / seconds if mass == 1 else np.nan,
        "speedup_on_matrix": pot / on_matrix,
        "error": max(abs(x.cost - np.vdot(plan, cost)) for x in (points, matrix)),
    }


def run(quick: bool = False) -> pd.DataFrame:
    if not quick:
        load_compiled_code()
    repeats = {50: 1} if quick else REPEATS
    cases = product(repeats, COLUMNS, MASSES)
    return pd.DataFrame(compare(*case, repeats[case[0]]) for case in cases)
