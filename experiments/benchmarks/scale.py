"""Time and memory of ``PartialWPU(guide=None).fit`` up to 2,000 x 1,000,000.

Each size runs in a new process, whose peak memory includes Python and the data. The
result is then checked against the dual bound, in float64 and without the solver.
"""

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances

from experiments.benchmarks._problems import duality_gap
from experiments.common import timed, with_peak_memory
from skpuot import PartialWPU

PRIOR = 0.3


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
    PartialWPU(PRIOR, guide=None).fit(*mixture(100, 10_000))  # Loads the compiled code.
    X, y = mixture(n_positive, n_unlabeled)
    P, U = X[:n_positive], X[n_positive:]
    model = PartialWPU(PRIOR, guide=None)
    _, seconds = timed(lambda: model.fit(X, y))
    return {
        "unlabeled": n_unlabeled,
        "seconds": seconds,
        "duality_gap": duality_gap(model, P, U, pairwise_distances),
    }


def run(quick: bool = False) -> pd.DataFrame:
    n_positive, sizes = (50, [2000]) if quick else (2000, [100_000, 1_000_000])
    return pd.DataFrame(with_peak_memory(measure, n_positive, n) for n in sizes)
