"""From the sample's scores to margins, and to probabilities that show the doubt."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from skpuot._utils import BoolArray, FloatArray

_TIE, _FLAT = 1e-6, 1e-3
# The posterior is smooth, so it understates how right its best rows are. This maps its
# mean over them to their precision, both counted from chance.
_EXPECTED, _FOUND = (0, 0.26, 0.46, 0.9), (0, 0.25, 0.6, 0.98)
# The threshold keeps this share of the way from the mean probability of either side.
_CLEARANCE = 0.2
# Log-odds.
_MIN_RISE, _MAX_RISE, _END = 1e-2, 14.0, 4.0
_SURE = 1e-4


def to_margins(scores: FloatArray, is_open: BoolArray, size: int) -> FloatArray:
    """Shift scores so that as nearly `size` open ones lie above zero as ties allow."""
    ranked = -np.sort(-scores[is_open] if is_open.any() else [-0.5])
    ranked = np.concatenate([[ranked[0] + 0.1], ranked, [ranked[-1] - 0.1]])
    cut = (ranked[size] + ranked[size + 1]) / 2
    if ranked[size] - ranked[size + 1] < _TIE:
        sides = cut + np.array([_TIE, -_TIE])
        cut = min(sides, key=lambda side: abs((scores[is_open] > side).sum() - size))
    margins = scores - cut
    # With sides of unequal depth, a blend of neighbours would move the border.
    for side in margins > 0, margins < 0:
        margins[side] /= max(np.abs(margins[side]).sum() / max(side.sum(), 1), _FLAT)
    return margins


def expected_agreement(labels: FloatArray, selection: FloatArray) -> float:
    """Return how right a selection should be, from each row's expected label.

    That is its precision, on a scale from 0 for chance to 1.
    """
    if selection.all() or not selection.any():
        return _FOUND[-1]
    chance = selection.mean()
    expected = (labels @ selection / selection.sum() - chance) / (1 - chance)
    return float(np.interp(expected, _EXPECTED, _FOUND))


def fit_curve(margins: FloatArray, prior: float, agreement: float) -> FloatArray:
    """Return knots and their log-odds, for rows of which `prior` are positive.

    The rows above zero average the precision that `agreement` stands for, and all rows
    average `prior`. The curve passes 0.5 at zero if those two leave room for it.
    """
    prior = float(np.clip(prior, _SURE, 1 - _SURE))
    above = prior + (1 - prior) * max(agreement, _SURE)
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
