"""The Sinkhorn divergence: entropic transport without its bias."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from skpuot._storage import Stored
from skpuot.solvers._entropic._arrays import Backend
from skpuot.solvers._entropic._gibbs import Array, GibbsKernel
from skpuot.solvers._entropic._sinkhorn import SinkhornResult, sinkhorn


@dataclass(frozen=True)
class DivergenceResult(Stored):
    """A Sinkhorn divergence with its gradients; a batch adds an axis in front.

    Attributes
    ----------
    divergence : scalar
        ``W(a, b) - W(a, a) / 2 - W(b, b) / 2``, where `W` is the entropic objective.
    gradient_a : array of shape (n,)
        Its gradient in `a`, up to a constant. It is finite at empty bins too.
    gradient_b : array of shape (m,)
        Likewise in `b`.
    converged : bool
        Whether all three problems converged for every item.

    Examples
    --------
    >>> from skpuot.solvers import sinkhorn_divergence
    >>> result = sinkhorn_divergence([1, 0], [0, 1], [[0, 1], [1, 0]], reg=0.5)
    >>> print(round(result.gradient_a[0] - result.gradient_a[1], 3))
    2.0
    """

    divergence: Array
    gradient_a: Array
    gradient_b: Array
    converged: bool


def sinkhorn_divergence(
    a: Any,
    b: Any,
    cost: Any,
    *,
    reg: float,
    self_costs: tuple[Any, Any] | None = None,
    tol: float | None = None,
    max_iter: int = 10_000,
) -> DivergenceResult:
    """Compute the debiased entropic cost, which is zero between equal histograms.

    With PyTorch and JAX, it is differentiable in the weights and in all the costs.

    Parameters
    ----------
    a, b, cost, reg, tol, max_iter
        As in `sinkhorn`.
    self_costs : tuple of two costs, default=None
        The costs among the bins of `a` and among those of `b`. Leave it out when both
        histograms lie on the same bins.

    Returns
    -------
    DivergenceResult
        With `divergence`, `gradient_a`, `gradient_b` and `converged`.

    Examples
    --------
    >>> from skpuot.solvers import sinkhorn_divergence
    >>> cost = [[0.0, 1.0], [1.0, 0.0]]
    >>> rows = [[0.5, 0.5], [1.0, 0.0]]
    >>> sinkhorn_divergence(rows, [0.5, 0.5], cost, reg=1.0).divergence.round(3)
    array([0.  , 0.31])
    """
    backend = Backend(a, b, cost, *(() if self_costs is None else self_costs))
    xp, a, b = backend.xp, backend.floats(a), backend.floats(b)
    if self_costs is None:
        for factor in backend.factors(cost)[0]:
            if factor.shape[0] != factor.shape[1] or not xp.all(
                xp.abs(factor - factor.T) <= 1e-5 * xp.max(factor)
            ):
                raise ValueError(
                    "cost is not symmetric, so a and b do not lie on the same bins. "
                    "Pass self_costs, the costs among the bins of each."
                )
        self_costs = cost, cost
    solve = partial(sinkhorn, reg=reg, tol=tol, max_iter=max_iter)
    between = solve(a, b, cost)
    within_a, within_b = solve(a, a, self_costs[0]), solve(b, b, self_costs[1])

    f, g = _smooth_duals(backend, between, cost)
    return DivergenceResult(
        divergence=between.objective - (within_a.objective + within_b.objective) / 2,
        gradient_a=f - sum(_smooth_duals(backend, within_a, self_costs[0])) / 2,
        gradient_b=g - sum(_smooth_duals(backend, within_b, self_costs[1])) / 2,
        converged=between.converged and within_a.converged and within_b.converged,
    )


def _smooth_duals(backend: Backend, result: SinkhornResult, cost: Any) -> list[Array]:
    """Return each dual less ``reg * log(weights)``, which the debiasing cancels."""
    xp, reg = backend.xp, result.reg
    kernel = GibbsKernel(backend.factors(cost)[0], reg)
    f, g = result.duals
    smooth = []
    for side, other in (kernel, g), (kernel.T, f):
        rows = side.log_apply(xp.reshape(other, (-1, other.shape[-1])) / reg)
        smooth.append(-reg * xp.reshape(rows, (*other.shape[:-1], -1)))
    return smooth
