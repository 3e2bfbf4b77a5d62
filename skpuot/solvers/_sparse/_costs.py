"""Ground costs that are read a block of rows at a time, and never stored whole."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from skpuot._utils import FloatArray, IndexArray, Matrix, metric_distances
from skpuot.solvers._measures import shrink_factor
from skpuot.solvers._sparse import _scan_kernels as kernels
from skpuot.solvers._sparse._scan_kernels import Floats

Metric = str | Callable[..., float]
ExactCosts = Callable[[IndexArray, IndexArray], FloatArray]
# Past this, float32's error bound is too loose to rule columns out.
_MAX_FLOAT32_FEATURES = 10_000


class Cost(ABC):
    """The cost from any rows to `n_columns` fixed columns."""

    n_columns: int
    n_features: int = 0
    unit: float = 1.0
    _per_column: tuple[str, ...] = ("points",)

    @abstractmethod
    def evaluate(self, rows: IndexArray) -> tuple[Floats, ExactCosts]:
        """Return lower bounds on a block in `unit`s, and a source of exact entries."""

    def restrict(self, columns: IndexArray) -> Self:
        """Return the cost to some of the columns."""
        restricted = copy(self)
        restricted.n_columns = len(columns)
        for name in self._per_column:
            setattr(restricted, name, getattr(self, name)[columns])
        return restricted


def make_cost(
    X: Matrix, points: Matrix, metric: Metric = "euclidean", **params: Any
) -> Cost:
    """Return the cost from the rows of `X`, which is not copied, to `points`."""
    points = _as_floats(points, is_sparse=sparse.issparse(points))
    if metric in ("euclidean", "l2", "sqeuclidean") and not params:
        kind = _SparseEuclidean if sparse.issparse(points) else _DenseEuclidean
        return kind(X, points, squared=metric == "sqeuclidean")
    return _MetricCost(X, points, metric, params)


class MatrixCost(Cost):
    """A given dense matrix of finite costs, or some of its `columns`."""

    _per_column = ("columns",)

    def __init__(self, matrix: Matrix, columns: IndexArray | None = None) -> None:
        self.matrix = matrix
        self.columns = np.arange(matrix.shape[1]) if columns is None else columns
        self.n_columns = len(self.columns)

    def evaluate(self, rows: IndexArray) -> tuple[Floats, ExactCosts]:
        is_whole = np.array_equal(self.columns, np.arange(self.matrix.shape[1]))
        index = rows if is_whole else np.ix_(rows, self.columns)
        block = np.ascontiguousarray(self.matrix[index], dtype=np.float64)
        return block, lambda i, j: block[i, j]


class _MetricCost(Cost):
    def __init__(
        self, X: Matrix, points: Matrix, metric: Metric, params: dict[str, Any]
    ) -> None:
        self.X, self.points, self.metric, self.params = X, points, metric, params
        self.n_columns, self.n_features = points.shape[0], _row_size(X)

    def evaluate(self, rows: IndexArray) -> tuple[Floats, ExactCosts]:
        block = metric_distances(self.X[rows], self.points, self.metric, self.params)
        block = np.ascontiguousarray(block, dtype=np.float64)
        is_finite = np.isfinite(block).all(axis=1)
        if not is_finite.all():
            raise ValueError(
                f"metric={self.metric!r} gives NaN or infinity between row "
                f"{rows[is_finite.argmin()]} of X and a labeled positive."
            )
        return block, lambda i, j: block[i, j]


class _Euclidean(Cost):
    """Bounds by a matrix product less its rounding error; exact costs by difference."""

    def __init__(self, X: Matrix, points: Matrix, *, squared: bool) -> None:
        self.X, self.points, self.squared = X, points, squared
        self.n_columns, self.n_features = points.shape[0], _row_size(X)

    @abstractmethod
    def _read(self, rows: IndexArray) -> tuple[Matrix, IndexArray]:
        """Return a table of floats, and where the rows lie in it."""

    @abstractmethod
    def _bound_squares(self, table: Matrix, rows: IndexArray) -> Floats: ...

    @abstractmethod
    def _exact_squares(
        self, table: Matrix, i: IndexArray, j: IndexArray, out: FloatArray
    ) -> None: ...

    def evaluate(self, rows: IndexArray) -> tuple[Floats, ExactCosts]:
        table, rows = self._read(rows)

        def exact(i: IndexArray, j: IndexArray) -> FloatArray:
            squares = np.empty(len(i))
            self._exact_squares(table, rows[i], j, squares)
            if not np.isfinite(squares).all():
                raise ValueError("The squared distances overflow float64: rescale X.")
            return squares if self.squared else np.sqrt(squares, out=squares)

        bounds = self._bound_squares(table, rows)
        if not self.squared:
            kernels.take_roots(bounds.reshape(-1))
        return bounds, exact


class _DenseEuclidean(_Euclidean):
    _per_column = ("points", "factors")

    def __init__(self, X: Matrix, points: Matrix, *, squared: bool) -> None:
        super().__init__(X, points, squared=squared)
        n_features = points.shape[1]
        self.dtype = np.float32 if n_features <= _MAX_FLOAT32_FEATURES else np.float64
        self.shrink = shrink_factor(n_features, self.dtype)
        # Medians, so that a far positive spoils no bound but its own.
        sample = points[:: 1 + len(points) // 32]
        self.centre = np.median(sample, axis=0)
        spread = np.median(np.abs(sample - self.centre).max(axis=1))
        self.length = float(spread or np.abs(self.centre).max() or 1)
        _check_length(self.length)
        self.unit = self.length**2 if squared else self.length
        # A feature that all the points share adds only to a row's norm.
        is_varying = (points != self.centre).any(axis=0)
        self.varying = np.flatnonzero(is_varying).astype(np.uint32)
        self.factors = self._augment(points, np.arange(len(points)))
        self.factors[:, :-2] *= -2
        self.factors[:, [-2, -1]] = self.factors[:, [-1, -2]]

    def _read(self, rows: IndexArray) -> tuple[Matrix, IndexArray]:
        X = self.X
        # Any other kind of array would have the kernels compiled once more.
        if type(X) is np.ndarray and X.dtype == np.float64 and X.flags.carray:
            return X, np.asarray(rows, dtype=np.intp)
        return _as_floats(X[rows], is_sparse=False), np.arange(len(rows))

    def _augment(self, table: FloatArray, rows: IndexArray) -> Floats:
        out = np.empty((len(rows), len(self.varying) + 2), self.dtype)
        frame = self.centre, 1 / self.length, self.shrink, self.varying
        kernels.centre_rows(
            table, rows, *frame, np.empty_like(frame[0], out.dtype), out
        )
        return out

    def _bound_squares(self, table: Matrix, rows: IndexArray) -> Floats:
        return self._augment(table, rows) @ self.factors.T

    def _exact_squares(
        self, table: Matrix, i: IndexArray, j: IndexArray, out: FloatArray
    ) -> None:
        kernels.dense_squared_distances(table, self.points, i, j, out)


class _SparseEuclidean(_Euclidean):
    _per_column = ("points", "factors", "norms")

    def __init__(self, X: Matrix, points: Matrix, *, squared: bool) -> None:
        super().__init__(X, points, squared=squared)
        _check_length(np.abs(points.data).max(initial=0) or 1)
        self.shrink = shrink_factor(points.shape[1], np.float64)
        self.factors = sparse.csc_array(-2 * self.points)
        self.norms = self.shrink * row_norms(self.points, squared=True)

    def _read(self, rows: IndexArray) -> tuple[Matrix, IndexArray]:
        return _as_floats(self.X[rows], is_sparse=True), np.arange(len(rows))

    def _bound_squares(self, table: Matrix, rows: IndexArray) -> Floats:
        squares = safe_sparse_dot(table, self.factors.T, dense_output=True)
        squares += self.norms
        squares += self.shrink * row_norms(table, squared=True)[:, None]
        return np.ascontiguousarray(squares)

    def _exact_squares(
        self, table: Matrix, i: IndexArray, j: IndexArray, out: FloatArray
    ) -> None:
        rows, points = ((m.data, m.indices, m.indptr) for m in (table, self.points))
        kernels.sparse_squared_distances(rows, points, i, j, out)


def _check_length(length: float) -> None:
    if not 1e-140 < length < 1e140:
        raise ValueError("The squared distances do not fit float64: rescale X.")


def _row_size(X: Matrix) -> int:
    return 2 * X.nnz // X.shape[0] if sparse.issparse(X) else X.shape[1]


def _as_floats(rows: Matrix, *, is_sparse: bool) -> Matrix:
    if is_sparse:
        rows = sparse.csr_matrix(rows, dtype=np.float64).sorted_indices()
        # Built from its parts it gets 32-bit indices, which some metrics need.
        return sparse.csr_matrix((rows.data, rows.indices, rows.indptr), rows.shape)
    if sparse.issparse(rows):
        rows = rows.toarray()
    return np.ascontiguousarray(rows, dtype=np.float64)
