"""What held-out scores say: how P, U and the reviews fall into bins of rank."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from skpuot._utils import FloatArray, IndexArray
from skpuot.ranking import Stack

# Even bins, then ever finer ones at the top, where rare positives lie.
_POOL_CUTS = np.r_[0, 0.01, np.arange(1, 16) / 16, 1 - 0.65 ** np.arange(7, 27), 1]
_POSITIVE_CUTS = np.r_[0, 0.01, 0.03, np.arange(1, 12) / 12]


@dataclass(frozen=True)
class Evidence:
    """Counts in each bin, from the lowest scores up, and each bin's middle score.

    `labeled` and `unlabeled` count independent observations, and the latter includes
    the reviewed rows. It stands for `n_unlabeled` rows of X.
    """

    labeled: FloatArray
    unlabeled: FloatArray
    confirmed: FloatArray
    refuted: FloatArray
    scores: FloatArray
    n_unlabeled: float


def gather_evidence(
    scores: FloatArray,
    labeled: FloatArray,
    in_u: list[FloatArray],
    n_unlabeled: float,
    more_cuts: ArrayLike = (),
) -> Evidence:
    """Sum the rows' weights in bins that never split equal scores.

    `in_u` holds their weights as unlabeled, as confirmed and as refuted rows.
    `more_cuts` are further shares of U at which a bin ends.
    """
    unlabeled = in_u[0]
    order = np.flatnonzero(labeled + unlabeled)
    order = order[np.argsort(scores[order], kind="stable")]
    ranked = scores[order]
    cuts = np.append(
        _positions(unlabeled[order].cumsum(), np.append(_POOL_CUTS, more_cuts)),
        _positions(labeled[order].cumsum(), _POSITIVE_CUTS),
    )
    # A bin ends with the ties of its cut; a run of ties also starts a bin of its own.
    first, last = (ranked.searchsorted(ranked[cuts], s) for s in ("left", "right"))
    starts = np.unique(np.concatenate([[0], first[last - first > 1], last]))
    starts = starts[starts < len(ranked)]
    bins = ranked[starts[1:]].searchsorted(scores, "right")
    of_p, of_u, confirmed, refuted = (
        np.bincount(bins, part, len(starts)).astype(np.float64)
        for part in (labeled, *in_u)
    )
    sizes = of_p + of_u
    middles = (sizes.cumsum() - sizes / 2) / sizes.sum()
    rows = _positions((labeled + unlabeled)[order].cumsum(), middles)
    return Evidence(of_p, of_u, confirmed, refuted, ranked[rows], n_unlabeled)


def stack_evidence(stack: Stack) -> Evidence:
    """Gather the evidence of the scores that treat P and U alike."""
    sample, scores = stack.training.sample, stack.scores_for_counting()
    in_p = independent_weights(scores, sample.in_p, stack.training.folds.groups)
    in_u = [sample.observed_pool, *sample.counts[2:]]
    return gather_evidence(scores, in_p, in_u, sample.pool.sum())


def independent_weights(
    scores: FloatArray, weights: FloatArray, groups: IndexArray
) -> FloatArray:
    """Lower the weights of rows that share a group, by how alike their ranks are.

    This is Kish's design effect. Copies count once together, and unrelated rows fully.
    """
    rows = np.flatnonzero(weights)
    _, group, sizes = np.unique(groups[rows], return_inverse=True, return_counts=True)
    if len(sizes) == len(rows):
        return weights
    ranks = rankdata(scores[rows]) - (len(rows) + 1) / 2
    pairs = (np.bincount(group, ranks) ** 2).sum() - ranks @ ranks
    correlation = pairs / (sizes @ (sizes - 1)) / max(ranks.var(), 1e-12)
    # Few groups cannot show that their rows are unrelated.
    correlation = np.clip(correlation + 2 / len(sizes), 0, 1)
    lowered = weights.copy()
    lowered[rows] /= 1 + (sizes[group] - 1) * correlation
    return lowered


def _positions(cumulated: FloatArray, shares: FloatArray) -> IndexArray:
    # The factor keeps rounding from moving a cut that falls exactly on a row.
    return cumulated.searchsorted(shares * cumulated[-1] * (1 - 1e-9))
