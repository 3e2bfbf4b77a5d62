"""Entropic transport between batches of histograms."""

from dataclasses import dataclass, field
from typing import Any

from array_api_compat import array_namespace

from skpuot._storage import Stored
from skpuot._utils import check_integer, check_memory, check_real, warn_unconverged
from skpuot.solvers._entropic._arrays import Backend
from skpuot.solvers._entropic._autodiff import detached
from skpuot.solvers._entropic._gibbs import Array, dense_cost, safe_log
from skpuot.solvers._entropic._gradients import differentiable
from skpuot.solvers._entropic._scaling import solve_entropic

# Wide enough for weights that were once float32.
_TOTAL_RTOL = 1e-5


@dataclass(frozen=True)
class SinkhornResult(Stored):
    """The solution of entropic transport, in the input's own array library.

    Shapes are those of one pair of histograms. For a batch, every array has one more
    axis in front.

    Attributes
    ----------
    cost : scalar
        The transport cost, ``sum(plan * cost)``.
    objective : scalar
        The minimised value, ``sum(plan * cost) + reg * sum(plan * log(plan))``.
    duals : tuple of arrays of shapes (n,) and (m,)
        Potentials ``(f, g)``: the gradients of `objective` in `a` and in `b`, up to a
        constant in balanced transport. They are minus infinity at empty bins, where
        the entropy's slope is infinite.
    mass_dual : scalar
        The price of one more unit of mass; zero in balanced transport.
    marginal_error : scalar
        L1 error of the plan's two marginals, as a share of the mass.
    n_iter : scalar
        Sweeps made at the final `reg`.
    converged : bool
        Whether every item's `marginal_error` is within `tol`.
    reg : float
        The regularisation used.

    Examples
    --------
    >>> from skpuot.solvers import sinkhorn
    >>> result = sinkhorn([1.0], [0.5, 0.5], [[1.0, 9.0]], reg=1.0)
    >>> result.plan.round(3)
    array([[0.5, 0.5]])
    >>> result.location_gradient([[0.0]], [[1.0], [3.0]]).round(3)
    array([[-4.]])
    """

    cost: Array
    objective: Array
    duals: tuple[Array, Array]
    mass_dual: Array
    marginal_error: Array
    n_iter: Array
    converged: bool
    reg: float
    _factors: tuple[Array, ...] = field(repr=False)

    @property
    def plan(self) -> Array:
        """The plan ``exp((f + g + mass_dual - cost) / reg)``, built at each access."""
        f, g = self.duals
        xp = array_namespace(f)
        n_entries = xp.reshape(f, (-1,)).shape[0] * g.shape[-1]
        check_memory(
            32 * n_entries,
            what=f"A plan of {n_entries:,} entries",
            advice="Solve fewer items at once, or work with the duals.",
        )
        f = f + self.mass_dual[..., None]
        slack = f[..., :, None] + g[..., None, :] - dense_cost(self._factors)
        return xp.exp(slack / self.reg)

    def location_gradient(self, x: Any, y: Any, *, p: float = 2) -> Array:
        """Return the gradient of `objective` in the source locations.

        Parameters
        ----------
        x : array-like of shape (n, d)
            Locations of the bins of `a`.
        y : array-like of shape (m, d)
            Locations of the bins of `b`.
        p : float, default=2
            The cost must have been the Euclidean distance ** p between them.

        Returns
        -------
        array of shape (n, d) or (n_items, n, d)
        """
        p = check_real(p, "p", low=1)
        backend = Backend(self.duals[0])
        xp, x, y = backend.xp, backend.finite(x, "x"), backend.finite(y, "y")
        pull = self.plan
        n, m = pull.shape[-2:]
        if x.ndim != 2 or x.shape[0] != n or tuple(y.shape) != (m, x.shape[1]):
            raise ValueError(
                f"x and y must have shapes ({n}, d) and ({m}, d); "
                f"got {tuple(x.shape)} and {tuple(y.shape)}."
            )
        x, y = x - y[0, :], y - y[0, :]  # Keeps precision far from the origin.
        if p != 2:
            squared = sum((x[:, k, None] - y[:, k]) ** 2 for k in range(x.shape[1]))
            pull = pull * xp.where(squared > 0, squared, 1.0) ** (p / 2 - 1)
        return p * (xp.sum(pull, axis=-1, keepdims=True) * x - pull @ y)


