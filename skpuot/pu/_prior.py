"""Estimate the share of positives among the unlabeled rows, from held-out scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from skpuot._storage import Stored
from skpuot._utils import FloatArray, PUData, Seed, as_counts, read_data
from skpuot.pu._geometry import Geometry, learn_geometry
from skpuot.ranking import Effort, Stack, StackedRanker, learn_stack, refuse_leaks

_LEVEL = 0.9


@dataclass(frozen=True)
class PriorEstimate(Stored):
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
    groups: ArrayLike | None = None,
    reviewed: ArrayLike | None = None,
    random_state: Seed = None,
) -> PriorEstimate:
    """Estimate the share of positives among the unlabeled rows.

    The labeled positives must be a random sample of the positives. If they are the
    easy ones, the estimate is too low; if some are negatives, it is too high.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        P and U together, in any order. At most 2,000 rows of P and 20,000 of U are
        learned from.
    y : array-like of shape (n_samples,)
        One label for the rows of P and another for those of U.
    pos_label : int, str or bool, default=None
        The label that marks P, as in :class:`PartialWPU`.
    sample_weight : array-like of shape (n_samples,), default=None
        Whole numbers count as repeats of a row. Other weights are relative.
    groups, reviewed : array-like of shape (n_samples,), default=None
        As in :meth:`PartialWPU.fit`.
    random_state : int or RandomState, default=None
        Seeds the sample and the trees. The default is a fixed seed.

    Returns
    -------
    PriorEstimate
        With `prior`, and `low` and `high` of a 90% interval.

    Raises
    ------
    ValueError
        If a column gives the label away.

    Examples
    --------
    >>> from skpuot import estimate_prior
    >>> from skpuot.datasets import make_pu_blobs
    >>> X, y, _ = make_pu_blobs(prior=0.3, random_state=0)
    >>> estimate = estimate_prior(X, y)
    >>> round(estimate.prior, 1), estimate.low < 0.3 < estimate.high
    (0.3, True)
    """
    ranker = StackedRanker(random_state=random_state)
    given = X, y, sample_weight, pos_label, groups, reviewed
    data = read_data(ranker, *given, in_partitions=True)
    refuse_leaks(data)
    return learn_prior(learn_stack(data, Effort.of(ranker)))


def learn_prior(stack: Stack, geometry: Geometry | None = None) -> PriorEstimate:
    """Estimate the prior from the stack's scores and the pool's graph."""
    return summarise(*(geometry or learn_geometry([stack])).counts[0][:2])


def summarise(priors: FloatArray, chances: FloatArray) -> PriorEstimate:
    """Return a posterior's median and central interval."""
    levels = np.array([1, 1 - _LEVEL, 1 + _LEVEL]) / 2
    quantiles = np.interp(levels, chances.cumsum() - chances / 2, priors)
    return PriorEstimate(*quantiles.clip(1e-9, 1).tolist())


def allowed_by_reviews(data: PUData, prior: float) -> float:
    """Return the prior, or the nearest one that the reviewed rows do not rule out."""
    counts = as_counts(data.weights * ~data.is_labeled)
    n_u, fewest = counts.sum(), counts @ data.is_confirmed
    most = n_u - counts @ data.is_refuted
    if fewest - 0.5 <= prior * n_u <= most + 0.5:
        return prior
    return max(float(np.clip(prior, fewest / n_u, most / n_u)), 1e-9)
