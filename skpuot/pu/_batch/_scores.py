"""The share of positives in a batch, from its scores.

A batch is a mix of U and P, with a weight w on P that is negative if it holds fewer
positives than U. Any mean over the batch is the same mix of the means over U and P,
which gives w. The share of positives is then ``prior + w * (1 - prior)``.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri

from skpuot._storage import stored
from skpuot._utils import FloatArray


class ShareEstimate(NamedTuple):
    """A share of positives with its interval."""

    share: float
    low: float
    high: float


@stored("ScoreSummary")
@dataclass(frozen=True)
class ScoreSummary:
    """Held-out log-odds of U and of P, and their weights as independent rows.

    Held-out rows are scored by fewer models than new ones, so the gap between P and U
    may be off by the share `mismatch`. Before the batch is seen, the log-odds of its
    share are taken to be logistic around those of the prior, with `belief_scale`.
    """

    of_u: FloatArray
    in_u: FloatArray
    of_p: FloatArray
    in_p: FloatArray
    mismatch: float = 0.06
    belief_scale: float = 1.5

    def estimate(
        self,
        log_odds: FloatArray,
        prior: float,
        prior_interval: tuple[float, float],
        confidence: float,
        lost: float = 0.0,
    ) -> ShareEstimate:
        """Return the median share, and all those that a test would not reject.

        `lost` is the part of the evidence that was taken out of the batch.
        """
        prior = min(prior, 1 - 1e-6)
        tilt = self._tilt(log_odds, prior)
        mean = _MixedMean(self, log_odds, tilt, prior)
        shares = mean.likely_shares()
        misfit, error = mean.misfit(shares), mean.error(shares)

        edges = np.r_[0, (shares[1:] + shares[:-1]) / 2, 1]
        belief = np.diff(expit((logit(edges) - logit(prior)) / self.belief_scale))
        squares = (misfit / error) ** 2
        mass = (belief * np.exp((squares.min() - squares) / 2) / error).cumsum()
        share = shares[mass.searchsorted(mass[-1] / 2)]

        # A lower prior would make a lower share fit. Its interval is one of 90%.
        reach = np.where(misfit > 0, *np.abs(np.subtract(prior_interval, prior)))
        by_prior = reach / ndtri(0.95) * mean.gap * (1 - shares) / (1 - prior) ** 2
        by_model = (self.mismatch + lost) * mean.gap * (shares - prior) / (1 - prior)
        squares = misfit**2 / (error**2 + by_prior**2 + by_model**2)
        allowed = shares[squares <= squares.min() + ndtri((1 + confidence) / 2) ** 2]
        return ShareEstimate(share, min(share, allowed[0]), max(share, allowed[-1]))

    def weight_between(self, before: FloatArray, after: FloatArray) -> float:
        """Return the change in the weight on P that a change of log-odds amounts to."""
        of_u = np.average(expit(self.of_u), weights=self.in_u)
        gap = np.average(expit(self.of_p), weights=self.in_p) - of_u
        return float(np.mean(expit(after) - expit(before)) / max(gap, 1e-9))

    def _tilt(self, log_odds: FloatArray, prior: float) -> float:
        """Return the shift that gives chances at about the batch's own share.

        Those chances make the most precise mean. The share is that of Saerens, Latinne
        and Decaestecker (2002), but an error in it costs only some precision.
        """
        sample = log_odds[:: 1 + len(log_odds) // 20_000]
        mean_of_u = np.average(expit(self.of_u), weights=self.in_u)
        # With population="all" the chances are for more positives than U has.
        ratios, share = sample - logit(mean_of_u), prior
        for _ in range(20):
            share = np.clip(expit(ratios + logit(share)).mean(), prior / 5, 0.9)
        return float(logit(share) - logit(mean_of_u))


class _MixedMean:
    """A batch's mean chance after a `tilt`, beside those that each share implies."""

    def __init__(
        self, summary: ScoreSummary, log_odds: FloatArray, tilt: float, prior: float
    ) -> None:
        sides = log_odds, summary.of_u, summary.of_p
        of_batch, of_u, of_p = (expit(side + tilt) for side in sides)
        self._prior, self.of_batch = prior, of_batch.mean()
        self._sizes = len(of_batch), summary.in_u.sum(), summary.in_p.sum()
        self.of_u, of_pool = _moments(of_u, summary.in_u)
        self.of_p, of_positives = _moments(of_p, summary.in_p)
        self.gap = max(self.of_p - self.of_u, 1e-9)
        # The negatives' variance is what the positives leave of U's. That is noisy, so
        # the rows that look negative set a floor.
        left = of_pool - prior * of_positives - prior / (1 - prior) * self.gap**2
        _, of_likely = _moments(of_u, summary.in_u * expit(-summary.of_u))
        of_negatives = max(left / (1 - prior), of_likely / 2)
        # One more row of each class might have scored like the other class.
        self._variances = (
            of_negatives + 1 / (self._sizes[1] + 1),
            of_positives + self.gap**2 / (self._sizes[2] + 1),
        )

    def likely_shares(self) -> FloatArray:
        """Return rising shares from 0 to 1, which lie closest around the best one."""
        weight = (self.of_batch - self.of_u) / self.gap
        best = np.clip(self._prior + weight * (1 - self._prior), 0, 1)
        return np.unique((best + 2e-6 * np.sinh(np.linspace(-14, 14, 1401))).clip(0, 1))

    def misfit(self, shares: FloatArray) -> FloatArray:
        """Return by how much the batch's mean exceeds what each share implies."""
        return self.of_batch - self.of_u - self._weights(shares) * self.gap

    def error(self, shares: FloatArray) -> FloatArray:
        """Return the standard error of that, from the sizes of the batch, U and P."""
        weights, (n_batch, n_u, n_p) = self._weights(shares), self._sizes
        of_batch = np.interp(shares, (0, 1), self._variances) / n_batch
        of_u = np.interp(self._prior, (0, 1), self._variances) / n_u
        of_p = self._variances[1] / n_p
        return np.sqrt(of_batch + (1 - weights) ** 2 * of_u + weights**2 * of_p)

    def _weights(self, shares: FloatArray) -> FloatArray:
        return (shares - self._prior) / (1 - self._prior)


def _moments(values: FloatArray, weights: FloatArray) -> tuple[float, float]:
    mean = np.average(values, weights=weights)
    return mean, np.average((values - mean) ** 2, weights=weights)


def shift_to_mean(log_odds: FloatArray, mean: float) -> FloatArray:
    """Return the chances, with all odds times the one factor that gives this mean."""
    mean = float(np.clip(mean, 1e-12, 1 - 1e-12))
    bounds = logit(mean) - np.array([log_odds.max() + 1, log_odds.min() - 1])
    shift = brentq(lambda x: logit(expit(log_odds + x).mean()) - logit(mean), *bounds)
    return expit(log_odds + shift)
