"""How many positives are left: one falling curve of their rate against the rank.

Three kinds of evidence bear on the curve, each in the way that it came about:

- rows read down the ranking show where the curve has come to;
- a random draw shows the rate in each stratum of the ranking that it was drawn from;
- P's held-out ranks show how the positives are spread, unless P leans to the top.

No row is placed by a model that has seen its answer.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, logit, ndtr, ndtri
from sklearn.utils import Bunch

from skpuot._utils import BoolArray, FloatArray, IndexArray
from skpuot.review._draws import strata_by_rank
from skpuot.review._ledger import (
    FIND,
    NEGATIVE,
    POSITIVE,
    UNANSWERED,
    is_open,
    read_part,
    reading,
)
from skpuot.review._sampler import sample_posterior

_N_CURVES = 1000
# The curve's log-odds are piecewise linear in a rank's normal score, with one cliff.
_KNOTS = np.array([-np.inf, 0, 0.6, 1.1, 1.6, 2.1, 2.7, np.inf])
_ANCHOR = 1.6
_LEVEL, _LEVEL_SPREAD = -2.0, 3.0
_SLOPE, _COMMON_SPREAD, _OWN_SPREAD = 1.0, 0.8, 0.9
_CLIFF, _CLIFF_SPREAD = 0.3, 2.0
_PRIOR_SPREAD = 1.5
# A biased P holds the lowest positive exp(-lean) times as readily as the highest.
_CHANCE_OF_BIAS, _LEAN, _LEAN_SPREAD = 0.25, 2.5, 0.5
_SHOWN_BIAS, _MIN_WITNESSES = 0.9, 5
# By this share, P's count in a stratum may stray from the curve.
_MISFIT = 0.15
_N_PARAMETERS = 7 + len(_KNOTS) - 1


class Rates(NamedTuple):
    """Likely curves, as the share of positives among the open rows of each cell."""

    curves: FloatArray
    open_rows: IndexArray
    cells: IndexArray
    is_biased: bool


def infer_rates(ledger: Bunch, start: Bunch, is_chosen: BoolArray) -> Rates:
    """Weigh all evidence. `start` is the model before any review: see `Review`.

    The chosen rows may be richer or poorer than others of their rank.
    """
    evidence = _Evidence(ledger, start, is_chosen)
    points = evidence.posterior()
    # Only confirmed positives can show a bias; without them it is a matter of taste.
    is_biased = bool(
        np.sum(ledger.answers == POSITIVE) >= _MIN_WITNESSES
        and np.mean(_leans(points) > 0) >= _SHOWN_BIAS
    )
    if is_biased:
        points = evidence.posterior(uses_known=False)
    curves = evidence.curves(points)
    return Rates(curves, evidence.open_rows, evidence.open_cells, is_biased)


def length_for_recall(
    rates: Rates, ranking: IndexArray, n_found: int, recall: float
) -> int:
    """Return how far down a ranking of the open rows `recall` is expected to lie."""
    chances = np.zeros(ranking.max() + 1)
    chances[rates.open_rows] = rates.curves.mean(axis=0)[rates.cells]
    found = n_found + np.append(0, chances[ranking].cumsum())
    return int(np.searchsorted(found, recall * found[-1]))


def count_left(rates: Rates, is_chosen: BoolArray) -> tuple[float, float, float]:
    """Return the positives among the chosen open rows, with a 90% interval."""
    cells = rates.cells[is_chosen[rates.open_rows]]
    sizes = np.bincount(cells, minlength=rates.curves.shape[1])
    count = float(np.median(rates.curves @ sizes))
    totals = np.random.default_rng(0).binomial(sizes, rates.curves).sum(axis=1)
    low, high = np.quantile(totals, [0.05, 0.95], method="inverted_cdf")
    return count, min(float(low), count), max(float(high), count)


class _Strata(NamedTuple):
    """Groups of rows: their known answers, and their open rows in each cell."""

    positives: FloatArray
    sizes: FloatArray
    open_by_cell: FloatArray

    def totals(self, curves: FloatArray) -> FloatArray:
        return self.positives + curves @ self.open_by_cell


class _Evidence:
    """The answers and P, counted by cell and by stratum."""

    def __init__(self, ledger: Bunch, start: Bunch, is_chosen: BoolArray) -> None:
        self._answers, self._is_chosen, self._start = ledger.answers, is_chosen, start
        ranking = ledger.answered_ranking
        ranking = start.ranking if ranking is None else ranking
        order, source = reading(ledger)
        is_read = (source == FIND) & (ledger.answers != UNANSWERED)
        read, ahead = order[is_read[order]], ranking[~is_read[ranking]]
        read_cells, cells = np.split(self._make_cells(read, ahead), [len(read)])
        is_left = is_open(ledger)[ahead]
        self.open_rows, self.open_cells = ahead[is_left], cells[is_left]
        self._n_open = np.bincount(self.open_cells, minlength=len(self._heights))
        self._read = self._tally(read, read_cells, len(self._heights))
        self._draws = [self._sample(ledger, draw) for draw in ledger.draws]
        self._known = self._known_strata() if len(start.held_out_ranks) else None

    def _make_cells(self, read: IndexArray, ahead: IndexArray) -> IndexArray:
        """Line up the rows read and those ahead, in cells that are small in between."""
        rows = np.concatenate([read, ahead])
        behind = -1 - strata_by_rank(np.arange(len(read))[::-1])
        bands = np.append(behind, strata_by_rank(np.arange(len(ahead))))
        bands = bands.astype(np.intp) - bands[0]
        heights = -ndtri((np.arange(len(rows)) + 0.5) / len(rows))
        is_chosen = self._is_chosen[rows]
        keys, cells = np.unique(2 * bands + is_chosen, return_inverse=True)
        self._heights = np.bincount(cells, heights) / np.bincount(cells)
        share_chosen = np.bincount(bands, is_chosen) / np.bincount(bands)
        self._contrasts = keys % 2 - share_chosen[keys // 2]
        low, high = _KNOTS[:-1, None], _KNOTS[1:, None]
        self._ramps = self._heights.clip(low, high) - np.clip(_ANCHOR, low, high)
        return cells

    def _tally(self, rows: IndexArray, groups: IndexArray, size: int) -> FloatArray:
        """Count the positives and the negatives in each group."""
        masks = (self._answers[rows] == answer for answer in (POSITIVE, NEGATIVE))
        return np.array([np.bincount(groups, mask, size) for mask in masks], float)

    def _strata(self, groups: IndexArray, size: int) -> _Strata:
        """Summarise groups of rows, given each row's group or -1."""
        rows = np.flatnonzero(groups >= 0)
        positives, negatives = self._tally(rows, groups[rows], size)
        open_by_cell = np.zeros((len(self._heights), size + 1))
        np.add.at(open_by_cell, (self.open_cells, groups[self.open_rows]), 1)
        sizes = np.bincount(groups[rows], minlength=size)
        # Half an answer of each kind: finding none does not make a rate zero.
        doubt = (positives + negatives) / sizes.clip(min=1)
        return _Strata(positives + doubt / 2, sizes + doubt, open_by_cell[:, :-1])

    def _sample(self, ledger: Bunch, draw: Bunch) -> tuple[FloatArray, _Strata]:
        """Return a draw's answers in each stratum, and the rows that they stand for."""
        rows = read_part(ledger, draw.rows)
        rows = rows[self._answers[rows] != UNANSWERED]
        groups = np.where(draw.strata < 0, -1, 2 * draw.strata + self._is_chosen)
        groups = groups.astype(np.intp)
        size = groups.max() + 1
        tally = self._tally(rows, groups[rows], size)
        groups[rows] = -1
        rest = self._strata(groups, size)
        is_used = tally.any(axis=0) & rest.open_by_cell.any(axis=0)
        return tally[:, is_used], _Strata(*(part[..., is_used] for part in rest))

    def _known_strata(self) -> tuple[IndexArray, _Strata]:
        """Return how many of P fall into each stratum of the first, fair ranking."""
        ranking = self._start.fair_ranking
        groups = np.full(len(self._answers), -1)
        groups[ranking] = strata_by_rank(np.arange(len(ranking)))
        size = groups.max() + 1
        ranks = self._start.held_out_ranks.clip(max=len(ranking) - 1)
        counts = np.bincount(strata_by_rank(ranks), minlength=size)
        return counts, self._strata(groups, size)

    def curves(self, points: FloatArray) -> FloatArray:
        level, common, cliff, edge, subset = points.T[:5, :, None]
        slopes = _SLOPE * np.exp(_COMMON_SPREAD * common + _OWN_SPREAD * points[:, 7:])
        drop = _CLIFF * np.exp(_CLIFF_SPREAD * cliff)
        edge = _ANCHOR + edge
        fall = expit(25 * (self._heights - edge)) - expit(-2 * (edge - _ANCHOR))
        log_odds = _LEVEL + _LEVEL_SPREAD * level + slopes @ self._ramps + drop * fall
        log_odds += np.sinh(subset) * self._contrasts
        return expit(log_odds.clip(-20, 20))

    def posterior(self, *, uses_known: bool = True) -> FloatArray:
        return sample_posterior(
            partial(self._log_likelihood, uses_known=uses_known),
            (_N_CURVES, _N_PARAMETERS),
            np.random.default_rng(0),
        )

    def _log_likelihood(self, points: FloatArray, *, uses_known: bool) -> FloatArray:
        curves = self.curves(points)
        n_positive = np.sum(self._answers == POSITIVE) + curves @ self._n_open
        share = (n_positive + 0.5) / (len(self._start.ranking) + 1)
        guess = logit(min(self._start.prior, 0.99))
        total = -(((logit(share) - guess) / _PRIOR_SPREAD) ** 2) / 2
        total += _binomial(self._read, curves)
        for tally, rest in self._draws:
            total += _binomial(tally, rest.totals(curves) / rest.sizes)
        if uses_known and self._known is not None:
            total += _spread_of_known(*self._known, curves, _leans(points))
        return total


