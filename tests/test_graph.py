"""Neighbours, diffusion and cuts, against their definitions."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from skpuot._graph import k_nearest, link, shared_neighbor_graph, top_k


@pytest.fixture(scope="module")
def graph():
    X = np.random.default_rng(0).normal(size=(60, 3))
    distances = cdist(X, X) + np.diag(np.full(60, np.inf))
    return shared_neighbor_graph(link(k_nearest(distances, 5)[0], 60))


@pytest.mark.parametrize("k", [0, 1, 4, 12])
def test_of_tied_neighbours_the_first_are_taken(k):
    distances = np.random.default_rng(0).integers(4, size=(20, 9)).astype(float)
    expected = np.sort(distances.argsort(axis=1, kind="stable")[:, :k], axis=1)
    np.testing.assert_array_equal(k_nearest(distances, k)[0], expected)


def test_a_sweep_gives_the_conductance_of_each_cut(graph):
    scores = np.random.default_rng(1).normal(size=60)
    expected = [graph.conductance(top_k(scores, size)) for size in range(1, 61)]
    np.testing.assert_allclose(graph.sweep(np.argsort(-scores)), expected)


def test_spreading_converges_to_personalised_page_rank(graph):
    seeds, step = np.eye(60)[:, :2], 2 * graph.walk.toarray() - np.eye(60)
    expected = np.linalg.solve(np.eye(60) - 0.8 * step, 0.2 * seeds)
    np.testing.assert_allclose(graph.spread(seeds, 0.8, 120), expected, atol=1e-10)
