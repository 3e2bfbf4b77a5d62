"""The posterior of the share of positives in U, summed on a grid of log-odds."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logit
from scipy.stats import beta

from skpuot._utils import FloatArray
from skpuot.pu._inference._evidence import Evidence
from skpuot.pu._inference._roc import (
    PURITIES,
    weigh_curves,
    weigh_purity,
    weigh_reviews,
)

_N_COARSE, _N_FINE, _STEP = 30, 90, 0.01
# Shares whose log-likelihood trails the best by this much are ruled out.
_RULED_OUT = 20
# Before the data are seen, the labeled share of all positives is a mix of Beta
# distributions: most are still hidden as a rule, but not always.
_LABELED_SHARES = {(0.8, 3.0): 0.85, (0.5, 1.0): 0.15}


def prior_posterior(evidence: Evidence) -> tuple[FloatArray, FloatArray]:
    """Return priors that are evenly spaced in log-odds, and the chance of each."""
    n_p, n_seen = evidence.labeled.sum(), evidence.unlabeled.sum()
    n_u = evidence.n_unlabeled
    reach = np.log(4 * n_u + 4)
    log_odds = _plausible_log_odds(evidence, np.linspace(-reach, 5, _N_COARSE))
    alike = expit(log_odds)
    fit, chances = weigh_curves(evidence, alike)

    log_weights, unfound = [], []
    for purity in PURITIES:
        priors = purity * alike
        labeled_share = n_p / (n_p + priors * n_u)
        density = sum(
            weight * beta.pdf(labeled_share, *shape)
            for shape, weight in _LABELED_SHARES.items()
        )
        before = density * labeled_share * (1 - labeled_share) * (1 - alike) ** 0.7
        by_reviews, expected = weigh_reviews(evidence, purity * chances)
        by_purity = weigh_purity(alike, np.full(len(alike), purity))
        log_weights.append(fit + np.log(before) + by_purity + by_reviews)
        unfound.append(priors - expected / n_u)

    # Reviewed rows are known, so the curves only count the positives among the others.
    found = evidence.confirmed.sum() / n_u
    unreviewed = 1 - found - evidence.refuted.sum() / n_u
    grid = np.arange(-reach - 2, reach + 2, _STEP)
    shares = np.clip(np.ravel(unfound) / max(unreviewed, 1e-12), 1e-12, 1 - 1e-12)
    cells = ((logit(shares) - grid[0]) / _STEP).round().clip(0, len(grid) - 1)
    weights = np.exp(np.ravel(log_weights) - np.max(log_weights))
    mass = np.bincount(cells.astype(np.intp), weights, len(grid))

    # Blur by the coarse step, and by the chance in a sample of U.
    median = expit(grid[mass.cumsum().searchsorted(mass.sum() / 2)])
    sampling = max(1 - n_seen / n_u, 0) / (n_seen * median * (1 - median) + 1)
    mass = gaussian_filter1d(
        mass, np.sqrt((log_odds[1] - log_odds[0]) ** 2 / 4 + sampling) / _STEP
    )
    return found + max(unreviewed, 0) * expit(grid), mass / mass.sum()


def _plausible_log_odds(evidence: Evidence, coarse: FloatArray) -> FloatArray:
    """Return a fine grid over the part of a coarse one that the evidence allows."""
    if (evidence.confirmed + evidence.refuted).any():  # They may overrule P.
        return np.linspace(coarse[0], coarse[-1], _N_FINE)
    fit = weigh_curves(evidence, expit(coarse))[0].max(axis=0)
    allowed = np.flatnonzero(fit > fit.max() - _RULED_OUT)
    first, last = max(allowed[0] - 1, 0), min(allowed[-1] + 1, len(coarse) - 1)
    return np.linspace(coarse[first], coarse[last], _N_FINE)
