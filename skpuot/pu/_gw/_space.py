"""Distances within one feature space."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from skpuot._utils import FloatArray, IndexArray, Matrix, load_rows, metric_distances
from skpuot.pu._gw._tables import check_numbers


@dataclass(frozen=True)
class Space:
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


def check_positives(positives: Any, metric: object) -> Matrix:
    """Validate P given in a space of its own."""
    finite = "allow-nan" if metric == "nan_euclidean" else True
    P = check_numbers(positives, "positives", ensure_all_finite=finite)
    if metric == "precomputed" and P.shape[0] != P.shape[1]:
        raise ValueError(
            "With metric='precomputed', positives must be the square matrix of "
            f"their distances; got shape {P.shape}."
        )
    return P


def check_same_features(positives: Any, space: Space, names: Any) -> None:
    """Refuse positives that cannot be compared with the rows of `space`."""
    columns = getattr(positives, "columns", None)
    is_renamed = names is not None and columns is not None and [*columns] != [*names]
    is_resized = np.shape(positives)[1] != space.X.shape[1]
    if space.metric == "precomputed" or is_resized or is_renamed:
        raise ValueError(
            "fuse and init='partial_w' compare rows of X with rows of positives, so "
            "both need the same features in the same order. Or stack them in X."
        )
