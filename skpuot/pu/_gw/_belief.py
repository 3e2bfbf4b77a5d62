"""Which sampled rows are positive: a mixture of Gaussian processes on U's graph.

Each rival group of rows is the mean of one process, and all have the graph's diffusion
kernel as their covariance. So the first answers move weight between the rivals, and
later ones redraw the winner's border. No step of this looks at P.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

from skpuot._utils import BoolArray, FloatArray, IndexArray, Matrix
from skpuot.pu._gw._search import NeighborGraph, diffuse

_KERNEL_STEPS = 20
# Of a row's label: around its rival's mean, and around what its neighbours suggest.
_VARIANCE, _NOISE = 0.04, 0.015
# The weight of "no rival is right", which answers can raise but P cannot.
_NO_RIVAL = 0.1
_N_CANDIDATES = 100
_SAFE_TO_ASSUME = 0.7


class Answers(NamedTuple):
    """For each sampled row, how many reviews speak for it and how many said yes."""

    counts: FloatArray
    positives: FloatArray


@dataclass(frozen=True)
class Belief:
    """What is believed before any review. A fitted estimator keeps its fields.

    `means` has a column for each rival, and `weights` sum to one. `norms` are the roots
    of the diffusion kernel's diagonal.
    """

    means: FloatArray
    weights: FloatArray
    walk: Matrix
    degrees: FloatArray
    norms: FloatArray

    @classmethod
    def on(cls, graph: NeighborGraph, means: FloatArray, weights: FloatArray) -> Self:
        """Give what `weights` lack of one to a rival that prefers no row."""
        n_rows = len(means)
        walk = graph.walk.astype(np.float32)
        halfway = diffuse(walk, walk.toarray(), _KERNEL_STEPS // 2 - 1)
        return cls(
            np.column_stack([means, np.full(n_rows, graph.size / n_rows)]),
            np.append(weights, _NO_RIVAL + 1 - weights.sum()) / (1 + _NO_RIVAL),
            graph.walk,
            graph.degrees,
            np.sqrt(halfway**2 @ (1 / graph.degrees)),
        )

    def kernel(self, rows: IndexArray) -> FloatArray:
        """Return the covariances between all rows and some."""
        sources = np.zeros((len(self.norms), len(rows)))
        sources[rows, np.arange(len(rows))] = 1 / (self.degrees * self.norms)[rows]
        spread = diffuse(self.walk, sources, _KERNEL_STEPS)
        return _VARIANCE * spread / self.norms[:, None]


class Posterior:
    """A belief, given some answers."""

    def __init__(self, belief: Belief, answers: Answers) -> None:
        self._belief, self._answers = belief, answers
        rows = np.flatnonzero(answers.counts)
        counts = answers.counts[rows]
        self._to_answered = belief.kernel(rows)
        self._factor = cho_factor(self._to_answered[rows] + np.diag(_NOISE / counts))
        errors = (answers.positives[rows] / counts)[:, None] - belief.means[rows]
        pulls = cho_solve(self._factor, errors)
        self._means = belief.means + self._to_answered @ pulls
        surprise = (errors * pulls).sum(axis=0) / 2
        self.weights = softmax(np.log(belief.weights + 1e-300) - surprise)

    @cached_property
    def scores(self) -> FloatArray:
        """Each row's expected label, which can lie a little outside [0, 1]."""
        return (self._means @ self.weights).round(9)

    def most_telling(self, is_open: BoolArray, size: int, n: int) -> IndexArray:
        """Return up to `n` open rows that are likely positive and say much of others.

        Each is chosen as if those before it had been refuted, unless they were all but
        sure: a wrong guess of yes would spend the whole batch on one rival.
        """
        posterior, is_open, chosen = self, is_open.copy(), []
        for _ in range(min(n, is_open.sum())):
            row = posterior._best_question(np.flatnonzero(is_open), size)
            chosen.append(row)
            is_open[row] = False
            counts, positives = (values.copy() for values in posterior._answers)
            counts[row] += 1
            positives[row] += posterior.scores[row] > _SAFE_TO_ASSUME
            posterior = Posterior(self._belief, Answers(counts, positives))
        return np.array(chosen, dtype=np.intp)

    def _best_question(self, rows: IndexArray, size: int) -> int:
        rows = rows[np.argsort(-self.scores[rows], kind="stable")][: max(3 * size, 50)]
        rows = rows[:: max(1, len(rows) // _N_CANDIDATES)]
        between = (self._means - self.scores[:, None]) * np.sqrt(self.weights)
        known = self._to_answered @ cho_solve(self._factor, self._to_answered[rows].T)
        covariances = self._belief.kernel(rows) - known + between @ between[rows].T
        variances = covariances[rows, np.arange(len(rows))] + _NOISE
        chances = self.scores.clip(0.01, 0.99)
        # The variance that an answer removes, from the rows that are still in doubt.
        gains = (chances * (1 - chances)) @ covariances**2 / variances
        return int(rows[np.argmax(gains * chances[rows])])
