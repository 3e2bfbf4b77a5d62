"""What new rows need from a solution: a rule for ties, a cut, and probabilities."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skpuot._utils import FloatArray, IndexArray, match_ranks
from skpuot.pu._inference import calibrate, gather_evidence, independent_weights
from skpuot.pu._w._margins import Margins
from skpuot.pu._w._probes import TIE_SAMPLE, Probes

# More bins around the k-th row, in shares of k: clean classes change there at once.
_NEAR_CUT = np.array([-0.1, -0.03, 0, 0.03, 0.1])


class Observations(NamedTuple):
    """Rows of X, with their held-out margins and their weights as independent rows."""

    rows: IndexArray
    margins: FloatArray
    weights: FloatArray

    def draw(self, limit: int) -> IndexArray:
        """Return up to so many of the rows, at even steps through their weights."""
        edges, size = self.weights.cumsum(), min(limit, int(np.sum(self.weights > 0)))
        return self.rows[edges.searchsorted((np.arange(size) + 0.5) / size * edges[-1])]


class Extension:
    """Places the probes as if they were new rows, after a `share` of U has moved."""

    def __init__(
        self, margins: Margins, probes: Probes, rewards: FloatArray, share: float
    ) -> None:
        self.probes, self._margins = probes, margins
        self._rewards, self._share = rewards, share
        rows, first = probes.unlabeled, slice(TIE_SAMPLE)
        gains, support, isolation = margins.describe(rows)
        gains += rewards[rows]
        self.tie_threshold = margins.fit_tie_threshold(
            gains[first], isolation[first], probes.pool[first], share
        )
        self._of_unlabeled = margins.break_ties(gains, isolation, self.tie_threshold)
        self._support = support + rewards[rows]

        self._of_positives = self._held_out_positives(probes.columns)
        in_p = independent_weights(self._of_positives, probes.in_p, probes.groups)
        self._in_p = in_p
        in_u = probes.pool, probes.confirmed, probes.refuted
        self.evidence = gather_evidence(
            np.append(self._of_unlabeled, self._of_positives),
            np.append(np.zeros(len(rows)), in_p),
            [np.append(part, np.zeros(len(in_p))) for part in in_u],
            probes.n_unlabeled,
            more_cuts=1 - share + min(share, 1 - share) * _NEAR_CUT,
        )

    def _held_out_positives(self, columns: IndexArray) -> FloatArray:
        """Return the margins that these positives would have, were they not in P.

        A positive is its own nearest partner, so its margin is too high. It takes the
        margin of the row of U that has its rank under a score that leaves it out.
        """
        probes, rows = self.probes, self.probes.row_of_column[columns]
        support = self._margins.held_out_support(rows, columns, probes.group_of_column)
        support += self._rewards[rows]
        return match_ranks(support, self._support, self._of_unlabeled, probes.pool)

    def held_out_margins(self, *, of_all: bool) -> FloatArray:
        """Return a margin for each row of X, or unless `of_all` for the probes only."""
        margins = np.full(len(self._rewards), np.nan)
        margins[self.probes.unlabeled] = self._of_unlabeled
        positives = self.probes.row_of_column
        margins[positives[self.probes.columns]] = self._of_positives
        if of_all and len(columns := np.flatnonzero(np.isnan(margins[positives]))):
            margins[positives[columns]] = self._held_out_positives(columns)
        if of_all and len(rest := np.flatnonzero(np.isnan(margins))):
            margins[rest] = self._margins(rest, self._rewards[rest], self.tie_threshold)
        return margins

    def observations(self) -> tuple[Observations, Observations]:
        """Return the probes of U and of P."""
        probes, of_p = self.probes, self.probes.row_of_column[self.probes.columns]
        return (
            Observations(probes.unlabeled, self._of_unlabeled, probes.pool),
            Observations(of_p, self._of_positives, self._in_p),
        )

    def independent_positives(self) -> IndexArray:
        """Return one probed row of X from each group of P."""
        first = np.unique(self.probes.groups, return_index=True)[1]
        return self.probes.row_of_column[self.probes.columns[first]]

    def calibrate(self, labeled_ratio: float) -> tuple[float, FloatArray]:
        """Return the margin at which rows turn positive, and the curve from there.

        Both are for rows drawn like a mix of U with `labeled_ratio` times as many of P.
        """
        cut = self._cut(labeled_ratio) if labeled_ratio else 0.0
        evidence = replace(self.evidence, scores=self.evidence.scores - cut)
        curve = calibrate(evidence, self._share)
        curve[1] += np.log1p(labeled_ratio / self._share)
        return cut, curve

    def _cut(self, labeled_ratio: float) -> float:
        """Return a margin that as many rows of the mix exceed as are positive."""
        pool, in_p = self.probes.pool, self.probes.in_p
        margins = np.append(self._of_unlabeled, self._of_positives)
        weights = np.append(pool / pool.sum(), labeled_ratio * in_p / in_p.sum())
        levels, level = np.unique(margins, return_inverse=True)
        below = np.append(0, np.bincount(level, weights).cumsum())
        best = np.argmin(np.abs(below - (1 - self._share) + 1e-9))
        reach = np.abs(levels).max()
        ends = np.concatenate([[levels[0] - reach], levels, [levels[-1] + reach]])
        return float(ends[best] + ends[best + 1]) / 2
