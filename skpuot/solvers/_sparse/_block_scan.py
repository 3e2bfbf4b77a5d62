"""What a scan does with one block of rows."""

from typing import NamedTuple

import numpy as np

from skpuot._utils import FloatArray, IndexArray
from skpuot.solvers._exact import Records
from skpuot.solvers._sparse._costs import Cost, ExactCosts
from skpuot.solvers._sparse._scan_kernels import (
    EDGE,
    LANE_SIZE,
    Floats,
    select_cheapest,
)

_FLOAT32_LIMIT = 1e37
# A ceiling below any cost.
_LIST_NOTHING = -1e300


class Scan(NamedTuple):
    """Edges grouped by row, and for each row what ``cost - potential`` comes to."""

    counts: IndexArray
    edges: Records
    lowest_listed: FloatArray
    bound_on_others: FloatArray

    @property
    def spans(self) -> IndexArray:
        """Where each row's edges start and stop."""
        stops = self.counts.cumsum()
        return np.column_stack([stops - self.counts, stops])


class Reach(NamedTuple):
    """List about `width` edges, within these reaches of the reward and of the best."""

    of_reward: float
    of_best: float
    width: int


def scan_block(
    cost: Cost,
    rows: IndexArray,
    reward: FloatArray,
    potentials: FloatArray,
    rule: Reach,
) -> Scan:
    """List the rows' cheapest edges with their exact costs, and bound the others."""
    block, exact = cost.evaluate(rows)
    block, rounded, unit = _in_units(block, potentials, cost.unit)
    ceilings, reach, width = reward + rule.of_reward, rule.of_best, rule.width
    counts, j, bounds = _select(block, rounded, ceilings / unit, reach / unit, width)
    i = np.arange(len(rows)).repeat(counts)
    costs, bounds = exact(i, j), bounds * unit
    lowest = np.full(len(rows), np.inf)
    np.minimum.at(lowest, i, costs - potentials[j])

    target = np.minimum(lowest, reward)
    is_unsure = bounds < target
    if is_unsure.any():
        # Ties or loose bounds could hide a cheaper edge, so choose on exact costs.
        unsure, is_kept = np.flatnonzero(is_unsure), ~is_unsure[i]
        refined = _refine(block, unit, exact, unsure, potentials + target[unsure, None])
        counts[unsure], new_j, bounds[unsure] = _select(
            refined, potentials, ceilings[unsure], reach, width
        )
        new_i = unsure.repeat(counts[unsure])
        new_costs = exact(new_i, new_j)
        np.minimum.at(lowest, new_i, new_costs - potentials[new_j])
        order = np.argsort(np.concatenate([i[is_kept], new_i]), kind="stable")
        j = np.concatenate([j[is_kept], new_j])[order]
        costs = np.concatenate([costs[is_kept], new_costs])[order]

    edges = np.empty(len(j), EDGE)
    edges["column"], edges["cost"] = j, costs
    return Scan(counts, edges, lowest, bounds)


def bound_gains(cost: Cost, rows: IndexArray, potentials: FloatArray) -> FloatArray:
    """Return an upper bound on each row's ``max(potentials - cost)``."""
    block, rounded, unit = _in_units(cost.evaluate(rows)[0], potentials, cost.unit)
    return -unit * _select(block, rounded, np.full(len(rows), _LIST_NOTHING), 0.0, 0)[2]


def _in_units(
    block: Floats, potentials: FloatArray, unit: float
) -> tuple[Floats, Floats, float]:
    """Return the block, the potentials rounded up to its type, and their unit."""
    if np.abs(potentials).max() / _FLOAT32_LIMIT > unit:
        # Infinite potentials would give NaN bounds, which prove nothing.
        return np.multiply(block, unit, dtype=np.float64), potentials, 1.0
    scaled = potentials / unit
    if block.dtype == np.float32:
        return block, (scaled + 5e-7 * np.abs(scaled)).astype(np.float32), unit
    return block, scaled, unit


def most_listed(width: int) -> int:
    """Cutting a list to an exact length would take longer than finding it."""
    return width + 2 + width // 2


def _select(
    block: Floats, potentials: Floats, ceilings: FloatArray, reach: float, width: int
) -> tuple[IndexArray, IndexArray, FloatArray]:
    """Return the length of each row's list, the listed columns, and the bounds."""
    (n_rows, n_columns), most = block.shape, most_listed(width)
    lanes = np.empty(n_columns // LANE_SIZE, block.dtype)
    heap, keys = np.full(2 * most + 3, -np.inf), np.empty(most + 1, np.intp)
    columns = np.empty(n_rows * most + 2 * n_columns, np.intp)
    counts, bounds = np.empty(n_rows, np.intp), np.empty(n_rows)
    size = select_cheapest(
        block,
        potentials,
        ceilings,
        reach,
        width,
        lanes,
        heap,
        keys,
        columns,
        counts,
        bounds,
    )
    return counts, columns[:size], bounds


def _refine(
    block: Floats, unit: float, exact: ExactCosts, rows: IndexArray, limits: FloatArray
) -> FloatArray:
    """Return some rows of the block, exact wherever they are within `limits`."""
    refined = np.multiply(block[rows], unit, dtype=np.float64)
    i, j = np.divmod(np.flatnonzero(refined <= limits), refined.shape[1])
    refined[i, j] = exact(rows[i], j)
    return refined
