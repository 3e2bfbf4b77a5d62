"""All that scoring a new row needs. It holds nothing about the rows of U."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from skpuot._storage import stored
from skpuot._utils import FloatArray, IndexArray, Matrix, Partitions
from skpuot.pu._ground_cost import ground_cost
from skpuot.pu._w._margins import Margins
from skpuot.ranking import Blend
from skpuot.solvers._sparse import Scanner


@stored("Rule")
@dataclass(frozen=True)
class Rule:
    """A row's margin is its reward, plus its gain with the positives, less the cut."""

    metric: Any
    metric_params: dict[str, Any]
    positives: Matrix
    positive_indices: IndexArray
    potentials: FloatArray
    capacities: FloatArray
    counts: FloatArray
    n_partners: tuple[int, int]
    tie_threshold: float
    cut: float
    reward: Blend | None

    def __call__(self, X: Matrix, n_jobs: int | None) -> FloatArray:
        if isinstance(X, Partitions):
            return X.map(partial(self._score, n_jobs=1), title="Scoring")
        return self._score(X, np.arange(X.shape[0]), n_jobs)

    def _score(self, X: Matrix, rows: IndexArray, n_jobs: int | None) -> FloatArray:
        rewards = np.zeros(len(rows))
        if self.reward is not None:
            rewards = self.reward.score(X, rows, n_jobs)
        return self.with_rewards(X, rows, rewards, n_jobs)

    def with_rewards(
        self, X: Matrix, rows: IndexArray, rewards: FloatArray, n_jobs: int | None
    ) -> FloatArray:
        """Return the margins of some rows whose rewards are at hand."""
        return self._margins(X, n_jobs)(rows, rewards, self.tie_threshold) - self.cut

    def partners(self, X: Matrix, n_jobs: int | None) -> IndexArray:
        """Return the training row of the positive with which each row gains most."""
        columns = self._margins(X, n_jobs).best_partners(np.arange(X.shape[0]))
        return self.positive_indices[columns]

    def _margins(self, X: Matrix, n_jobs: int | None) -> Margins:
        cost = ground_cost(
            X, self.positives, self.positive_indices, self.metric, self.metric_params
        )
        scanner = Scanner(cost, n_jobs)
        return Margins(
            scanner, self.potentials, self.capacities, self.counts, self.n_partners
        )
