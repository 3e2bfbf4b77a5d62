"""From the sample's scores to margins, and to probabilities that show the doubt."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from skpuot._utils import BoolArray, FloatArray

_TIE = 1e-6
# A fit that no evidence supports keeps this much contrast, so that it still ranks.
_LEAST_AGREEMENT = 0.05
# How far the reviews may stretch the posterior's contrast, as a standard deviation.
_STRETCH_SPREAD, _STRETCHES = 0.5, np.linspace(0, 3, 61)
# The threshold keeps this share of the way from the mean probability of either side.
_CLEARANCE = 0.2
# Log-odds.
_MIN_RISE, _MAX_RISE, _END = 1e-2, 14.0, 4.0
_SURE = 1e-4


def find_cut(scores: FloatArray, size: int) -> float:
    """Return the score that as nearly `size` rows exceed as their ties allow."""
    ranked = -np.sort(-scores) if len(scores) else np.array([0.5])
    ranked = np.concatenate([[ranked[0] + 0.1], ranked, [ranked[-1] - 0.1]])
    cut = (ranked[size] + ranked[size + 1]) / 2
    if ranked[size] - ranked[size + 1] < _TIE:
        sides = cut + np.array([_TIE, -_TIE])
        cut = min(sides, key=lambda side: abs((scores > side).sum() - size))
    return float(cut)


def calibrate_scores(
    scores: FloatArray, size: int, precision: float
) -> tuple[float, FloatArray]:
    """Return a cut, and the curve by which the `size` rows above it are that right."""
    cut, prior = find_cut(scores, size), size / len(scores)
    agreement = max(over_chance(precision, prior), _LEAST_AGREEMENT)
    return cut, fit_curve(scores - cut, prior, agreement)


def over_chance(precision: float, prior: float) -> float:
    """Put a precision on a scale from 0 for a random pick to 1."""
    return float(np.clip((precision - prior) / (1 - prior), 0, 1)) if prior < 1 else 1.0


def expected_precision(
    selected: FloatArray, held_out: FloatArray, answers: BoolArray, prior: float
) -> float:
    """Return the mean of some rows' scores, corrected by how the reviews came out.

    `held_out` are the reviewed rows' scores without their own `answers`. All scores are
    stretched away from the prior by the one factor that these make likeliest.
    """

    def stretch(scores: FloatArray, factors: FloatArray) -> FloatArray:
        return np.clip(prior + np.outer(factors, scores - prior), 0.01, 0.99)

    predicted = stretch(held_out, _STRETCHES)
    fits = np.log(np.where(answers, predicted, 1 - predicted)).sum(axis=1)
    best = np.argmax(fits - ((_STRETCHES - 1) / _STRETCH_SPREAD) ** 2 / 2)
    return float(stretch(selected, _STRETCHES[[best]]).mean())


def fit_curve(margins: FloatArray, prior: float, agreement: float) -> FloatArray:
    """Return knots and their log-odds, for rows of which `prior` are positive.

    The rows above zero average the precision that `agreement` stands for, and all rows
    average `prior`. The curve passes 0.5 at zero if those two leave room for it.
    """
    prior = float(np.clip(prior, _SURE, 1 - _SURE))
    above = prior + (1 - prior) * float(np.clip(agreement, _SURE, 0.99))
    below = max(prior * (1 - above) / (1 - prior), _SURE**2)
    clearance = _CLEARANCE * (above - below)
    at_zero = logit(min(max(0.5, below + clearance), above - clearance))
    low, fall = _fit_side(-margins[margins < 0], -at_zero, 1 - below)
    high, rise = _fit_side(margins[margins > 0], at_zero, above)
    lowest, highest = at_zero - fall, at_zero + rise
    # The outer knots are for rows beyond all of U, as a stacked P can be.
    ends = min(lowest - 1, -_END), max(highest + 1, _END)
    return np.array(
        [
            [-1.25 * low, -low, 0, high, 1.25 * high],
            [ends[0], lowest, at_zero, highest, ends[1]],
        ]
    )


def _fit_side(margins: FloatArray, at_zero: float, mean: float) -> tuple[float, float]:
    """Return the largest margin, and the rise of the log-odds up to it."""
    margins = margins if len(margins) else np.ones(1)
    widest = float(margins.max())

    def excess(rise: float) -> float:
        return float(expit(at_zero + rise * margins / widest).mean() - mean)

    if excess(_MIN_RISE) >= 0:
        return widest, _MIN_RISE
    if excess(_MAX_RISE) <= 0:
        return widest, _MAX_RISE
    return widest, brentq(excess, _MIN_RISE, _MAX_RISE)
