"""Fits on inputs that are hard for a simplex, beside a plain one of the same size."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments.benchmarks._problems import duality_gap
from experiments.common import timed
from experiments.tasks import Draw
from skpuot import PartialWPU

PRIOR, N_FEATURES = 0.3, 20


def problems(n_positive: int, n_unlabeled: int) -> Iterator[tuple[str, Draw]]:
    """Each problem's name and data; the plain one leads."""
    rng = np.random.default_rng(0)
    size = n_positive + n_unlabeled

    def split(X: np.ndarray, prior: float = PRIOR, cut: int = n_positive) -> Draw:
        return Draw(X[:cut], X[cut:], np.zeros(size - cut, int), prior)

    plain = rng.normal(size=(size, N_FEATURES))
    is_positive = (np.arange(size) < n_positive)[:, None]
    line = plain[:, :1] + is_positive
    centres = 1000 * rng.normal(size=(5, N_FEATURES))
    # Columns of categories: alike in P and U, or with P leaning the other way.
    alike = np.eye(3)[rng.integers(3, size=(size, 7))].reshape(size, -1)
    apart = np.eye(2)[(plain[:, :10] > 2 * is_positive - 1) * 1].reshape(size, -1)

    yield "plain", split(plain)
    yield "sides exchanged", split(plain, cut=n_unlabeled)
    yield "one column", split(line)
    yield "prior 0.001", split(plain, prior=0.001)
    yield "far clusters", split(plain + centres[rng.integers(5, size=size)])
    yield "log-normal, sigma 3", split(np.exp(3 * plain))
    yield "categories, 90% copies", split(alike)
    yield "categories, 95% copies, P apart", split(apart)
    yield "one column, one decimal", split(line.round(1))


def measure(name: str, draw: Draw) -> dict[str, object]:
    X, y = draw.X, draw.y
    model = PartialWPU(draw.prior, guide=None)
    _, seconds = timed(lambda: model.fit(X, y), repeats=3)
    gap = duality_gap(model, draw.positives, draw.unlabeled)
    return {"problem": name, "seconds": seconds, "duality_gap": gap}


def run(quick: bool = False) -> pd.DataFrame:
    sizes = (30, 600) if quick else (1000, 20_000)
    return pd.DataFrame([measure(*case) for case in problems(*sizes)])
