"""Ground costs that are read a block of rows at a time, and never stored whole."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from functools import lru_cache
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from skpuot._utils import (
    FloatArray,
    IndexArray,
    Matrix,
    group_equal_rows,
    metric_distances,
    row_blocks,
    row_bytes,
)
from skpuot.solvers._measures import shrink_factor
from skpuot.solvers._sparse import _scan_kernels as kernels
from skpuot.solvers._sparse._scan_kernels import Floats

Metric = str | Callable[..., float]
ExactCosts = Callable[[IndexArray, IndexArray], FloatArray]
# Past this, float32's error bound is too loose to rule columns out.
_MAX_FLOAT32_FEATURES = 10_000
# With fewer features, the matrix product is not where the time goes.
_MANY_FEATURES = 200
# A sketch has this many principal axes, and may miss this share of the spread.
_N_AXES, _OFF_AXES = 6, 0.4
# On a line, these all are the difference.
_LENGTHS = "chebyshev", "cityblock", "l1", "manhattan", "minkowski"


class Cost(ABC):
    """The cost from any rows of `X` to `n_columns` fixed columns."""

    X: Matrix = None
    n_columns: int
    n_features: int = 0
    unit: float = 1.0
    _per_column: tuple[str, ...] = ("points",)

    @abstractmethod
    def evaluate(self, rows: IndexArray) -> tuple[Floats, ExactCosts]:
        """Return lower bounds on a block in `unit`s, and a source of exact entries."""

    def exact_block(self, rows: IndexArray) -> FloatArray:
        """Return a block of exact costs; unless overridden, the bounds are exact."""
        return self.evaluate(rows)[0].astype(np.float64, copy=False)

    def restrict(self, columns: IndexArray) -> Self:
        """Return the cost to some of the columns."""
        restricted = copy(self)
        restricted.n_columns = len(columns)
        for name in self._per_column:
            setattr(restricted, name, getattr(self, name)[columns])
        return restricted

    def over(self, X: Matrix) -> Self:
        """Return the same cost from the rows of another table."""
        moved = copy(self)
        moved.X = X
        return moved

    def overwriting(self) -> "Cost":
        """Return the cost for a caller that is done with each block before the next."""
        return self

    def transposed(self, rows: IndexArray) -> "Cost":
        """Return the cost from the columns to these rows."""
        return _Transposed(self, rows)

    def tuned(self, rows: IndexArray) -> "Cost":
        """Return the cost with the bounds that suit the first of `rows` best."""
        return self

    def positions(self, rows: IndexArray) -> FloatArray | None:
        """Return where the rows and then the columns lie, if it is on a line."""
        return None

    def sketch(self, rows: IndexArray) -> FloatArray | None:
        """Return a few coordinates that nearly place the rows, if so few can."""
        return None

    def equal_rows(self, rows: IndexArray) -> IndexArray:
        """Return a number for each row; rows that share one have the same costs."""
        return rows

    def equal_columns(self, columns: IndexArray) -> IndexArray:
        """Return a number for each column, likewise."""
        return columns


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
        self.X = matrix
        self.columns = np.arange(matrix.shape[1]) if columns is None else columns
        self.n_columns = len(self.columns)

    def evaluate(self, rows: IndexArray) -> tuple[Floats, ExactCosts]:
        if np.array_equal(self.columns, np.arange(self.X.shape[1])):
            block = self.X[rows]
        elif 4 * self.n_columns > self.X.shape[1]:  # Two quick steps beat a slow one.
            block = self.X[rows].take(self.columns, axis=1)
        else:
            block = self.X[np.ix_(rows, self.columns)]
        block = np.ascontiguousarray(block, dtype=np.float64)
        return block, lambda i, j: block[i, j]


class _Transposed(Cost):
    _per_column = ("rows",)

    def __init__(self, cost: Cost, rows: IndexArray) -> None:
        self.cost, self.rows = cost, rows
        self.n_columns, self.n_features = len(rows), cost.n_features
        self.unit = cost.unit

    def evaluate(self, rows: IndexArray) -> tuple[Floats, ExactCosts]:
        block, exact = self.cost.restrict(rows).evaluate(self.rows)
        return np.ascontiguousarray(block.T), lambda i, j: exact(j, i)


class _BetweenPoints(Cost):
    """The cost from the rows of `X` to `points`."""

    def __init__(self, X: Matrix, points: Matrix, *, is_length: bool) -> None:
        self.X, self.points = X, points
        self.n_columns, self.n_features = points.shape[0], int(row_bytes(X) / 8)
        self._is_on_line = is_length and X.shape[1] == 1

    def positions(self, rows: IndexArray) -> FloatArray | None:
        if not self._is_on_line:
            return None
        sides = (_as_floats(x, is_sparse=False) for x in (self.X[rows], self.points))
        return np.append(*sides)

    def sketch(self, rows: IndexArray) -> FloatArray | None:
        if sparse.issparse(self.points):
            return None
        sample = _tamed(self.points[:: 1 + self.n_columns // 48])
        _, spreads, axes = np.linalg.svd(sample - sample.mean(0), full_matrices=False)
        if np.linalg.norm(spreads[_N_AXES:]) > _OFF_AXES * np.linalg.norm(spreads):
            return None
        blocks = row_blocks(len(rows), 8 * self.X.shape[1], max_mib=4)
        tables = (_tamed(self.X[rows[block]]) for block in blocks)
        return np.vstack([table @ axes[:_N_AXES].T for table in tables])

    def equal_rows(self, rows: IndexArray) -> IndexArray:
        return _group_equal(self.X, rows)

    def equal_columns(self, columns: IndexArray) -> IndexArray:
        return _group_equal(self.points, columns)


class _MetricCost(_BetweenPoints):
    def __init__(
        self, X: Matrix, points: Matrix, metric: Metric, params: dict[str, Any]
    ) -> None:
        super().__init__(X, points, is_length=metric in _LENGTHS and not params)
        self.metric, self.params = metric, params

    def evaluate(self, rows: IndexArray) -> tuple[Floats, ExactCosts]:
        block = metric_distances(self.X[rows], self.points, self.metric, self.params)
        block = np.ascontiguousarray(block, dtype=np.float64)
        is_finite = np.isfinite(block).all(axis=1)
        if not is_finite.all():
            raise ValueError(
                f"metric={self.metric!r} gives NaN or infinity between row "
                f"{rows[is_finite.argmin()]} of X and a row that it may move to."
            )
        return block, lambda i, j: block[i, j]


class _Euclidean(_BetweenPoints):
    """Bounds by a matrix product less its rounding error; exact costs by difference."""

    def __init__(self, X: Matrix, points: Matrix, *, squared: bool) -> None:
        super().__init__(X, points, is_length=not squared)
        self.squared = squared

    def transposed(self, rows: IndexArray) -> Cost:
        others = _as_floats(self.X[rows], is_sparse=sparse.issparse(self.points))
        return type(self)(self.points, others, squared=self.squared)

    @abstractmethod
    def _read(self, rows: IndexArray) -> tuple[Matrix, IndexArray]:
        """Return a table of floats, and where the rows lie in it."""

    @abstractmethod
    def _bound_squares(self, table: Matrix, rows: IndexArray) -> Floats: ...

    @abstractmethod
    def _expand_squares(self, table: Matrix) -> tuple[FloatArray, FloatArray]:
        """Return the squares by a product in float64, and the rows' squared norms."""

    @abstractmethod
    def _exact_squares(
        self, table: Matrix, i: IndexArray, j: IndexArray, out: FloatArray
    ) -> None: ...

    def evaluate(self, rows: IndexArray) -> tuple[Floats, ExactCosts]:
        table, rows = self._read(rows)
        bounds = self._bound_squares(table, rows)
        if not self.squared:
            kernels.take_roots(bounds.reshape(-1))
        return bounds, lambda i, j: self._finish(self._squares(table, rows[i], j))

    def exact_block(self, rows: IndexArray) -> FloatArray:
        table, rows = self._read(rows)
        with np.errstate(over="ignore", invalid="ignore"):
            squares, norms = self._expand_squares(table[rows])
        # Between near points the terms cancel, and too few digits are left.
        i, j = np.divmod(
            np.flatnonzero(~(squares > norms[:, None] / 64)), self.n_columns
        )
        squares[i, j] = self._squares(table, rows[i], j)
        return self._finish(squares)

    def _squares(self, table: Matrix, i: IndexArray, j: IndexArray) -> FloatArray:
        squares = np.empty(len(i))
        self._exact_squares(table, i, j, squares)
        return squares

    def _finish(self, squares: FloatArray) -> FloatArray:
        if not squares.max(initial=0) < np.inf:
            raise ValueError("The squared distances overflow float64: rescale X.")
        return squares if self.squared else np.sqrt(squares, out=squares)


