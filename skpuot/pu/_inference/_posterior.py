"""The posterior of the share of positives in U, summed on a grid of log-odds."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logit

from skpuot._utils import FloatArray
from skpuot.pu._inference._evidence import Evidence
from skpuot.pu._inference._roc import PURITIES, explain, weigh_purity

_STEP, _FINE_STEP = 0.12, 0.02
# Before the data are seen, the labeled share of all positives is Beta with these.
_LABELED_SHARE = 0.7, 1.5


def prior_posterior(evidence: Evidence) -> tuple[FloatArray, FloatArray]:
    """Return priors that are evenly spaced in log-odds, and the chance of each."""
    n_p, n_seen = evidence.labeled.sum(), evidence.unlabeled.sum()
    n_u = evidence.n_unlabeled
    reach = np.log(4 * n_u + 4)
    alike = expit(np.arange(-reach, min(reach, 5), _STEP))
    fit, chances = explain(evidence, alike)

    reviewed = evidence.confirmed + evidence.refuted
    expected = chances @ reviewed / n_u
    log_weights, unfound = [], []
    for purity in PURITIES:
        priors = purity * alike
        labeled_share = n_p / (n_p + priors * n_u)
        a, b = _LABELED_SHARE
        before = labeled_share**a * (1 - labeled_share) ** b * (1 - alike)
        purities = np.full(len(alike), purity)
        log_weights.append(
            fit + np.log(before) + weigh_purity(evidence, alike, chances, purities)
        )
        unfound.append(priors - purity * expected)

    # Reviewed rows are known, so the curves only count the positives among the others.
    found, unreviewed = evidence.confirmed.sum() / n_u, 1 - reviewed.sum() / n_u
    grid = np.arange(-reach - 2, reach + 2, _FINE_STEP)
    shares = np.clip(np.ravel(unfound) / max(unreviewed, 1e-12), 1e-12, 1 - 1e-12)
    cells = ((logit(shares) - grid[0]) / _FINE_STEP).round().clip(0, len(grid) - 1)
    weights = np.exp(np.ravel(log_weights) - np.max(log_weights))
    mass = np.bincount(cells.astype(np.intp), weights, len(grid))

    # Blur by the coarse step, and by the chance in a sample of U.
    median = expit(grid[mass.cumsum().searchsorted(mass.sum() / 2)])
    sampling = max(1 - n_seen / n_u, 0) / (n_seen * median * (1 - median) + 1)
    mass = gaussian_filter1d(mass, np.sqrt(_STEP**2 / 6 + sampling) / _FINE_STEP)
    return found + max(unreviewed, 0) * expit(grid), mass / mass.sum()
