"""A reward for each kind, as new rows meet it."""

from dataclasses import dataclass, field

import numpy as np
from sklearn import config_context
from sklearn.ensemble import ExtraTreesRegressor

from skpuot._storage import stored
from skpuot._utils import (
    FloatArray,
    IndexArray,
    Matrix,
    Workers,
    load_rows,
    row_blocks,
    row_bytes,
)
from skpuot.ranking import Blend, TrainingSet, Views

_N_TREES, _VOTE_FLOOR = 12, 0.02
# What the kernels and the trees hold for one row.
_WORKING_BYTES = 16_000


@stored("KindVotes")
@dataclass(frozen=True)
class KindVotes:
    """Trees that tell the kinds apart. They have seen P alone, less one fold each."""

    forests: list[ExtraTreesRegressor]
    floor: float

    def by_fold(self, views: Views) -> FloatArray:
        """Return each forest's share of votes for each row and kind."""
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return np.array([x.predict(views.scaled) for x in self.forests])

    def log(self, votes: FloatArray) -> FloatArray:
        """Return the logarithm of some votes, which a floor keeps from ruling out."""
        return np.log(votes + self.floor)


def fit_votes(training: TrainingSet, weights: FloatArray, seed: int) -> KindVotes:
    """Learn each kind's `weights` without each fold, unless all of them lie in it."""
    kinds, rows = weights.nonzero()
    points, forests = training.views.scaled[rows], []
    # The same splits as a classifier's, which would warn of kinds with one example.
    targets = np.eye(len(weights))[kinds]
    for fold in range(training.folds.n_folds):
        is_kept = training.folds.of_row[rows] != fold
        is_kept |= ~np.isin(kinds, kinds[is_kept])
        state = np.random.default_rng([seed, fold]).integers(2**31)
        forest = ExtraTreesRegressor(_N_TREES, max_features="sqrt", random_state=state)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            forests.append(forest.fit(points[is_kept], targets[is_kept]))
    return KindVotes(forests, _VOTE_FLOOR)


@stored("KindScores")
@dataclass(frozen=True)
class KindScores:
    """A multiple of a `common` score, one of the votes, and each kind's `own` blend."""

    common: Blend
    of_common: float
    votes: KindVotes | None = None
    of_votes: float = 0.0
    own: list[Blend] = field(default_factory=list)

    def score(self, X: Matrix, rows: IndexArray, n_jobs: int | None) -> FloatArray:
        """Score some rows of X for each kind, in blocks."""
        scores = self.common.score(X, rows, n_jobs)[:, None] * self.of_common
        blocks = row_blocks(len(rows), 4 * row_bytes(X) + _WORKING_BYTES)
        if self.own and len(rows):
            workers = Workers(self._score_apart, n_jobs if len(blocks) > 1 else 1)
            parts = workers.map((load_rows(X, rows[block]),) for block in blocks)
            scores = scores + np.vstack(list(parts))
        return scores

    def _score_apart(self, X: Matrix) -> FloatArray:
        assert self.votes is not None
        # One set of views, so that the kernel is evaluated once for all kinds.
        views = Views(self.common.scaling, X)
        own = [sum(term(views) for term in x.terms) + x.intercept for x in self.own]
        votes = self.votes.log(self.votes.by_fold(views).mean(axis=0))
        return np.column_stack(own) + self.of_votes * votes
