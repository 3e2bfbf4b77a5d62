"""Potentials to start from, and how far they may have to move.

They only save time, right or wrong.
"""

import numpy as np

from skpuot._utils import FloatArray, IndexArray, row_blocks, working_bytes
from skpuot.solvers._sparse._costs import Cost
from skpuot.solvers._sparse._matrix import MatrixNetwork
from skpuot.solvers._sparse._problem import Sources

_SAMPLE_PAIRS = 2**18
# The share of the mass that the nearest rows must be able to carry.
_SERVED = 0.6


def start_from_sample(
    sources: Sources, b: FloatArray, mass: float, column_reward: FloatArray | None
) -> tuple[FloatArray, float]:
    """Return the potentials that are optimal for the first few rows."""
    cost, weights = sources.cost, sources.a
    n_rows = min(_SAMPLE_PAIRS, working_bytes() // 32) // (len(b) + cost.n_features)
    rows = np.flatnonzero(weights)[: max(n_rows, 8)]
    block = cost.evaluate(sources.rows[rows])[0] * np.float64(cost.unit)
    earned = 0.0 if column_reward is None else column_reward
    block -= earned
    block -= sources.reward[rows, None]
    a = weights[rows] * (weights.sum() / weights[rows].sum())
    # However small the prior, the guess must rest on several rows.
    a = np.minimum(a, np.maximum(weights[rows], mass / min(16, len(rows))))
    network = MatrixNetwork(a, b, mass, block)
    network.optimise()
    potentials = network.potentials
    return potentials + earned, 1.5 * _typical_gap(block, potentials, mass / a.sum())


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


def typical_gap_at(sources: Sources, potentials: FloatArray) -> float:
    """Return how much dearer than its best a row's next edges are, on a sample."""
    rows = sources.rows[:: 1 + len(sources.rows) // 32]
    return _typical_gap(
        sources.cost.exact_block(rows), potentials, len(potentials) / len(rows)
    )


def _typical_gap(cost: FloatArray, potentials: FloatArray, share: float) -> float:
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
        0.01 * np.quantile(gaps, 0.8, method="lower"),
    )
    return float(gap or np.median(np.abs(potentials)) or 1)