def _binomial(tally: FloatArray, rates: FloatArray) -> FloatArray:
    return np.log(rates) @ tally[0] + np.log1p(-rates) @ tally[1]


def _leans(points: FloatArray) -> FloatArray:
    is_biased = ndtr(points[:, 5]) < _CHANCE_OF_BIAS
    return is_biased * _LEAN * np.exp(_LEAN_SPREAD * points[:, 6])


def _spread_of_known(
    counts: IndexArray, strata: _Strata, curves: FloatArray, leans: FloatArray
) -> FloatArray:
    """Return the log-likelihood of P's counts by stratum, given their sum.

    They are negative binomial, since the positives found in a stratum are themselves a
    noisy measure of its rate.
    """
    hidden = strata.totals(curves)
    depths = (hidden.cumsum(axis=1) - hidden / 2) / hidden.sum(axis=1, keepdims=True)
    means = hidden * np.exp(-leans[:, None] * depths)
    means *= counts.sum() / means.sum(axis=1, keepdims=True)
    shapes = 1 / (strata.positives / hidden**2 + _MISFIT**2)
    fit = gammaln(shapes + counts) - gammaln(shapes) + counts * np.log(means / shapes)
    fit -= (shapes + counts) * np.log1p(means / shapes)
    variance_of_sum = (means + means**2 / shapes).sum(axis=1)
    return fit.sum(axis=1) + np.log(variance_of_sum) / 2
