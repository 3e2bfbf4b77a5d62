"""Another way to stop."""

import numpy as np
from scipy.stats import hypergeom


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
