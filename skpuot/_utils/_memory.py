"""Keep a value for each training row, such as the score that it got when held out.

Rows are known by a few random projections, which rounding barely moves.
"""

import numpy as np
from scipy import sparse
from sklearn.neighbors import KDTree
from sklearn.utils import Bunch

from skpuot._utils._validation import FloatArray, Matrix

_N_PROJECTIONS = 3
# In usual differences between two rows' values.
_TOLERANCE = 1e-5


def remember(X: Matrix, values: FloatArray) -> Bunch:
    """Store a value for each float64 row."""
    X = _without_gaps(X)
    steps = sparse.coo_array(abs(X[1:] - X[:-1]))
    counts = np.bincount(steps.col, minlength=X.shape[1])
    logs = np.bincount(steps.col, np.log(steps.data), X.shape[1])
    # Geometric means, which one far row cannot inflate.
    usual = logs.sum() / counts.sum() if counts.any() else np.log(abs(X).max() or 1)
    seen = np.flatnonzero(counts)
    memory = Bunch(seen=seen, units=np.exp(logs[seen] / counts[seen]))
    memory.usual_unit, memory.stored = np.exp(usual), values
    memory.rows = KDTree(_project(X, memory))
    return memory


def recall(memory: Bunch, X: Matrix) -> FloatArray:
    """Return each row's stored value, or NaN if the row is new."""
    distances, nearest = memory.rows.query(_project(_without_gaps(X), memory))
    return np.where(distances <= _TOLERANCE, memory.stored[nearest], np.nan)[:, 0]


def _project(X: Matrix, memory: Bunch) -> FloatArray:
    units = np.full((X.shape[1], 1), memory.usual_unit)
    units[memory.seen, 0] = memory.units
    # NumPy keeps RandomState's stream fixed for ever, so it need not be stored.
    directions = np.random.RandomState(0).normal(size=(len(units), _N_PROJECTIONS))
    return (X @ (directions / units)).clip(-1e100, 1e100)


def _without_gaps(X: Matrix) -> Matrix:
    if not sparse.issparse(X):
        return np.nan_to_num(X) if np.isnan(X).any() else X
    return sparse.csr_array((np.nan_to_num(X.data), X.indices, X.indptr), X.shape)
