"""What the benchmarks of partial transport share: problems and a check."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.preprocessing import minmax_scale

from experiments.tasks import Draw
from skpuot import PartialWPU, datasets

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


def duality_gap(
    model: PartialWPU, P: np.ndarray, U: np.ndarray, distances: Callable = cdist
) -> float:
    """How far the cost is above a bound that holds whatever the potentials are.

    The fit had `alpha=0`, and P before U.
    """
    rewards = np.zeros(len(U)) if model.reward_ is None else model.reward_[len(P) :]
    blocks = np.array_split(U, 1 + len(U) * len(P) // 10**6)
    gains = [(model.potentials_ - distances(block, P)).max(axis=1) for block in blocks]
    earned = (np.concatenate(gains) + rewards).clip(0).sum()
    bound = (model.capacities_ @ model.potentials_ - earned) / len(U)
    return abs(model.relaxed_cost_ - bound) / (abs(model.relaxed_cost_) or 1)
