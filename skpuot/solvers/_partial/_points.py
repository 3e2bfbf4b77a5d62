"""Exact partial transport between two clouds, with no cost matrix in memory."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_array

from skpuot._utils import (
    FloatArray,
    Matrix,
    check_memory,
    check_weights,
    column_names,
    fit_metric_params,
)
from skpuot.solvers._exact import TransportResult, check_mass
from skpuot.solvers._partial._certified import solve_certified
from skpuot.solvers._sparse import make_cost

_BYTES_PER_POINT = 2500


def partial_wasserstein_points(
    X: ArrayLike,
    Y: ArrayLike,
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    *,
    mass: float,
    metric: str | Callable[..., float] = "euclidean",
    n_jobs: int | None = None,
) -> TransportResult:
    """Move a given mass from one cloud of points to another at the least cost, exactly.

    This solves the problem of `partial_wasserstein` for the distances between the rows
    of `X` and of `Y`. Their matrix is held only if it is small, so memory grows with
    the number of points and not with the number of pairs.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n, n_features)
        The sources.
    Y : {array-like, sparse matrix} of shape (m, n_features)
        The targets.
    a : array-like of shape (n,), default=None
        Non-negative weights of the sources. `None` is even weights that sum to one.
    b : array-like of shape (m,), default=None
        Likewise for the targets. The totals need not agree.
    mass : float
        Mass to move, in ``(0, min(sum(a), sum(b))]``.
    metric : str or callable, default="euclidean"
        The cost of moving a unit of mass: any metric of
        :func:`sklearn.metrics.pairwise_distances` but "precomputed". "seuclidean" and
        "mahalanobis" take their scales from the rows of `X` and `Y` together.
    n_jobs : int, default=None
        Threads that compute the distances. `None` is one, and -1 is all cores.

    Returns
    -------
    TransportResult
        With a sparse `plan`, `cost`, `duals`, `mass_dual` and `gap`.

    Examples
    --------
    >>> from skpuot.solvers import partial_wasserstein_points
    >>> result = partial_wasserstein_points([[0], [10]], [[1], [50]], mass=0.5)
    >>> result.plan.toarray()
    array([[0.5, 0. ],
           [0. , 0. ]])
    >>> result.cost
    0.5
    """
    if not (callable(metric) or isinstance(metric, str)) or metric == "precomputed":
        raise ValueError(
            f"metric must be the name of a distance or a callable; got {metric!r}. "
            "For a matrix of costs, use partial_wasserstein."
        )
    X, Y = _check_clouds(X, Y, allow_nan=metric == "nan_euclidean")
    n, m = X.shape[0], Y.shape[0]
    a, b = _weights(a, "a", n), _weights(b, "b", m)
    mass = check_mass(mass, a, b)
    if n + m > 10_000:  # Asking the system costs as much as a small solve.
        check_memory(
            _BYTES_PER_POINT * (n + m),
            what=f"Exact transport between {n:,} and {m:,} points",
            advice="Use a sample of each cloud.",
        )
    is_sparse = sparse.issparse(X) or sparse.issparse(Y)
    both = (
        sparse.vstack([sparse.csr_array(X), sparse.csr_array(Y)])
        if is_sparse
        else np.vstack([X, Y])
    )
    cost = make_cost(X, Y, metric, **fit_metric_params(metric, None, both))
    return solve_certified(a, b, cost, mass, n_jobs)


def _check_clouds(
    X: ArrayLike, Y: ArrayLike, *, allow_nan: bool
) -> tuple[Matrix, Matrix]:
    of_x, of_y = column_names(X, 0), column_names(Y, 0)
    shared = set(of_x) & set(of_y)
    if moved := [x for x, y in zip(of_x, of_y, strict=False) if x != y and x in shared]:
        raise ValueError(
            f"Column {moved[0]!r} is in different places in X and in Y, and columns "
            "are compared by position. Pass Y[list(X.columns)]."
        )
    sources, targets = (
        check_array(
            cloud,
            accept_sparse="csr",
            dtype=np.float64,
            order="C",
            ensure_all_finite="allow-nan" if allow_nan else True,
            input_name=name,
        )
        for cloud, name in ((X, "X"), (Y, "Y"))
    )
    if sources.shape[1] != targets.shape[1]:
        raise ValueError(
            f"X has {sources.shape[1]} columns and Y has {targets.shape[1]}; they must "
            "agree. Between different spaces, use partial_gromov_wasserstein."
        )
    return sources, targets


def _weights(given: ArrayLike | None, name: str, size: int) -> FloatArray:
    if given is None:
        return np.full(size, 1 / size)
    return check_weights(given, name, size=size)
