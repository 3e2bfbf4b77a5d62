"""The Gibbs kernel exp(-cost / reg), dense or separable, on any array API library."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from array_api_compat import array_namespace, is_numpy_array

from skpuot._utils import row_blocks

# An array of NumPy, PyTorch or any other library that follows the array API standard.
Array = Any


class GibbsKernel:
    """The matrix ``K = exp(-cost / reg)``, applied to a batch of rows.

    The cost is non-negative and given by its factors. One factor is the matrix itself.
    Several stand for ``cost[i, j] = sum(factor[k][i_k, j_k])`` between two grids, where
    a product with `K` takes one small matrix product for each axis.
    """

    def __init__(self, factors: Sequence[Array], reg: float) -> None:
        self.factors = tuple(factors)
        self.reg = reg
        self.xp = array_namespace(*self.factors)
        self.shape = (
            math.prod(factor.shape[0] for factor in self.factors),
            math.prod(factor.shape[1] for factor in self.factors),
        )

    @cached_property
    def T(self) -> "GibbsKernel":
        return GibbsKernel([factor.T for factor in self.factors], self.reg)

    @cached_property
    def _logs(self) -> list[Array]:
        return [factor / -self.reg for factor in self.factors]

    @cached_property
    def _matrices(self) -> list[Array]:
        return [_exp(log) for log in self._logs]

    def apply(self, v: Array) -> Array:
        """Return ``K @ v`` for each row of `v`. It underflows at small `reg`."""
        return self._by_axis(_multiply, self._matrices, v)

    def log_apply(self, h: Array) -> Array:
        """Return ``log(K @ exp(h))`` for each row of `h`, accurately at any `reg`."""
        return self._log_apply(self._matrices, self._logs, h)

    def log_apply_termwise(self, h: Array) -> Array:
        """Do as `log_apply`, with more arithmetic but without reading any value."""
        return self._by_axis(_log_multiply, self._logs, h)

    def apply_cost(self, v: Array) -> list[Array]:
        """Return ``(K * cost) @ v`` for each row, as one term for each factor."""
        return [
            self._by_axis(_multiply, self._weighted(axis), v)
            for axis in range(len(self.factors))
        ]

    def log_apply_cost(self, h: Array) -> list[Array]:
        """Return the logarithms of ``apply_cost(exp(h))``, accurately at any `reg`."""
        terms = []
        for axis, factor in enumerate(self.factors):
            logs = list(self._logs)
            logs[axis] = logs[axis] + safe_log(factor)
            terms.append(self._log_apply(self._weighted(axis), logs, h))
        return terms

    def _weighted(self, axis: int) -> list[Array]:
        matrices = list(self._matrices)
        matrices[axis] = matrices[axis] * self.factors[axis]
        return matrices

    def _log_apply(self, matrices: list[Array], logs: list[Array], h: Array) -> Array:
        """Use matrix products, then redo term by term the rows that underflowed."""
        xp = self.xp
        peak = _finite_peak(h, axis=1)
        sums = self._by_axis(_multiply, matrices, _exp(h - peak))
        result = safe_log(sums) + peak
        limits = xp.finfo(h.dtype)
        is_lost = xp.min(sums, axis=1) < limits.smallest_normal / limits.eps**2
        if xp.any(is_lost):
            redone = self._by_axis(_log_multiply, logs, h[is_lost])
            return replace_rows(result, is_lost, redone)
        return result

    def _by_axis(
        self,
        product: Callable[[Array, Array], Array],
        matrices: list[Array],
        rows: Array,
    ) -> Array:
        n_rows, trailing = rows.shape[0], rows.shape[1]
        for matrix in matrices:
            trailing //= matrix.shape[1]
            stack = self.xp.reshape(rows, (-1, matrix.shape[1], trailing))
            rows = product(matrix, stack)
        return self.xp.reshape(rows, (n_rows, self.shape[0]))


def mean_cost(factors: Sequence[Array], a: Array, b: Array) -> Array:
    """Return ``a @ cost @ b`` for each row: at infinite reg the kernel is all ones."""
    terms = GibbsKernel(factors, math.inf).apply_cost(b)
    return sum(array_namespace(a).sum(a * term, axis=1) for term in terms)


def replace_rows(x: Array, where: Array, rows: Array) -> Array:
    """Return `x` with ``x[where] = rows``; some libraries cannot write in place."""
    xp = array_namespace(x)
    places = xp.cumulative_sum(xp.astype(where, xp.int32))
    spread = xp.take(rows, xp.where(where, places - 1, 0), axis=0)
    return xp.where(xp.reshape(where, (-1,) + (1,) * (x.ndim - 1)), spread, x)


def _multiply(matrix: Array, stack: Array) -> Array:
    if stack.shape[2] == 1:  # One large product instead of many with a vector.
        return stack[:, :, 0] @ matrix.T
    return matrix @ stack


def _log_multiply(log_matrix: Array, stack: Array) -> Array:
    xp = array_namespace(stack)
    item_bytes = 24 * math.prod(log_matrix.shape) * stack.shape[2]
    return xp.concat(
        [
            log_sum_exp(log_matrix[None, :, :, None] + stack[block, None, :, :], axis=2)
            for block in row_blocks(stack.shape[0], item_bytes, max_mib=8)
        ]
    )


def log_sum_exp(x: Array, *, axis: int) -> Array:
    """Return ``log(sum(exp(x)))`` along an axis; `x` may hold minus infinity."""
    xp = array_namespace(x)
    peak = _finite_peak(x, axis=axis)
    return safe_log(xp.sum(_exp(x - peak), axis=axis)) + xp.squeeze(peak, axis=axis)


def safe_log(x: Array) -> Array:
    """Return the logarithm, with minus infinity at zero and no warning."""
    if is_numpy_array(x):
        with np.errstate(divide="ignore"):
            return np.log(x)
    # Autodiff would find the slope at zero, and make NaN of it.
    xp, is_zero = array_namespace(x), x == 0
    return xp.where(is_zero, -math.inf, xp.log(xp.where(is_zero, 1.0, x)))


def _finite_peak(x: Array, *, axis: int) -> Array:
    xp = array_namespace(x)
    peak = xp.max(x, axis=axis, keepdims=True)
    return xp.where(xp.isfinite(peak), peak, xp.zeros_like(peak))


def _exp(x: Array) -> Array:
    """Return exp(x) with zeros in place of subnormal numbers, which are slow."""
    xp = array_namespace(x)
    is_normal = x > math.log(xp.finfo(x.dtype).smallest_normal) + 1
    return xp.exp(xp.where(is_normal, x, 0.0)) * xp.astype(is_normal, x.dtype)


def dense_cost(factors: Sequence[Array]) -> Array:
    """Expand the factors of a cost into the whole matrix."""
    xp = array_namespace(*factors)
    cost = factors[0]
    for factor in factors[1:]:
        n_rows = cost.shape[0] * factor.shape[0]
        cost = xp.reshape(
            cost[:, None, :, None] + factor[None, :, None, :], (n_rows, -1)
        )
    return cost
