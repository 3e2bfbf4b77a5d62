"""Diffusion along the links of a graph, and how cleanly it can be cut."""

import numpy as np
from scipy import sparse

from skpuot._utils import FloatArray, IndexArray, Matrix


def diffuse(walk: Matrix, values: FloatArray, n_steps: int) -> FloatArray:
    """Return the mean value at the end of a random walk from each row."""
    for _ in range(n_steps):
        values = walk @ values
    return values


class Graph:
    """Symmetric weighted links. Half the steps of its `walk` stay where they are."""

    def __init__(self, links: sparse.csr_array) -> None:
        self._links = links
        self.degrees = np.maximum(links.sum(axis=1), 1)
        self._step = sparse.csr_array(links / self.degrees[:, None])
        self.walk = sparse.csr_array(self._step + sparse.eye_array(links.shape[0])) / 2

    def spread(self, seeds: FloatArray, decay: float, n_steps: int) -> FloatArray:
        """Diffuse the seeds, and renew the share ``1 - decay`` of them at each step."""
        values, renewed = seeds, (1 - decay) * seeds
        for _ in range(n_steps):
            values = decay * (self._step @ values) + renewed
        return values

    def conductance(self, selection: FloatArray) -> float:
        """Return the share of a selection's links that leave it; 1 is as by chance."""
        if selection.all():
            return 1.0
        leaving = selection @ (self._links @ (1 - selection))
        return float(leaving / (selection @ self.degrees) / (1 - selection.mean()))

    def sweep(self, order: IndexArray) -> FloatArray:
        """Return the `conductance` of the first node in `order`, the first two, ..."""
        links, place, n_nodes = self._links.tocoo(), np.argsort(order), len(order)
        joined = np.maximum(place[links.row], place[links.col])
        inside = np.bincount(joined, links.data, n_nodes).cumsum()[:-1]
        volume = self.degrees[order].cumsum()[:-1]
        outside = 1 - np.arange(1, n_nodes) / n_nodes
        return np.append((1 - inside / volume).clip(min=0) / outside, 1.0)
