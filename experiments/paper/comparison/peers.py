"""Other ways to find the positives. Each scores all rows, higher for positives.

The two PU libraries are not dependencies: ``pip install pulearn pu-toolbox``.
"""

import numpy as np
from scipy.stats import zscore
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from experiments.tasks import Draw, Floats


def forest(draw: Draw, seed: int, class_weight: str = "balanced") -> Floats:
    """A random forest of P against U, out of bag."""
    model = RandomForestClassifier(
        150,
        min_samples_leaf=3,
        class_weight=class_weight,
        oob_score=True,
        random_state=seed,
    )
    return model.fit(draw.X, draw.y).oob_decision_function_[:, 1]


def svm(draw: Draw, seed: int) -> Floats:
    """A balanced RBF SVM, cross-fitted, with the folds put on one scale."""
    X, y = draw.X, draw.y
    kernel = rbf_kernel(X, gamma=1 / X.var(axis=0).sum())
    scores = np.empty(len(y))
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y):
        model = SVC(kernel="precomputed", class_weight="balanced")
        model.fit(kernel[np.ix_(train, train)], y[train])
        scores[test] = zscore(model.decision_function(kernel[np.ix_(test, train)]))
    return scores


def pulearn_bagging(draw: Draw, seed: int) -> Floats:
    """pulearn's bagged trees, out of bag, each on as many rows of U as P has."""
    from pulearn import BaggingPuClassifier
    from sklearn.tree import DecisionTreeClassifier

    model = BaggingPuClassifier(
        DecisionTreeClassifier(max_features="sqrt"),
        n_estimators=150,
        max_samples=len(draw.positives),
        random_state=seed,
    )
    return model.fit(draw.X, draw.y).oob_decision_function_[:, 1]


def toolbox_pusb(draw: Draw) -> Floats:
    """pu-toolbox's PUSB with its defaults."""
    from pu_toolbox import PUSBClassifier

    model = PUSBClassifier().fit(draw.X, draw.y, class_prior=draw.prior)
    return model.decision_function(draw.X)


def best_bin_prior(scores: Floats, y: np.ndarray, delta: float = 0.1) -> float:
    """Best-bin estimation (Garg et al., 2021) from held-out scores."""
    P, U = np.sort(scores[y == 1]), np.sort(scores[y == 0])
    of_p, of_u = (1 - np.searchsorted(side, P) / len(side) for side in (P, U))
    slack = sum(np.sqrt(np.log(4 / delta) / (2 * len(side))) for side in (P, U))
    best = np.argmin((of_u + 1.01 * slack) / of_p)
    return min(1.0, of_u[best] / of_p[best])
