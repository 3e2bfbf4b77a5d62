"""Exact transport between clouds, and under their matrix, on each of its routes."""

import numpy as np
import ot
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

from skpuot.solvers import partial_wasserstein, partial_wasserstein_points
from skpuot.solvers._sparse._routes import _coarse as coarse
from skpuot.solvers._sparse._routes import _router as router
from skpuot.solvers._sparse._routes import _smoothed as smoothed
from tests.solvers.test_partial import linprog_cost

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["small", "large"])
def _either_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(router, "_MAX_MATRIX_PAIRS", 0)
        monkeypatch.setattr(coarse, "_COARSEST_PAIRS", 16)
        monkeypatch.setattr(smoothed, "_N_SAMPLED", 16)
        monkeypatch.setattr(smoothed, "_N_HELD_OUT", 8)


def draw(seed, most=120):
    """Uneven sides and weights; by the seed, also zeros, ties, copies and all mass."""
    rng = np.random.default_rng(seed)
    (n, m), n_features = rng.integers(1, most, 2), rng.choice([1, 2, 2, 3, 16])
    X, Y = (
        rng.normal(size=(n, n_features)),
        rng.normal(rng.random(), 1, (m, n_features)),
    )
    if rng.random() < 0.3:
        X, Y = (2 * X).round(), (2 * Y).round()
    if rng.random() < 0.3:
        X, Y = (Z[rng.integers(len(Z), size=len(Z))] for Z in (X, Y))
        Y[: min(n, m) // 2] = X[: min(n, m) // 2]
    a, b = (rng.lognormal(0, rng.choice([0, 1, 3]), size) for size in (n, m))
    if rng.random() < 0.4:
        a[1:], b[1:] = (w[1:] * (rng.random(len(w) - 1) < 0.7) for w in (a, b))
    a, b = a / a.sum(), b / b.sum() * rng.choice([1, 1, 0.6, 3])
    return X, Y, a, b, min(a.sum(), b.sum()) * rng.choice([0.02, 0.5, 0.9, 1, 1])


def pot_cost(a, b, cost, mass):
    plan = ot.partial.partial_wasserstein(a, b, cost + 1, m=mass, numItermax=10**7)
    return np.vdot(plan, cost)


def assert_optimal(result, a, b, cost, mass, expected):
    plan, (u, v) = sparse.csr_array(result.plan).toarray(), result.duals
    assert_allclose([result.cost, np.vdot(plan, cost)], expected, rtol=0, atol=1e-9)
    assert_allclose(plan.sum(), mass, rtol=1e-10)
    assert plan.min() >= 0
    assert (plan.sum(axis=1) <= a + 1e-13).all()
    assert (plan.sum(axis=0) <= b + 1e-13).all()
    assert max(u.max(), v.max()) <= 0
    slack = cost - u[:, None] - v - result.mass_dual
    assert slack.min() > -1e-9
    # No dual could be any higher, not even that of an empty point.
    assert_allclose(np.minimum(slack.min(axis=1), -u), 0, atol=1e-9)
    assert_allclose(np.minimum(slack.min(axis=0), -v), 0, atol=1e-9)
    assert_allclose(a @ u + b @ v + mass * result.mass_dual, expected, atol=1e-9)
    assert 0 <= result.gap < 1e-9


@pytest.mark.usefixtures("_either_size")
@pytest.mark.parametrize("seed", range(60))
def test_costs_equal_pots(seed):
    X, Y, a, b, mass = draw(seed)
    metric = ["euclidean", "sqeuclidean", "cityblock"][seed % 3]
    cost = cdist(X, Y, metric)
    expected = pot_cost(a, b, cost, mass)
    result = partial_wasserstein_points(X, Y, a, b, mass=mass, metric=metric)
    assert isinstance(result.plan, sparse.csr_array)
    assert_optimal(result, a, b, cost, mass, expected)
    result = partial_wasserstein(a, b, cost - 5, mass=mass)
    assert_optimal(result, a, b, cost - 5, mass, expected - 5 * mass)


@pytest.mark.usefixtures("_either_size")
@pytest.mark.parametrize("seed", range(20))
def test_costs_equal_linprogs(seed):
    X, Y, a, b, mass = draw(seed, most=9)
    cost, result = cdist(X, Y), partial_wasserstein_points(X, Y, a, b, mass=mass)
    assert_optimal(result, a, b, cost, mass, linprog_cost(a, b, cost, mass))


@pytest.mark.parametrize(
    ("n_features", "spacing", "mass", "route"),
    [
        (2, 0, 1, "solve_coarse_to_fine"),
        (2, 0, 0.5, "solve_from_smoothed"),
        (16, 0, 0.9, "solve_from_smoothed"),
        # A few axes hold the spread between these clusters, but not that within them.
        (16, 2, 1, "solve_from_smoothed"),
    ],
)
def test_large_clouds_take_the_route_that_suits_them(
    n_features, spacing, mass, route, monkeypatch
):
    found, solve = [], getattr(router, route)
    monkeypatch.setattr(router, route, lambda *x: found.append(solve(*x)) or found[-1])
    rng = np.random.default_rng(0)
    X, Y = (
        rng.normal(shift + spacing * (np.arange(n)[:, None] % 3), size=(n, n_features))
        for n, shift in ((900, 0), (700, 0.3))
    )
    a, b = rng.dirichlet(np.full(900, 3)), rng.dirichlet(np.full(700, 3))
    result = partial_wasserstein_points(X, Y, a, b, mass=mass, n_jobs=2)
    cost = cdist(X, Y)
    assert_optimal(result, a, b, cost, mass, pot_cost(a, b, cost, mass * (1 - 1e-14)))
    assert found[0] is not None


@pytest.mark.usefixtures("_either_size")
@pytest.mark.parametrize(
    "metric",
    ["cosine", "chebyshev", "seuclidean", "mahalanobis", "jaccard", "nan_euclidean"],
)
def test_other_metrics(metric):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(40, 3)) * [1, 2, 9], rng.normal(1, size=(30, 3))
    if metric == "jaccard":
        X, Y = X > 0, Y > 1
    if metric == "nan_euclidean":
        X[::3, 0] = np.nan
    a, b = ot.unif(40), np.r_[0, ot.unif(29)]
    is_scipys = metric != "nan_euclidean"
    cost = cdist(X, Y, metric) if is_scipys else pairwise_distances(X, Y, metric)
    result = partial_wasserstein_points(X, Y, b=b, mass=0.8, metric=metric)
    assert_optimal(result, a, b, cost, 0.8, pot_cost(a, b, cost, 0.8))


