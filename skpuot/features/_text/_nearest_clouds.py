"""Exact nearest neighbours among weighted clouds, in 1-Wasserstein distance.

A table of clouds is a CSR matrix of masses over the rows of an array of points, as
documents are bags of words over their vectors. Lower bounds rule out most of the
table, and only the rest is solved (Kusner et al., 2015).
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.utils import gen_even_slices

from skpuot._utils import (
    FloatArray,
    IndexArray,
    Workers,
    check_memory,
    working_bytes,
)
from skpuot.features._text._bound_kernels import relaxed_bounds
from skpuot.solvers._exact import exact_cost
from skpuot.solvers._measures import ground_cost, nonzero_bins
from skpuot.solvers._sparse import make_cost

# Rounding must not let a bound exceed the distance that it bounds.
_ROUNDING_MARGIN = 1 - 1e-5


class Clouds(NamedTuple):
    """Rows of `masses`, each of sum one, over `points` that lie around the origin."""

    masses: sparse.csr_array
    points: FloatArray

    def select(self, rows: slice | IndexArray) -> "Clouds":
        """Return some clouds, with only the points that they use."""
        masses = self.masses[rows]
        used, columns = np.unique(masses.indices, return_inverse=True)
        shape = masses.shape[0], len(used)
        masses = sparse.csr_array((masses.data, columns, masses.indptr), shape)
        return Clouds(masses, self.points[used])


def nearest_clouds(
    queries: Clouds, table: Clouds, n_neighbors: int, n_jobs: int | None
) -> tuple[FloatArray, IndexArray]:
    """Return distances and rows of `table`, nearest first; ties go to earlier rows."""
    n_queries = queries.masses.shape[0]
    check_memory(
        40 * n_queries * n_neighbors,
        what=f"A table of {n_queries:,} x {n_neighbors:,} distances",
        advice="Ask for fewer, or pass the documents in parts.",
    )
    # One task a worker, so that each process is sent the table once.
    tasks = gen_even_slices(n_queries, effective_n_jobs(n_jobs))
    workers = Workers(_search_all, n_jobs, table=table, n_neighbors=n_neighbors)
    found = workers.map((queries.select(rows),) for rows in tasks)
    distances, rows = zip(*found, strict=True)
    return np.vstack(distances), np.vstack(rows)


def _search_all(
    queries: Clouds, table: Clouds, n_neighbors: int
) -> tuple[FloatArray, IndexArray]:
    shape = queries.masses.shape[0], n_neighbors
    distances, rows = np.empty(shape), np.empty(shape, dtype=np.intp)
    longest = np.diff(queries.masses.indptr).max()
    max_points = max(1, working_bytes() // (16 * int(longest)))
    # A heap holds minus the distance and minus the row, so the worst is on top.
    heaps = [[(-np.inf, 0)] * n_neighbors for _ in range(shape[0])]
    for first, part in _split(table, max_points):
        searcher = _Searcher(part, first, queries.points)
        for query, heap in enumerate(heaps):
            searcher.improve(heap, *nonzero_bins(queries.masses, query))
    for query, heap in enumerate(heaps):
        distances[query], rows[query] = np.negative(sorted(heap, reverse=True)).T
    return distances + 0.0, rows


def _split(table: Clouds, max_points: int) -> Iterator[tuple[int, Clouds]]:
    """Halve the table until a query's distances to a part's points fit in memory."""
    n_rows = table.masses.shape[0]
    if len(table.points) <= max_points or n_rows == 1:
        yield 0, table
        return
    for half in gen_even_slices(n_rows, 2):
        for first, part in _split(table.select(half), max_points):
            yield half.start + first, part


class _Searcher:
    """Searches the part of a table that begins at row `first`."""

    def __init__(self, part: Clouds, first: int, query_points: FloatArray) -> None:
        self.first, (self.masses, self.points) = first, part
        self.centroids = self.masses @ self.points
        self.query_points = query_points
        self.cost = make_cost(query_points, self.points)
        self.indptr = self.masses.indptr.astype(np.intp)
        self.indices = self.masses.indices.astype(np.intp)
        self.data = self.masses.data.copy()  # Compiled code wants it writable.

    def improve(
        self, heap: list[tuple[float, int]], bins: IndexArray, a: FloatArray
    ) -> None:
        """Put in `heap` the clouds that are nearer to the query than its worst."""
        points = self.query_points[bins]

        def solve(row: int) -> None:
            used, b = nonzero_bins(self.masses, row)
            distance = exact_cost(b, a, ground_cost(self.points[used], points, 1))
            heapq.heappushpop(heap, (-distance, -(self.first + row)))

        # No plan costs less than moving one centroid to the other.
        centroid_bounds = np.linalg.norm(self.centroids - a @ points, axis=1)
        order = centroid_bounds.argsort(kind="stable")
        for row in order[: len(heap)].tolist():
            solve(row)
        rest = order[len(heap) :]
        noise = 1e-12 * np.abs(points).max()
        rest = rest[centroid_bounds[rest] * _ROUNDING_MARGIN - noise <= -heap[0][0]]
        if not len(rest):
            return
        ranges = self.indptr[rest], self.indptr[rest + 1]
        distances = np.ascontiguousarray(self.cost.evaluate(bins)[0].T, np.float32)
        bounds = relaxed_bounds(a.copy(), distances, *ranges, self.indices, self.data)
        for rank in bounds.argsort(kind="stable"):
            if bounds[rank] * self.cost.unit * _ROUNDING_MARGIN > -heap[0][0]:
                break
            solve(int(rest[rank]))
