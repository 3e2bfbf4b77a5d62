"""Turn margins into the chance of being positive, from PU labels and the prior.

With a random P, that chance is the prior times the density ratio of P to U. A curve is
an array of two rows: margins, and their log-odds, which are linear in between.
"""

import numpy as np
from scipy.optimize import brentq, isotonic_regression
from scipy.special import expit, logit, softmax

from skpuot._utils import FloatArray
from skpuot.pu._inference._evidence import Evidence
from skpuot.pu._inference._roc import (
    IS_NOISE,
    PURITIES,
    weigh_curves,
    weigh_purity,
    weigh_reviews,
)

_ROOT = 0.2
# Scores of pure noise are taken to be this much likelier than when counting, where they
# say nothing. A few positives that rank high by luck then promise little.
_NOISE_ODDS = 10
_MIN_STEP, _SURE = 1e-3, 1e-6


def calibrate(evidence: Evidence, prior: float) -> FloatArray:
    """Return the rising curve whose chances average to `prior` over U."""
    prior = min(prior, 1 - _SURE)
    purities = PURITIES[prior < PURITIES]
    alike = prior / purities
    log_weights, chances = weigh_curves(evidence, alike)
    chances *= purities[:, None]
    log_weights += weigh_purity(alike, purities) + np.log(_NOISE_ODDS) * IS_NOISE
    log_weights += np.logaddexp.reduce(weigh_reviews(evidence, chances)[0])
    # A mean of roots, or an unlikely steep curve would decide for the top few rows.
    roots = chances**_ROOT
    chance = np.einsum("cs,csb->b", softmax(log_weights), roots) ** (1 / _ROOT)

    unlabeled = evidence.unlabeled
    chance = isotonic_regression(chance, weights=evidence.labeled + unlabeled).x
    chance = chance.clip(_SURE * prior, 1 - _SURE)
    log_odds = logit(chance) + _MIN_STEP * np.arange(len(chance))
    shares = unlabeled / unlabeled.sum()
    log_odds += brentq(lambda shift: expit(log_odds + shift) @ shares - prior, -80, 80)
    return _around_zero(evidence.scores, log_odds)


def positive_probability(margins: FloatArray, curve: FloatArray) -> FloatArray:
    """Return chances that rise strictly with the margin."""
    knots, log_odds = curve
    inside = np.clip(margins, knots[0], knots[-1])
    # Nothing is known past the last knots, so the curve only keeps the order there.
    width = np.where(margins > 0, knots[-1], -knots[0])
    last_step = np.where(margins > 0, *np.diff(log_odds)[[-1, 0]]).clip(max=1)
    tail = last_step * np.arcsinh(np.arcsinh((margins - inside) / width))
    chance = expit(np.interp(inside, knots, log_odds) + tail)
    # A margin next to zero must not round to a tie that contradicts `predict`.
    at_zero = expit(np.interp(0, knots, log_odds))
    chance = np.where(margins > 0, chance.clip(min=at_zero * (1 + 2e-15)), chance)
    return np.where(margins < 0, chance.clip(max=at_zero * (1 - 2e-15)), chance)


def log_odds_of(margins: FloatArray, curve: FloatArray) -> FloatArray:
    """Return the log-odds of those chances, which are always finite."""
    return logit(positive_probability(margins, curve).clip(1e-300, 1 - 1e-15))


def _around_zero(knots: FloatArray, log_odds: FloatArray) -> FloatArray:
    """Add a knot at each end, so that there are some on both sides of margin zero."""
    reach = np.abs(knots).max() or 1.0
    ends = min(knots[0], 0) - reach, max(knots[-1], 0) + reach
    step = 10 * _MIN_STEP
    return np.array(
        [
            [ends[0], *knots, ends[1]],
            [log_odds[0] - step, *log_odds, log_odds[-1] + step],
        ]
    )
