"""Nearest neighbours, diffusion and cuts."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from skpuot._graph import NeighborGraph, k_nearest, top_k

RNG = np.random.default_rng(0)
# A ball, a rod and a wide ball, far apart, with 30 rows each.
SPREADS = [1, 1, 1], [3, 0.2, 0.2], [3, 3, 3]
U = np.vstack([RNG.normal(60 * i, s, (30, 3)) for i, s in enumerate(SPREADS)])
GROUPS = np.eye(3).repeat(30, axis=1)


def within(rows):
    return cdist(rows, rows)


@pytest.mark.parametrize("k", [0, 1, 4, 9, 20])
def test_k_nearest_is_the_head_of_a_stable_sort(k):
    distances = np.random.default_rng(k).choice([0, 1, 2, np.inf], (40, 9))
    columns, values = k_nearest(distances, k)
    assert_array_equal(columns, np.sort(distances.argsort(kind="stable")[:, :k]))
    assert_array_equal(np.sort(values), np.sort(distances)[:, :k])


def test_top_k_takes_the_first_of_tied_rows():
    assert_array_equal(top_k(np.array([1, 3, 1, 1.0]), 2), [1, 1, 0, 0])


def test_conductance_is_zero_for_a_group_and_one_by_chance():
    graph = NeighborGraph(within(U), 30)
    assert graph.conductance(GROUPS[0]) == 0
    draws = np.random.default_rng(0).permuted(np.tile(GROUPS[0], (50, 1)), axis=1)
    assert np.mean([graph.conductance(d) for d in draws]) == pytest.approx(1, abs=0.03)


def test_smoothing_mends_a_selection_with_strays():
    noisy = GROUPS[0].copy()
    noisy[[0, 1, 2, 40, 50, 70]] = 0, 0, 0, 1, 1, 1
    assert_array_equal(NeighborGraph(within(U), 30).smooth(noisy), GROUPS[0])


def test_a_trapped_walk_takes_the_nearest_other_rows():
    smoothed = NeighborGraph(within(U), 35).smooth(GROUPS[0], n_rounds=1)
    assert_array_equal(GROUPS @ smoothed, [30, 5, 0])


def test_each_cluster_grows_where_none_has():
    assert_array_equal(NeighborGraph(within(U), 30).grow_clusters(3), GROUPS)
