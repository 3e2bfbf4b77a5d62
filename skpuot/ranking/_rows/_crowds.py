"""Means that stand in for rows of U, since a stored model must hold none of them."""

from functools import reduce

import numpy as np
from scipy import sparse

from skpuot._utils import Matrix

CROWD_SIZE = 5


def crowd_means(X: Matrix) -> Matrix:
    """Return the mean of each crowd of successive rows, and drop the rows left over.

    Each column's highest and lowest value are left out. Otherwise a far row would show
    through the mean, and so would the words that only one document has.
    """
    stop = X.shape[0] // CROWD_SIZE * CROWD_SIZE
    members = [X[place:stop:CROWD_SIZE] for place in range(CROWD_SIZE)]
    kind = sparse.csr_array if sparse.issparse(X) else np
    low, high = reduce(kind.minimum, members), reduce(kind.maximum, members)
    return low + (sum(rows - low for rows in members) - (high - low)) / (CROWD_SIZE - 2)