def sinkhorn(
    a: Any,
    b: Any,
    cost: Any,
    *,
    reg: float,
    mass: float | None = None,
    tol: float | None = None,
    max_iter: int = 10_000,
    init: tuple[Any, Any] | None = None,
) -> SinkhornResult:
    """Solve entropic optimal transport, for one pair of histograms or a batch.

    Minimises ``sum(plan * cost) + reg * sum(plan * log(plan))`` (Cuturi, 2013). Empty
    bins and small `reg` are safe: an item that would underflow is solved with
    logarithms, and one that does not converge raises a ``ConvergenceWarning``. The
    arrays may come from any array API library, and the work stays on their device.
    With PyTorch and JAX, the result is differentiable in `a`, `b` and `cost`.

    Parameters
    ----------
    a : array-like of shape (n,) or (n_items, n)
        Non-negative source weights.
    b : array-like of shape (m,) or (n_items, m)
        Non-negative target weights. Rows of `a` and `b` are paired; a single row is
        paired with all of the other side.
    cost : array-like of shape (n, m), or tuple of matrices
        Finite costs. Between grids, a tuple of one matrix for each axis stands for
        their sum, which is far quicker and is never expanded.
    reg : float
        Strength of the entropy, in the units of `cost`.
    mass : float, default=None
        Mass to move in partial transport, where `a` and `b` only bound the marginals.
        `None` moves everything, and then the totals must agree.
    tol : float, default=None
        Each item stops when the L1 error of its marginals is within this share of
        the mass. `None` is 1e-6, or 1e-4 for float32 arrays other than NumPy's.
    max_iter : int, default=10000
        Most sweeps for one item.
    init : tuple of arrays, default=None
        The `duals` of a similar problem, as a warm start.

    Returns
    -------
    SinkhornResult
        With `plan`, `cost`, `objective`, `duals`, `converged` and more.

    Examples
    --------
    >>> from skpuot.solvers import sinkhorn
    >>> cost = [[0.0, 1.0], [1.0, 0.0]]
    >>> result = sinkhorn([[0.5, 0.5], [1.0, 0.0]], [0.25, 0.75], cost, reg=0.01)
    >>> result.cost.round(3)
    array([0.25, 0.75])
    >>> result.converged
    True
    """
    backend = Backend(a, b, cost)
    xp = backend.xp
    reg = check_real(reg, "reg", low=0, closed="neither")
    max_iter = check_integer(max_iter, "max_iter")
    if tol is None:
        tol = 1e-4 if backend.is_single else 1e-6
    tol = check_real(tol, "tol", low=0)
    factors, shift = backend.factors(cost)
    a, b = backend.weights(a, "a"), backend.weights(b, "b")
    item = 0 if a.ndim == b.ndim == 1 else slice(None)
    a, b = backend.rows(a, "a", factors, 0), backend.rows(b, "b", factors, 1)
    a, b = backend.pair_up(a, b)
    total_a, total_b = xp.sum(a, axis=1), xp.sum(b, axis=1)
    mass = _check_totals(detached(total_a), detached(total_b), mass)

    # The iteration wants a mass of one.
    moved = total_a if mass is None else xp.full_like(total_a, mass)
    a, b = a / moved[:, None], b / (total_b if mass is None else moved)[:, None]
    log_v = None
    if init is not None:
        g = backend.rows(detached(backend.floats(init[1])), "init[1]", factors, 1)
        log_v = backend.pair_up(b, g)[1] / reg
        if log_v.shape != b.shape or not xp.all(xp.isfinite(xp.max(log_v, axis=1))):
            raise ValueError("init must be the duals of a problem of the same shape.")
    solution = solve_entropic(
        detached(a),
        detached(b),
        [detached(factor) for factor in factors],
        reg=reg,
        is_partial=mass is not None,
        tol=tol,
        max_iter=max_iter,
        log_v=log_v,
    )
    converged = warn_if_unconverged(solution.error, tol, max_iter)
    solution, objective = differentiable(
        solution, a, b, factors, reg=reg, is_partial=mass is not None
    )

    offset = reg * (solution.log_w + safe_log(moved)) + shift
    f, g = reg * solution.log_u, reg * solution.log_v
    objective = reg * (objective + safe_log(moved)) + shift
    if mass is None:
        f, offset = f + offset[:, None], xp.zeros_like(offset)
    return SinkhornResult(
        cost=((solution.cost + shift) * moved)[item],
        objective=(objective * moved)[item],
        duals=(f[item, :], g[item, :]),
        mass_dual=offset[item],
        marginal_error=solution.error[item],
        n_iter=solution.n_iter[item],
        converged=converged,
        reg=reg,
        _factors=(factors[0] + shift, *factors[1:]),
    )


def _check_totals(total_a: Array, total_b: Array, mass: float | None) -> float | None:
    """Return the mass to move, or `None` where that is everything."""
    xp = array_namespace(total_a)
    smaller, larger = xp.minimum(total_a, total_b), xp.maximum(total_a, total_b)
    if mass is None:
        differs = larger > smaller * (1 + _TOTAL_RTOL)
        if xp.any(differs):
            row = int(xp.nonzero(differs)[0][0])
            raise ValueError(
                f"a and b must have equal totals, but in row {row} they are "
                f"{float(total_a[row]):g} and {float(total_b[row]):g}. Normalise them, "
                "or set mass for partial transport."
            )
        return None
    available = float(xp.min(smaller))
    high = available * (1 + _TOTAL_RTOL)
    mass = check_real(mass, "mass", low=0, high=high, closed="right")
    is_everything = float(xp.max(larger)) <= mass * (1 + _TOTAL_RTOL)
    return None if is_everything else min(mass, available)


def warn_if_unconverged(error: Array, tol: float, max_iter: int) -> bool:
    """Tell whether all the marginal errors are within `tol`, and warn once if not."""
    xp = array_namespace(error)
    n_failed = int(xp.count_nonzero(~(error <= tol)))
    if n_failed:
        warn_unconverged(
            f"Sinkhorn's iteration did not converge for {n_failed} item(s) in "
            f"max_iter={max_iter} sweeps: the marginals are off by up to "
            f"{float(xp.max(error)):.1e} (tol={tol:g}). Raise max_iter, tol or reg.",
            depth=1,
        )
    return not n_failed
