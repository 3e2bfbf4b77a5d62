"""The batched Sinkhorn iteration, on any array API library.

A plan is ``w * u[i] * K[i, j] * v[j]``. Balanced transport has ``w = 1``. Partial
transport sets `w` by the mass and keeps `u` and `v` at most one. Each item is tried
with plain numbers, which is quick, and is redone with logarithms if they overflow.
Each has its own step size and its own stop, so that its neighbours do not affect it.

Reading a value makes a GPU wait. So with any library but NumPy, an item that is done
is held still on the device, and the loop asks ever more rarely whether all are.

Barycenters, JKO steps and dictionaries have an unknown marginal, so each has its own
update. They share the kernel and the relaxation with this loop.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from array_api_compat import array_namespace, device, is_numpy_array

from skpuot.solvers._entropic._gibbs import (
    Array,
    GibbsKernel,
    log_sum_exp,
    mean_cost,
    replace_rows,
    safe_log,
)

SWEEPS_PER_CHECK = 4
# Between two reads of a device, the sweeps so far grow by this factor.
_READ_GROWTH = 1.125
FIRST_OVERSHOOT = 0.5
# Young's formula holds for two blocks of variables, and partial transport has three.
_PARTIAL_OVERSHOOT = 0.8
# Nearer to one, the overshoot magnifies float32's rounding past the tolerance.
_FLOAT32_OVERSHOOT = 0.95
# Rounding in float32 leaves a marginal error of about 1e-6.
_FLOAT32_TOL = 1e-4
ANNEALING_RATIO = 4.0
_ANNEALING_SWEEPS = 60
Map = Callable[[Array], Array]


class Scalings(NamedTuple):
    """One row for each item. `error` is infinite where the numbers overflowed."""

    log_u: Array
    log_v: Array
    log_w: Array
    cost: Array
    mass: Array
    error: Array
    n_iter: Array

    def objective(self, a: Array, b: Array) -> Array:
        """Return the dual's value over `reg`; its error is about `error` squared."""
        xp = array_namespace(a)
        value = self.log_w - (self.mass - 1)
        for weights, log in (a, self.log_u), (b, self.log_v):
            value = value + xp.sum(weights * xp.where(xp.isinf(log), 0.0, log), axis=1)
        return value


class _State(NamedTuple):
    a: Array
    b: Array
    u: Array
    v: Array
    w: Array
    kernel_u: Array
    kernel_v: Array


class _Numbers:
    """Arithmetic on the scalings themselves."""

    one = 1.0
    times = staticmethod(operator.mul)

    def __init__(self, kernel: GibbsKernel) -> None:
        self.xp = kernel.xp
        self.limits = self.xp.finfo(kernel.factors[0].dtype)
        self.tiny = float(self.limits.smallest_normal)
        self.forward: Map = kernel.apply
        self.backward: Map = kernel.T.apply
        self.apply_cost: Map = kernel.apply_cost
        self.encode = self.decode = _unchanged
        self.from_log, self.to_log = self.xp.exp, safe_log

    def over(self, x: Array | float, y: Array) -> Array:
        return x / (y + self.tiny)

    def total(self, x: Array) -> Array:
        return self.xp.sum(x, axis=1, keepdims=True)

    def relax(self, old: Array, best: Array, overshoot: Array) -> Array:
        """Step past `best`, but never so far that the dual objective falls."""
        step = best - old
        larger = self.xp.maximum(best, old)
        larger += self.tiny
        step /= larger
        step *= overshoot
        step += 1.0
        step *= best
        return step

    def is_sound(self, state: _State) -> Array:
        """Tell where the terms that underflowed are too small to have mattered."""
        size = self.xp.ones_like(state.w[:, 0])
        for scaling in state.u, state.v, state.w:
            size = size * (1.0 + self.xp.max(scaling, axis=1))
        return size < self.limits.eps / self.tiny


