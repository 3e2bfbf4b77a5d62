"""Other ways to read a pool and to stop. An order lists rows of U by position."""

import numpy as np
from scipy.stats import hypergeom
from sklearn.linear_model import LogisticRegression

from experiments.field.suites import Draw


def refitted_linear(draw: Draw, batch: int, recall: float) -> np.ndarray:
    """Balanced logistic regression of the positives so far against all other rows."""
    order, n_wanted = np.empty(0, int), recall * draw.y_true[draw.y == 0].sum()
    while draw.y_true[order].sum() < n_wanted:
        y, unread = draw.y.copy(), np.setdiff1d(np.flatnonzero(draw.y == 0), order)
        y[order] = draw.y_true[order]
        model = LogisticRegression(class_weight="balanced").fit(draw.X, y)
        best = np.argsort(-model.decision_function(draw.X[unread]))[:batch]
        order = np.append(order, unread[best])
    return order


def hypergeometric_rule(
    labels: np.ndarray, n_rows: int, recall: float, confidence: float
) -> bool:
    """Callaghan and Müller-Hansen's (2020) test on the labels read so far.

    Each run of last rows is taken for a random sample of the rows then unread, and the
    least chance counts. That of a run which starts right after a positive is least.
    """
    starts = np.append(0, np.flatnonzero(labels) + 1)
    n_before, n_found = np.arange(len(starts)), int(labels.sum())
    n_if_missed = int(n_found / recall + 1e-9) + 1
    if n_if_missed - n_found > n_rows - len(labels):
        return True
    chances = hypergeom.cdf(
        n_found - n_before,
        n_rows - starts,
        n_if_missed - n_before,
        len(labels) - starts,
    )
    return bool(np.nanmin(chances, initial=1) < 1 - confidence)
