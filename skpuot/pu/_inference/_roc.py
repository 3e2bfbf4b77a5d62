"""A family of ROC curves, and how well each explains the evidence.

On some increasing scale the negatives' scores are standard normal, and the positives'
are normal too, but for a share of *hard* ones that score like negatives. Some negatives
may in turn score just like positives. P and U alone reveal only the share of U that is
*alike* to P, these look-alikes included. The positives' part of it is the *purity*.
"""

from itertools import product

import numpy as np
from scipy.special import ndtr

from skpuot._utils import FloatArray
from skpuot.pu._inference._evidence import Evidence

# Each value, and how likely it is before the data are seen.
_SEPARATIONS = {0: 0.3, 0.3: 0.06, 0.6: 0.2, 0.9: 0.35, 1.2: 0.55, 1.5: 0.75}
_SEPARATIONS |= {1.8: 1, 2.1: 1, 2.5: 1, 3: 1, 3.6: 1, 4.5: 2, 6.5: 2}
_SPREADS = {0.7: 0.25, 1.0: 1, 1.4: 0.4}
_HARD_SHARES = {0.0: 1, 0.08: 0.1, 0.3: 0.5}
_PURITIES = {1.0: 3, 0.9: 1.2, 0.75: 1.4, 0.6: 1.7, 0.45: 2, 0.3: 2.5, 0.17: 3}
# The usual share of look-alikes in U: at least, and for each pair ranked wrongly.
_LOOK_ALIKES = 0.025, 0.5
# Classes are clean if fewer pairs than this are ranked wrongly; a low purity is then
# unlikely, however few look-alikes it takes.
_CLEAN = 0.015
# A row counts for less than one: no curve is exact, nor are the scores independent.
_TEMPERING = 0.8
# Rows are reviewed whatever their class. Or they are negatives, or else positives, that
# were known beforehand, and then count only where nearly all from the top is read.
_WAYS = 0.6, 0.3, 0.1

PURITIES = np.array(list(_PURITIES))
_SCALE = np.r_[-8, np.linspace(-3.5, 7, 64), 8, 9, 10, 16]
_FAMILY = _SEPARATIONS, _SPREADS, _HARD_SHARES
_separation, _spread, _hard = np.array(list(product(*_FAMILY))).T[:, :, None]
_ODDS = np.prod(list(product(*(odds.values() for odds in _FAMILY))), axis=1)
_NEGATIVES_BELOW = ndtr(_SCALE)
_POSITIVES_BELOW = _hard * _NEGATIVES_BELOW + (1 - _hard) * ndtr(
    (_SCALE - _separation * np.sqrt((1 + _spread**2) / 2)) / _spread
)
_MISRANKED = _hard / 2 + (1 - _hard) * ndtr(-_separation / np.sqrt(2))
IS_NOISE = _separation == 0


def weigh_curves(
    evidence: Evidence, alike: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Weigh each curve under each share of U that is `alike`.

    Return the log-weights, of shape (n_curves, n_shares), and with one more axis the
    chance that a row of U in each bin is alike.
    """
    labeled, unlabeled = evidence.labeled, evidence.unlabeled
    totals = labeled + unlabeled
    n_alike = labeled.sum() + alike[:, None] * unlabeled.sum()
    all_below = _POSITIVES_BELOW - _NEGATIVES_BELOW
    all_below = all_below[:, None] * (n_alike / totals.sum()) + _NEGATIVES_BELOW

    # The offsets lay all curves end to end, for a single interpolation.
    offsets = 2.0 * np.arange(all_below[..., 0].size).reshape(-1, len(alike), 1)
    below = np.interp(
        np.append(0, totals.cumsum() / totals.sum()) + offsets,
        np.ravel(all_below + offsets),
        _POSITIVES_BELOW.repeat(len(alike), axis=0).ravel(),
    )
    is_alike = (np.diff(below) * (n_alike / totals)).clip(1e-9, 1 - 1e-6)
    is_labeled = is_alike * (labeled.sum() / n_alike)
    # The floor is for a few wrong labels, which no curve would explain.
    floor = 1e-3 * labeled.sum() / totals.sum()
    fit = np.log(is_labeled + floor) @ labeled + np.log1p(-is_labeled) @ unlabeled
    log_weights = _TEMPERING * fit + np.log(_ODDS)[:, None]
    return log_weights, (is_alike - is_labeled) / (1 - is_labeled)


def weigh_purity(alike: FloatArray, purity: FloatArray) -> FloatArray:
    """Return the log-weight of a purity for each share, before any review."""
    total = sum(_purity_odds(alike, value) for value in PURITIES)
    return np.log(_purity_odds(alike, purity) / total)


def weigh_reviews(
    evidence: Evidence, chances: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the reviews' log-weight, and the number of positives expected among them.

    `chances` are those of being positive in each bin. Both results gain a first axis,
    for the ways in which the reviewed rows may have been chosen.
    """
    reviewed = evidence.confirmed + evidence.refuted
    pool = evidence.unlabeled * (evidence.n_unlabeled / evidence.unlabeled.sum())
    bins = np.flatnonzero(reviewed)
    read_above, above = (x[::-1].cumsum()[::-1][bins] for x in (reviewed, pool))
    filled = (read_above / np.maximum(above, read_above)) ** 4
    chances = chances.take(bins, axis=-1)
    ways = np.array([chances, chances * filled, chances * filled + (1 - filled)])
    ways.clip(1e-3, 1 - 1e-3, out=ways)
    confirmed, refuted = evidence.confirmed[bins], evidence.refuted[bins]
    fit = np.log(ways[..., confirmed > 0]) @ confirmed[confirmed > 0]
    fit += np.log(1 - ways) @ refuted
    return (_TEMPERING * fit.T + np.log(_WAYS)).T, ways @ reviewed[bins]


def _purity_odds(alike: FloatArray, purity: FloatArray) -> FloatArray:
    """Where classes overlap little, there is no cause to expect many look-alikes."""
    odds = np.interp(purity, PURITIES[::-1], list(_PURITIES.values())[::-1])
    odds = odds * purity ** (_CLEAN / _MISRANKED.clip(min=_CLEAN / 2))
    usual = _LOOK_ALIKES[0] + _LOOK_ALIKES[1] * _MISRANKED
    return odds * np.exp(-alike * (1 - purity) / usual)
