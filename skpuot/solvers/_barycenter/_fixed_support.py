"""Wasserstein barycenters of histograms, on the histograms' own bins."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from skpuot._storage import Stored
from skpuot._utils import (
    FloatArray,
    check_choice,
    check_flag,
    check_integer,
    check_memory,
    check_real,
    check_weights,
    warn_unconverged,
)
from skpuot.solvers._barycenter._exact import exact_barycenter
from skpuot.solvers._entropic import (
    ANNEALING_RATIO,
    FIRST_OVERSHOOT,
    SWEEPS_PER_CHECK,
    GibbsKernel,
    conjugate,
    mean_cost,
    next_overshoot,
    relax_logs,
    safe_log,
)
from skpuot.solvers._measures import (
    SupportLike,
    check_histograms,
    check_support,
    dense_rows,
)

# L-BFGS holds twenty vectors, and the objective about ten more.
_BYTES_PER_BIN = {"bregman": 100, "dual": 300}
# Debiasing makes the dual a saddle, round which a larger overshoot circles for ever.
_DEBIASED_OVERSHOOT = 0.6


@dataclass(frozen=True)
class BarycenterResult(Stored):
    """A barycenter on fixed bins.

    Attributes
    ----------
    histogram : ndarray of shape (n_bins,)
        The barycenter; it sums to one.
    marginal_error : float
        Mean L1 error of the marginals of the plans to it; zero if it is exact.
    n_iter : int
        Iterations made at the final `reg`; one if it is exact.
    converged : bool
        Whether `marginal_error` is within `tol`.

    Examples
    --------
    >>> from skpuot.solvers import barycenter
    >>> barycenter([[1, 0, 0], [0, 0, 1]], support=(3,), reg=1.0).converged
    True
    """

    histogram: FloatArray
    marginal_error: float
    n_iter: int
    converged: bool


def barycenter(
    X: ArrayLike,
    *,
    support: SupportLike,
    weights: ArrayLike | None = None,
    p: float = 2,
    reg: float | None = None,
    debias: bool = False,
    method: str = "bregman",
    tol: float = 1e-4,
    max_iter: int = 5000,
) -> BarycenterResult:
    """Find the histogram with the least weighted transport cost to the rows of `X`.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_histograms, n_bins)
        Non-negative rows, which are normalised.
    support : tuple of int, or array-like of shape (n_bins, d)
        The shape of a grid with unit spacing, or the bins' coordinates.
    weights : array-like of shape (n_histograms,), default=None
        Non-negative weights of the rows, which are normalised. `None` is uniform.
    p : float, default=2
        The ground cost is the Euclidean distance ** p.
    reg : float, default=None
        Strength of the entropy, in the units of the cost. `None` is exact: a closed
        form on a line with ``p=2``, and otherwise a linear program of at most 300,000
        variables (non-empty entries of `X`, times bins).
    debias : bool, default=False
        Minimise Sinkhorn divergences (Janati, Cuturi and Gramfort, 2020), which
        removes the blur that `reg` adds.
    method : {"bregman", "dual"}, default="bregman"
        With `reg`: iterated Bregman projections (Benamou et al., 2015), or L-BFGS on
        the smoothed dual (Cuturi and Peyré, 2016), which cannot debias.
    tol : float, default=1e-4
        Stop when the plans' marginals are right to this mean L1 error.
    max_iter : int, default=5000
        Most iterations.

    Returns
    -------
    BarycenterResult
        With `histogram`, `marginal_error`, `n_iter` and `converged`.

    Examples
    --------
    >>> from skpuot.solvers import barycenter
    >>> X = [[1, 0, 0, 0, 0], [0, 0, 0, 0, 1]]
    >>> barycenter(X, support=(5,), weights=[3, 1]).histogram
    array([0., 1., 0., 0., 0.])
    """
    rows = check_histograms(X)
    n_rows, n_bins = rows.shape
    bins = check_support(support, n_bins)
    p, tol = bins.check_power(p), check_real(tol, "tol", low=0)
    debias, max_iter = check_flag(debias, "debias"), check_integer(max_iter, "max_iter")
    if check_choice(method, "method", _BYTES_PER_BIN) == "dual" and debias:
        raise ValueError('debias=True needs method="bregman".')
    weights = np.ones(n_rows) if weights is None else weights
    shares = check_weights(weights, "weights", size=n_rows)
    rows, shares = rows[np.flatnonzero(shares)], shares[shares > 0] / shares.sum()
    if reg is None:
        return BarycenterResult(exact_barycenter(rows, shares, bins, p), 0.0, 1, True)

    reg = check_real(reg, "reg", low=0, closed="neither")
    check_memory(
        _BYTES_PER_BIN[method] * len(shares) * n_bins,
        what=f"The barycenter of {len(shares):,} histograms of {n_bins:,} bins",
        advice="Use a sample of the histograms.",
    )
    rows, kernel = dense_rows(rows), GibbsKernel(bins.cost_factors(p), reg)
    log_v = _anneal(rows, shares, kernel)
    if method == "dual":
        result = _minimise_dual(rows, shares, kernel, log_v, tol, max_iter)
    else:
        result, _ = _project(rows, shares, kernel, log_v, debias, tol, max_iter)
    if not result.converged:
        warn_unconverged(
            f"The barycenter did not converge in {result.n_iter} iterations: the "
            f"marginals are off by {result.marginal_error:.1e} (tol={tol:g}). "
            "Raise max_iter, tol or reg."
        )
    return result


def _anneal(rows: FloatArray, shares: FloatArray, kernel: GibbsKernel) -> FloatArray:
    """Return starting log-scalings, from rough solutions at ever smaller `reg`."""
    mean = (shares @ rows)[None]
    scale = mean_cost(kernel.factors, mean, mean)[0] / kernel.reg
    n_stages = int(np.log(max(scale, 1)) / np.log(ANNEALING_RATIO))
    log_v = np.zeros_like(rows)
    for stage in range(n_stages - 2, 0, -1):
        rough = GibbsKernel(kernel.factors, kernel.reg * ANNEALING_RATIO**stage)
        _, log_v = _project(rows, shares, rough, log_v, False, 1e-2, 60)
        log_v *= ANNEALING_RATIO
    return log_v


def _project(
    rows: FloatArray,
    shares: FloatArray,
    kernel: GibbsKernel,
    log_v: FloatArray,
    debias: bool,
    tol: float,
    max_iter: int,
) -> tuple[BarycenterResult, FloatArray]:
    """Run over-relaxed Bregman projections. Plan k is ``u[k, :, None] * K * v[k]``."""
    log_rows = safe_log(rows)
    log_u = log_rows - kernel.log_apply(log_v)
    log_d = np.zeros((1, rows.shape[1]))  # Scales the barycenter's plan to itself.
    overshoot, previous = np.array(FIRST_OVERSHOOT), None
    ceiling = _DEBIASED_OVERSHOOT if debias else 1.0
    for n_iter in range(1, max_iter + 1):
        kernel_u = kernel.log_apply(log_u)
        log_center = log_d + shares @ kernel_u
        best = log_center - kernel_u
        # One step size for each bin keeps the weighted mean of log_v where it must be.
        step = (best - log_d) - (log_v - shares @ log_v)
        log_v = best + step * (overshoot / (1 + step.max(axis=0)))
        kernel_v = kernel.log_apply(log_v)
        if debias:
            kernel_d = kernel.log_apply(log_d)
        if n_iter % SWEEPS_PER_CHECK == 0 or n_iter == max_iter:
            center = np.exp(log_center[0])
            error = shares @ np.abs(np.exp(log_u + kernel_v) - rows).sum(axis=1)
            error += shares @ np.abs(np.exp(log_v + kernel_u) - center).sum(axis=1)
            if debias:
                error += np.abs(np.exp(log_d + kernel_d) - center).sum()
            if error <= tol:
                break
            if previous is not None:
                rate = np.array(error / previous) ** (1 / SWEEPS_PER_CHECK)
                overshoot = next_overshoot(overshoot, rate, n_iter, ceiling)
            previous = error
        log_u = relax_logs(log_u, log_rows - kernel_v, overshoot)
        if debias:
            log_d = (log_d + log_center - kernel_d) / 2
    center = special.softmax(log_center[0])
    return BarycenterResult(center, float(error), n_iter, bool(error <= tol)), log_v


def _minimise_dual(
    rows: FloatArray,
    shares: FloatArray,
    kernel: GibbsKernel,
    log_v: FloatArray,
    tol: float,
    max_iter: int,
) -> BarycenterResult:
    """Minimise the mean Legendre transform over potentials whose mean is zero."""
    kernel = GibbsKernel([factor / kernel.reg for factor in kernel.factors], 1.0)
    roots = np.sqrt(shares)[:, None]  # Evens out the curvature among the rows.
    center, error = rows[0], np.inf

    def objective(flat: FloatArray) -> tuple[float, FloatArray]:
        nonlocal center, error
        g = flat.reshape(rows.shape) / roots
        values, marginals = conjugate(kernel, g - shares @ g, rows)
        center = shares @ marginals
        error = shares @ np.abs(marginals - center).sum(axis=1)
        return shares @ values, (roots * (marginals - center)).ravel()

    def stop_if_converged(_: FloatArray) -> None:
        if error <= tol:
            raise StopIteration

    solution = optimize.minimize(
        objective,
        (log_v * roots).ravel(),
        jac=True,
        method="L-BFGS-B",
        callback=stop_if_converged,
        options={"maxiter": max_iter, "maxfun": 20 * max_iter, "ftol": 0, "gtol": 0},
    )
    center, n_iter = center / center.sum(), max(solution.nit, 1)
    return BarycenterResult(center, float(error), n_iter, bool(error <= tol))
