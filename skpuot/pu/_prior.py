"""Estimate the share of positives among the unlabeled rows.

Held-out scores rank all rows. Only where the top ranks hold nothing but positives
does the share of P there reveal the prior, and few positives leave few top ranks. So
all ranks are used, through the binormal model of ROC analysis: on some increasing
scale, the scores of each class are Gaussian. The posterior is summed on a grid.
"""

import warnings
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, ndtr
from sklearn.base import BaseEstimator

from skpuot._utils import FloatArray, Seed
from skpuot.pu._data import read_data
from skpuot.pu._learning import Learning, sum_by

_LEVEL = 0.9
_WIDE = 0.3
_PRIORS = expit(np.linspace(-8, 6, 176))
# Distances between the classes' means, in deviations; all equally likely.
_SEPARATIONS = (0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.8, 2.1, 2.5, 3, 3.5, 4, 5, 6.5)
# The positives' deviation over the negatives', and how likely each is.
_SPREADS = {0.8: 1, 1.0: 4, 1.3: 1}
_SCALE = np.linspace(-6, 13, 160)
# Even bins, then ever finer ones at the top, where rare positives lie.
_CUT_LEVELS = np.append(np.arange(1, 60) / 60, 1 - 0.5 ** np.arange(1, 6) / 60)
# A row counts half: the model is never exact, nor are held-out scores independent.
_TRUST = 0.5


@dataclass(frozen=True)
class PriorEstimate:
    """The estimated share of positives among the unlabeled rows.

    Attributes
    ----------
    prior : float
        The estimate: the median of the posterior.
    low, high : float
        The ends of its central 90% interval.

    Examples
    --------
    >>> from skpuot import PriorEstimate
    >>> PriorEstimate(0.3, 0.25, 0.4).high
    0.4
    """

    prior: float
    low: float
    high: float


def estimate_prior(
    X: ArrayLike,
    y: ArrayLike,
    *,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
    random_state: Seed = None,
) -> PriorEstimate:
    """Estimate the share of positives among the unlabeled rows.

    The labeled positives must be a random sample of the positives. If they are the
    easy ones, the estimate is too low; if some are negatives, it is too high.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        P and U together, in any order. At most 2,000 rows of P and 6,000 of U are
        learned from.
    y : array-like of shape (n_samples,)
        One label for the rows of P and another for those of U.
    pos_label : int, str or bool, default=None
        The label that marks P, where `y` does not make it plain.
    sample_weight : array-like of shape (n_samples,), default=None
        Whole numbers count as repeats of a row. Other weights are relative.
    random_state : int or RandomState, default=None
        Seeds the sample and the trees. The default is a fixed seed.

    Returns
    -------
    PriorEstimate
        With `prior`, and `low` and `high` of a 90% interval.

    Warns
    -----
    UserWarning
        If the interval is wider than 0.3: the data cannot pin the prior down.

    Examples
    --------
    >>> from skpuot import estimate_prior
    >>> from skpuot.datasets import make_pu_blobs
    >>> X, y, _ = make_pu_blobs(prior=0.3, random_state=0)
    >>> estimate = estimate_prior(X, y)
    >>> round(estimate.prior, 1), estimate.low < 0.3 < estimate.high
    (0.3, True)
    """
    data = read_data(_PriorEstimator(), X, y, sample_weight, pos_label)
    return learn_prior(Learning(data.X, data.is_labeled, data.weights, random_state))


class _PriorEstimator(BaseEstimator):
    """Stands in for an estimator in scikit-learn's validation."""


def learn_prior(learning: Learning) -> PriorEstimate:
    """Estimate the prior from the built-in learners, and warn if it is vague."""
    sample = learning.sample
    estimate = prior_from_scores(learning.built_in.scores, sample.in_p, sample.in_u)
    if estimate.high - estimate.low > _WIDE:
        warnings.warn(
            "The data cannot pin the prior down: it is estimated at "
            f"{estimate.prior:.2f}, but may be anywhere from {estimate.low:.2f} to "
            f"{estimate.high:.2f}. "
            "Pass a known prior, label more positives or add telling features.",
            UserWarning,
            stacklevel=3,
        )
    return estimate


def prior_from_scores(
    scores: FloatArray, in_p: FloatArray, in_u: FloatArray
) -> PriorEstimate:
    """Return the posterior's median and interval, from rows weighted in P and U."""
    # Rounding error must not order rows that the learners cannot tell apart.
    scores, weights = scores.round(7), in_p + in_u
    cuts = np.quantile(scores, _CUT_LEVELS, weights=weights, method="inverted_cdf")
    bins = np.searchsorted(np.unique(cuts), scores)
    labeled, unlabeled = sum_by(bins, in_p), sum_by(bins, in_u)

    shapes = list(product(_SEPARATIONS, _SPREADS))
    evidence = np.array([_log_likelihood(labeled, unlabeled, *s) for s in shapes])
    odds = np.array([_SPREADS[spread] for _, spread in shapes])
    # The grid is even in log-odds; the last factor makes every prior equally likely.
    mass = odds @ np.exp(_TRUST * (evidence - evidence.max())) * _PRIORS * (1 - _PRIORS)
    levels = np.array([1, 1 - _LEVEL, 1 + _LEVEL]) / 2 * mass.sum()
    return PriorEstimate(*np.interp(levels, mass.cumsum() - mass / 2, _PRIORS).tolist())


def _log_likelihood(
    labeled: FloatArray, unlabeled: FloatArray, separation: float, spread: float
) -> FloatArray:
    """Return, for each prior, the log-likelihood of P's counts in the bins."""
    totals = labeled + unlabeled
    edges = totals.cumsum()[:-1] / totals.sum()
    positive_share = (labeled.sum() + _PRIORS * unlabeled.sum())[:, None] / totals.sum()
    of_positives = ndtr((_SCALE - separation * np.sqrt((1 + spread**2) / 2)) / spread)
    of_all = positive_share * of_positives + (1 - positive_share) * ndtr(_SCALE)

    # The offsets lay the priors' curves end to end, for a single interpolation.
    offsets = 2 * np.arange(len(_PRIORS))[:, None]
    below = np.interp(
        edges + offsets, np.ravel(of_all + offsets), np.tile(of_positives, len(_PRIORS))
    )
    expected = labeled.sum() * np.diff(below, prepend=0, append=1)
    chance = np.clip(expected / totals, 1e-4, 1 - 1e-4)
    return np.log(chance) @ labeled + np.log1p(-chance) @ unlabeled
