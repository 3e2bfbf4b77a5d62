"""Three views of the rows, for the built-in learners: as given, ranked and scaled.

Distances between the given rows suit images and text. Ranks suit skewed columns. The
scaled view brings columns to one unit but keeps their tails, where rare positives
often lie. No view depends on X's unit or origin.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import Bunch

from skpuot._utils import FloatArray, Matrix, column_quantiles

MAX_RANKED_COLUMNS = 1_000
_N_KNOTS = 128
_MAX_ROWS = 6_000
# In typical distances. Further out, rounding would spoil the distances between rows.
_FAR = 1e3


class Views:
    """The views of some float64 rows, each computed when it is first used."""

    def __init__(self, fitted: Bunch, X: Matrix) -> None:
        self.fitted, self._X = fitted, _fill_gaps(X, fitted.center)

    def __len__(self) -> int:
        return self._X.shape[0]

    @cached_property
    def given(self) -> Matrix:
        """All columns, with a typical distance of one."""
        fitted = self.fitted
        if fitted.center is not None:
            return ((_dense(self._X) - fitted.center) / fitted.unit).clip(-_FAR, _FAR)
        given = sparse.csr_array(self._X) / fitted.unit
        given.data = given.data.clip(-_FAR, _FAR)
        return given

    @cached_property
    def ranked(self) -> FloatArray:
        """The busiest columns as ranks, with a typical distance of one."""
        return _ranks(self.fitted, self._X) / self.fitted.rank_unit

    @cached_property
    def scaled(self) -> NDArray[Any]:
        """The busiest columns, as float32, over their usual range, with soft tails."""
        fitted = self.fitted
        values = _dense(self._X[:, fitted.columns]) - fitted.knots[:, _N_KNOTS // 2]
        values *= 2 / fitted.ranges
        values = values.clip(-_FAR, _FAR, out=values).astype(np.float32, order="C")
        return np.arcsinh(values, out=values) / 2


def fit_views(X: Matrix) -> Bunch:
    """Learn the views from shuffled float64 rows."""
    X = X[:_MAX_ROWS]
    center = None if sparse.issparse(X) else column_quantiles(X, 0.5)
    X = _fill_gaps(X, center)
    is_unusual = X != 0 if center is None else center != X
    n_unusual = np.ravel(is_unusual.sum(axis=0))
    busiest = np.argsort(-n_unusual, kind="stable")[:MAX_RANKED_COLUMNS]
    columns = np.sort(busiest[: max(1, np.count_nonzero(n_unusual))])

    values = np.sort(_dense(X[:, columns]), axis=0)
    knots = values[np.linspace(0, len(values) - 1, _N_KNOTS).round().astype(int)].T
    usual, whole = knots[:, -3] - knots[:, 2], knots[:, -1] - knots[:, 0]
    ranges = np.select([usual > 0, whole > 0], [usual, whole], np.inf)
    fitted = Bunch(center=center, columns=columns, knots=knots.copy(), ranges=ranges)
    fitted.unit = typical_distance(X[:1000])
    fitted.rank_unit = typical_distance(_ranks(fitted, X[:1000]))
    return fitted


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


def _ranks(fitted: Bunch, X: Matrix) -> FloatArray:
    """Return mid-ranks, stretched to [0, 1] so that rare values count fully."""
    ranks = np.array(_dense(X[:, fitted.columns]).T, order="C")
    for values, knots in zip(ranks, fitted.knots, strict=True):
        within = np.append(values.clip(knots[0], knots[-1]), knots[[0, -1]])
        counts = knots.searchsorted(within) + knots.searchsorted(within, "right")
        values[:] = (counts[:-2] - counts[-2]) / max(counts[-1] - counts[-2], 1)
    return np.ascontiguousarray(ranks.T)


def typical_distance(X: Matrix) -> float:
    """Return the median distance between unequal rows, from a few pairs a row."""
    rows = np.arange(X.shape[0])
    squares = np.concatenate(
        [((X - X[np.roll(rows, shift)]) ** 2).sum(axis=1) for shift in (1, 2, 3)]
    )
    return float(np.sqrt(np.median(squares[squares > 0]))) if squares.any() else 1.0
