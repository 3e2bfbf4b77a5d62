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
from skpuot._storage import stored
from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    row_blocks,
    row_bytes,
)
from skpuot.pu._gw._problem import SearchProblem
from skpuot.pu._gw._rule import SharedTerm
from skpuot.pu._gw._search import Start

_KERNEL_STEPS = 20
_N_CANDIDATES = 100
# What a bridge or a near P leaves to the other components lets answers overrule it.
LEADING_WEIGHT = 0.99


class Component(NamedTuple):
    """A candidate group, each sampled row's chance if it is right, and its weight."""

    start: Start
    chances: FloatArray
    weight: float


@stored("SampleAnswers")
class SampleAnswers(NamedTuple):
    """For each review, the sampled row that it speaks for, and whether it said yes.

    `shifts` say how much likelier the reviewed row itself was than that one.
    """

    rows: IndexArray
    labels: BoolArray
    shifts: FloatArray


def read_answers(problem: SearchProblem, term: SharedTerm | None) -> SampleAnswers:
    """Return the sample's reviews; one outside it speaks for its nearest row."""
    U, reviews = problem.sources.unlabeled, problem.reviews
    inside = np.flatnonzero(reviews[U.sample])
    outside = np.setdiff1d(np.flatnonzero(reviews * U.counts), U.sample)
    reviewed, nearest = [U.sample[inside]], [inside]
    row_size = 24 * len(U.sample) + row_bytes(U.space.X)
    for block in row_blocks(len(outside), row_size):
        distances = U.to_sample(outside[block], slice(None))
        is_near = distances.min(axis=1) < U.cap / U.unit
        reviewed.append(outside[block][is_near])
        nearest.append(distances.argmin(axis=1)[is_near])
    rows, places = np.concatenate(reviewed), np.concatenate(nearest)
    shifts, shared = np.zeros(len(rows)), problem.sources.shared
    if term and shared is not None and len(rows):
        shifts = term(term.own[places], shared[rows])
        shifts -= term(term.own[places], shared[U.sample[places]])
    return SampleAnswers(places, reviews[rows] > 0, shifts)


@stored("Mixture")
@dataclass(frozen=True)
class Mixture:
    """The model of the labels before any review.

    `means` has a column for each component, and `weights` sum to one. `diagonal` is the
    mean of the diffusion kernel's diagonal. A row's label has a `variance` around its
    component's mean, and `noise` around what its neighbours suggest.
    """

    means: FloatArray
    weights: FloatArray
    walk: Matrix
    degrees: FloatArray
    diagonal: float
    n_steps: int = _KERNEL_STEPS
    variance: float = 0.04
    noise: float = 0.015

    @classmethod
    def on(cls, graph: NeighborGraph, components: list[Component]) -> Self:
        """Give what the weights lack of one to a component that prefers no row."""
        _, means, weights = zip(*components, strict=True)
        n_rows = len(graph.degrees)
        # The sample is shuffled, so its first rows stand for all.
        returns = diffuse(graph.walk, np.eye(n_rows, _N_CANDIDATES), _KERNEL_STEPS)
        return cls(
            np.column_stack([*means, np.full(n_rows, graph.size / n_rows)]),
            np.append(weights, max(1 - sum(weights), 0)),
            graph.walk,
            graph.degrees,
            float(np.mean(returns.diagonal() / graph.degrees[:_N_CANDIDATES])),
        )

    def kernel(self, rows: IndexArray) -> FloatArray:
        """Return the covariances between all rows and some."""
        sources = np.zeros((len(self.degrees), len(rows)))
        sources[rows, np.arange(len(rows))] = 1 / self.degrees[rows]
        return diffuse(self.walk, sources, self.n_steps) * (
            self.variance / self.diagonal
        )


class LabelPosterior:
    """The components' `weights` and the rows' expected labels, given some answers.

    The `scores` can lie a little outside [0, 1].
    """

    def __init__(self, mixture: Mixture, answers: SampleAnswers) -> None:
        self._mixture, self.answers = mixture, answers
        rows, self._places, counts = np.unique(
            answers.rows, return_inverse=True, return_counts=True
        )
        self._labels = (
            np.bincount(self._places, answers.labels - answers.shifts) / counts
        )
        self._to_answered = mixture.kernel(rows)
        self._factor = cho_factor(
            self._to_answered[rows] + np.diag(mixture.noise / counts)
        )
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
            posterior = LabelPosterior(self._mixture, SampleAnswers(*answers))
        return np.array(chosen, dtype=np.intp)

    def _best_question(self, rows: IndexArray) -> int:
        rows = rows[np.argsort(-self.scores[rows], kind="stable")]
        rows = rows[:: max(1, len(rows) // _N_CANDIDATES)]
        known = self._to_answered @ cho_solve(self._factor, self._to_answered[rows].T)
        covariances = self._mixture.kernel(rows) - known
        variances = covariances[rows, np.arange(len(rows))] + self._mixture.noise
        # The variance that an answer removes from all rows.
        gains = (covariances**2).sum(axis=0) / variances
        return int(rows[np.argmax(gains * self.scores[rows].clip(0.01, 0.99))])
