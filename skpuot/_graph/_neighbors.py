"""Links between near rows, which say what a natural group is.

A selection is a vector of zeros and ones, with one entry for each row.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skpuot._graph._graph import Graph, diffuse
from skpuot._utils import FloatArray, IndexArray

_N_NEIGHBORS = 8
_WALK_STEPS = 10
_SHARING_POWER = 0.7


def top_k(scores: FloatArray, size: int) -> FloatArray:
    """Select the `size` highest scores; of tied rows, the first."""
    selection = np.zeros(len(scores))
    selection[np.argsort(-scores, kind="stable")[:size]] = 1
    return selection


def k_nearest(distances: NDArray[Any], k: int) -> tuple[IndexArray, FloatArray]:
    """Return each row's `k` nearest columns and their distances; of ties, the first."""
    k = min(k, distances.shape[1])
    if not k:
        return np.empty((len(distances), 0), np.intp), distances[:, :0]
    radii = np.partition(distances, k - 1, axis=1)[:, k - 1 : k]
    is_inside = distances <= radii
    crowded = np.flatnonzero(np.count_nonzero(is_inside, axis=1) > k)
    is_tied = distances[crowded] == radii[crowded]
    room = k - (is_inside[crowded] & ~is_tied).sum(axis=1, keepdims=True)
    is_inside[crowded] &= ~is_tied | (is_tied.cumsum(axis=1) <= room)
    columns = np.flatnonzero(is_inside).reshape(len(distances), k) % distances.shape[1]
    return columns, np.take_along_axis(distances, columns, axis=1)


def link(neighbors: IndexArray, n_nodes: int) -> sparse.csr_array:
    """Return a matrix with a one for each row's `neighbors`."""
    starts = np.arange(len(neighbors) + 1) * neighbors.shape[1]
    parts = np.ones(neighbors.size), neighbors.ravel(), starts
    return sparse.csr_array(parts, shape=(len(neighbors), n_nodes))


def shared_neighbor_graph(directed: sparse.csr_array) -> Graph:
    """Weigh each link by the neighbours that its ends share, which few bridges have."""
    around = directed + sparse.eye_array(directed.shape[0], format="csr")
    shared = (around @ around.T).multiply(directed + directed.T > 0)
    return Graph(sparse.csr_array(shared).power(_SHARING_POWER))


class NeighborGraph(Graph):
    """Links each row to its nearest few, for selections of `size` rows."""

    def __init__(self, distances: FloatArray, size: int) -> None:
        n_rows = len(distances)
        self.size = size
        # More links than a group has members would tie every group to its outside.
        smaller_side = min(size, n_rows - size)
        n_links = min(_N_NEIGHBORS, max(1, smaller_side // 2), n_rows - 1)
        others = distances + np.diag(np.full(n_rows, np.inf))
        spacing = np.sort(k_nearest(others, n_links)[1], axis=1).sum(axis=1)
        # Rows in dense places would otherwise be everyone's neighbours. The floor is
        # for duplicates, whose spacing is zero.
        others /= np.sqrt(np.maximum(spacing, spacing.mean() / 10 or 1.0))
        directed = link(k_nearest(others, n_links)[0], n_rows)
        super().__init__(directed + directed.T)
        self._distances = distances

    def smooth(self, selection: FloatArray, n_rounds: int = 2) -> FloatArray:
        """Diffuse a selection along the links and keep its densest rows, in rounds."""
        for _ in range(n_rounds):
            density = diffuse(self.walk, selection, _WALK_STEPS)
            if np.count_nonzero(density) < self.size:
                # The walk is trapped, so the rest are taken by their distance.
                remoteness = self._distances @ selection
                density = np.where(density > 0, density, -remoteness)
            previous, selection = selection, top_k(density, self.size)
            if np.array_equal(selection, previous):
                break
        return selection

    def grow_clusters(self, n_clusters: int) -> list[FloatArray]:
        """Grow clusters from seeds, each among the rows least covered so far."""
        coverage = np.zeros(len(self.degrees))
        clusters = []
        for _ in range(min(n_clusters, len(coverage))):
            seed = coverage.argmin()
            core = top_k(-self._distances[seed], min(self.size, max(3, self.size // 8)))
            clusters.append(self.smooth(core, n_rounds=5))
            coverage += clusters[-1]
            coverage[seed] += 1
        return clusters
