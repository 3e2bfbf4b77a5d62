"""Distances within one feature space."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import PAIRWISE_BOOLEAN_FUNCTIONS

from skpuot._utils import FloatArray, IndexArray, Matrix, load_rows, metric_distances

_ON_CODES = "hamming", "matching", *PAIRWISE_BOOLEAN_FUNCTIONS


@dataclass(frozen=True)
class MetricSpace:
    """Rows under a metric. If that is "precomputed", `X` holds their distances."""

    X: Matrix
    metric: Any
    params: dict[str, Any]

    def __post_init__(self) -> None:
        if self.metric == "precomputed" and sparse.issparse(self.X):
            raise TypeError(
                "With metric='precomputed', the distances must be dense: the gaps of a "
                "sparse matrix would count as distances of zero."
            )
        if self.metric == "precomputed" and self.X.min() < 0:
            raise ValueError("Negative values in data: distances cannot be negative.")

    def keep(self, rows: IndexArray) -> Matrix:
        """Return what `to_kept` needs to know about some rows."""
        return rows if self.metric == "precomputed" else load_rows(self.X, rows)

    def to_kept(self, rows: IndexArray | slice, kept: Matrix) -> FloatArray:
        """Return the distances from some rows to kept ones, of this X or another."""
        if self.metric == "precomputed":
            return np.asarray(self.X[rows][:, kept], dtype=np.float64)
        block, metric = load_rows(self.X, rows), self.metric
        with np.errstate(over="ignore", invalid="ignore"):
            if metric in ("euclidean", "l2", "sqeuclidean") and not self.params:
                if sparse.issparse(block) or sparse.issparse(kept):
                    block, kept = _centre(*map(sparse.csr_array, (block, kept)))
                distances = metric_distances(block, kept, "euclidean", {})
                distances **= 2 if metric == "sqeuclidean" else 1
            else:
                distances = metric_distances(block, kept, metric, self.params)
        if not (distances < 1e150).all():
            raise ValueError(
                f"metric={self.metric!r} gives distances that are NaN, or too large to "
                "square. Rescale the data, or remove the rows on which it is undefined."
            )
        return distances

    def between(self, rows: IndexArray, columns: IndexArray) -> FloatArray:
        """Return the distances between two lists of rows."""
        return self.to_kept(rows, self.keep(columns))

    def within(self, rows: IndexArray) -> FloatArray:
        """Return the symmetric distances among some rows."""
        distances = self.between(rows, rows)
        distances = (distances + distances.T) / 2
        distances[rows[:, None] == rows] = 0
        return distances

    def keep_means(self, triples: IndexArray) -> Matrix:
        """Return the mean of each three rows; of codes, their median."""
        parts = [self.keep(rows) for rows in triples.T]
        is_sparse = sparse.issparse(parts[0])
        is_whole = callable(self.metric) and not any(
            (part != part.astype(np.int64)).sum() for part in parts
        )
        if is_whole or self.metric in _ON_CODES:
            a, b, c = map(sparse.csr_array, parts)
            medians = a.minimum(b).maximum(a.maximum(b).minimum(c))
            return medians if is_sparse else medians.toarray()
        if is_sparse and self.metric != "nan_euclidean":
            return sum(parts) / 3
        parts = [part.toarray() for part in parts] if is_sparse else parts
        gap = self.params.get("missing_values", np.nan)
        cells = np.ma.masked_equal(np.ma.masked_invalid(parts), gap)
        return cells.mean(axis=0).filled(gap)


def _centre(block: Matrix, kept: Matrix) -> tuple[Matrix, Matrix]:
    """Move sparse rows near zero, since products lose all precision far from it."""
    few = kept[:: 1 + kept.shape[0] // 64]
    # Only a column that is mostly filled has a median, so the rows stay sparse.
    columns, counts = np.unique(few.indices, return_counts=True)
    columns = columns[2 * counts > few.shape[0]]
    medians = np.median(few[:, columns].toarray(), axis=0)
    centre = sparse.csr_array((medians, columns, [0, len(columns)]), (1, few.shape[1]))
    block, kept = (x - centre[np.zeros(x.shape[0], np.intp)] for x in (block, kept))
    return block, kept
