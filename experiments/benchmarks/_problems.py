"""The problems on which the partial-W solver is timed."""

import numpy as np
from sklearn.preprocessing import minmax_scale

from experiments.tasks import Draw
from skpuot import datasets

SPEED_PRIORS = {"mnist": 0.3, "connect4": 0.6, "shuttle": 0.7}


def speed_problem(name: str, n_positive: int = 1000, n_unlabeled: int = 20_000) -> Draw:
    """A min-max scaled real data set; in MNIST the even digits are positive."""
    data = getattr(datasets, f"fetch_{name}")(download_if_missing=False)
    X, y_pu, y_true = datasets.make_pu(
        minmax_scale(data.data.astype(np.float64), copy=False),
        data.target,
        positive=(0, 2, 4, 6, 8) if name == "mnist" else data.positive,
        n_positive=n_positive,
        n_unlabeled=n_unlabeled,
        prior=SPEED_PRIORS[name],
        random_state=0,
    )
    return Draw(X[y_pu == 1], X[y_pu == 0], y_true[y_pu == 0], SPEED_PRIORS[name])
