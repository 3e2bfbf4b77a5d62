"""A first guess at the potentials, from a few entropic steps on a sample of rows.

They are not `solve_entropic`'s: a guess wants a fixed budget in float32, not accuracy.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import FloatArray, IndexArray, row_blocks
from skpuot.solvers._sparse._costs import Cost

_SPREAD = 1.5
_MAX_STAGES, _STEPS_PER_STAGE, _COOLING = 6, 20, 3.0
_WORTH_COPYING = 0.8
# The share of the mass that the nearest rows must be able to carry.
_SERVED = 0.6
# Floors that keep every float32 product clear of underflow.
_LOWEST_EXPONENT, _TINY = -25, np.float32(1e-12)
# The matrix is worked on in parts that stay in the processor's cache.
_PAIRS_PER_PART = 2**15


def guess_potentials(
    cost: FloatArray, a: FloatArray, b: FloatArray, mass: float
) -> FloatArray:
    """Return finite potentials for the columns. They only save time, right or wrong."""
    nearest = cost.min(axis=1)
    share = min(mass / a.sum(), 1)
    level = _lower_quantile(nearest, share)
    # Each column must reach at least one row, at that row's price.
    prices = np.minimum(nearest - level, 0)[:, None]
    lowest = [(cost[part] - prices[part]).min(axis=0) for part in _parts(*cost.shape)]
    potentials = np.min(lowest, axis=0)

    # Spare capacity goes to the dearest columns, which then all have one potential.
    order = np.argsort(potentials)
    last = np.searchsorted(b[order].cumsum()[:-1], mass * (1 - 1e-9))
    potentials = np.minimum(potentials, potentials[order[last]])

    sample = cost[:8] - potentials
    spread = np.median(np.abs(sample - np.median(sample)))
    reg = max(0.2 * spread, 0.3 * typical_gap(cost, potentials, share))
    weights, capacities = (a / mass).astype(np.float32), (b / mass).astype(np.float32)
    spare = np.float32(max(b.sum() / mass - 1, 0))
    contenders, n_moved = np.arange(len(a)), max(int(share * len(a)), 1)
    for _ in range(_MAX_STAGES):
        best = _best_gains(cost, contenders, potentials)
        # A row that is out of reach at this temperature stays so at the lower ones.
        is_near = best >= min(np.sort(best)[-n_moved], 0) + _LOWEST_EXPONENT * reg
        if is_near.mean() < _WORTH_COPYING:
            contenders, weights = contenders[is_near], weights[is_near]
            best = best[is_near]
        best = np.maximum(best, 0)
        kernel = np.empty((len(best), len(b)), np.float32)
        for part, gains in _gains(cost, contenders, potentials):
            gains -= best[part, None]
            _gibbs(gains, reg, out=kernel[part])
        to_dummy = _gibbs(-best, reg)
        dummy_row = _gibbs(potentials - potentials.max(), reg)
        scaling = np.ones(len(b), np.float32)
        for _ in range(_STEPS_PER_STAGE):
            received = (weights / (kernel @ scaling + to_dummy)) @ kernel
            received += spare / (dummy_row @ scaling) * dummy_row + _TINY
            scaling = np.minimum(capacities / received + _TINY, 1 / _TINY)
        potentials = potentials + reg * np.log(scaling, dtype=np.float64)
        # Cool until a moved row is spread over few more columns than it has to be.
        moved = kernel[(kernel @ scaling > to_dummy).nonzero()[0][:32]] * scaling
        spreads = moved.sum(axis=1) / moved.max(axis=1)
        n_partners = max(1, len(b) / (share * len(a)))
        if not len(moved) or spreads.mean() < _SPREAD * n_partners:
            break
        reg /= _COOLING
    # Smoothing biases all the potentials alike, so let the right share of rows move.
    nearest = -_best_gains(cost, np.arange(len(a)), potentials)
    return potentials + _lower_quantile(nearest, share)


def start_at_nearest(
    cost: Cost, rows: IndexArray, a: FloatArray, b: FloatArray
) -> tuple[FloatArray, float] | None:
    """Return each column's least cost, and how much dearer its next row tends to be.

    If few rows move, they are those nearest to a column, and no sample holds them. That
    fails where a few rows are nearest to all the columns.
    """
    order = np.flatnonzero(a)[rows[a > 0].argsort()]
    lowest, second = np.full((2, len(b)), np.inf)
    nearest = np.zeros(len(b), np.intp)
    row_bytes = 8 * cost.n_columns + 12 * cost.n_features
    for block in row_blocks(len(order), row_bytes, max_mib=4):
        bounds = cost.evaluate(rows[order[block]])[0]
        found = bounds.min(axis=0) * np.float64(cost.unit)
        is_lower = found < lowest
        nearest[is_lower] = order[block][bounds[:, is_lower].argmin(axis=0)]
        second = np.minimum(second, np.maximum(lowest, found))
        lowest = np.minimum(lowest, found)
    served = np.minimum(np.bincount(nearest, b, len(a)), a).sum()
    gap = float(np.median(second - lowest))
    return (lowest, gap) if served > _SERVED * b.sum() and 0 < gap < np.inf else None


def typical_gap(cost: FloatArray, potentials: FloatArray, share: float) -> float:
    """Return how much dearer than its best a moved row's next edges are; never zero."""
    values = cost[:128] - potentials
    lowest = values.min(axis=1)
    values = np.sort(values[lowest <= max(0, np.quantile(lowest, 0.05))][:16], axis=1)
    # A row's own partners are tied, so look well past them.
    n_partners = max(1, cost.shape[1] / (share * len(cost)))
    gaps = values - values[:, :1]
    near = gaps[:, 1 : int(8 * n_partners)]
    # Among many equal columns, the near gaps are only rounding errors.
    near = near[near > 0]
    gap = max(
        np.median(near) if near.size else 0,
        0.01 * _lower_quantile(gaps.ravel(), 0.8),
    )
    return float(gap or np.median(np.abs(potentials)) or 1)


def _lower_quantile(values: FloatArray, share: float) -> float:
    rank = int((len(values) - 1) * share)
    return np.partition(values, rank)[rank]


def _parts(n_rows: int, n_columns: int) -> list[slice]:
    size = 1 + _PAIRS_PER_PART // n_columns
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def _gains(
    cost: FloatArray, rows: IndexArray, potentials: FloatArray
) -> Iterator[tuple[slice, FloatArray]]:
    """Yield ``potentials - cost[rows]``, part by part."""
    for part in _parts(len(rows), len(potentials)):
        yield part, potentials - cost[part if len(rows) == len(cost) else rows[part]]


def _best_gains(
    cost: FloatArray, rows: IndexArray, potentials: FloatArray
) -> FloatArray:
    return np.concatenate([x.max(axis=1) for _, x in _gains(cost, rows, potentials)])


def _gibbs(
    gains: FloatArray, reg: float, out: NDArray[np.float32] | None = None
) -> NDArray[np.float32]:
    """Return ``exp(gains / reg)``, overwriting `gains`."""
    np.maximum(gains, _LOWEST_EXPONENT * reg, out=gains)
    gains /= reg
    return np.exp(gains, dtype=np.float32, out=out)