@pytest.mark.usefixtures("_either_size")
def test_a_callable_keeps_its_direction():
    def uphill(x, y):
        return np.maximum(y - x, 0.1 * (x - y)).sum()

    rng = np.random.default_rng(0)
    X, Y, a, b = rng.random((5, 2)), rng.random((50, 2)), np.ones(5), np.arange(50) / 99
    result = partial_wasserstein_points(X, Y, a, b, mass=3, metric=uphill)
    cost = cdist(X, Y, uphill)
    assert_optimal(result, a, b, cost, 3, pot_cost(a, b, cost, 3))


@pytest.mark.usefixtures("_either_size")
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "seuclidean"])
@pytest.mark.parametrize(
    "containers",
    [
        (sparse.csr_array, sparse.coo_matrix),
        (sparse.csc_matrix, np.asfortranarray),
        (pd.DataFrame, sparse.csr_array),
        (np.float32, np.ndarray.tolist),
    ],
)
def test_containers_give_the_same_cost(containers, metric):
    clouds = np.random.default_rng(0).poisson(0.7, (2, 50, 12))
    expected = partial_wasserstein_points(*clouds, mass=0.7, metric=metric).cost
    given = (container(x) for container, x in zip(containers, clouds, strict=True))
    found = partial_wasserstein_points(*given, mass=0.7, metric=metric).cost
    assert_allclose(found, expected)


@pytest.mark.usefixtures("_either_size")
@pytest.mark.parametrize("mass", [0.5, 1])
@pytest.mark.parametrize(("scale", "shift"), [(1e-100, 0), (1e100, 0), (1, 2.0**30)])
def test_units_and_origin_do_not_matter(scale, shift, mass):
    X, Y = np.random.default_rng(0).integers(1000, size=(2, 60, 2)) / 1024
    expected = pot_cost(ot.unif(60), ot.unif(60), cdist(X, Y), mass * (1 - 1e-15))
    moved, weights = (X * scale + shift, Y * scale + shift), np.full(60, scale / 60)
    found = partial_wasserstein_points(*moved, weights, weights, mass=mass * scale).cost
    assert_allclose(found / scale**2, expected, rtol=1e-9)


@pytest.mark.usefixtures("_either_size")
@pytest.mark.parametrize("huge", [1e9, 1e15, 1e300])
@pytest.mark.parametrize("mass", [0.5, 1])
@pytest.mark.parametrize("kind", ["scattered", "blocks", "line"])
def test_a_huge_cost_forbids_a_pair(kind, mass, huge):
    rng = np.random.default_rng(0)
    a, cost = ot.unif(60), cdist(*rng.random((2, 60, 2)))
    is_forbidden = {
        "scattered": rng.random((60, 60)) < 0.5,
        "blocks": np.arange(60)[:, None] % 3 != np.arange(60) % 3,
        "line": np.triu(np.ones((60, 60), dtype=bool), 5),
    }[kind]
    expected = pot_cost(a, a, np.where(is_forbidden, 100, cost), mass * (1 - 1e-15))
    result = partial_wasserstein(a, a, np.where(is_forbidden, huge, cost), mass=mass)
    assert_allclose(result.cost, expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": [1, -1]}, "a has a negative weight at index 1"),
        ({"a": [1, np.nan]}, "a contains NaN"),
        ({"a": [1e308, 1e308]}, "totals of a and b"),
        ({"b": [0, 0, 0]}, "Every weight in b is zero"),
        ({"b": [1, 1]}, r"b must have shape \(3,\)"),
        ({"mass": 1.01}, r"mass must be a number in \(0, 1\]"),
        ({"mass": 0}, r"mass must be a number in \(0, 1\]"),
        ({"X": np.eye(2)}, "X has 2 columns and Y has 3"),
        ({"X": np.empty((0, 3))}, "0 sample"),
        ({"Y": np.full((3, 3), np.nan)}, "Y contains NaN"),
        (
            {"Y": pd.DataFrame(np.eye(3), columns=[*"xzy"])},
            "'y' is in different places",
        ),
        ({"metric": "precomputed"}, "use partial_wasserstein"),
        ({"metric": "nearest"}, "'metric' parameter"),
        ({"X": np.ones((2, 3)), "metric": "correlation"}, "NaN .* row 0 of X"),
    ],
)
def test_bad_input_names_the_cause(change, message):
    good = {
        "X": pd.DataFrame(np.eye(3)[:2], columns=[*"xyz"]),
        "Y": np.eye(3),
        "mass": 1,
    }
    with pytest.raises(ValueError, match=message):
        partial_wasserstein_points(**good | change)


def test_too_many_points_are_refused(monkeypatch):
    monkeypatch.setenv("SKPUOT_MEMORY_GB", "0.1")
    X = np.zeros((10**5, 1))
    with pytest.raises(MemoryError, match="100,000 and 100,000 points"):
        partial_wasserstein_points(X, X, mass=1)
