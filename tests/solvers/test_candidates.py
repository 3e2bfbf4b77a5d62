"""Ruling rows out changes neither the optimum nor its potentials."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from skpuot.solvers._sparse import SparsePartialSolver, make_cost, move_whole_rows
from skpuot.solvers._sparse._routes import _candidates as candidates
from tests.solvers.test_sparse_partial import assert_certified, cloud

N_ROWS = 4000


@pytest.fixture(autouse=True)
def small_pools_count_as_large(monkeypatch):
    monkeypatch.setattr(candidates, "_MIN_ROWS", 100)


@pytest.mark.parametrize(
    "kind", ["ties", "far clusters", "heavy tails", "line", "wide"]
)
@pytest.mark.parametrize(("m", "mass"), [(1, 10), (30, 1), (30, 130), (200, 50)])
@pytest.mark.parametrize("is_plain", [True, False])
def test_the_rows_ruled_out_are_proved_to_stay(kind, m, mass, is_plain, monkeypatch):
    rng = np.random.default_rng(m + mass)
    U, P = cloud(kind, N_ROWS, rng), cloud(kind, m, rng)
    a, reward, b = np.ones(N_ROWS), np.zeros(N_ROWS), np.full(m, mass / m)
    if not is_plain:
        a, reward, b = rng.integers(0, 4, N_ROWS) * 1.0, np.sin(U[:, 0]), 1.2 * b
    solver = SparsePartialSolver(make_cost(U, P), a, reward=reward)
    found = solver.solve(b, mass)
    assert np.isfinite(solver._candidates._ceilings).all()
    assert_certified(found, a, b, cdist(U, P) - reward[:, None], mass)
    assert_allclose(move_whole_rows(solver).plan.sum(), mass)

    monkeypatch.setattr(candidates, "_MIN_ROWS", np.inf)
    on_all = SparsePartialSolver(make_cost(U, P), a, reward=reward).solve(b, mass)
    assert_allclose(found.potentials, on_all.potentials, rtol=1e-9, atol=1e-9)


def test_few_rows_get_lists():
    rng = np.random.default_rng(0)
    U, P = rng.normal(size=(40_000, 8)), rng.normal(size=(20, 8))
    solver = SparsePartialSolver(make_cost(U, P), np.ones(len(U)))
    solver.solve(np.full(20, 20.0), 400)
    assert len(solver._candidates._rows) < 4 * 400


def test_masses_may_come_in_any_order():
    rng = np.random.default_rng(0)
    U, P, a = cloud("wide", N_ROWS, rng), cloud("wide", 30, rng), np.ones(N_ROWS)
    solver = SparsePartialSolver(make_cost(U, P), a)
    for mass in 60, 7, 150, 2000, 3000, 20:
        b = np.full(30, mass / 30)
        assert_certified(solver.solve(b, mass), a, b, cdist(U, P), mass)


@pytest.mark.parametrize("seed", range(5))
def test_a_sample_may_miss_the_rows_that_hold_the_weight(seed):
    rng = np.random.default_rng(seed)
    U, P, a = cloud("wide", N_ROWS, rng), cloud("wide", 5, rng), np.ones(N_ROWS)
    U[:2], a[:2] = U[:2] + 9, 1e6
    b = np.full(5, 2e4)
    found = SparsePartialSolver(make_cost(U, P), a).solve(b, 1e5)
    assert_certified(found, a, b, cdist(U, P), 1e5)


def test_a_pool_whose_candidates_would_not_fit_is_refused_unread(monkeypatch):
    monkeypatch.setenv("SKPUOT_MEMORY_GB", "0.0004")
    cost = make_cost(np.full((N_ROWS, 2), np.nan), np.eye(2))
    with pytest.raises(MemoryError, match="where 200 rows may move"):
        SparsePartialSolver(cost, np.ones(N_ROWS)).solve(np.full(2, 50.0), 100)