class _DenseEuclidean(_Euclidean):
    _per_column = ("points", "factors")

    def __init__(self, X: Matrix, points: Matrix, *, squared: bool) -> None:
        super().__init__(X, points, squared=squared)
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
        self.n_faint = 0
        self._factorise(
            np.float32 if points.shape[1] <= _MAX_FLOAT32_FEATURES else np.float64
        )

    def _factorise(self, dtype: type) -> None:
        self.dtype, self.shrink = dtype, shrink_factor(len(self.centre), dtype)
        self.factors = self._augment(self.points, np.arange(self.n_columns))
        self.factors[:, :-2] *= -2
        self.factors[:, [-2, -1]] = self.factors[:, [-1, -2]]

    def tuned(self, rows: IndexArray) -> Cost:
        tuned, rows = copy(self), rows[:16]
        # Far from the centre, float32's error swamps the distances between neighbours.
        if np.mean(self._tightness(rows) < 0.95) > 0.25:
            tuned._factorise(np.float64)
            return tuned
        if len(self.varying) < _MANY_FEATURES:
            return self
        # The faintest features, like an image's margin, enter only by their norm.
        energies = row_norms(self.factors[:, :-2].T, squared=True)
        order = energies.argsort()
        n_faint = int(energies[order].cumsum().searchsorted(0.007 * energies.sum()))
        if not 0.15 < n_faint / len(order) < 1:
            return self
        tuned.varying = self.varying[
            np.append(order[:n_faint], np.sort(order[n_faint:]))
        ]
        tuned.n_faint = n_faint
        tuned._factorise(self.dtype)
        return self if np.mean(tuned._tightness(rows) < 0.97) > 0.25 else tuned

    def _tightness(self, rows: IndexArray) -> FloatArray:
        """Return for each row the bound on a near column, as a share of its cost."""
        bounds, exact = self.evaluate(rows)
        i, rank = np.arange(len(rows)), min(8, self.n_columns - 1)
        j = bounds.argpartition(rank)[i, rank]
        costs = exact(i, j) / self.unit
        return np.divide(bounds[i, j], costs, out=np.ones(len(i)), where=costs > 0)

    def _read(self, rows: IndexArray) -> tuple[Matrix, IndexArray]:
        X = self.X
        # Any other kind of array would have the kernels compiled once more.
        if type(X) is np.ndarray and X.dtype == np.float64 and X.flags.carray:
            return X, np.asarray(rows, dtype=np.intp)
        return _as_floats(X[rows], is_sparse=False), np.arange(len(rows))

    def _expand_squares(self, table: Matrix) -> tuple[FloatArray, FloatArray]:
        left, right = table - self.centre, self.points - self.centre
        of_left, of_right = (row_norms(x, squared=True) for x in (left, right))
        left, right = (x.take(self.varying, axis=1) for x in (left, right))
        left = np.column_stack([left, of_left, np.ones(len(left))])
        right = np.column_stack([-2 * right, np.ones(len(right)), of_right])
        return left @ right.T, of_left

    def _augment(self, table: FloatArray, rows: IndexArray) -> Floats:
        out: Floats = np.empty((len(rows), len(self.varying) + 2), self.dtype)
        frame = self.centre, 1 / self.length, self.shrink, self.varying
        kernels.centre_rows(
            table, rows, *frame, np.empty_like(frame[0], out.dtype), out
        )
        if not self.n_faint:
            return out
        out[:, self.n_faint - 1] = row_norms(out[:, : self.n_faint])
        return out[:, self.n_faint - 1 :]

    def _bound_squares(self, table: Matrix, rows: IndexArray) -> Floats:
        shape = len(rows), self.n_columns
        return np.matmul(self._augment(table, rows), self.factors.T, self._new(shape))

    def _new(self, shape: tuple[int, int]) -> Floats:
        return np.empty(shape, self.dtype)

    def overwriting(self) -> Cost:
        # Dask's workers give freed memory back, and fresh pages would double the time.
        reusing: Any = copy(self)
        reusing._new = lru_cache(maxsize=1)(self._new)
        return reusing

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
        self.norms = row_norms(self.points, squared=True)

    def _read(self, rows: IndexArray) -> tuple[Matrix, IndexArray]:
        return _as_floats(self.X[rows], is_sparse=True), np.arange(len(rows))

    def _bound_squares(self, table: Matrix, rows: IndexArray) -> Floats:
        return self._expand_squares(table, self.shrink)[0]

    def _expand_squares(
        self, table: Matrix, shrink: float = 1
    ) -> tuple[FloatArray, FloatArray]:
        norms = row_norms(table, squared=True)
        squares = safe_sparse_dot(table, self.factors.T, dense_output=True)
        squares += shrink * self.norms
        squares += shrink * norms[:, None]
        return np.ascontiguousarray(squares), norms

    def _exact_squares(
        self, table: Matrix, i: IndexArray, j: IndexArray, out: FloatArray
    ) -> None:
        rows, points = ((m.data, m.indices, m.indptr) for m in (table, self.points))
        kernels.sparse_squared_distances(rows, points, i, j, out)