class _Logarithms(_Numbers):
    """The same arithmetic on their logarithms."""

    one = 0.0
    times = staticmethod(operator.add)

    def __init__(self, kernel: GibbsKernel) -> None:
        self.xp = kernel.xp
        self.forward, self.backward = (
            side.log_apply
            if is_numpy_array(side.factors[0])
            else side.log_apply_termwise
            for side in (kernel, kernel.T)
        )
        self.apply_cost = kernel.log_apply_cost
        self.encode, self.decode = safe_log, self.xp.exp
        self.from_log = self.to_log = _unchanged

    def over(self, x: Array | float, y: Array) -> Array:
        return x - y

    def total(self, x: Array) -> Array:
        return log_sum_exp(x, axis=1)[:, None]

    def relax(self, old: Array, best: Array, overshoot: Array) -> Array:
        return relax_logs(old, best, overshoot)

    def is_sound(self, state: _State) -> Array:
        return self.xp.isfinite(state.w[:, 0])


def _unchanged(x: Array) -> Array:
    return x


def relax_logs(old: Array, best: Array, overshoot: Array | float) -> Array:
    """Step past the logarithms `best`, but never so far that the dual falls."""
    xp = array_namespace(best)
    with np.errstate(invalid="ignore"):  # Empty bins are minus infinity in both.
        step = best - old
    step = xp.where(xp.isfinite(step), step, 0.0)
    return best + overshoot * step / xp.where(step > 0, 1 + step, 1.0)


def next_overshoot(
    overshoot: Array, rate: Array, n_iter: int, ceiling: float = 1.0
) -> Array:
    """Estimate the best over-relaxation from the error's `rate` of fall per sweep.

    This is Young's formula for successive over-relaxation. Too large a value slows
    convergence to that same rate, so it may approach one only as the sweeps add up.
    """
    xp = array_namespace(rate)
    rate = xp.maximum(xp.where(rate < 1, rate, 1.0), overshoot)
    plain_rate = (rate + overshoot) ** 2 / (rate * (1 + overshoot) ** 2)
    best = 2 / (1 + xp.sqrt(xp.abs(1 - plain_rate))) - 1
    limit = min(max(FIRST_OVERSHOOT, n_iter / (n_iter + 5)), ceiling)
    return xp.where(best < limit, best, limit)


