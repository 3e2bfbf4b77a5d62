"""Put the learners' scores on one scale, and weigh them by the PU likelihood."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit, softmax

from skpuot._storage import stored
from skpuot._utils import FloatArray
from skpuot.ranking._rows import interpolate

_N_KNOTS = 200
# The usual weights count for as much as this many positives.
_SHRINKAGE = 4.0
_N_TOP = 600


@stored("RankScale")
@dataclass(frozen=True)
class RankScale:
    """Turns a score into the log-odds of its rank in U.

    At the top, that is the log of the share of U above it, with its sign changed.
    """

    scores: FloatArray
    log_odds: FloatArray

    @classmethod
    def fit(cls, scores: FloatArray, weights: FloatArray) -> Self:
        """Place the knots, given each row's weight in U."""
        scores, weights = scores[weights > 0], weights[weights > 0]
        # Rounding error must not order rows that a learner cannot tell apart.
        values, groups = np.unique(scores.round(8), return_inverse=True)
        counts = np.bincount(groups, weights / weights.mean())
        levels = logit((counts.cumsum() - counts / 2 + 0.5) / (counts.sum() + 1))
        wanted = np.linspace(levels[0], levels[-1], _N_KNOTS)
        kept = np.unique(levels.searchsorted(wanted - 1e-9))
        return cls(values[kept], levels[kept])

    def __call__(self, scores: FloatArray) -> FloatArray:
        """Interpolate between the knots, and keep the order beyond them."""
        low, high = self.scores[0], self.scores[-1]
        beyond = (scores - scores.clip(low, high)) / (max(high - low, 1e-3) / 10)
        inside = interpolate(scores.round(8), self.scores, self.log_odds)
        return inside + np.arcsinh(beyond)


def thin_pool(scores: FloatArray, in_u: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the scores of some rows of U, and the shares of U that they stand for.

    The top of U decides the likelihood, so a few rows can stand for all the others.
    """
    pool = np.flatnonzero(in_u)
    pool = pool[np.argsort(-scores[pool].max(axis=1).round(6), kind="stable")]
    step = max(len(pool) // _N_TOP, 1)
    top, others = pool[:_N_TOP], pool[_N_TOP::step]
    shares = np.append(in_u[top], step * in_u[others])
    return scores[np.append(top, others)], shares / shares.sum()


def fit_weights(
    scores: FloatArray,
    in_p: FloatArray,
    pool: tuple[FloatArray, FloatArray],
    usual: FloatArray,
) -> FloatArray:
    """Return weights of the columns, which sum to one. `pool` is from `thin_pool`.

    The chance of being positive is logistic in the blend, and P is drawn in proportion
    to it. A Dirichlet prior pulls the weights towards `usual`.
    """
    positives = np.flatnonzero(in_p)
    result = minimize(
        _loss,
        np.append(np.log(usual), [1, -3]),
        (scores[positives], in_p[positives], *pool, usual),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-12, 5)] * len(usual) + [(0.1, 20), (-150, 20)],
        options={"ftol": 1e-7},
    )
    return softmax(result.x[:-2])


def _loss(
    parameters: FloatArray,
    positives: FloatArray,
    in_p: FloatArray,
    pool: FloatArray,
    in_u: FloatArray,
    usual: FloatArray,
) -> tuple[float, FloatArray]:
    """Return the negative log-posterior, and its gradient."""
    weights, (slope, intercept) = softmax(parameters[:-2]), parameters[-2:]
    of_p, of_u = positives @ weights, pool @ weights
    log_odds, chances = slope * of_p + intercept, expit(slope * of_u + intercept)
    mean = in_u @ chances + 1e-300
    loss = in_p.sum() * np.log(mean) - in_p @ log_expit(log_odds)
    loss += np.log(slope) ** 2 / 2 - _SHRINKAGE * usual @ np.log(weights)

    by_p = -in_p * expit(-log_odds)
    by_u = in_p.sum() * in_u * chances * (1 - chances) / mean
    by_weight = slope * (by_p @ positives + by_u @ pool)
    by_logit = weights * (by_weight - by_weight @ weights)
    by_logit -= _SHRINKAGE * (usual - weights)
    by_slope = by_p @ of_p + by_u @ of_u + np.log(slope) / slope
    return float(loss), np.append(by_logit, [by_slope, by_p.sum() + by_u.sum()])
