"""The paper's two baselines, PU and PUSB, which differ only in their threshold."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import check_random_state

from experiments.tasks import Floats, Labels

N_CENTRES = 300
N_FOLDS = 3
WIDTHS = (0.125, 0.25, 0.5, 1.0)  # Times the median distance to a centre.
PENALTIES = (1e-2, 1e-3, 1e-4)


@dataclass
class UnbiasedRiskPU:
    """A Gaussian-kernel model fitted to the unbiased logistic PU risk.

    The risk is that of du Plessis, Niu and Sugiyama (2015). Cross-validation of the
    same risk picks the kernel's width and the penalty, so no hidden label is used.

    Parameters
    ----------
    prior : float
        The share of positives in U.
    top_k : bool, default=False
        False flags the rows with a positive score, which is PU. True flags the
        ``round(prior * n_u)`` best rows of U, which is PUSB (Kato, Teshima and
        Honda, 2019).
    random_state : int, default=None
        Seeds the centres and the folds.
    """

    prior: float
    top_k: bool = False
    random_state: int | None = None

    def fit_predict(self, X: Floats, y: Labels) -> Labels:
        """Label every row, given ``y`` with 1 for P and 0 for U."""
        rng = check_random_state(self.random_state)
        distances = euclidean_distances(X, X[rng.permutation(len(X))[:N_CENTRES]])
        distances /= np.median(distances[distances > 0])
        folds = list(
            StratifiedKFold(N_FOLDS, shuffle=True, random_state=rng).split(X, y)
        )

        def held_out_risk(setting: tuple[float, float]) -> float:
            basis, total = _basis(distances, setting[0]), 0.0
            for train, test in folds:
                weights = minimize_risk(basis[train], y[train], self.prior, setting[1])
                total += risk(basis[test] @ weights, y[test], self.prior)
            return total

        width, penalty = min(product(WIDTHS, PENALTIES), key=held_out_risk)
        basis = _basis(distances, width)
        scores = basis[y == 0] @ minimize_risk(basis, y, self.prior, penalty)
        labels = y.copy()
        if self.top_k:
            ranks = np.argsort(np.argsort(-scores))
            labels[y == 0] = ranks < max(round(self.prior * len(scores)), 1)
        else:
            labels[y == 0] = scores > 0
        return labels


def risk(scores: Floats, y: Labels, prior: float) -> float:
    """The logistic loss on the true labels, as estimated from P and U alone."""
    return np.logaddexp(0, scores[y == 0]).mean() - prior * scores[y == 1].mean()


def minimize_risk(basis: Floats, y: Labels, prior: float, penalty: float) -> Floats:
    """The weights that minimise ``risk + penalty / 2 * |weights|^2``."""
    unlabeled, pull = basis[y == 0], prior * basis[y == 1].mean(axis=0)

    def objective(weights: Floats) -> tuple[float, Floats]:
        scores = unlabeled @ weights
        value = (
            np.logaddexp(0, scores).mean() + (penalty / 2 * weights - pull) @ weights
        )
        gradient = expit(scores) @ unlabeled / len(scores) + penalty * weights - pull
        return value, gradient

    return minimize(objective, np.zeros_like(pull), jac=True, method="L-BFGS-B").x


def _basis(distances: Floats, width: float) -> Floats:
    kernel = np.exp(-0.5 * (distances / width) ** 2)
    return np.column_stack([kernel, np.ones(len(kernel))])
