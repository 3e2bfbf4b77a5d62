"""A pass over the cost that finds each row's cheapest columns, net of potentials."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from joblib.parallel import ThreadingBackend, get_active_backend
from sklearn import config_context, get_config
from sklearn.utils import gen_even_slices

from skpuot._utils import FloatArray, IndexArray, Workers, row_blocks
from skpuot.solvers._exact import Records
from skpuot.solvers._sparse._costs import Cost, ExactCosts
from skpuot.solvers._sparse._scan_kernels import EDGE, LANES, Floats, select_cheapest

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
    reach: float
    width: int


class Scanner:
    """Scans a cost on threads, or on whichever other backend of joblib is active."""

    def __init__(self, cost: Cost, n_jobs: int | None = None) -> None:
        self.cost, self.n_jobs = cost, n_jobs
        self._workers = Workers(_scan_blocks, n_jobs, cost=cost)

    def scan(
        self,
        rows: IndexArray,
        reward: FloatArray,
        potentials: FloatArray,
        reach: float,
        width: int,
        columns: IndexArray | None = None,
    ) -> Scan:
        """List up to `width` edges a row, within `reach` of its best choice.

        A row's cheapest edge is sure to be listed if it beats its `reward`.
        """
        n_columns = self.cost.n_columns if columns is None else len(columns)
        bytes_per_row = 8 * n_columns + 12 * self.cost.n_features
        blocks = row_blocks(len(rows), bytes_per_row, max_mib=_BLOCK_MIB)
        work = [(rows[block], reward[block]) for block in blocks]
        settings = potentials, _Rule(reach, min(width, n_columns)), columns
        n_workers = effective_n_jobs(self.n_jobs)
        if n_workers == 1 or len(work) == 1:
            return _scan_blocks(work, settings, self.cost)
        n_tasks = min(len(work), _TASKS_PER_WORKER * n_workers)
        tasks = ((work[part], settings) for part in gen_even_slices(len(work), n_tasks))
        if not isinstance(get_active_backend(prefer="threads")[0], ThreadingBackend):
            return _join(list(self._workers.map(tasks)))

        # joblib looks for results every 10 ms, and most scans are over sooner.
        config = get_config()

        def scan_part(task: tuple[Any, Any]) -> Scan:
            with config_context(**config):
                return _scan_blocks(*task, self.cost)

        with ThreadPoolExecutor(n_workers) as pool:
            return _join(list(pool.map(scan_part, tasks)))

    def margins(self, rows: IndexArray, potentials: FloatArray) -> FloatArray:
        """Return each row's exact ``max(potentials - cost)``."""
        never = np.full(len(rows), np.inf)
        return -self.scan(rows, never, potentials, np.inf, 1).lowest_listed

    def best_columns(
        self, rows: IndexArray, potentials: FloatArray, n_best: int
    ) -> tuple[FloatArray, IndexArray]:
        """Return each row's `n_best` largest ``potentials - cost``, with columns."""
        # Bounds choose the list and exact costs rank it, so list a few to spare.
        width = min(n_best + 2, self.cost.n_columns)
        shape = len(rows), min(n_best, width)
        gains, columns = np.empty(shape), np.empty(shape, np.intp)
        size = 1 + _EDGES_PER_RANKING // width
        for part in (slice(start, start + size) for start in range(0, len(rows), size)):
            found = self._rank(rows[part], potentials, width)
            gains[part], columns[part] = (x[:, :n_best] for x in found)
        return gains, columns

    def _rank(
        self, rows: IndexArray, potentials: FloatArray, width: int
    ) -> tuple[FloatArray, IndexArray]:
        scan = self.scan(rows, np.full(len(rows), np.inf), potentials, np.inf, width)
        columns = scan.edges["column"].astype(np.intp)
        losses = scan.edges["cost"] - potentials[columns]
        if len(columns) < len(rows) * width:
            is_listed = np.arange(width) < scan.counts[:, None]
            slots = np.where(is_listed.ravel(), is_listed.cumsum(), 0)
            columns, losses = (
                np.append(0, columns)[slots],
                np.append(np.inf, losses)[slots],
            )
        best = losses.reshape(-1, width).argsort(axis=1)
        best += width * np.arange(len(rows))[:, None]
        return -losses[best], columns[best]


def _join(scans: list[Scan]) -> Scan:
    if len(scans) == 1:
        return scans[0]
    counts, edges, lowest, bounds = zip(*scans, strict=True)
    # As bytes, since NumPy copies records one field at a time.
    joined = np.concatenate([part.view(np.uint8) for part in edges]).view(EDGE)
    return Scan(np.concatenate(counts), joined, *map(np.concatenate, (lowest, bounds)))


def _scan_blocks(
    work: list[tuple[IndexArray, FloatArray]],
    settings: tuple[FloatArray, _Rule, IndexArray | None],
    cost: Cost,
) -> Scan:
    potentials, rule, columns = settings
    if columns is not None:
        cost, potentials = cost.restrict(columns), potentials[columns]
    scan = _join([_scan_block(cost, *rows, potentials, rule) for rows in work])
    if columns is not None:
        scan.edges["column"] = columns[scan.edges["column"]]
    return scan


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
    counts, j, bounds = _select(
        block, rounded, reward / unit, rule._replace(reach=rule.reach / unit)
    )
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
            refined, potentials, reward[unsure], rule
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


def _select(
    block: Floats, potentials: Floats, reward: FloatArray, rule: _Rule
) -> tuple[IndexArray, IndexArray, FloatArray]:
    """Return the length of each row's list, the listed columns, and the bounds."""
    (n_rows, n_columns), (reach, width) = block.shape, rule
    n_halvings = 0 if width > 0.8 * LANES else 7
    lanes, heap = np.empty(LANES, block.dtype), np.full(2 * width + 3, -np.inf)
    keys, counts = np.empty(width + 1, np.intp), np.empty(n_rows, np.intp)
    columns, bounds = np.empty(n_rows * width + n_columns, np.intp), np.empty(n_rows)
    size = select_cheapest(
        block,
        potentials,
        reward,
        reach,
        n_halvings,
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
