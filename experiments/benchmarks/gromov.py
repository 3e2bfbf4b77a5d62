"""Partial Gromov-Wasserstein against POT, and ``PartialGWPU`` on a large U.

Both solvers start from the outer product and stop at POT's default tolerance.
POT's iteration cap is lifted, and its faster way round counts.
"""

from functools import partial

import numpy as np
import ot
import pandas as pd
from scipy.spatial.distance import cdist

from experiments.common import timed, timed_in_turns, with_peak_memory
from experiments.tasks import UCI_AND_MNIST
from skpuot import PartialGWPU
from skpuot.solvers import partial_gromov_wasserstein

PRIOR, POT_TOLERANCE = 0.2, 1e-8


def against_pot(
    name: str, positives: np.ndarray, rows: np.ndarray, mass: float
) -> dict:
    """Time both solvers on one problem."""
    Ca, Cb = cdist(rows, rows), cdist(positives, positives)
    # A little spare capacity, since POT compares the mass with the sums exactly.
    a, b = np.full(len(Ca), 1 / len(Ca)), np.full(len(Cb), (mass + 1e-12) / len(Cb))
    plan = np.outer(a, b) * (mass / b.sum())
    solve = partial(
        ot.gromov.partial_gromov_wasserstein, m=mass, numItermax=10**8, log=True
    )
    (result, seconds), *both_ways = timed_in_turns(
        lambda: partial_gromov_wasserstein(
            a, b, Ca, Cb, mass=mass, init=plan, tol=POT_TOLERANCE
        ),
        lambda: solve(Ca, Cb, a, b, G0=plan.copy()),
        lambda: solve(Cb, Ca, b, a, G0=plan.T.copy()),
        repeats=1,
    )
    peers = [(spent, log["partial_gw_dist"]) for (_, log), spent in both_ways]
    pot_seconds, pot_loss = min(peers)
    return {
        "problem": f"solver, {name}",
        "positives": len(b),
        "unlabeled": len(a),
        "seconds": seconds,
        "pot_seconds": pot_seconds,
        "speedup": pot_seconds / seconds,
        "loss_over_pots": result.cost / pot_loss,
    }


def large_fit(n_positive: int, n_unlabeled: int) -> dict:
    """Find one of five clouds of different shapes in 32 columns, from P in 48."""
    rng = np.random.default_rng(0)
    spreads = np.arange(1, 33) ** -np.linspace(0.2, 1, 5)[:, None]
    clouds = rng.integers(5, size=n_unlabeled)
    rows = rng.normal(size=(n_unlabeled, 32)) * spreads[clouds]
    rows += rng.normal(size=(5, 32))[clouds]
    basis, _ = np.linalg.qr(rng.normal(size=(48, 32)))
    positives = rng.normal(size=(n_positive, 32)) * spreads[2] @ basis.T
    model = PartialGWPU(PRIOR, fuse=0, positives=positives)
    found, seconds = timed(lambda: model.fit_predict(rows))
    return {
        "problem": "PartialGWPU.fit",
        "positives": n_positive,
        "unlabeled": n_unlabeled,
        "seconds": seconds,
        "accuracy": np.mean(found == (clouds == 2)),
    }


def run(quick: bool = False) -> pd.DataFrame:
    memory = with_peak_memory(large_fit, *((50, 300) if quick else (500, 100_000)))
    rng = np.random.default_rng(0)
    clouds = rng.normal(size=(100, 5)), rng.normal(size=(200, 5))
    table = [against_pot("normal clouds", *clouds, 0.5)]  # Loads the compiled code.
    if not quick:
        draws = {task.name: task.draw(0) for task in UCI_AND_MNIST}
        table = [
            against_pot(name, draw.positives, draw.unlabeled, draw.prior)
            for name, draw in draws.items()
        ]
    return pd.DataFrame([*table, memory])
