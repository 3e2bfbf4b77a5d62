"""A fitted ranking as new rows meet it: a weighted sum of the learners' scores."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from sklearn import config_context
from tqdm.auto import tqdm

from skpuot._storage import stored
from skpuot._utils import (
    FloatArray,
    IndexArray,
    Matrix,
    Partitions,
    Workers,
    load_rows,
    row_blocks,
    row_bytes,
)
from skpuot.ranking._learners import Model
from skpuot.ranking._rows import Scaling, Views
from skpuot.ranking._weights import RankScale

# What the kernels and the trees hold for one row.
_WORKING_BYTES = 32_000


@stored("Term")
@dataclass(frozen=True)
class Term:
    """One learner: the mean score of its models, as a rank if it has a `scale`."""

    models: list[Model]
    weight: float
    scale: RankScale | None = None
    ceiling: float = np.inf

    def __call__(self, views: Views) -> FloatArray:
        scores = np.mean([model(views) for model in self.models], axis=0)
        if self.scale is not None:
            scores = self.scale(scores)
        return self.weight * scores.clip(max=self.ceiling)


@stored("Blend")
@dataclass(frozen=True)
class Blend:
    """Scores each row alone."""

    scaling: Scaling
    terms: list[Term]
    intercept: float = 0.0

    def score(
        self, X: Matrix, rows: IndexArray, n_jobs: int | None, verbose: int = 0
    ) -> FloatArray:
        """Score some rows of X, in blocks."""
        if isinstance(X, Partitions) and len(rows):
            return X.map(partial(self.score, n_jobs=1), rows, title="Scoring")
        blocks = row_blocks(len(rows), 4 * row_bytes(X) + _WORKING_BYTES)
        workers = Workers(_score_block, n_jobs if len(blocks) > 1 else 1, blend=self)
        scores = workers.map((load_rows(X, rows[block]),) for block in blocks)
        if verbose and blocks:
            scores = tqdm(scores, "Scoring", len(blocks))
        return np.concatenate([np.empty(0), *scores])

    def minus(self, shift: float) -> Self:
        """Return the blend whose scores are lower by `shift`."""
        return replace(self, intercept=self.intercept - shift)

    def times(self, factor: float) -> Self:
        """Return the blend whose scores are `factor` times these."""
        terms = [replace(term, weight=factor * term.weight) for term in self.terms]
        return replace(self, terms=terms, intercept=factor * self.intercept)


def _score_block(X: Matrix, blend: Blend) -> FloatArray:
    views = Views(blend.scaling, X)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return np.sum([term(views) for term in blend.terms], axis=0) + blend.intercept
