"""Draws with one class as the positives, for `cross_space`."""

from functools import lru_cache

import numpy as np
from sklearn import datasets as bundled
from sklearn.preprocessing import minmax_scale, normalize

from skpuot import datasets

MAX_POSITIVE, MAX_UNLABELED = 400, 800


@lru_cache(maxsize=2)
def load(name: str) -> tuple[np.ndarray, np.ndarray]:
    """A data set's rows and classes."""
    if name == "resnet50":
        parts = [
            datasets.fetch_office_caltech(
                domain, features=name, download_if_missing=False
            )
            for domain in ("amazon", "caltech")
        ]
        X = np.vstack([part.data for part in parts])
        return normalize(np.sqrt(X)), np.concatenate([part.target for part in parts])
    if hasattr(bundled, f"load_{name}"):
        data = getattr(bundled, f"load_{name}")()
    else:
        data = getattr(datasets, f"fetch_{name}")(download_if_missing=False)
    return minmax_scale(data.data[:20_000]), data.target[:20_000]


def draw(name: str, positive: int, prior: float, seed: int) -> tuple[np.ndarray, ...]:
    """P, U and U's hidden labels; at least half of a small class goes to P."""
    X, y = load(name)
    n_in, n_out = (y == positive).sum(), (y != positive).sum()
    n_unlabeled = int(min(MAX_UNLABELED, n_in / 2 / prior, n_out / (1 - prior) - 1))
    X, y_pu, y_true = datasets.make_pu(
        X,
        y,
        positive=positive,
        n_positive=min(MAX_POSITIVE, n_in - round(prior * n_unlabeled)),
        n_unlabeled=n_unlabeled,
        prior=prior,
        random_state=seed,
    )
    return X[y_pu == 1], X[y_pu == 0], y_true[y_pu == 0]
