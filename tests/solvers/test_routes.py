"""Shortcuts reach the general solver's optimum."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from skpuot.solvers._exact import solve_partial as by_pot
from skpuot.solvers._sparse import SparsePartialSolver, make_cost, move_whole_rows
from skpuot.solvers._sparse._routes import _router as router
from tests.solvers.test_sparse_partial import assert_certified

KINDS = ["line", "many columns", "few move", "far clusters", "faint features", "tails"]


@pytest.fixture(autouse=True)
def small_problems_count_as_large(monkeypatch):
    monkeypatch.setattr(router, "_MAX_MATRIX_PAIRS", 0)


def draw(kind, seed, decimals=None):
    """Rows, columns, weights and a mass; the seed also picks the slack."""
    rng = np.random.default_rng(seed)
    n, m = (40, 230) if kind == "many columns" else (300, 70)
    X = rng.normal(size=(n + m, {"line": 1, "faint features": 240}.get(kind, 3)))
    X[:n] += rng.random()
    if kind == "far clusters":
        X += 1e4 * rng.normal(size=(4, 3))[rng.integers(4, size=n + m)]
    if kind == "faint features":
        X[:, ::2] *= 0.02
    if kind == "tails":
        X, X[-1] = np.exp(2 * X), 300
    if kind == "copies":
        X = X[rng.integers(20, size=n + m)]
    if decimals is not None:
        X = X.round(decimals)
    a, b = np.ones(n), np.ones(m)
    if seed % 3 == 1:
        a, b = rng.integers(0, 4, n) * 1.0, rng.uniform(0.1, 1, m)
    mass = 3 if kind == "few move" else round(a.sum() * rng.choice([0.1, 0.37, 0.8, 1]))
    return X[:n], X[n:], a, b / b.sum() * mass * (1 if seed % 2 else 1.2), mass


def solve(U, P, a, b, mass, metric="euclidean", **settings):
    solver = SparsePartialSolver(make_cost(U, P, metric), a, **settings)
    relaxed = solver.solve(b, mass)
    return relaxed, move_whole_rows(solver), solver._candidates._router._took_shortcut


@pytest.mark.parametrize("kind", [*KINDS, "copies"])
@pytest.mark.parametrize("seed", range(12))
def test_with_rewards_every_route_is_optimal(kind, seed):
    U, P, a, b, mass = draw(kind, seed, decimals=1 if seed > 7 else None)
    reward = np.sin(5 * U[:, 0])
    relaxed, whole, _ = solve(U, P, a, b, mass, reward=reward)
    net = cdist(U, P) - reward[:, None]
    expected = by_pot(a, b, net, mass).cost
    assert_allclose(relaxed.cost, expected, rtol=1e-9, atol=1e-9)
    assert_certified(relaxed, a, b, net, mass)

    moved = whole.plan.sum(axis=1)
    assert_allclose(moved.sum(), mass)
    assert np.sum(np.minimum(moved, a - moved) > 1e-7) <= (np.ptp(a) > 0)
    expected = by_pot(moved, b, net, mass).cost
    assert_allclose([whole.cost, (whole.plan * net).sum()], expected, atol=1e-7)


@pytest.mark.parametrize("kind", [*KINDS, "copies"])
@pytest.mark.parametrize("decimals", [None, 1, 0])
@pytest.mark.parametrize("seed", range(6))
def test_without_rewards_every_route_is_optimal(kind, decimals, seed, monkeypatch):
    U, P, a, b, mass = problem = draw(kind, seed, decimals)
    relaxed, _, is_shortcut = solve(*problem)
    assert is_shortcut or kind not in ("line", "many columns", "copies")
    expected = by_pot(a, b, cdist(U, P), mass).cost
    assert_allclose(relaxed.cost, expected, rtol=1e-9, atol=1e-9)
    assert_certified(relaxed, a, b, cdist(U, P), mass)

    # The lowest optimal potentials are unique, whichever tied rows are picked.
    monkeypatch.setattr(router, "_MAX_MATRIX_PAIRS", np.inf)
    general, *_ = solve(*problem)
    assert_allclose(relaxed.potentials, general.potentials, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    ("metric", "container"),
    [("cityblock", np.asarray), ("sqeuclidean", np.asarray), ("l2", sparse.csr_array)],
)
@pytest.mark.parametrize("kind", ["line", "many columns", "copies"])
def test_other_costs_take_the_routes_too(kind, metric, container):
    U, P, a, b, mass = draw(kind, 1)
    reward = np.sin(5 * U[:, 0])
    found, *_ = solve(container(U), container(P), a, b, mass, metric, reward=reward)
    cost = cdist(U, P, metric.replace("l2", "euclidean"))
    assert_certified(found, a, b, cost - reward[:, None], mass)


def test_copies_are_merged_and_picked_whatever_their_order():
    U, P = np.repeat([[0.0, 0], [5, 5]], 500, axis=0), np.zeros((40, 2))
    solver = SparsePartialSolver(make_cost(U, P), np.ones(1000), reward=np.ones(1000))
    moved = solver.solve(np.full(40, 5.0), 200).plan.sum(axis=1)
    copies, _ = solver._candidates._router._copies
    assert copies.of_row.max() == 1
    assert_allclose(np.sort(moved[:500]), np.arange(500) >= 300, atol=1e-9)
    assert 75 < moved[:250].sum() < 125


@pytest.mark.parametrize("far", [-1e16, 1e16])
def test_a_far_row_on_a_line_blurs_no_other(far):
    U, P, a, b, mass = draw("line", 3)
    mass, b, reward = 100, b * (100 / mass), np.sin(U[:, 0])
    expected, *_ = solve(U[1:], P, a[1:], b, mass, reward=reward[1:])
    U[0] = far
    found, *_ = solve(U, P, a, b, mass, reward=reward)
    assert_allclose(found.cost, expected.cost)
    assert_allclose(found.potentials, expected.potentials, atol=1e-9)


@pytest.mark.parametrize("kind", ["far clusters", "faint features"])
def test_tuned_bounds_are_bounds(kind):
    U, P, *_ = draw(kind, 0)
    plain, rows = make_cost(U, P), np.arange(len(U))
    cost = plain.tuned(rows)
    bounds = cost.evaluate(rows)[0] * np.float64(cost.unit)
    assert cost is not plain
    assert np.all(bounds <= cdist(U, P))
    assert np.median(bounds / cdist(U, P)) > 0.99


def test_every_fourth_row_of_a_flat_cloud_is_an_even_sample():
    rng = np.random.default_rng(0)
    flat = rng.random((4200, 2))
    X = flat @ rng.normal(size=(2, 30))
    solver = SparsePartialSolver(make_cost(X, X[-200:]), np.ones(4000))
    sources = solver._sources.take(solver.order, np.ones(4000))
    order = sources.rows[sources.stratified_order()]
    assert_array_equal(np.sort(order), np.arange(4000))

    def unevenness(rows):
        cells = (flat[rows] * 4).astype(int) @ [4, 1]
        return np.std(np.bincount(cells[:1000]) - np.bincount(cells) / 4)

    assert unevenness(order) < unevenness(sources.rows) / 2


def test_rows_that_differ_in_one_feature_are_not_equal():
    X = np.zeros((5, 500))
    X[[1, 3], 7], X[4, 0] = 1, 1
    groups = make_cost(X, X[:1]).equal_rows(np.arange(5))
    assert_array_equal(groups[:, None] == groups, cdist(X, X) == 0)
