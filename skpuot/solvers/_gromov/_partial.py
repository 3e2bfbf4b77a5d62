"""Partial Gromov-Wasserstein: match two spaces that share no distance."""

import warnings

from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from skpuot._utils import (
    FloatArray,
    check_flag,
    check_floats,
    check_integer,
    check_memory,
    check_real,
    check_weights,
)
from skpuot.solvers._exact import check_mass
from skpuot.solvers._gromov._descent import GromovProblem, GromovResult, descend


def partial_gromov_wasserstein(
    a: ArrayLike,
    b: ArrayLike,
    Ca: ArrayLike,
    Cb: ArrayLike,
    *,
    mass: float,
    cost: ArrayLike | None = None,
    fuse: float = 0.0,
    rescale: bool = False,
    init: ArrayLike | None = None,
    max_iter: int = 1000,
    tol: float = 1e-4,
) -> GromovResult:
    """Match a given mass of two spaces so that distances are best preserved.

    Minimises the sum of ``(Ca[i, k] - Cb[j, l])**2 * plan[i, j] * plan[k, l]`` over
    non-negative plans of total `mass` whose row sums are at most `a` and whose column
    sums are at most `b`, by Frank-Wolfe with exact line search (Chapel, Alaya and
    Gasso, 2020). The loss is not convex, so the result depends on `init`.

    Parameters
    ----------
    a : array-like of shape (n,)
        Non-negative weights of the first space's points.
    b : array-like of shape (m,)
        Non-negative weights of the second's. The totals need not agree.
    Ca : array-like of shape (n, n)
        Distances, or any other relation, within the first space. It need not be
        symmetric.
    Cb : array-like of shape (m, m)
        The same within the second space.
    mass : float
        Mass to match, in ``(0, min(sum(a), sum(b))]``.
    cost : array-like of shape (n, m), default=None
        Direct costs between the spaces, for the fused form.
    fuse : float, default=0.0
        In [0, 1]. The objective is ``(1 - fuse) * loss + fuse * (plan * cost).sum()``.
    rescale : bool, default=False
        Also fit a factor on `Ca`, for spaces whose units are unrelated. The loss is
        then in the units of `Cb`.
    init : {array-like, sparse matrix} of shape (n, m), default=None
        A feasible plan to start from. `None` is the outer product of `a` and `b`.
    max_iter : int, default=1000
        Most Frank-Wolfe steps. Reaching it gives a ``ConvergenceWarning``.
    tol : float, default=1e-4
        Stop when the Frank-Wolfe gap is at most this share of the objective.

    Returns
    -------
    GromovResult
        With `plan`, `cost`, `gap`, `history`, `n_iter`, `converged` and `scale`.

    Examples
    --------
    Find the spacing 0, 1, 3 among four points on another line:

    >>> import numpy as np
    >>> from skpuot.solvers import partial_gromov_wasserstein
    >>> x, y = np.array([13, 12, 10, 19]), np.array([0, 1, 3])
    >>> Ca, Cb = abs(x[:, None] - x), abs(y[:, None] - y)
    >>> result = partial_gromov_wasserstein(np.ones(4), np.ones(3), Ca, Cb, mass=3)
    >>> x[result.plan.argmax(axis=0)], result.cost
    (array([13, 12, 10]), 0.0)
    """
    a, b = check_weights(a, "a"), check_weights(b, "b")
    mass = check_mass(mass, a, b)
    n, m = len(a), len(b)
    check_gromov_memory(n, m, advice="Use fewer points, or PartialGWPU, which samples.")
    fuse = check_real(fuse, "fuse", low=0, high=1)
    if cost is None and fuse > 0:
        raise ValueError(f"fuse={fuse:g} weighs a direct cost, but cost is None.")
    problem = GromovProblem(
        a,
        b,
        _check_matrix(Ca, "Ca", (n, n)),
        _check_matrix(Cb, "Cb", (m, m)),
        mass,
        None if cost is None else _check_matrix(cost, "cost", (n, m)),
        fuse,
        check_flag(rescale, "rescale"),
    )
    result = descend(
        problem,
        problem.outer_product() if init is None else _check_start(init, a, b, mass),
        max_iter=check_integer(max_iter, "max_iter"),
        tol=check_real(tol, "tol", low=0),
    )
    if not result.converged:
        warn_unconverged(result)
    return result


def check_gromov_memory(n: int, m: int, *, advice: str, copies: int = 1) -> None:
    """Refuse spaces whose distances, their squares and the plans would not fit."""
    check_memory(
        copies * (24 * (n**2 + m**2) + 80 * n * m),
        what=f"Gromov-Wasserstein between {n:,} and {m:,} points",
        advice=advice,
    )


def warn_unconverged(result: GromovResult) -> None:
    """Tell the caller's caller that the descent ran out of steps."""
    warnings.warn(
        f"Frank-Wolfe stopped after {result.n_iter} steps with a gap of "
        f"{result.gap:.2g} at a loss of {result.cost:.2g}. Raise max_iter or tol.",
        ConvergenceWarning,
        stacklevel=3,
    )


def _check_matrix(matrix: ArrayLike, name: str, shape: tuple[int, int]) -> FloatArray:
    checked = check_floats(matrix, name, shape)
    if max(checked.max(), -checked.min()) > 1e150:
        raise ValueError(f"{name} holds values whose squares overflow. Rescale it.")
    return checked


def _check_start(
    init: ArrayLike, a: FloatArray, b: FloatArray, mass: float
) -> FloatArray:
    """Return `init` if it is feasible up to the rounding of float32."""
    dense = sparse.csr_array(init).toarray() if sparse.issparse(init) else init
    plan = _check_matrix(dense, "init", (len(a), len(b)))
    slack = 1e-6 * mass
    if plan.min() < 0:
        raise ValueError("init has a negative entry.")
    if abs(plan.sum() - mass) > slack:
        raise ValueError(f"init has a mass of {plan.sum():g}, but mass={mass:g}.")
    for axis, weights, line, name in (1, a, "Row", "a"), (0, b, "Column", "b"):
        excess = plan.sum(axis=axis) - weights
        if excess.max() > slack:
            raise ValueError(
                f"{line} {excess.argmax()} of init exceeds its weight in {name}."
            )
    return plan * (mass / plan.sum())
