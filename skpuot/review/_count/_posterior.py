"""The likely curves, and the counts that follow from them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, log_softmax, logit

from skpuot._utils import BoolArray, FloatArray, IndexArray
from skpuot.review._count._curves import N_PARAMETERS, Bias, Curves
from skpuot.review._count._evidence import CurveEvidence, ErrorRates, Tally
from skpuot.review._count._sampler import sample_posterior
from skpuot.review._log import Log, Reading

_N_CURVES = 1000
# The model's prior is good to this many log-odds, and worse from a few known positives.
_PRIOR_SPREAD, _FEW_KNOWN = 1.5, 6
_BIAS_IF_TRUSTED, _BIAS_IF_DOUBTED = Bias(0.25, lean=2.5), Bias(0.5, lean=8.0)
# P is left out once the reviews have raised the odds of a bias by this factor.
_SHOWN_BIAS = 27
# No curve is exact, so all evidence counts for less, and P for this many rows at most.
_TEMPERING, _MANY_KNOWN = 0.7, 100
_PSEUDO_COUNT = 0.5
_NO_RATE = 1e-12


class CountDraws(NamedTuple):
    """Some rows' positives: the median, and what they may be under each likely curve.

    `found` are those with a yes, `missed` those with a no, and `total` all of them.
    """

    median: float
    found: IndexArray
    missed: IndexArray
    total: IndexArray

    @classmethod
    def exactly(cls, n_found: int) -> Self:
        """Return a count that is in no doubt."""
        found = np.array([n_found])
        return cls(float(n_found), found, 0 * found, found)

    def interval(self) -> tuple[float, float]:
        """Return the ends of a 90% interval for the total."""
        low, high = np.quantile(self.total, [0.05, 0.95], method="inverted_cdf")
        return min(float(low), self.median), max(float(high), self.median)

    def recall(self, level: float) -> float:
        """Return a quantile of the share of the positives that is found."""
        recalls = np.where(self.total, self.found / self.total.clip(min=1), 1)
        return float(np.quantile(recalls, level, method="higher"))


@dataclass(frozen=True)
class CurvePosterior:
    """Each group's share of positives by each curve, before and after its answers."""

    before: FloatArray
    after: FloatArray
    groups: IndexArray
    is_biased: bool

    def rates(self) -> FloatArray:
        """Return the probability that each row of U is positive, by its place alone."""
        return self.before.mean(axis=0)[self.groups]

    def probabilities(self) -> FloatArray:
        """Return the probability that each row of U is positive."""
        return self.after.mean(axis=0)[self.groups]

    def count(self, log: Log, is_chosen: BoolArray) -> CountDraws:
        """Count the positives among some rows of U."""
        parts = log.is_found, log.is_reviewed & ~log.is_found, ~log.is_reviewed
        n_groups = self.after.shape[1]
        sizes = [np.bincount(self.groups[is_chosen & p], None, n_groups) for p in parts]
        rng = np.random.default_rng(0)
        found, missed, left = (rng.binomial(n, self.after).sum(axis=1) for n in sizes)
        median = float(np.median(self.after @ sum(sizes)))
        return CountDraws(median, found, missed, found + missed + left)


def infer_posterior(
    log: Log,
    reading: Reading,
    error_rates: ErrorRates,
    is_chosen: BoolArray,
    *,
    trusts_known: bool,
) -> CurvePosterior:
    """Weigh all evidence. The chosen rows may be richer or poorer than others."""
    evidence = CurveEvidence(log, reading, error_rates, is_chosen)
    bias = _BIAS_IF_TRUSTED if trusts_known else _BIAS_IF_DOUBTED
    curves = _sample(evidence, bias, uses_known=True)
    # Only confirmed positives can show a bias.
    shown = expit(logit(bias.probability) + np.log(_SHOWN_BIAS))
    is_biased = bool(log.is_found.any() and np.mean(curves.leans > 0) >= shown - 1e-9)
    if is_biased:
        curves = _sample(evidence, bias, uses_known=False)
    before = curves.rates(*evidence.cells)[:, evidence.cell_of_group]
    before[curves.is_empty] = _NO_RATE
    after = _given_answers(before, evidence.weights)
    return CurvePosterior(before, after, evidence.groups, is_biased)


def _sample(evidence: CurveEvidence, bias: Bias, *, uses_known: bool) -> Curves:
    def log_likelihood(points: FloatArray) -> FloatArray:
        return _log_likelihood(evidence, Curves(points, bias), uses_known=uses_known)

    shape, rng = (_N_CURVES, N_PARAMETERS), np.random.default_rng(0)
    return Curves(sample_posterior(log_likelihood, shape, rng), bias)


def _log_likelihood(
    evidence: CurveEvidence, curves: Curves, *, uses_known: bool
) -> FloatArray:
    rates = curves.rates(*evidence.cells)
    shares = _given_answers(rates[:, evidence.cell_of_group], evidence.weights)
    total = _of_answers(evidence.read, rates)
    total += _of_answers(
        evidence.drawn, _mean_shares(evidence, shares, evidence.undrawn)
    )
    total[curves.is_empty] = sum(
        np.log(1 - tally.weights + _NO_RATE) @ tally.counts
        for tally in (evidence.read, evidence.drawn)
    )
    if not uses_known:
        return _TEMPERING * total
    if evidence.known.any():
        total += _of_known(evidence, shares, curves.leans)
    return _TEMPERING * total + _of_prior(evidence, shares @ evidence.sizes)


def _given_answers(rates: FloatArray, weights: FloatArray) -> FloatArray:
    if_positive = rates * weights
    return if_positive / (if_positive + (1 - rates) * (1 - weights))


def _mean_shares(
    evidence: CurveEvidence, shares: FloatArray, members: FloatArray
) -> FloatArray:
    """Return the share of positives in each stratum.

    Half an answer of each kind is added, since finding none does not make a rate zero.
    """
    sizes = members.sum(axis=0)
    added = _PSEUDO_COUNT * ((evidence.weights != 0.5) @ members) / sizes
    return (shares @ members + added) / (sizes + 2 * added)


def _of_answers(tally: Tally, rates: FloatArray) -> FloatArray:
    slopes, if_negative = 2 * tally.weights - 1, 1 - tally.weights
    return np.log(rates[:, tally.places] * slopes + if_negative) @ tally.counts


def _of_prior(evidence: CurveEvidence, n_positive: FloatArray) -> FloatArray:
    """Return the log-likelihood of the model's own prior, which is only a hint."""
    variance = _PRIOR_SPREAD**2
    if evidence.baseline["is_estimated"]:
        variance *= 1 + (_FEW_KNOWN / max(evidence.known.sum(), 1)) ** 2
    share = (n_positive + 0.5) / (evidence.sizes.sum() + 1)
    guess = logit(min(evidence.baseline["prior"], 0.99))
    return -((logit(share) - guess) ** 2) / (2 * variance)


def _of_known(
    evidence: CurveEvidence, shares: FloatArray, leans: FloatArray
) -> FloatArray:
    """Return the log-likelihood that P is spread as the hidden positives are."""
    counts, members = evidence.known, evidence.pool_by_stratum
    hidden = _mean_shares(evidence, shares, members) * members.sum(axis=0)
    depths = (hidden.cumsum(axis=1) - hidden / 2) / hidden.sum(axis=1, keepdims=True)
    spread = log_softmax(np.log(hidden) - leans * depths, axis=1)
    return spread @ counts / (1 + counts.sum() / _MANY_KNOWN)
