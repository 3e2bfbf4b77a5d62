"""A calibration whose odds are even at margin zero, for P from another domain.

The log-odds are piecewise linear in the margin, increasing, and zero at margin zero.
If a row is positive with chance p, the odds that it lies in P rather than in U are
``p * n_p / (prior * n_u)``. The curve maximises the likelihood that follows, while
the chances over U average to the prior.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from skpuot._utils import FloatArray

# Knots on each side of zero, as quantiles of U's margins there.
_QUANTILES = np.array([0.02, 0.1, 0.3, 0.6, 0.9])
# With no evidence, the log-odds rise by this much from knot to knot.
_USUAL_STEPS = np.full(len(_QUANTILES), 0.5)
# Deviations of the log of all steps together, and of each step around that.
_SHARED_DEVIATION, _OWN_DEVIATION = 1.0, 1.3
# Further out a float would round to 1, and margins could no longer be told apart.
_MAX_STEP = 3.5
_MAX_POINTS = 200


def fit_calibration(
    positive_margins: FloatArray,
    unlabeled_margins: FloatArray,
    prior: float,
    *,
    positive_weights: FloatArray | None = None,
    unlabeled_weights: FloatArray | None = None,
) -> FloatArray:
    """Return the curve: an array whose two rows are margins and their log-odds.

    Each margin of P must be held out: computed as if that row were not in P.
    """
    positives, in_p = _condense(positive_margins, positive_weights)
    unlabeled, in_u = _condense(unlabeled_margins, unlabeled_weights)
    margins = np.concatenate([positives, unlabeled])
    unit = float(np.median(np.abs(margins[margins != 0]))) if margins.any() else 1.0
    below = _side_knots(-unlabeled, in_u, unit)
    above = _side_knots(unlabeled, in_u, unit)
    knots = np.concatenate([-below[::-1], [0.0], above])

    usual = np.log(np.concatenate([_USUAL_STEPS, _USUAL_STEPS]))
    if not (len(positives) and len(unlabeled)):
        return np.vstack([knots, _cumulate(np.exp(usual))])
    # The log-odds are linear in the steps, but for the tails' slight rise.
    basis = np.column_stack(
        [np.interp(margins, knots, _cumulate(step)) for step in np.eye(len(usual))]
    )
    covariance = _SHARED_DEVIATION**2 + _OWN_DEVIATION**2 * np.eye(len(usual))
    result = minimize(
        _loss,
        usual,
        args=(basis, in_p, in_u, prior, usual, np.linalg.inv(covariance)),
        jac=True,
        method="L-BFGS-B",
        options={"ftol": 1e-5},
        bounds=[(np.log(1e-2), np.log(_MAX_STEP))] * len(usual),
    )
    return np.vstack([knots, _cumulate(np.exp(result.x))])


def _condense(
    margins: FloatArray, weights: FloatArray | None
) -> tuple[FloatArray, FloatArray]:
    """Return few sorted, finite margins and their weights."""
    weights = np.ones(len(margins)) if weights is None else weights
    counts = np.isfinite(margins) & (weights > 0)
    values, groups = np.unique(margins[counts], return_inverse=True)
    totals = np.bincount(groups, weights[counts]).astype(np.float64)
    if len(values) <= _MAX_POINTS:
        return values, totals
    levels = (np.arange(_MAX_POINTS) + 0.5) / _MAX_POINTS
    quantiles = np.quantile(values, levels, weights=totals, method="inverted_cdf")
    return quantiles, np.full(_MAX_POINTS, totals.sum() / _MAX_POINTS)


def _side_knots(margins: FloatArray, weights: FloatArray, unit: float) -> FloatArray:
    """Return strictly increasing knots among the margins above zero."""
    side = margins > 0
    if not side.any():
        return unit * _QUANTILES
    knots = np.quantile(
        margins[side], _QUANTILES, weights=weights[side], method="inverted_cdf"
    )
    # Tied margins would give tied knots.
    return knots * (1 - 0.01 * np.arange(len(knots))[::-1])


def _cumulate(steps: FloatArray) -> FloatArray:
    """Return the log-odds at all knots from the steps down, then up, from zero."""
    down, up = np.split(steps, 2)
    return np.concatenate([-np.cumsum(down)[::-1], [0.0], np.cumsum(up)])


def _loss(
    log_steps: FloatArray,
    basis: FloatArray,
    in_p: FloatArray,
    in_u: FloatArray,
    prior: float,
    usual: FloatArray,
    precision: FloatArray,
) -> tuple[float, FloatArray]:
    """Return the negative log-posterior of the steps, and its gradient."""
    steps = np.exp(log_steps)
    log_odds = basis @ steps
    chance = expit(log_odds)
    n_p, n_u = in_p.sum(), in_u.sum()
    labeled = np.concatenate([in_p, np.zeros_like(in_u)])
    unlabeled = np.concatenate([np.zeros_like(in_p), in_u])

    log_odds_of_p = log_expit(log_odds) + np.log(n_p / (prior * n_u))
    loss = -labeled @ log_expit(log_odds_of_p) - unlabeled @ log_expit(-log_odds_of_p)
    slope = ((labeled + unlabeled) * expit(log_odds_of_p) - labeled) * (1 - chance)

    # The count of positives in U is trusted four times as much as a binomial draw.
    excess = unlabeled @ chance - prior * n_u
    variance = (n_u * prior * (1 - prior) + 1) / 16
    loss += excess**2 / (2 * variance)
    slope += excess / variance * unlabeled * chance * (1 - chance)

    pull = precision @ (log_steps - usual)
    return float(loss + pull @ (log_steps - usual) / 2), steps * (slope @ basis) + pull
