"""One step of a Wasserstein gradient flow (Jordan, Kinderlehrer and Otto, 1998)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax

from skpuot._storage import Stored
from skpuot._utils import (
    FloatArray,
    check_floats,
    check_integer,
    check_real,
    check_weights,
    warn_unconverged,
)
from skpuot.solvers._entropic._gibbs import GibbsKernel, safe_log
from skpuot.solvers._measures import SupportLike, check_support


@dataclass(frozen=True)
class JKOResult(Stored):
    """A histogram one time step later.

    Attributes
    ----------
    histogram : ndarray of shape (n_bins,)
        The new histogram; it sums to one.
    marginal_error : float
        L1 error of the marginals of the plans behind it.
    n_iter : int
        Iterations made.
    converged : bool
        Whether `marginal_error` is within `tol`.
    reg : float
        The regularisation used.

    Examples
    --------
    >>> from skpuot.solvers import jko_step
    >>> jko_step([0, 1, 0], support=(3,), step=1.0).converged
    True
    """

    histogram: FloatArray
    marginal_error: float
    n_iter: int
    converged: bool
    reg: float


def jko_step(
    a: ArrayLike,
    *,
    support: SupportLike,
    step: float,
    diffusion: float = 1.0,
    potential: ArrayLike | None = None,
    reg: float | None = None,
    tol: float = 1e-6,
    max_iter: int = 10_000,
) -> JKOResult:
    """Advance a histogram along the gradient flow of entropy plus potential energy.

    Finds the histogram `b` that minimises ::

        W2(a, b) ** 2 / (2 * step) + diffusion * sum(b * log(b)) + potential @ b

    On evenly spaced bins this is an implicit time step of the Fokker-Planck equation
    ``db/dt = diffusion * laplacian(b) + div(b * grad(potential))`` between reflecting
    walls; with no potential, of the heat equation. The squared distance is replaced
    by the Sinkhorn divergence: the exact one would pin the mass to its bins at small
    steps, and the plain entropic cost would add a diffusion of its own.

    Parameters
    ----------
    a : array-like of shape (n_bins,)
        Non-negative weights, which are normalised.
    support : tuple of int, or array-like of shape (n_bins, d)
        The shape of a grid with unit spacing, or the bins' coordinates.
    step : float
        The length of time.
    diffusion : float, default=1.0
        Weight of the entropy, in squared length per unit of time. It may be zero.
    potential : array-like of shape (n_bins,), default=None
        Finite energy of a unit of mass in each bin.
    reg : float, default=None
        Smoothing of the distance, in squared length. `None` is the square of the
        bins' spacing, or ``step * diffusion / 4`` if that is more.
    tol : float, default=1e-6
        Stop when the plans' marginals are right to this L1 error.
    max_iter : int, default=10000
        Most iterations.

    Returns
    -------
    JKOResult
        With `histogram`, `marginal_error`, `n_iter`, `converged` and `reg`.

    Examples
    --------
    A slope of 2 moves a bump downhill by 2 in each unit of time.

    >>> import numpy as np
    >>> from skpuot.solvers import jko_step
    >>> x = np.arange(60)
    >>> bump = np.exp(-((x - 40) ** 2) / 8)
    >>> later = jko_step(bump, support=(60,), step=3.0, potential=2 * x).histogram
    >>> print(round(later @ x, 2))
    34.0
    """
    start = check_weights(a, "a")
    start = start / start.sum()
    bins = check_support(support, len(start))
    step = check_real(step, "step", low=0, closed="neither")
    diffusion = check_real(diffusion, "diffusion", low=0)
    tol, max_iter = check_real(tol, "tol", low=0), check_integer(max_iter, "max_iter")
    if reg is None:
        reg = max(bins.spacing() ** 2, step * diffusion / 4)
    reg = check_real(reg, "reg", low=0, closed="neither")
    potential = np.zeros_like(start) if potential is None else potential
    energy = check_floats(potential, "potential", start.shape)

    histogram, error, n_iter = _iterate(
        start[None],
        GibbsKernel(bins.cost_factors(2), reg),
        entropy=2 * step * diffusion / reg,
        energy=2 * step * (energy - energy @ start) / reg,
        tol=tol,
        max_iter=max_iter,
    )
    if not error <= tol:
        warn_unconverged(
            f"The JKO step did not converge in max_iter={max_iter} iterations: the "
            f"marginals are off by {error:.1e} (tol={tol:g}). Raise max_iter, tol or "
            "reg, or take a shorter step."
        )
    return JKOResult(histogram, error, n_iter, error <= tol, reg)


def _iterate(
    a: FloatArray,
    kernel: GibbsKernel,
    *,
    entropy: float,
    energy: FloatArray,
    tol: float,
    max_iter: int,
) -> tuple[FloatArray, float, int]:
    """Scale the plan ``u K v`` from b to a, and the plan ``d K d`` from b to itself.

    At the optimum, ``log(u / d) + entropy * log(b) + energy`` is constant. This is the
    scheme of Peyré (2015) with the debiasing of Janati, Cuturi and Gramfort (2020).
    """
    log_a = safe_log(a)
    log_d = np.zeros_like(a)
    kernel_u = kernel.log_apply(log_d)
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        log_v = log_a - kernel_u
        kernel_v = kernel.log_apply(log_v)
        log_b = log_softmax((log_d + kernel_v - energy) / (1 + entropy))
        kernel_u, kernel_d = kernel.log_apply(log_b - kernel_v), kernel.log_apply(log_d)
        error = np.abs(np.exp(log_v + kernel_u) - a).sum()
        error += np.abs(np.exp(log_d + kernel_d) - np.exp(log_b)).sum()
        if error <= tol:
            break
        log_d = (log_d + log_b - kernel_d) / 2
    return np.exp(log_b[0]), float(error), n_iter
