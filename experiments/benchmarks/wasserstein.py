"""Distances and barycenters of MNIST digits, beside the best use of POT and ott-jax.

Times are CPU seconds, after one warm-up call. For distances, POT loops over the pairs
on their non-empty bins, with `emd2` or with `sinkhorn2` at `stopThr=1e-4`; ott-jax
solves them all in one compiled loop on its grid. For barycenters POT runs its
convolutional solvers with their defaults. A distance's error is the largest relative
one, and a barycenter's is in L1. The reference is always POT at a tight tolerance.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import ot
import pandas as pd

from experiments.benchmarks import _ott
from experiments.common import timed
from skpuot.datasets import fetch_mnist
from skpuot.solvers import barycenter, pairwise_wasserstein

SHAPE = 28, 28
# The errors of entropic distances are those of this many first rows.
N_CHECKED = 10


def compare(case: str, solvers: dict[str, Callable], error: Callable) -> dict:
    """Time each solver; the first is ours."""
    row: dict[str, object] = {"Case": case}
    for name, solve in solvers.items():
        found, seconds = timed(solve)
        if name:
            row[f"Speed-up on {name}"] = seconds / row["Seconds"]
        else:
            row["Seconds"] = seconds
        row[f"{name} error" if name else "Error"] = error(found)
    return row


def by_pot(X: np.ndarray, Y: np.ndarray, solve: Callable) -> np.ndarray:
    cost = ot.dist(np.argwhere(np.ones(SHAPE)).astype(float))
    bags = [[(np.flatnonzero(x), x[x > 0]) for x in side] for side in (X, Y)]
    return np.sqrt(
        [[solve(a, b, cost[np.ix_(i, j)]) for j, b in bags[1]] for i, a in bags[0]]
    )


def distances(X: np.ndarray, Y: np.ndarray, reg: float | None, with_ott: bool) -> dict:
    ours = partial(pairwise_wasserstein, support=SHAPE, reg=reg)
    ours(X[:1], Y[:1])
    pots = tight = ot.emd2
    if reg is not None:
        pots = partial(ot.sinkhorn2, reg=reg, stopThr=1e-4)
        tight = partial(pots, stopThr=1e-11, numItermax=10**6)
    solvers = {"": partial(ours, X, Y), "POT": partial(by_pot, X, Y, pots)}
    if with_ott and reg is not None:
        solvers["ott"] = _ott.distances(X, Y, SHAPE, reg)
    reference = by_pot(X[:N_CHECKED], Y, tight)
    return compare(
        f"{len(X)} x {len(Y)} distances, " + (f"reg={reg}" if reg else "exact"),
        solvers,
        lambda found: np.abs(found[:N_CHECKED] / reference - 1).max(),
    )


def barycenters(X: np.ndarray, reg: float, debias: bool, with_ott: bool) -> dict:
    ours = partial(barycenter, X, support=SHAPE, reg=reg, debias=debias)
    ours()
    name = "convolutional_barycenter2d" + "_debiased" * debias
    # POT maps each axis to [0, 1].
    pots = partial(getattr(ot.bregman, name), X.reshape(-1, *SHAPE), reg / 27**2)
    # By default POT adds 1e-30 inside a logarithm, which shifts its result at reg=1.
    reference = pots(stopThr=1e-6, numItermax=10**5, stabThr=1e-300).ravel()
    solvers = {"": lambda: ours().histogram, "POT": pots}
    if with_ott:
        solvers["ott"] = _ott.barycenter(X, SHAPE, reg, debias)
    return compare(
        f"barycenter of {len(X)}, reg={reg}" + ", debiased" * debias,
        solvers,
        lambda found: np.abs(found.ravel() - reference).sum(),
    )


def run(quick: bool = False) -> pd.DataFrame:
    X, y = fetch_mnist(download_if_missing=False, return_X_y=True)
    X, y = X[:1000] / X[:1000].sum(axis=1, keepdims=True), y[:1000]
    n_rows, n_threes = (2, 3) if quick else (50, 30)
    rows = [distances(X[:n_rows], X[200:210], reg, not quick) for reg in (4, None)]
    cases = [(2, False)] if quick else [(2, False), (1, True)]
    rows += [barycenters(X[y == 3][:n_threes], *case, not quick) for case in cases]
    return pd.DataFrame(rows)
