"""The family of curves, as a function of parameters that are standard normal a priori.

A row's *height* is the normal score of its place in the line of U. The log-odds that it
is positive are piecewise linear in its height, with one cliff.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from skpuot._utils import BoolArray, FloatArray

_KNOTS = np.array([-np.inf, 0, 0.6, 1.1, 1.6, 2.1, 2.7, np.inf])
_ANCHOR = 1.6
_LEVEL, _LEVEL_SPREAD = -2.0, 3.0
_COMMON_SPREAD, _OWN_SPREAD = 0.8, 1.3
_CLIFF, _CLIFF_SPREAD = 0.3, 2.0
_SKIP_SPREAD = 1.0
_PROBABILITY_OF_NONE = 0.02
_LEAN_SPREAD = 0.5

_NAMES: tuple[str, ...]
_NAMES = "level", "common", "cliff", "edge", "subset", "skipped", "empty"
_NAMES += "biased", "lean"
N_PARAMETERS = len(_NAMES) + len(_KNOTS) - 1


class Bias(NamedTuple):
    """How likely P is to lean to the top of the ranking, and how far it then does.

    It holds the lowest positive exp(-lean) times as readily as the highest.
    """

    probability: float
    lean: float


class Curves:
    """One curve for each row of `points`."""

    def __init__(self, points: FloatArray, bias: Bias) -> None:
        self._bias = bias
        self._named = dict(zip(_NAMES, points.T[..., None], strict=False))
        self._own_slopes = points[:, len(_NAMES) :]

    @property
    def leans(self) -> FloatArray:
        """How far P leans to the top of the ranking: zero for a random sample."""
        is_biased = ndtr(self._named["biased"]) < self._bias.probability
        return is_biased * self._bias.lean * np.exp(_LEAN_SPREAD * self._named["lean"])

    @property
    def is_empty(self) -> BoolArray:
        """Whether U hides no positive at all, so that the curve describes only P."""
        return ndtr(self._named["empty"][:, 0]) < _PROBABILITY_OF_NONE

    def rates(
        self, heights: FloatArray, is_skipped: FloatArray, contrasts: FloatArray
    ) -> FloatArray:
        """Return the share of positives in each cell of rows.

        Skipped rows may be richer or poorer than others of their height. So may a part
        of U that is counted alone, whose cells have the positive `contrasts`.
        """
        named, low, high = self._named, _KNOTS[:-1, None], _KNOTS[1:, None]
        slopes = np.exp(
            _COMMON_SPREAD * named["common"] + _OWN_SPREAD * self._own_slopes
        )
        log_odds = slopes @ (heights.clip(low, high) - np.clip(_ANCHOR, low, high))
        log_odds += _LEVEL + _LEVEL_SPREAD * named["level"]
        fall = _expit(25 * (heights - _ANCHOR - named["edge"])) - _expit(
            -2 * named["edge"]
        )
        log_odds += _CLIFF * np.exp(_CLIFF_SPREAD * named["cliff"]) * fall
        log_odds += np.sinh(named["subset"]) * contrasts
        log_odds += _SKIP_SPREAD * np.sinh(named["skipped"]) * is_skipped
        return _expit(log_odds)


def _expit(log_odds: FloatArray) -> FloatArray:
    """Never 0 or 1, and three times as fast as SciPy's."""
    return 1 / (1 + np.exp(-log_odds.clip(-20, 20)))
