"""A pass over the cost that finds each row's cheapest columns, net of potentials."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from joblib.parallel import ThreadingBackend, get_active_backend
from numpy.typing import NDArray
from sklearn import config_context, get_config
from sklearn.utils import gen_even_slices
from tqdm.auto import tqdm

from skpuot._utils import (
    FloatArray,
    IndexArray,
    Matrix,
    Partitions,
    Workers,
    row_blocks,
)
from skpuot.solvers._sparse._block_scan import (
    Reach,
    Scan,
    bound_gains,
    most_listed,
    scan_block,
)
from skpuot.solvers._sparse._costs import Cost, MatrixCost
from skpuot.solvers._sparse._scan_kernels import EDGE

Result = TypeVar("Result")
# From some rows' best gains and their columns to a few numbers for each row.
Summary = Callable[[FloatArray, IndexArray], FloatArray]
_BLOCK_MIB = 4
_TASKS_PER_WORKER = 4
_EDGES_PER_PART = 2**18


class Scanner:
    """Scans a cost on threads, or on whichever other backend of joblib is active.

    The methods that give a few numbers for each row also serve `Partitions`: each is
    scanned where it lies, as the array that it is there.
    """

    def __init__(self, cost: Cost, n_jobs: int | None = None) -> None:
        self.cost, self.n_jobs = cost, n_jobs
        self._workers = Workers(_run, n_jobs, cost=cost)
        self._stored: tuple[pd.Index, Scanner] | None = None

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
        rule = Reach(reach, of_best, min(width, len(potentials)))
        work = partial(scan_block, potentials=potentials, rule=rule)
        scan = _join(self._map(work, rows, reward, columns=columns))
        if columns is not None:
            scan.edges["column"] = columns[scan.edges["column"]]
        return scan

    def matrix(self, rows: IndexArray) -> FloatArray:
        """Return the rows' exact costs, which are kept for ranking their columns."""
        blocks = self._map(_exact_block, rows)
        matrix = blocks[0] if len(blocks) == 1 else np.vstack(blocks)
        self._stored = pd.Index(rows), Scanner(MatrixCost(matrix))
        return matrix

    def margins(self, rows: IndexArray, potentials: FloatArray) -> FloatArray:
        """Return each row's exact ``max(potentials - cost)``."""
        never = np.full(len(rows), np.inf)
        return -self.scan(rows, never, potentials, np.inf, 1).lowest_listed

    def best_columns(
        self, rows: IndexArray, potentials: FloatArray, n_best: int
    ) -> tuple[FloatArray, IndexArray]:
        """Return each row's `n_best` largest ``potentials - cost``, with columns."""
        both = self.summarise_best(rows, potentials, n_best, _side_by_side)
        return both[..., 0].copy(), both[..., 1].astype(np.intp)

    def summarise_best(
        self, rows: IndexArray, potentials: FloatArray, n_best: int, summary: Summary
    ) -> FloatArray:
        """Return a `summary` of the best columns, which are never all held at once."""
        if self._stored is not None:
            stored_rows, stored = self._stored
            if (places := stored_rows.get_indexer(rows)).min(initial=0) >= 0:
                return stored.summarise_best(places, potentials, n_best, summary)
        work = partial(_rank, potentials=potentials, n_best=n_best, summary=summary)
        return self._map_parts(work, rows, n_best + 1)

    def gain_bounds(
        self,
        rows: IndexArray,
        potentials: FloatArray,
        columns: IndexArray,
        verbose: int = 0,
    ) -> FloatArray:
        """Bound each row's ``max(potentials - cost)`` over some columns from above."""
        work = partial(_bound, potentials=potentials[columns], columns=columns)
        return self._map_parts(work, rows, 1, verbose)

    def _map_parts(
        self,
        work: Callable[["Scanner", IndexArray], FloatArray],
        rows: IndexArray,
        edges_per_row: int,
        verbose: int = 0,
    ) -> FloatArray:
        """Join what `work` gives for one part of the rows after another."""
        if isinstance(X := self.cost.X, Partitions):
            there = partial(_scan_partition, self.cost.over(None), work, edges_per_row)
            return X.map(there, rows, title="Scanning")
        parts = np.array_split(rows, 1 + len(rows) * edges_per_row // _EDGES_PER_PART)
        shown = tqdm(parts, "Scanning") if verbose else parts
        return np.concatenate([work(self, part) for part in shown])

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


def _scan_partition(
    cost: Cost,
    work: Callable[[Scanner, IndexArray], FloatArray],
    edges_per_row: int,
    table: Matrix,
    rows: IndexArray,
) -> FloatArray:
    return Scanner(cost.over(table), 1)._map_parts(work, rows, edges_per_row)


def _bound(
    scanner: Scanner, rows: IndexArray, potentials: FloatArray, columns: IndexArray
) -> FloatArray:
    work = partial(bound_gains, potentials=potentials)
    return np.concatenate(scanner._map(work, rows, columns=columns))


def _rank(
    scanner: Scanner,
    rows: IndexArray,
    potentials: FloatArray,
    n_best: int,
    summary: Summary,
) -> FloatArray:
    # Bounds choose the list and exact costs rank it, so list a few to spare.
    width = n_best + 1
    scan = scanner.scan(rows, np.full(len(rows), np.inf), potentials, np.inf, width)
    is_listed = np.arange(most_listed(width)) < scan.counts[:, None]
    columns = np.zeros(is_listed.shape, np.intp)
    losses = np.full(is_listed.shape, np.inf)
    columns[is_listed], losses[is_listed] = scan.edges["column"], scan.edges["cost"]
    losses -= potentials[columns]
    best = losses.argsort(axis=1)[:, : min(n_best, len(potentials))]
    best += is_listed.shape[1] * np.arange(len(rows))[:, None]
    return summary(-losses.take(best), columns.take(best))


def _side_by_side(gains: FloatArray, columns: IndexArray) -> FloatArray:
    return np.stack([gains, columns], axis=-1)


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
    cost = cost.overwriting()
    return [work(cost, *part) for part in parts]


def _exact_block(cost: Cost, rows: IndexArray) -> FloatArray:
    return cost.exact_block(rows)
