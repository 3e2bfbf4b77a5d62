"""Distances and barycenters of MNIST digits, beside the best use of POT.

Times are CPU seconds, after one warm-up call. For distances, POT loops over the pairs
on their non-empty bins, with `emd2` or with `sinkhorn2` at `stopThr=1e-4`. For
barycenters it runs its convolutional solvers with their defaults. A distance's error is
the largest relative one, and a barycenter's is in L1. Exact distances are compared with
POT's, and the rest with ours at a tight tolerance.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import ot
import pandas as pd

from experiments.common import timed
from skpuot.datasets import fetch_mnist
from skpuot.solvers import barycenter, pairwise_wasserstein

SHAPE = 28, 28


def compare(case: str, ours: Callable, pots: Callable, error: Callable) -> dict:
    (found, seconds), (peer, pot_seconds) = timed(ours), timed(pots)
    return {
        "Case": case,
        "Seconds": seconds,
        "POT seconds": pot_seconds,
        "Speed-up": pot_seconds / seconds,
        "Error": error(found, peer),
        "POT error": error(peer, peer),
    }


def distances(X: np.ndarray, Y: np.ndarray, reg: float | None) -> dict:
    cost = ot.dist(np.argwhere(np.ones(SHAPE)).astype(float))
    solve = ot.emd2 if reg is None else partial(ot.sinkhorn2, reg=reg, stopThr=1e-4)
    ours = partial(pairwise_wasserstein, support=SHAPE, reg=reg)
    ours(X[:1], Y[:1])
    converged = None if reg is None else ours(X, Y, tol=1e-8)

    def pots() -> np.ndarray:
        bags = [[(np.flatnonzero(x), x[x > 0]) for x in side] for side in (X, Y)]
        return np.sqrt(
            [[solve(a, b, cost[np.ix_(i, j)]) for j, b in bags[1]] for i, a in bags[0]]
        )

    def error(found: np.ndarray, peer: np.ndarray) -> float:
        return np.abs(found / (peer if converged is None else converged) - 1).max()

    case = f"{len(X)} x {len(Y)} distances, " + (f"reg={reg}" if reg else "exact")
    return compare(case, partial(ours, X, Y), pots, error)


def barycenters(X: np.ndarray, reg: float, debias: bool) -> dict:
    ours = partial(barycenter, X, support=SHAPE, reg=reg, debias=debias)
    converged = ours(tol=1e-6).histogram
    name = "convolutional_barycenter2d" + "_debiased" * debias
    # POT maps each axis to [0, 1].
    pots = partial(getattr(ot.bregman, name), X.reshape(-1, *SHAPE), reg / 27**2)
    return compare(
        f"barycenter of {len(X)}, reg={reg}" + ", debiased" * debias,
        lambda: ours().histogram,
        pots,
        lambda found, _: np.abs(found.ravel() - converged).sum(),
    )


def run(quick: bool = False) -> pd.DataFrame:
    X, y = fetch_mnist(download_if_missing=False, return_X_y=True)
    X, y = X[:1000] / X[:1000].sum(axis=1, keepdims=True), y[:1000]
    n_rows, n_threes = (2, 3) if quick else (200, 30)
    rows = [distances(X[:n_rows], X[200:210], reg) for reg in (4, None)]
    cases = [(2, False)] if quick else [(2, False), (1, False), (1, True)]
    rows += [barycenters(X[y == 3][:n_threes], *case) for case in cases]
    return pd.DataFrame(rows)
