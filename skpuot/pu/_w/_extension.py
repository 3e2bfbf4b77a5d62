"""What new rows need from a solution: a rule for ties, a cut, and probabilities."""

from dataclasses import replace

import numpy as np

from skpuot._utils import FloatArray, IndexArray
from skpuot.pu._inference import (
    calibrate,
    gather_evidence,
    independent_weights,
    share_below,
)
from skpuot.pu._w._margins import Margins
from skpuot.pu._w._probes import TIE_SAMPLE, Probes

# More bins around the k-th row, in shares of k: clean classes change there at once.
_NEAR_CUT = np.array([-0.1, -0.03, 0, 0.03, 0.1])


class Extension:
    """Places the probes as if they were new rows, after a `share` of U has moved."""

    def __init__(
        self,
        margins: Margins,
        probes: Probes,
        rewards: FloatArray,
        fair_rewards: FloatArray,
        share: float,
    ) -> None:
        self.probes, self._margins, self._share = probes, margins, share
        self._fair_rewards = np.where(np.isnan(fair_rewards), rewards, fair_rewards)
        rows, first = probes.unlabeled, slice(TIE_SAMPLE)
        gains, support = margins.gains_and_support(rows)
        gains += rewards[rows]
        self.tie_threshold = margins.fit_tie_threshold(
            rows[first], gains[first], probes.pool[first], share
        )
        self._of_unlabeled = margins.break_ties(rows, gains, self.tie_threshold)
        self._support = support + fair_rewards[rows]

        self.of_positives = self.held_out_margins(probes.columns)
        in_p = independent_weights(self.of_positives, probes.in_p, probes.groups)
        in_u = probes.pool, probes.confirmed, probes.refuted
        self.evidence = gather_evidence(
            np.append(self._of_unlabeled, self.of_positives),
            np.append(np.zeros(len(rows)), in_p),
            [np.append(part, np.zeros(len(in_p))) for part in in_u],
            probes.n_unlabeled,
            more_cuts=1 - share + min(share, 1 - share) * _NEAR_CUT,
        )

    def held_out_margins(self, columns: IndexArray) -> FloatArray:
        """Return the margins that these positives would have, were they not in P.

        A positive is its own nearest partner, so its margin is too high. It takes the
        margin of the row of U that has its rank under a score that leaves it out.
        """
        probes = self.probes
        rows = probes.row_of_column[columns]
        support = self._margins.held_out_support(rows, columns, probes.group_of_column)
        ranks = share_below(
            support + self._fair_rewards[rows], self._support, probes.pool
        )
        return np.quantile(
            self._of_unlabeled,
            ranks.clip(1e-12, 1),
            weights=probes.pool,
            method="inverted_cdf",
        )

    def independent_positives(self) -> tuple[IndexArray, FloatArray]:
        """Return one probed row of X from each group of P, and its held-out margin."""
        probes = self.probes
        first = np.unique(probes.groups, return_index=True)[1]
        return probes.row_of_column[probes.columns[first]], self.of_positives[first]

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
        margins = np.append(self._of_unlabeled, self.of_positives)
        weights = np.append(pool / pool.sum(), labeled_ratio * in_p / in_p.sum())
        levels, level = np.unique(margins, return_inverse=True)
        below = np.append(0, np.bincount(level, weights).cumsum())
        best = np.argmin(np.abs(below - (1 - self._share) + 1e-9))
        reach = np.abs(levels).max()
        ends = np.concatenate([[levels[0] - reach], levels, [levels[-1] + reach]])
        return float(ends[best] + ends[best + 1]) / 2
