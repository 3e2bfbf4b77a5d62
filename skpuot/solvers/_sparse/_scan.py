"""A pass over the cost that finds each row's cheapest columns, net of potentials."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
from joblib import effective_n_jobs
from joblib.parallel import ThreadingBackend, get_active_backend
from numpy.typing import NDArray
from sklearn import config_context, get_config
from sklearn.utils import gen_even_slices

from skpuot._utils import FloatArray, IndexArray, Workers, row_blocks
from skpuot.solvers._exact import Records
from skpuot.solvers._sparse._costs import Cost, ExactCosts
from skpuot.solvers._sparse._scan_kernels import (
    EDGE,
    LANE_SIZE,
    Floats,
    select_cheapest,
)

Result = TypeVar("Result")
_BLOCK_MIB = 4
_TASKS_PER_WORKER = 4
_EDGES_PER_RANKING = 2**17
_FLOAT32_LIMIT = 1e37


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


class _Rule(NamedTuple):
    """List about `width` edges, within these reaches of the reward and of the best."""

    of_reward: float
    of_best: float
    width: int


class Scanner:
    """Scans a cost on threads, or on whichever other backend of joblib is active."""

    def __init__(self, cost: Cost, n_jobs: int | None = None) -> None:
        self.cost, self.n_jobs = cost, n_jobs
        self._workers = Workers(_run, n_jobs, cost=cost)

    def scan(
        self,
        rows: IndexArray,
        reward: FloatArray,
        potentials: FloatArray,
        reach: float,
        width: int,
        columns: IndexArray | None = None,
    ) -> Scan:
        """List about `width` edges a row, within `reach` of its best choice.

        A row's cheapest edge is sure to be listed if it beats its `reward`.
        """
        # The best of a few columns may have overshot, and must not set the bound.
        of_best = reach if columns is None else np.inf
        potentials = potentials if columns is None else potentials[columns]
        rule = _Rule(reach, of_best, min(width, len(potentials)))
        work = partial(_scan_block, potentials=potentials, rule=rule)
        scan = _join(self._map(work, rows, reward, columns=columns))
        if columns is not None:
            scan.edges["column"] = columns[scan.edges["column"]]
        return scan

    def matrix(self, rows: IndexArray) -> FloatArray:
        """Return the exact costs of the rows."""
        blocks = self._map(_exact_block, rows)
        return blocks[0] if len(blocks) == 1 else np.vstack(blocks)

    def _map(
        self,
        work: Callable[..., Result],
        *of_rows: NDArray[Any],
        columns: IndexArray | None = None,
    ) -> list[Result]:
        """Call ``work(cost, rows, *values)`` on one block of rows after another."""
        n_columns = self.cost.n_columns if columns is None else len(columns)
        blocks = row_blocks(
            len(of_rows[0]),
            8 * n_columns + 12 * self.cost.n_features,
            # A matrix product of very few rows is slow.
            max_mib=np.clip(n_columns / 1000, _BLOCK_MIB, 32),
        )
        parts = [[values[block] for values in of_rows] for block in blocks]
        n_workers = effective_n_jobs(self.n_jobs)
        if n_workers == 1 or len(parts) == 1:
            return _run(work, parts, columns, self.cost)
        n_tasks = min(len(parts), _TASKS_PER_WORKER * n_workers)
        tasks = [
            (work, parts[x], columns) for x in gen_even_slices(len(parts), n_tasks)
        ]
        if not isinstance(get_active_backend(prefer="threads")[0], ThreadingBackend):
            return list(chain.from_iterable(self._workers.map(tasks)))

        # joblib looks for results every 10 ms, and most scans are over sooner.
        config = get_config()

        def run(task: tuple[Any, Any, Any]) -> list[Result]:
            with config_context(**config):
                return _run(*task, self.cost)

        with ThreadPoolExecutor(n_workers) as pool:
            return list(chain.from_iterable(pool.map(run, tasks)))

    def margins(self, rows: IndexArray, potentials: FloatArray) -> FloatArray:
        """Return each row's exact ``max(potentials - cost)``."""
        never = np.full(len(rows), np.inf)
        return -self.scan(rows, never, potentials, np.inf, 1).lowest_listed

    def best_columns(
        self, rows: IndexArray, potentials: FloatArray, n_best: int
    ) -> tuple[FloatArray, IndexArray]:
        """Return each row's `n_best` largest ``potentials - cost``, with columns."""
        # Bounds choose the list and exact costs rank it, so list a few to spare.
        width = n_best + 1
        shape = len(rows), min(n_best, self.cost.n_columns)
        gains, columns = np.empty(shape), np.empty(shape, np.intp)
        size = 1 + _EDGES_PER_RANKING // width
        for part in (slice(start, start + size) for start in range(0, len(rows), size)):
            found = self._rank(rows[part], potentials, width)
            gains[part], columns[part] = (x[:, : shape[1]] for x in found)
        return gains, columns

    def _rank(
        self, rows: IndexArray, potentials: FloatArray, width: int
    ) -> tuple[FloatArray, IndexArray]:
        scan = self.scan(rows, np.full(len(rows), np.inf), potentials, np.inf, width)
        is_listed = np.arange(_most_listed(width)) < scan.counts[:, None]
        columns = np.zeros(is_listed.shape, np.intp)
        losses = np.full(is_listed.shape, np.inf)
        columns[is_listed], losses[is_listed] = scan.edges["column"], scan.edges["cost"]
        losses -= potentials[columns]
        best = losses.argsort(axis=1)[:, :width]
        best += is_listed.shape[1] * np.arange(len(rows))[:, None]
        return -losses.take(best), columns.take(best)


def _join(scans: list[Scan]) -> Scan:
    if len(scans) == 1:
        return scans[0]
    counts, edges, lowest, bounds = zip(*scans, strict=True)
    # As bytes, since NumPy copies records one field at a time.
    joined = np.concatenate([part.view(np.uint8) for part in edges]).view(EDGE)
    return Scan(np.concatenate(counts), joined, *map(np.concatenate, (lowest, bounds)))


def _run(
    work: Callable[..., Result],
    parts: list[list[NDArray[Any]]],
    columns: IndexArray | None,
    cost: Cost,
) -> list[Result]:
    cost = cost if columns is None else cost.restrict(columns)
    return [work(cost, *part) for part in parts]


def _exact_block(cost: Cost, rows: IndexArray) -> FloatArray:
    return cost.exact_block(rows)


def _scan_block(
    cost: Cost,
    rows: IndexArray,
    reward: FloatArray,
    potentials: FloatArray,
    rule: _Rule,
) -> Scan:
    block, exact = cost.evaluate(rows)
    unit = cost.unit
    if np.abs(potentials).max() / _FLOAT32_LIMIT > unit:
        # Infinite potentials would give NaN bounds, which prove nothing.
        block, unit = np.multiply(block, unit, dtype=np.float64), 1.0
    rounded = potentials / unit
    if block.dtype == np.float32:
        rounded = (rounded + 5e-7 * np.abs(rounded)).astype(np.float32)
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


def _most_listed(width: int) -> int:
    """Cutting a list to an exact length would take longer than finding it."""
    return width + 2 + width // 2


def _select(
    block: Floats, potentials: Floats, ceilings: FloatArray, reach: float, width: int
) -> tuple[IndexArray, IndexArray, FloatArray]:
    """Return the length of each row's list, the listed columns, and the bounds."""
    (n_rows, n_columns), most = block.shape, _most_listed(width)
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
