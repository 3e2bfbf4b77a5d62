"""Rough duals of balanced transport on a small matrix, by Sinkhorn's iteration.

They only save time, right or wrong: a sweep in float32 costs as much as 20 pivots.
"""

import math

import numpy as np

from skpuot._utils import FloatArray

# `reg` starts at a share of the mean reduced cost, and shrinks from stage to stage.
_FIRST_REG, _RATIO = 0.3, 4
_PLAIN_SWEEPS, _SWEEPS, _RELAXATION = 2, 12, 1.6
# There is one stage each time that the pairs quadruple beyond this number.
_FEW_PAIRS = 900
# Smaller entries of the kernel would lead to subnormal numbers, which are slow.
_LOWEST_LOG = -30


@np.errstate(all="ignore")  # A stage that overflows is dropped.
def rough_duals(
    a: FloatArray, b: FloatArray, cost: FloatArray, scale: float
) -> tuple[FloatArray, FloatArray]:
    """Return duals for the rows and the columns; no cost is larger than `scale`."""
    sample = slice(None, None, 1 + len(a) // 32)
    v = cost[sample].mean(axis=0)
    reduced, kernel = np.empty((2, *cost.shape), np.float32)
    np.divide(cost - v, scale, out=reduced)
    reduced -= (row_shift := reduced.min(axis=1))[:, None]
    reduced -= (column_shift := reduced.min(axis=0))
    supply, demand = ((x / x.sum() + 1e-9).astype(np.float32) for x in (a, b))
    reg = _FIRST_REG * reduced[sample].mean()
    for _ in range(int(math.log(cost.size / _FEW_PAIRS, 4))):
        np.multiply(reduced, -1 / reg, out=kernel)
        np.exp(np.maximum(kernel, _LOWEST_LOG, out=kernel), out=kernel)
        x, y = supply, demand
        for sweep in range(_SWEEPS):
            power = 1 if sweep < _PLAIN_SWEEPS else _RELAXATION
            x = x * (supply / (x * (kernel @ y))) ** power
            y = y * (demand / (y * (x @ kernel))) ** power
        f, g = reg * np.log(x / supply), reg * np.log(y / demand)
        if not np.isfinite(f.sum() + g.sum()):
            break
        reduced -= f[:, None]
        reduced -= g
        row_shift, column_shift, reg = row_shift + f, column_shift + g, reg / _RATIO
    return np.float64(scale) * row_shift, v + np.float64(scale) * column_shift
