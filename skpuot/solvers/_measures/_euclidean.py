"""The Euclidean cost between two sets of points."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils.extmath import row_norms

from skpuot._utils import FloatArray, check_memory, row_blocks

# The cost, the kernel, their product and one temporary.
_BYTES_PER_PAIR = 32
# From this many dimensions on, a matrix product is quicker than differences.
_MANY_DIMENSIONS = 24


def ground_cost(x: FloatArray, y: FloatArray, p: float) -> FloatArray:
    """Return the Euclidean distance ** p between the rows of `x` and of `y`."""
    if len(x) * len(y) > 1e7:  # Asking the system costs as much as a small matrix.
        check_memory(
            _BYTES_PER_PAIR * len(x) * len(y),
            what=f"The cost between {len(x):,} and {len(y):,} points",
            advice="Use fewer bins or words, or a grid with p=2 and a value for reg.",
        )
    if x.shape[1] < _MANY_DIMENSIONS:
        cost = cdist(x, y, "sqeuclidean")
    else:
        norms = row_norms(x, squared=True)[:, None] + row_norms(y, squared=True)
        cost = norms - 2 * (x @ y.T)
        lost = np.flatnonzero(cost <= 1e-4 * norms)  # These kept too few digits.
        for block in row_blocks(len(lost), 24 * x.shape[1]):
            i, j = np.divmod(lost[block], len(y))
            cost[i, j] = row_norms(x[i] - y[j], squared=True)
    if p != 2:
        cost **= p / 2
    return cost


def shrink_factor(n_features: int, dtype: type) -> float:
    """Scaling both squared norms by this outweighs a product's worst rounding error."""
    return 1 - 2 * (n_features + 8) * float(np.finfo(dtype).eps)
