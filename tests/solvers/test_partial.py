import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from skpuot.solvers import partial_wasserstein
from skpuot.solvers._exact import solve_partial


def linprog_cost(a, b, cost, mass):
    n, m = cost.shape
    sums = np.vstack([np.kron(np.eye(n), np.ones(m)), np.kron(np.ones(n), np.eye(m))])
    return linprog(cost.ravel(), sums, np.r_[a, b], np.ones((1, n * m)), [mass]).fun


@pytest.mark.parametrize("seed", range(60))
def test_matches_linprog_and_duals_certify_it(seed):
    rng = np.random.default_rng(seed)
    n, m = rng.integers(2, 9, size=2)
    a, b = rng.random(n), rng.random(m) * rng.choice([0.1, 1, 10])
    a[0] *= seed % 2
    b[0] *= seed % 3
    cost = rng.integers(0, 3, (n, m)) if seed % 5 == 0 else rng.normal(size=(n, m)) - 10
    mass = min(a.sum(), b.sum()) * (1.0 if seed % 4 == 0 else rng.random())

    result = partial_wasserstein(a, b, cost, mass=mass)

    u, v = result.duals
    assert result.cost == pytest.approx(linprog_cost(a, b, cost, mass), abs=1e-8)
    assert result.plan.sum() == pytest.approx(mass)
    assert np.all(result.plan.sum(axis=1) <= a + 1e-12)
    assert np.all(result.plan.sum(axis=0) <= b + 1e-12)
    assert np.all(u[:, None] + v + result.mass_dual <= cost + 1e-9)
    assert max(u.max(), v.max()) <= 0
    assert a @ u + b @ v + mass * result.mass_dual == pytest.approx(
        result.cost, abs=1e-8
    )


@pytest.fixture
def problem():
    return np.full(30, 1 / 30), np.random.default_rng(0).random((30, 30))


@pytest.mark.parametrize("scale", [1e-14, 1e14])
def test_scale_of_costs_and_weights_does_not_matter(problem, scale):
    a, cost = problem
    expected = partial_wasserstein(a, a, cost, mass=0.5).plan
    assert_allclose(
        partial_wasserstein(a, a, cost * scale, mass=0.5).plan, expected, atol=1e-12
    )
    scaled = partial_wasserstein(a * scale, a * scale, cost, mass=0.5 * scale)
    assert_allclose(scaled.plan / scale, expected, atol=1e-12)


@pytest.mark.parametrize("huge", [1e15, 1e32, 1e300])
def test_a_huge_row_does_not_blur_the_others(problem, huge):
    a, cost = problem
    expected = linprog_cost(a[1:], a, cost[1:], 0.5)
    cost[0] = huge
    assert partial_wasserstein(a, a, cost, mass=0.5).cost == pytest.approx(expected)


@pytest.mark.parametrize("n", [6, 7, 100])
def test_mass_equal_to_a_float_sum_that_falls_short(n):
    b = np.full(n, 0.5 / n)
    assert partial_wasserstein([1], b, np.ones((1, n)), mass=0.5).cost == pytest.approx(
        0.5
    )


def test_zero_cost_moves_only_the_mass_asked():
    result = partial_wasserstein([1, 1], [1, 1], np.zeros((2, 2), dtype=int), mass=0.5)
    assert result.plan.sum() == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": [1, -1]}, "a has a negative weight at index 1"),
        ({"b": [0, 0]}, "Every weight in b is zero"),
        ({"cost": [[0, np.nan], [1, 1]]}, "cost contains NaN"),
        ({"cost": [[0, np.inf], [1, 1]]}, "cost contains infinity"),
        ({"cost": [[0, 1]]}, r"shape \(2, 2\)"),
        ({"mass": 3}, r"mass must be a number in \(0, 2\]"),
        ({"mass": 0}, r"mass must be a number in \(0, 2\]"),
    ],
)
def test_bad_input_names_the_cause(change, message):
    arguments = {"a": [1, 1], "b": [1, 1], "cost": np.eye(2), "mass": 1} | change
    with pytest.raises(ValueError, match=message):
        partial_wasserstein(**arguments)


def test_too_large_a_matrix_is_refused():
    a = np.ones(10**6)
    with pytest.raises(
        MemoryError,
        match=r"1,000,000 x 1,000,000 .* limit .* partial_wasserstein_points",
    ):
        partial_wasserstein(a, a, np.broadcast_to(0.0, (10**6, 10**6)), mass=1)


@pytest.mark.filterwarnings("ignore:numItermax")
def test_an_unfinished_simplex_raises(problem, monkeypatch):
    a, cost = problem
    emd = ot.emd
    monkeypatch.setattr(
        ot, "emd", lambda *args, **kw: emd(*args, **kw | {"numItermax": 5})
    )
    with pytest.raises(RuntimeError, match="no optimal plan"):
        solve_partial(a, a, cost, 0.5)
