"""Other ways to count a batch. Each is told the fitted pool's true prior."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from experiments.field.peers import make_encoder


def saerens(chances: np.ndarray, prior: float) -> float:
    """The EM of Saerens, Latinne and Decaestecker (2002), run to its fixed point."""
    share = prior
    for _ in range(1000):
        positive = chances * share / prior
        share = np.mean(
            positive / (positive + (1 - chances) * (1 - share) / (1 - prior))
        )
    return float(share)


def fit_adjusted_count(
    X: pd.DataFrame, y: np.ndarray, prior: float, seed: int
) -> Callable[[pd.DataFrame], float]:
    """QuaPy's adjusted count of P against U, turned into a share of positives.

    Its answer is not cut off at zero, so that it can fall below the prior.
    """
    from quapy.method.aggregative import ACC

    forest = RandomForestClassifier(
        min_samples_leaf=10, class_weight="balanced", random_state=seed
    )
    encoder = make_encoder(X)
    model = ACC(forest, val_split=5).fit(encoder.fit_transform(X), y)
    of_u, of_p = model.Pte_cond_estim_[1]

    def share(batch: pd.DataFrame) -> float:
        flagged = model.classify(encoder.transform(batch)).mean()
        weight = (flagged - of_u) / (of_p - of_u)
        return float(np.clip(prior + weight * (1 - prior), 0, 1))

    return share
