"""The Legendre transform of entropic transport, in closed form."""

from typing import Any

from skpuot._utils import check_real
from skpuot.solvers._entropic._arrays import Backend
from skpuot.solvers._entropic._gibbs import Array, GibbsKernel, safe_log


def legendre_transform(g: Any, b: Any, cost: Any, *, reg: float) -> tuple[Array, Array]:
    """Return ``max_a (g @ a - W(a, b))`` and the histogram `a` that attains it.

    `W` is the `objective` of `sinkhorn`. Unlike `W`, its transform needs no iteration
    (Cuturi and Peyré, 2016), so problems that minimise over `a` are easier in the dual.

    Parameters
    ----------
    g : array-like of shape (n,) or (n_items, n)
        Finite potentials on the bins of `a`.
    b : array-like of shape (m,) or (n_items, m)
        Non-negative weights; empty bins are allowed. Rows of `g` and `b` are paired.
    cost : array-like of shape (n, m), or tuple of matrices
        As in `sinkhorn`.
    reg : float
        Strength of the entropy, in the units of `cost`.

    Returns
    -------
    value : scalar or array of shape (n_items,)
        The transform.
    gradient : array of shape (n,) or (n_items, n)
        Its gradient in `g`: a histogram with the same total as `b`.

    Examples
    --------
    >>> from skpuot.solvers import legendre_transform
    >>> value, gradient = legendre_transform([0, 1], [1, 0], [[0, 1], [1, 0]], reg=1)
    >>> print(value.round(3), gradient)
    0.693 [0.5 0.5]
    """
    backend = Backend(g, b, cost)
    reg = check_real(reg, "reg", low=0, closed="neither")
    factors, shift = backend.factors(cost)
    g, b = backend.finite(g, "g"), backend.weights(b, "b")
    item = 0 if g.ndim == b.ndim == 1 else slice(None)
    g, b = backend.rows(g, "g", factors, 0), backend.rows(b, "b", factors, 1)
    value, gradient = conjugate(
        GibbsKernel(factors, reg), *backend.pair_up(g - shift, b)
    )
    return value[item], gradient[item, :]


def conjugate(kernel: GibbsKernel, g: Array, b: Array) -> tuple[Array, Array]:
    """Compute `legendre_transform` for checked rows of `g` and `b`."""
    xp = kernel.xp
    log_u = g / kernel.reg
    log_v = safe_log(b) - kernel.T.log_apply(log_u)
    value = -kernel.reg * xp.sum(b * xp.where(b > 0, log_v, 0.0), axis=1)
    return value, xp.exp(log_u + kernel.log_apply(log_v))
