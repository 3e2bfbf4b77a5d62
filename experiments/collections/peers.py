"""What a user would try in place of skpuot. Each gives a score for every kind."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import scale

from experiments.collections.suite import Draw


def label_spreading(draw: Draw) -> np.ndarray:
    """Zhou et al. (2004), on the symmetric graph of ten neighbours over P and U.

    The class of scikit-learn would divide each row by its sum, which ranks nothing
    where there is one kind.
    """
    links = kneighbors_graph(draw.X, 10)
    links = links.maximum(links.T)
    factors = np.asarray(links.sum(axis=1)) ** -0.5
    scores = seeds = (draw.y[:, None] == list(draw.priors)).astype(float)
    for _ in range(30):
        scores = 0.95 * factors * (links @ (factors * scores)) + 0.05 * seeds
    return scores


def forest(draw: Draw) -> np.ndarray:
    """Out-of-bag chances, with U as one more class. Its column comes first."""
    model = RandomForestClassifier(
        min_samples_leaf=3,
        class_weight="balanced_subsample",
        oob_score=True,
        random_state=0,
    )
    return model.fit(draw.X, draw.y).oob_decision_function_


def logistic(draw: Draw) -> np.ndarray:
    """Chances from standardised columns, with U as one more class, which is first."""
    X, model = scale(draw.X), LogisticRegression(class_weight="balanced", max_iter=500)
    return model.fit(X, draw.y).predict_proba(X)
