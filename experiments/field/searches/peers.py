"""Other ways to read a pool and to stop. An order lists rows of U by position."""

from collections.abc import Callable

import numpy as np
from scipy.stats import hypergeom
from sklearn.linear_model import LogisticRegression

from experiments.field.suites import Draw


def read_until(
    draw: Draw, recall: float, next_rows: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Read batches until `recall` is reached; `next_rows` gets the order so far."""
    order, n_wanted = np.empty(0, int), recall * draw.y_true[draw.y == 0].sum()
    while draw.y_true[order].sum() < n_wanted:
        order = np.append(order, next_rows(order))
    return order


def _unread(draw: Draw, order: np.ndarray) -> np.ndarray:
    return np.setdiff1d(np.flatnonzero(draw.y == 0), order)


def refitted_linear(draw: Draw, batch: int, recall: float) -> np.ndarray:
    """Balanced logistic regression of the positives so far against all other rows."""

    def next_rows(order: np.ndarray) -> np.ndarray:
        y, rows = draw.y.copy(), _unread(draw, order)
        y[order] = draw.y_true[order]
        model = LogisticRegression(class_weight="balanced").fit(draw.X, y)
        return rows[np.argsort(-model.decision_function(draw.X[rows]))[:batch]]

    return read_until(draw, recall, next_rows)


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
