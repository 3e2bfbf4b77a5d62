"""Which sampled rows are positive: a mixture of Gaussian processes on U's graph.

Each candidate group of rows is the mean of one component, and all have the graph's
diffusion kernel as their covariance. So the first answers move weight between the
components, and later ones redraw the winner's border. No step of this looks at P.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

from skpuot._graph import NeighborGraph, diffuse
from skpuot._utils import BoolArray, FloatArray, IndexArray, Matrix

_KERNEL_STEPS = 20
# Of a row's label: around its component's mean, and around what its neighbours suggest.
_VARIANCE, _NOISE = 0.04, 0.015
_N_CANDIDATES = 100


class Answers(NamedTuple):
    """For each review, the sampled row that it speaks for, and whether it said yes.

    `shifts` say how much likelier the reviewed row itself was than that one.
    """

    rows: IndexArray
    labels: BoolArray
    shifts: FloatArray


@dataclass(frozen=True)
class Mixture:
    """The model of the labels before any review. A fitted estimator keeps its fields.

    `means` has a column for each component, and `weights` sum to one. `diagonal` is the
    mean of the diffusion kernel's diagonal.
    """

    means: FloatArray
    weights: FloatArray
    walk: Matrix
    degrees: FloatArray
    diagonal: float

    @classmethod
    def on(cls, graph: NeighborGraph, means: FloatArray, weights: FloatArray) -> Self:
        """Give what `weights` lack of one to a component that prefers no row."""
        n_rows = len(means)
        # The sample is shuffled, so its first rows stand for all.
        returns = diffuse(graph.walk, np.eye(n_rows, _N_CANDIDATES), _KERNEL_STEPS)
        return cls(
            np.column_stack([means, np.full(n_rows, graph.size / n_rows)]),
            np.append(weights, max(1 - weights.sum(), 0)),
            graph.walk,
            graph.degrees,
            float(np.mean(returns.diagonal() / graph.degrees[:_N_CANDIDATES])),
        )

    def kernel(self, rows: IndexArray) -> FloatArray:
        """Return the covariances between all rows and some."""
        sources = np.zeros((len(self.degrees), len(rows)))
        sources[rows, np.arange(len(rows))] = 1 / self.degrees[rows]
        return diffuse(self.walk, sources, _KERNEL_STEPS) * (_VARIANCE / self.diagonal)


class Posterior:
    """The components' `weights` and the rows' expected labels, given some answers.

    The `scores` can lie a little outside [0, 1].
    """

    def __init__(self, mixture: Mixture, answers: Answers) -> None:
        self._mixture, self.answers = mixture, answers
        rows, self._places, counts = np.unique(
            answers.rows, return_inverse=True, return_counts=True
        )
        self._labels = (
            np.bincount(self._places, answers.labels - answers.shifts) / counts
        )
        self._to_answered = mixture.kernel(rows)
        self._factor = cho_factor(self._to_answered[rows] + np.diag(_NOISE / counts))
        errors = self._labels[:, None] - mixture.means[rows]
        self._duals = cho_solve(self._factor, errors)
        log_likelihoods = -(errors * self._duals).sum(axis=0) / 2
        self._log_weights = np.log(mixture.weights + 1e-300) + log_likelihoods
        self.weights = softmax(self._log_weights)
        means = mixture.means + self._to_answered @ self._duals
        self.scores = (means @ self.weights).round(9)

    def held_out_scores(self) -> FloatArray:
        """Return each reviewed row's score, given the answers for other rows alone."""
        inverse = cho_solve(self._factor, np.eye(len(self._labels)))
        errors = self._duals / inverse.diagonal()[:, None]
        weights = softmax(self._log_weights + errors * self._duals / 2, axis=1)
        scores = self._labels - (weights * errors).sum(axis=1)
        return scores[self._places] + self.answers.shifts

    def most_informative(self, is_open: BoolArray, n: int) -> IndexArray:
        """Return up to `n` open rows that are likely positive and say much of others.

        Each is chosen as if those before it had been refuted: a wrong guess of yes
        would spend the whole batch on one component.
        """
        posterior, is_open, chosen = self, is_open.copy(), []
        for _ in range(min(n, is_open.sum())):
            row = posterior._best_question(np.flatnonzero(is_open))
            chosen.append(row)
            is_open[row] = False
            answers = map(np.append, posterior.answers, (row, False, 0.0))
            posterior = Posterior(self._mixture, Answers(*answers))
        return np.array(chosen, dtype=np.intp)

    def _best_question(self, rows: IndexArray) -> int:
        rows = rows[np.argsort(-self.scores[rows], kind="stable")]
        rows = rows[:: max(1, len(rows) // _N_CANDIDATES)]
        known = self._to_answered @ cho_solve(self._factor, self._to_answered[rows].T)
        covariances = self._mixture.kernel(rows) - known
        variances = covariances[rows, np.arange(len(rows))] + _NOISE
        # The variance that an answer removes from all rows.
        gains = (covariances**2).sum(axis=0) / variances
        return int(rows[np.argmax(gains * self.scores[rows].clip(0.01, 0.99))])
