"""Three views of the rows, for the built-in learners: as given, ranked and scaled.

Distances between the given rows suit images and text. Ranks suit skewed columns. The
scaled view brings columns to one unit but keeps their tails, where rare positives
often lie. No view depends on X's unit or origin.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skpuot._storage import stored
from skpuot._utils import FloatArray, IndexArray, Matrix, column_quantiles
from skpuot.ranking._rows._crowds import crowd_means
from skpuot.ranking._rows._interpolation import interpolate

_MAX_COLUMNS = 1_000
_N_KNOTS = 128
# A column stands out if it varies this many times as much as the 200th one.
_STANDS_OUT, _N_COMMON = 20, 200
_MAX_ROWS = 6_000


@stored("Scaling")
@dataclass(frozen=True)
class Scaling:
    """What turns rows into views. Sparse rows have no `center`.

    The rest is for the busiest `columns`; `ranks` holds some values and their ranks.
    Text has no few columns that tell much, so its other views are a column of zeros.
    """

    center: FloatArray | None
    unit: float
    is_text: bool
    columns: IndexArray
    medians: FloatArray
    ranges: FloatArray
    ranks: list[FloatArray]
    rank_unit: float = 1.0
    # In typical distances. Further out, rounding would spoil all distances.
    far: float = 1e3


class Views:
    """The views of some float64 rows `X`, each computed when it is first used."""

    def __init__(self, scaling: Scaling, X: Matrix) -> None:
        self.scaling, self.X = scaling, X
        self._filled = _fill_gaps(X, scaling.center)
        self.kernels: dict[int, list[FloatArray]] = {}

    def __len__(self) -> int:
        return self.X.shape[0]

    @property
    def is_wide(self) -> bool:
        """Whether there are more columns than the ranked and scaled views take."""
        return self.X.shape[1] > _MAX_COLUMNS

    @cached_property
    def given(self) -> Matrix:
        """All columns, with a typical distance of one."""
        center, unit, far = self.scaling.center, self.scaling.unit, self.scaling.far
        if center is not None:
            return ((_dense(self._filled) - center) / unit).clip(-far, far)
        given = sparse.csr_array(self._filled) / unit
        given.data = given.data.clip(-far, far)
        return given

    @cached_property
    def ranked(self) -> FloatArray:
        """The busiest columns as ranks, with a typical distance of one."""
        columns = np.array(self._busiest().T, order="C")
        for values, knots in zip(columns, self.scaling.ranks, strict=True):
            values[:] = interpolate(values, knots[0], knots[1])
        return np.divide(columns.T, self.scaling.rank_unit, order="C")

    @cached_property
    def scaled(self) -> NDArray[Any]:
        """The busiest columns, as float32, over their usual range, with soft tails."""
        values = self._busiest() - self.scaling.medians
        values *= 2 / self.scaling.ranges
        far = self.scaling.far
        values = values.clip(-far, far, out=values).astype(np.float32, order="C")
        return np.arcsinh(values, out=values) / 2

    @cached_property
    def scaled_by_column(self) -> NDArray[Any]:
        """The transpose of the scaled view, in which each column lies in one piece."""
        return self.scaled.T.copy()

    @cached_property
    def moments(self) -> tuple[FloatArray, FloatArray]:
        """The mean of each given column, and a factor that damps the loud ones.

        A few loud columns, such as numbers beside words, must not drown the others.
        """
        mean, variances = self.given.mean(axis=0), _variances(self.given)
        loud = 20 * np.quantile(variances[variances > 1e-12].tolist() or [1.0], 0.9)
        return mean, loud / variances.clip(min=loud)

    def _busiest(self) -> FloatArray:
        return _dense(self._filled[:, self.scaling.columns])


def fit_scaling(X: Matrix) -> Scaling:
    """Learn the views from shuffled float64 rows."""
    X = X[:_MAX_ROWS]
    center = None if sparse.issparse(X) else _middle(X)
    X = _fill_gaps(X, center)
    is_unusual = X != 0 if center is None else center != X
    n_unusual = np.ravel(is_unusual.sum(axis=0))
    is_text = _is_text(X)
    busiest = np.argsort(-n_unusual, kind="stable")[: 1 if is_text else _MAX_COLUMNS]
    columns = np.sort(busiest[: max(1, np.count_nonzero(n_unusual))])

    values = np.sort(_dense(X[:, columns]), axis=0) * (not is_text)
    knots = values[np.linspace(0, len(values) - 1, _N_KNOTS).round().astype(int)]
    usual, whole = knots[-3] - knots[2], knots[-1] - knots[0]
    ranges = np.select([usual > 0, whole > 0], [usual, whole], np.inf)
    unit, medians = typical_distance(X[:1000]), _middle(values)
    # Columns that rise together would give rows away, were the knots their own values.
    levels = np.vstack([crowd_means(values), medians])
    ranks = [_mid_ranks(column) for column in levels.T]
    scaling = Scaling(center, unit, is_text, columns, medians, ranges, ranks)
    return replace(scaling, rank_unit=typical_distance(Views(scaling, X[:1000]).ranked))


def _middle(X: FloatArray) -> FloatArray:
    """Return about the median of each column, but not the value of any single row."""
    return (column_quantiles(X, 0.45) + column_quantiles(X, 0.55)) / 2


def _is_text(X: Matrix) -> bool:
    """Say whether the columns are many and mostly zero, and none stands out."""
    if X.shape[1] <= _MAX_COLUMNS or (X != 0).sum() > np.prod(X.shape) / 2:
        return False
    variances = np.sort(_variances(X))
    return bool(variances[-1] < _STANDS_OUT * variances[-_N_COMMON])


def _variances(X: Matrix) -> FloatArray:
    return (X**2).mean(axis=0) - X.mean(axis=0) ** 2


def _mid_ranks(column: FloatArray) -> FloatArray:
    """Return some values and their ranks from 0 to 1, so that rare ones count fully."""
    values, counts = np.unique(column, return_counts=True)
    ranks = counts.cumsum() - (counts + counts[0]) / 2
    kept = np.unique(ranks.searchsorted(np.linspace(0, ranks[-1], _N_KNOTS)))
    return np.array([values[kept], ranks[kept] / max(ranks[-1], 1)])


def _fill_gaps(X: Matrix, center: FloatArray | None) -> Matrix:
    """Put the usual value in place of NaN, which `metric="nan_euclidean"` lets in."""
    if not np.isnan(X.data if sparse.issparse(X) else X).any():
        return X
    if center is not None:
        return np.where(np.isnan(_dense(X)), center, _dense(X))
    X = sparse.csr_array(X, copy=True)
    X.data[np.isnan(X.data)] = 0
    return X


def _dense(X: Matrix) -> FloatArray:
    return X.toarray() if sparse.issparse(X) else X


def typical_distance(X: Matrix) -> float:
    """Return the median distance between unequal rows, from a few pairs a row."""
    rows = np.arange(X.shape[0])
    squares = np.concatenate(
        [((X - X[np.roll(rows, shift)]) ** 2).sum(axis=1) for shift in (1, 2, 3)]
    )
    return float(np.sqrt(np.median(squares[squares > 0]))) if squares.any() else 1.0
