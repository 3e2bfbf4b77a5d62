"""Two views of the rows, for the built-in learners: as given, and as ranks.

Distances between the given rows suit images and text. Ranks suit tables whose columns
are skewed or have unrelated units. Neither view depends on X's unit or origin.
"""

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import Bunch

from skpuot._utils import FloatArray, Matrix

_MAX_RANKED_COLUMNS = 1_000
_N_KNOTS = 128
_GAMMA = 2.0
# In typical distances. Further out, rounding would spoil the distances between rows.
_FAR = 1e3

Views = tuple[Matrix, FloatArray]


def fit_views(X: Matrix) -> Bunch:
    """Learn the views from shuffled float64 rows."""
    is_sparse = sparse.issparse(X)
    center = None if is_sparse else np.quantile(X, 0.5, axis=0, method="lower")
    is_unusual = X != 0 if is_sparse else center != X
    n_unusual = np.ravel(is_unusual.sum(axis=0))
    busiest = np.argsort(-n_unusual, kind="stable")[:_MAX_RANKED_COLUMNS]
    columns = np.sort(busiest[: max(1, np.count_nonzero(n_unusual))])

    values = np.sort(_dense(X[:, columns]), axis=0)
    knots = values[np.linspace(0, len(values) - 1, _N_KNOTS).round().astype(int)].T
    fitted = Bunch(center=center, columns=columns, knots=knots.copy())
    fitted.unit = _typical_distance(X[:1000])
    fitted.rank_unit = _typical_distance(_ranks(fitted, X[:1000]))
    return fitted


def apply_views(fitted: Bunch, X: Matrix) -> Views:
    """Return both views of float64 rows, each with a typical distance of one."""
    if fitted.center is None:
        given = sparse.csr_array(X) / fitted.unit
        given.data = given.data.clip(-_FAR, _FAR)
    else:
        given = ((_dense(X) - fitted.center) / fitted.unit).clip(-_FAR, _FAR)
    return given, _ranks(fitted, X) / fitted.rank_unit


def kernel(rows: Views, landmarks: Views) -> FloatArray:
    """Return the mean of the views' Gaussian kernels, plus one for an intercept."""
    given, ranked = (
        rbf_kernel(a, b, gamma=_GAMMA) for a, b in zip(rows, landmarks, strict=True)
    )
    given += ranked
    given /= 2
    given += 1
    return given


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


def _typical_distance(X: Matrix) -> float:
    """Return the median distance between unequal rows, from a few pairs a row."""
    rows = np.arange(X.shape[0])
    squares = np.concatenate(
        [((X - X[np.roll(rows, shift)]) ** 2).sum(axis=1) for shift in (1, 2, 3)]
    )
    return float(np.sqrt(np.median(squares[squares > 0]))) if squares.any() else 1.0
