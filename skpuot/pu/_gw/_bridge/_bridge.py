"""What a fit keeps of its bridge: any pool row's probability, and its distance to P."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import normalize

from skpuot._utils import FloatArray, IndexArray, Matrix
from skpuot.pu._gw._bridge._embedding import Embedding
from skpuot.pu._gw._out_of_sample import blend, score_rows
from skpuot.pu._gw._space import Space
from skpuot.pu._inference import positive_probability


@dataclass(frozen=True)
class Bridge:
    """A fitted estimator keeps these fields.

    A row's evidence is the log-odds that `model` gives its shared columns, plus the
    `own_evidence` of the nearest `anchors`. `curve` turns that into a probability, and
    `means` are the anchors' probabilities. `positives` holds P in the coordinates of
    two `embeddings`, of the pool's own and shared columns; either may be None.
    """

    model: Any
    anchors: Matrix
    unit: float
    own_evidence: FloatArray
    curve: FloatArray
    means: FloatArray
    embeddings: list[dict[str, Any] | None]
    positives: FloatArray

    def probabilities(
        self, space: Space, shared: Matrix, rows: IndexArray, n_jobs: int | None = None
    ) -> FloatArray:
        """Score rows that have shared columns, before any review."""
        rule = partial(_blend_in_unit, values=self.own_evidence, unit=self.unit)
        evidence = score_rows(space, rows, self.anchors, rule, n_jobs)
        evidence += log_odds(self.model, shared[rows])
        return positive_probability(evidence, self.curve)

    def distances(
        self, space: Space, shared: Matrix, rows: IndexArray, columns: IndexArray
    ) -> FloatArray:
        """Return the distances, at most 2, from rows of the pool to rows of P."""
        spaces = space, Space(shared, "euclidean", {})
        parts = [
            Embedding(**fields).transform(each, rows)
            for fields, each in zip(self.embeddings, spaces, strict=True)
            if fields is not None
        ]
        pool = normalize(np.hstack(parts))
        return euclidean_distances(pool, normalize(self.positives[columns]))


def log_odds(model: Any, rows: Matrix) -> FloatArray:
    """Return a classifier's log-odds, which are finite."""
    return logit(model.predict_proba(rows)[:, 1].clip(1e-12, 1 - 1e-12))


def _blend_in_unit(
    distances: FloatArray, values: FloatArray, unit: float
) -> FloatArray:
    return blend(distances / unit, values)
