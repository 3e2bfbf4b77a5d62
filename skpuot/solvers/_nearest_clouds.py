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
from sklearn.utils.parallel import Parallel, delayed

from skpuot._blocks import check_memory, row_blocks, working_bytes
from skpuot._validation import FloatArray, IndexArray
from skpuot.solvers._histograms import nonzero_bins
from skpuot.solvers._small_transport import exact_cost

# Rounding must not let a bound exceed the distance that it bounds.
_SLACK = 1 - 1e-9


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
    # One task a worker, so that each is sent the table once.
    tasks = gen_even_slices(n_queries, effective_n_jobs(n_jobs))
    found = Parallel(n_jobs, prefer="threads")(
        delayed(_search_all)(queries.select(rows), table, n_neighbors) for rows in tasks
    )
    distances, rows = zip(*found, strict=True)
    return np.vstack(distances), np.vstack(rows)


def _search_all(
    queries: Clouds, table: Clouds, n_neighbors: int
) -> tuple[FloatArray, IndexArray]:
    shape = queries.masses.shape[0], n_neighbors
    distances, rows = np.empty(shape), np.empty(shape, dtype=np.intp)
    longest = np.diff(queries.masses.indptr).max()
    max_points = max(1, working_bytes() // (4 * 8 * int(longest)))
    # A heap holds minus the distance and minus the row, so the worst is on top.
    heaps = [[(-np.inf, 0)] * n_neighbors for _ in range(shape[0])]
    for first, part in _split(table, max_points):
        searcher = _Searcher(part, first)
        for query, heap in enumerate(heaps):
            used, masses = nonzero_bins(queries.masses, query)
            searcher.improve(heap, queries.points[used], masses)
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

    def __init__(self, part: Clouds, first: int) -> None:
        self.first, (self.masses, self.points) = first, part
        self.centroids = self.masses @ self.points
        self.squared_norms = np.einsum("ij,ij->i", self.points, self.points)
        self.indptr = self.masses.indptr.astype(np.intp)
        self.indices = self.masses.indices.astype(np.intp)
        self.data = self.masses.data.copy()  # Compiled code wants it writable.

    def improve(
        self, heap: list[tuple[float, int]], points: FloatArray, a: FloatArray
    ) -> None:
        """Put in `heap` the clouds that are nearer to the query than its worst."""
        from skpuot.solvers._bound_kernels import relaxed_bounds  # numba is slow.

        distances = self._distances_to(points)

        def solve(row: int) -> None:
            used, b = nonzero_bins(self.masses, row)
            distance = exact_cost(b, a, distances[used])
            heapq.heappushpop(heap, (-distance, -(self.first + row)))

        # No plan costs less than moving one centroid to the other.
        centroid_bounds = np.linalg.norm(self.centroids - a @ points, axis=1)
        order = centroid_bounds.argsort(kind="stable")
        for row in order[: len(heap)].tolist():
            solve(row)
        rest = order[len(heap) :]
        noise = 1e-12 * np.abs(points).max()
        rest = rest[centroid_bounds[rest] * _SLACK - noise <= -heap[0][0]]
        ranges = self.indptr[rest], self.indptr[rest + 1]
        bounds = relaxed_bounds(a.copy(), distances, *ranges, self.indices, self.data)
        for rank in bounds.argsort(kind="stable"):
            if bounds[rank] * _SLACK > -heap[0][0]:
                break
            solve(int(rest[rank]))

    def _distances_to(self, points: FloatArray) -> FloatArray:
        """Use one matrix product, then redo the entries that lost their digits."""
        check_memory(
            16 * len(points) * len(self.points),
            what=f"The cost between {len(points):,} and {len(self.points):,} words",
            advice="Shorten the documents.",
        )
        norms = np.einsum("ij,ij->i", points, points)
        squared = self.points @ (-2 * points.T)
        squared += self.squared_norms[:, None]
        squared += norms
        lost = np.flatnonzero(squared <= 1e-4 * norms)
        for block in row_blocks(len(lost), 24 * points.shape[1]):
            j, i = np.divmod(lost[block], len(points))
            squared[j, i] = np.square(self.points[j] - points[i]).sum(axis=1)
        return np.sqrt(squared, out=squared)
