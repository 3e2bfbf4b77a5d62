"""Gradients of entropic transport, from its solution and not through its iterations.

The objective's are the potentials and the plan. All else moves as the conditions of
optimality dictate, which takes one linear system (Luise et al., 2018).
"""

import math
from collections.abc import Sequence
from functools import cached_property

from array_api_compat import array_namespace, device

from skpuot._utils import check_memory
from skpuot.solvers._entropic._autodiff import detached, is_tracked, with_gradient
from skpuot.solvers._entropic._gibbs import Array, GibbsKernel, dense_cost
from skpuot.solvers._entropic._scaling import Scalings


def differentiable(
    solution: Scalings,
    a: Array,
    b: Array,
    factors: Sequence[Array],
    *,
    reg: float,
    is_partial: bool,
) -> tuple[Scalings, Array]:
    """Return a constant solution, and its objective, as functions of the inputs."""
    objective = solution.objective(detached(a), detached(b))
    inputs = a, b, *factors
    if not any(map(is_tracked, inputs)):
        return solution, objective
    derivatives = _Derivatives(solution, factors, reg, is_partial)
    (objective,) = with_gradient([objective], inputs, derivatives.of_objective)
    moving = with_gradient(solution[:4], inputs, derivatives.of_solution)
    return Scalings._make([*moving, *solution[4:]]), objective


class _Derivatives:
    """Pullbacks to ``(a, b, *factors)``, which work only once they are called."""

    def __init__(
        self, solution: Scalings, factors: Sequence[Array], reg: float, is_partial: bool
    ) -> None:
        self._solution, self._is_partial = solution, is_partial
        self._kernel = GibbsKernel([detached(factor) for factor in factors], reg)
        self._is_cost_tracked = any(map(is_tracked, factors))
        self.xp = self._kernel.xp

    def of_objective(self, gradient: Array) -> list[Array]:
        """Pull back a gradient in the objective over `reg`."""
        in_weights = [gradient[:, None] * log for log in self._finite_logs]
        if not self._is_cost_tracked:  # A cost between grids is then never expanded.
            return [*in_weights, *map(self.xp.zeros_like, self._kernel.factors)]
        return [*in_weights, *self._in_factors(gradient[:, None, None] * self._plan())]

    def of_solution(
        self, in_u: Array, in_v: Array, in_w: Array, in_cost: Array
    ) -> list[Array]:
        """Pull back gradients in the logarithms of the scalings, and in the cost."""
        xp, plan, kernel = self.xp, self._plan(), self._kernel
        in_cost = in_cost[:, None, None]
        in_log_plan = in_cost * plan * dense_cost(kernel.factors)
        in_u = in_u + xp.sum(in_log_plan, axis=2)
        in_v = in_v + xp.sum(in_log_plan, axis=1)
        in_w = (in_w + xp.sum(in_log_plan, axis=(1, 2)))[:, None]
        if not self._is_partial:  # A constant may pass from one dual to the other.
            drift = (xp.sum(in_u, axis=1) - xp.sum(in_v, axis=1))[:, None] / 2
            in_u = in_u - drift * xp.sum(plan, axis=2)
            in_v = in_v + drift * xp.sum(plan, axis=1)
        binds = [
            log < (0 if self._is_partial else math.inf) for log in self._finite_logs
        ]
        in_a, in_b, in_mass = self._solve(plan, (in_u, in_v, in_w), *binds)
        pull = (in_a + in_mass)[:, :, None] + in_b[:, None, :] + in_cost * kernel.reg
        return [in_a, in_b, *self._in_factors(plan * pull - in_log_plan)]

    @cached_property
    def _finite_logs(self) -> list[Array]:
        """The scalings' logarithms, as if each empty bin had a tiny weight.

        The slope at zero is infinite, and would turn to NaN in the caller's graph.
        """
        xp, kernel, (log_u, log_v, log_w) = self.xp, self._kernel, self._solution[:3]
        log_tiny = math.log(xp.finfo(log_u.dtype).smallest_normal) / 2
        logs = []
        for own, side, other in (log_u, kernel, log_v), (log_v, kernel.T, log_u):
            if xp.any(is_empty := xp.isinf(own)):
                filled = log_tiny - side.log_apply(other) - log_w[:, None]
                if self._is_partial:
                    filled = xp.where(filled < 0, filled, 0.0)
                own = xp.where(is_empty, filled, own)
            logs.append(own)
        return logs

    def _plan(self) -> Array:
        kernel, (log_u, log_v) = self._kernel, self._finite_logs
        n_entries = log_u.shape[0] * math.prod(kernel.shape)
        check_memory(
            48 * n_entries,
            what=f"The gradient through a plan of {n_entries:,} entries",
            advice="Solve fewer items at once, or detach the cost and use objective.",
        )
        log_u = log_u + self._solution.log_w[:, None]
        scaled = dense_cost(kernel.factors) / kernel.reg
        return self.xp.exp(log_u[:, :, None] + log_v[:, None, :] - scaled)

    def _in_factors(self, in_scaled_cost: Array) -> list[Array]:
        """Sum each item's gradient in ``cost / reg`` into those in the factors."""
        xp, factors = self.xp, self._kernel.factors
        n_axes = len(factors)
        shape = [factor.shape[side] for side in (0, 1) for factor in factors]
        in_cost = xp.reshape(xp.sum(in_scaled_cost, axis=0), tuple(shape))
        if n_axes == 1:
            return [in_cost / self._kernel.reg]
        others = (
            tuple(axis for axis in range(2 * n_axes) if axis % n_axes != kept)
            for kept in range(n_axes)
        )
        return [xp.sum(in_cost, axis=axes) / self._kernel.reg for axes in others]

    def _solve(
        self, plan: Array, sides: tuple[Array, ...], rows: Array, columns: Array
    ) -> tuple[Array, Array, Array]:
        """Invert the dual's Hessian in the `rows` and `columns` that bind.

        The longer side is eliminated. The mass counts as one more column.
        """
        xp, (in_u, in_v, in_w) = array_namespace(plan), sides
        if plan.shape[2] > plan.shape[1]:
            swapped = xp.matrix_transpose(plan), (in_v, in_u, in_w), columns, rows
            in_b, in_a, in_mass = self._solve(*swapped)
            return in_a, in_b, in_mass

        limits = xp.finfo(plan.dtype)
        sent = xp.sum(plan, axis=2)
        coupling = xp.concat([plan, sent[:, :, None]], axis=2)
        received = xp.sum(coupling, axis=1)
        binds = xp.concat(
            [columns, xp.full_like(columns[:, :1], self._is_partial)], axis=1
        )
        over_sent, over_received = (
            xp.where(is_bound & (sums > limits.smallest_normal), 1 / sums, 0.0)
            for is_bound, sums in ((rows, sent), (binds, received))
        )
        identity = xp.eye(received.shape[1], dtype=plan.dtype, device=device(plan))
        with_mass = received[:, :, None] * identity[-1, :] * (1 - identity)
        gather = xp.matrix_transpose(coupling * over_sent[:, :, None])
        system = with_mass + xp.matrix_transpose(with_mass) - gather @ coupling
        # The ridge settles the constants by which the duals are not unique.
        ridge = float(limits.eps) ** (2 / 3)
        system = over_received[:, :, None] * system + (1 + ridge) * identity
        target = xp.concat([in_v, in_w], axis=1)[:, :, None] - gather @ in_u[:, :, None]
        found = xp.linalg.solve(system, over_received[:, :, None] * target)
        in_a = over_sent * (in_u - (coupling @ found)[:, :, 0])
        return in_a, found[:, :-1, 0], found[:, -1:, 0]