class _Iteration:
    """Over-relaxed Sinkhorn sweeps in one arithmetic."""

    def __init__(self, arithmetic: _Numbers, is_partial: bool) -> None:
        self.on, self.xp, self.is_partial = arithmetic, arithmetic.xp, is_partial

    def run(
        self, a: Array, b: Array, log_v: Array | None, tol: float, max_iter: int
    ) -> Scalings:
        xp = self.xp
        state = self._start(a, b, log_v)
        items = xp.arange(a.shape[0], device=device(a))
        overshoot = xp.full_like(state.w, FIRST_OVERSHOOT)
        ceiling = _FLOAT32_OVERSHOOT if a.dtype == xp.float32 else 1.0
        ceiling = _PARTIAL_OVERSHOOT if self.is_partial else ceiling
        growth = 1.0 if is_numpy_array(a) else _READ_GROWTH
        n_iter, last_read, sweeps = 1, 0, xp.ones_like(items)
        previous = unread = None
        parts: list[Scalings] = []
        order: list[Array] = []
        while True:
            before = state
            for _ in range(min(SWEEPS_PER_CHECK, max_iter - n_iter)):
                state = self._sweep(state, overshoot)
                n_iter += 1
            if unread is None:
                sweeps = xp.full_like(items, n_iter)
            else:
                sweeps = xp.where(unread, n_iter, sweeps)
                fields = zip(state, before, strict=True)
                state = _State(*(xp.where(unread[:, None], *both) for both in fields))
            error = self._error(state)
            if previous is not None:
                rate = (error / previous)[:, None] ** (1 / SWEEPS_PER_CHECK)
                overshoot = next_overshoot(overshoot, rate, n_iter, ceiling)
            previous, goes_on = error, (error > tol) & xp.isfinite(error)
            if n_iter < min(growth * last_read, max_iter):
                unread = goes_on
                continue

            last_read, unread = n_iter, None
            n_left = int(xp.count_nonzero(goes_on)) if n_iter < max_iter else 0
            if n_left == 0:
                last = self._finish(state, error, sweeps)
                return _in_order([*parts, last], [*order, items])
            if n_left < items.shape[0]:
                # Unlike a mask, an index of known length needs no further read.
                ranks = xp.argsort(xp.astype(~goes_on, xp.int8))
                left, done = (
                    partial(_take_rows, index)
                    for index in (ranks[:n_left], ranks[n_left:])
                )
                ended = _State(*map(done, state))
                parts.append(self._finish(ended, done(error), done(sweeps)))
                order.append(done(items))
                state = _State(*map(left, state))
                items, overshoot, previous = map(left, (items, overshoot, error))

    def _start(self, a: Array, b: Array, log_v: Array | None) -> _State:
        on = self.on
        if log_v is None:
            v = on.encode(self.xp.astype(b > 0, b.dtype))
        else:
            v = on.from_log(log_v - self.xp.max(log_v, axis=1, keepdims=True))
        u = on.encode(self.xp.astype(a > 0, a.dtype))
        w = self.xp.full_like(a[:, :1], on.one)
        state = _State(on.encode(a), on.encode(b), u, v, w, v, on.forward(v))
        return self._sweep(state, None)

    def _sweep(self, state: _State, overshoot: Array | None) -> _State:
        on = self.on
        a, b, u, v, w, _, kernel_v = state
        if self.is_partial:
            best = on.over(on.one, on.total(on.times(u, kernel_v)))
            w = best if overshoot is None else on.relax(w, best, overshoot)
        u = self._update(u, a, w, kernel_v, overshoot)
        kernel_u = on.backward(u)
        v = self._update(v, b, w, kernel_u, overshoot)
        return _State(a, b, u, v, w, kernel_u, on.forward(v))

    def _update(
        self, old: Array, weights: Array, w: Array, sums: Array, overshoot: Array | None
    ) -> Array:
        on = self.on
        if self.is_partial:
            sums = on.times(w, sums)
        new = on.over(weights, sums)
        if overshoot is not None:
            new = on.relax(old, new, overshoot)
        return self.xp.where(new > on.one, on.one, new) if self.is_partial else new

    def _error(self, state: _State) -> Array:
        """Return the L1 distance of the marginals from what optimality asks."""
        on, xp = self.on, self.xp
        error = xp.zeros_like(state.w[:, 0])
        for weights, scaling, sums in (
            (state.a, state.u, state.kernel_v),
            (state.b, state.v, state.kernel_u),
        ):
            if self.is_partial:
                sums = on.times(state.w, sums)
                weights = xp.minimum(weights, sums)
            marginal = on.decode(on.times(scaling, sums))
            error = error + xp.sum(xp.abs(marginal - on.decode(weights)), axis=1)
        if self.is_partial:
            error = error + xp.abs(xp.sum(marginal, axis=1) - 1)
        return xp.where(on.is_sound(state) & xp.isfinite(error), error, math.inf)

    def _finish(self, state: _State, error: Array, sweeps: Array) -> Scalings:
        on, xp = self.on, self.xp
        u = on.times(state.u, state.w)
        cost = sum(
            xp.sum(on.decode(on.times(u, term)), axis=1)
            for term in on.apply_cost(state.v)
        )
        logs = on.to_log(state.u), on.to_log(state.v), on.to_log(state.w[:, 0])
        mass = xp.sum(on.decode(on.times(u, state.kernel_v)), axis=1)
        return Scalings(*logs, cost, mass, error, sweeps)


def _take_rows(index: Array, x: Array) -> Array:
    return array_namespace(x).take(x, index, axis=0)


