"""Time and memory of ``PartialWPU.fit`` up to 2,000 x 1,000,000 with 32 columns.

Each size runs in a new process, whose peak memory includes Python and the data. The
result is then checked against the dual bound, in float64 and without the solver.
"""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin

from experiments.benchmarks._problems import duality_gap
from experiments.common import Picture, Record, timed, with_peak_memory
from skpuot import PartialWPU

PRIOR = 0.3
POT_BYTES_PER_PAIR = 50


def mixture(n_positive: int, n_unlabeled: int) -> tuple[np.ndarray, np.ndarray]:
    """Ten overlapping Gaussian clusters, of which three are positive."""
    rng = np.random.default_rng(0)
    centres = 0.5 * rng.normal(size=(10, 32))
    clusters = np.append(
        rng.integers(3, size=n_positive), rng.integers(10, size=n_unlabeled)
    )
    X = rng.normal(size=(len(clusters), 32))
    for cluster, centre in enumerate(centres):
        X[clusters == cluster] += centre
    return X, np.repeat([1, 0], [n_positive, n_unlabeled])


def measure(n_positive: int, n_unlabeled: int) -> dict[str, float]:
    PartialWPU(PRIOR, guide=None).fit(*mixture(20, 100))  # Loads the compiled code.
    X, y = mixture(n_positive, n_unlabeled)
    P, U = X[:n_positive], X[n_positive:]
    model = PartialWPU(PRIOR, guide=None)
    best_of_three = partial(timed, repeats=3, wall_clock=True)
    _, seconds = best_of_three(lambda: model.fit(X, y))
    _, nearest = best_of_three(lambda: pairwise_distances_argmin(U, P))
    return {
        "unlabeled": n_unlabeled,
        "seconds": seconds,
        "nearest_neighbour_passes": seconds / nearest,
        "pot_would_need_gb": POT_BYTES_PER_PAIR * n_positive * n_unlabeled / 1e9,
        "duality_gap": duality_gap(model, P, U, pairwise_distances),
    }


def draw(table: pd.DataFrame) -> Picture:
    figure = Figure(figsize=(8, 3), layout="constrained")
    time, memory = figure.subplots(1, 2)
    rows, nearest = (
        table["unlabeled"],
        table["seconds"] / table["nearest_neighbour_passes"],
    )
    time.loglog(rows, table["seconds"], "o-", label="PartialWPU.fit")
    time.loglog(rows, nearest, "s--", label="one nearest-neighbour pass")
    memory.loglog(rows, table["peak_gb"], "o-", label="PartialWPU, whole process")
    memory.loglog(
        rows, table["pot_would_need_gb"], "--", label="POT, at 50 bytes a pair"
    )
    for axes, unit in (time, "seconds"), (memory, "GB"):
        axes.set(xlabel="unlabeled rows", ylabel=unit)
        axes.legend()
    return Picture("scale", figure, dpi=100)


def run(quick: bool = False) -> list[Record | Picture]:
    n_positive, sizes = (2000, [10_000, 30_000, 100_000, 300_000, 1_000_000])
    if quick:
        n_positive, sizes = 50, [2000]
    rows = [with_peak_memory(measure, n_positive, n) for n in sizes]
    return [*rows, draw(pd.DataFrame(rows))]