def _group_equal(X: Matrix, rows: IndexArray) -> IndexArray:
    # A few features tell most rows apart, at a fraction of the cost of all.
    step = 1 if sparse.issparse(X) else 1 + X.shape[1] // 48
    few = X[:, ::step]
    if 2 * len(rows) < X.shape[0]:
        groups = group_equal_rows(few[rows])[1]
    else:
        groups = group_equal_rows(few)[1][rows]
    alike = np.flatnonzero(np.bincount(groups)[groups] > 1)
    if step > 1 and len(alike):
        groups[alike] = groups.max() + 1 + group_equal_rows(X[rows[alike]])[1]
    return groups


def _tamed(rows: Matrix) -> FloatArray:
    """Return dense rows without gaps, and with squares that fit float64."""
    return np.nan_to_num(_as_floats(rows, is_sparse=False).clip(-1e140, 1e140))


def _check_length(length: float) -> None:
    if not 1e-140 < length < 1e140:
        raise ValueError("The squared distances do not fit float64: rescale X.")


def _as_floats(rows: Matrix, *, is_sparse: bool) -> Matrix:
    if is_sparse:
        rows = sparse.csr_matrix(rows, dtype=np.float64).sorted_indices()
        # Built from its parts it gets 32-bit indices, which some metrics need.
        return sparse.csr_matrix((rows.data, rows.indices, rows.indptr), rows.shape)
    if sparse.issparse(rows):
        rows = rows.toarray()
    return np.ascontiguousarray(rows, dtype=np.float64)