def _in_order(parts: list[Scalings], order: list[Array]) -> Scalings:
    if len(parts) == 1:
        return parts[0]
    xp = array_namespace(order[0])
    rank = xp.argsort(xp.concat(order))
    fields = zip(*parts, strict=True)
    return Scalings(*(xp.take(xp.concat(field), rank, axis=0) for field in fields))


def solve_entropic(
    a: Array,
    b: Array,
    factors: Sequence[Array],
    *,
    reg: float,
    is_partial: bool,
    tol: float,
    max_iter: int,
    log_v: Array | None = None,
) -> Scalings:
    """Solve entropic transport between the rows of `a` and of `b`, on checked input.

    The cost's `factors` are non-negative. A mass of one is moved, and the rows sum to
    one unless `is_partial`. `log_v` is a warm start.
    """
    xp = array_namespace(a)
    # Costs are taken in units of reg, so that their own scale cannot overflow.
    factors = [factor / reg for factor in factors]

    def with_numbers(dtype: Any, a: Array, b: Array, log_v: Array | None) -> Scalings:
        def cast(x: Array) -> Array:
            return None if x is None else xp.astype(x, dtype, copy=False)

        kernel = GibbsKernel([cast(factor) for factor in factors], 1.0)
        iteration = _Iteration(_Numbers(kernel), is_partial)
        *floats, n_iter = iteration.run(cast(a), cast(b), cast(log_v), tol, max_iter)
        return Scalings._make([*(xp.astype(x, a.dtype) for x in floats), n_iter])

    def with_logarithms(a: Array, b: Array, log_v: Array | None) -> Scalings:
        if log_v is None:
            log_v = _anneal(a, b, factors, is_partial)
        iteration = _Iteration(_Logarithms(GibbsKernel(factors, 1.0)), is_partial)
        return iteration.run(a, b, log_v, tol, max_iter)

    def in_float32(a: Array, b: Array, log_v: Array | None) -> Scalings:
        rough = with_numbers(xp.float32, a, b, log_v)
        return rough._replace(error=xp.where(rough.error <= tol, rough.error, math.inf))

    attempts: list[Callable[..., Scalings]]
    attempts = [partial(with_numbers, a.dtype), with_logarithms]
    if tol >= _FLOAT32_TOL and len(factors) > 1 and a.dtype != xp.float32:
        attempts.insert(0, in_float32)
    with np.errstate(all="ignore"):  # Overflow is expected, and shows in the error.
        solution = attempts[0](a, b, log_v)
        for attempt in attempts[1:]:
            failed = xp.isinf(solution.error)
            if not xp.any(failed):
                break
            redone = attempt(
                a[failed], b[failed], None if log_v is None else log_v[failed]
            )
            fields = zip(solution, redone, strict=True)
            solution = Scalings(*(replace_rows(x, failed, rows) for x, rows in fields))
    return solution._replace(cost=solution.cost * reg)


def _anneal(a: Array, b: Array, factors: Sequence[Array], is_partial: bool) -> Array:
    """Return a start for ``reg = 1``, from rough solutions at ever smaller `reg`."""
    xp = array_namespace(a)
    scale = mean_cost(factors, a, b)
    log_v = safe_log(xp.astype(b > 0, b.dtype))
    n_stages = int(math.log(max(float(xp.max(scale)), 1.0), ANNEALING_RATIO))
    for stage in range(n_stages - 1, 0, -1):
        reg = ANNEALING_RATIO**stage
        joins = scale >= reg * ANNEALING_RATIO * (1 - 1e-6)
        iteration = _Iteration(_Logarithms(GibbsKernel(factors, reg)), is_partial)
        rough = iteration.run(a[joins], b[joins], log_v[joins], 1e-2, _ANNEALING_SWEEPS)
        log_v = replace_rows(log_v, joins, rough.log_v * ANNEALING_RATIO)
    return log_v
