"""The neighbour graph of the unlabeled rows, which says what a natural group is.

A selection is a vector of zeros and ones, with one entry for each row.
"""

import numpy as np
from scipy import sparse

from skpuot._utils import FloatArray, IndexArray, Matrix

_N_NEIGHBORS = 8
_WALK_STEPS = 10


def top_k(scores: FloatArray, size: int) -> FloatArray:
    """Select the `size` highest scores; of tied rows, the first."""
    selection = np.zeros(len(scores))
    selection[np.argsort(-scores, kind="stable")[:size]] = 1
    return selection


def k_nearest(distances: FloatArray, k: int) -> tuple[IndexArray, FloatArray]:
    """Return each row's `k` nearest columns and their distances; of ties, the first."""
    k = min(k, distances.shape[1])
    radii = np.partition(distances, k - 1, axis=1)[:, k - 1 : k] if k else -np.inf
    is_inside, is_tied = distances < radii, distances == radii
    is_inside |= is_tied & (k - is_inside.sum(axis=1) >= is_tied.cumsum(axis=1).T).T
    columns = is_inside.nonzero()[1].reshape(len(distances), k)
    return columns, np.take_along_axis(distances, columns, axis=1)


def diffuse(walk: Matrix, values: FloatArray, n_steps: int) -> FloatArray:
    """Return the mean value at the end of a random walk from each row."""
    for _ in range(n_steps):
        values = walk @ values
    return values


class NeighborGraph:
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
        links = k_nearest(others, n_links)[0]
        directed = sparse.csr_array(
            (np.ones(links.size), links.ravel(), np.arange(n_rows + 1) * n_links),
            shape=distances.shape,
        )
        self._links = directed + directed.T
        self.degrees = np.maximum(self._links.sum(axis=1), 1)
        walk = self._links / self.degrees[:, None]
        self.walk = sparse.csr_array(walk + sparse.eye_array(n_rows)) / 2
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

    def conductance(self, selection: FloatArray) -> float:
        """Return the share of a selection's links that leave it; 1 is as by chance."""
        if selection.all():
            return 1.0
        leaving = selection @ (self._links @ (1 - selection))
        return float(leaving / (selection @ self.degrees) / (1 - selection.mean()))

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
