import array_api_strict as strict
import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.special import xlogy
from sklearn.exceptions import ConvergenceWarning

from skpuot.solvers import legendre_transform, sinkhorn, sinkhorn_divergence

TIGHT = {"tol": 1e-11}


def problem(seed=0, n=7, m=9):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(n, 2)), rng.normal(size=(m, 2))
    a, b = rng.dirichlet(np.full(n, 5)), rng.dirichlet(np.full(m, 5))
    return a, b, cdist(x, y, "sqeuclidean"), x, y


def slope(function, point, direction, step=1e-6):
    rise = function(point + step * direction) - function(point - step * direction)
    return rise / (2 * step)


def zero_sum(size):
    direction = np.random.default_rng(size).normal(size=size)
    return direction - direction.mean()


def truncated_bumps():
    x = np.linspace(0, 1, 60)
    bumps = np.exp(-((x - [[0.25], [0.75]]) ** 2) / 0.005)
    bumps[bumps < 0.01] = 0
    return *(bumps / bumps.sum(axis=1, keepdims=True)), (x[:, None] - x) ** 2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("reg", [0.1, 2.0])
def test_agrees_with_pot(seed, reg):
    a, b, cost, *_ = problem(seed)
    plan = ot.sinkhorn(a, b, cost, reg, stopThr=1e-13, numItermax=100_000)
    result = sinkhorn(a, b, cost, reg=reg, **TIGHT)
    assert_allclose(result.plan, plan, atol=1e-9)
    assert_allclose(result.cost, np.vdot(plan, cost))
    assert_allclose(result.objective, result.cost + reg * xlogy(plan, plan).sum())


@pytest.mark.parametrize("mass", [0.2, 0.9])
def test_partial_mass_agrees_with_pot(mass):
    a, b, cost, *_ = problem()
    plan = ot.partial.entropic_partial_wasserstein(a, 2 * b, cost, 0.5, m=mass)
    result = sinkhorn(a, 2 * b, cost, reg=0.5, mass=mass, **TIGHT)
    assert_allclose(result.plan, plan, atol=1e-8)
    assert_allclose(result.objective, result.cost + 0.5 * xlogy(plan, plan).sum())


@pytest.mark.parametrize("mass", [None, 0.6])
@pytest.mark.parametrize("seed", range(3))
def test_tiny_reg_is_close_to_exact(seed, mass):
    a, b, cost, *_ = problem(seed, 20, 25)
    result = sinkhorn(a, b, cost, reg=1e-4 * cost.max(), mass=mass, tol=1e-4)
    exact = ot.partial.partial_wasserstein2(a, b, cost, m=mass or 1 - 1e-12)
    assert result.converged
    assert_allclose(result.cost, exact, rtol=0.01)


@pytest.mark.parametrize("reg", [1e-2, 1e-4])
def test_empty_bins(reg):
    a, b, cost = truncated_bumps()
    result = sinkhorn(a, b, cost, reg=reg)
    assert_allclose(result.cost, ot.emd2(a, b, cost), atol=reg)
    assert_allclose(result.plan.sum(axis=1), a, atol=1e-6)


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, -1e6)])
def test_scale_and_shift_of_the_cost(scale, shift):
    a, b, cost, *_ = problem()
    moved = sinkhorn(a, b, cost * scale + shift, reg=0.3 * scale)
    assert_allclose(moved.plan, sinkhorn(a, b, cost, reg=0.3).plan, atol=1e-7)


def test_each_item_stops_alone():
    _, b, cost, *_ = problem()
    rows = np.random.default_rng(1).dirichlet(np.full(7, 0.3), size=8)
    batch = sinkhorn(rows, b, cost, reg=0.02, tol=1e-3)
    alone = [sinkhorn(row, b, cost, reg=0.02, tol=1e-3) for row in rows]
    assert len(set(batch.n_iter)) > 1
    assert batch.n_iter.tolist() == [each.n_iter for each in alone]
    assert_allclose(batch.cost, [each.cost for each in alone], rtol=1e-10)


@pytest.mark.parametrize("reg", [0.005, 1.0])
def test_separable_cost_equals_the_dense_one(reg):
    a, b = np.random.default_rng(0).dirichlet(np.ones(24), size=2)
    shape = 2, 3, 4
    factors = tuple((np.arange(n)[:, None] - np.arange(n)) ** 2 for n in shape)
    points = np.argwhere(np.ones(shape))
    dense = sinkhorn(a, b, cdist(points, points, "sqeuclidean"), reg=reg)
    assert_allclose(sinkhorn(a, b, factors, reg=reg).plan, dense.plan, atol=1e-6)


def test_warm_start_saves_sweeps():
    a, b, cost, *_ = problem()
    cold = sinkhorn(a, b, cost, reg=0.05)
    warm = sinkhorn(a, b, cost, reg=0.05, init=cold.duals)
    assert warm.n_iter < cold.n_iter / 3
    assert_allclose(warm.cost, cold.cost, rtol=1e-5)


def test_warns_when_unconverged():
    a, b, cost, *_ = problem()
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert not sinkhorn(a, b, cost, reg=0.05, max_iter=2).converged


@pytest.mark.parametrize("mass", [None, 0.7])
def test_duals_are_the_gradients_in_the_weights(mass):
    a, b, cost, *_ = problem()

    def solve(a=a, b=b, mass=mass):
        return sinkhorn(a, b, cost, reg=0.3, mass=mass, **TIGHT)

    f, g = solve().duals
    along_a, along_b = zero_sum(7), zero_sum(9)
    found = slope(lambda a: solve(a=a).objective, a, along_a)
    assert_allclose(found, f @ along_a, rtol=1e-5)
    found = slope(lambda b: solve(b=b).objective, b, along_b)
    assert_allclose(found, g @ along_b, rtol=1e-5)


@pytest.mark.parametrize("p", [1, 2, 3])
def test_gradient_in_the_locations(p):
    a, b, _, x, y = problem()

    def solve(x):
        return sinkhorn(a, b, cdist(x, y) ** p, reg=0.3, **TIGHT)

    direction = zero_sum(14).reshape(7, 2)
    assert_allclose(
        np.vdot(solve(x).location_gradient(x, y, p=p), direction),
        slope(lambda x: solve(x).objective, x, direction),
        rtol=1e-5,
    )


def test_divergence_and_its_gradients():
    a, b, cost, x, y = problem()
    own = cdist(x, x, "sqeuclidean"), cdist(y, y, "sqeuclidean")

    def solve(a=a, b=b):
        return sinkhorn_divergence(a, b, cost, reg=1.0, self_costs=own, **TIGHT)

    result = solve()
    terms = (cost, a, b), (own[0], a, a), (own[1], b, b)
    values = [ot.solve(*term, reg=1.0, tol=1e-13).value for term in terms]
    assert_allclose(result.divergence, np.dot(values, [1, -0.5, -0.5]), rtol=1e-6)
    found = slope(lambda a: solve(a=a).divergence, a, zero_sum(7))
    assert_allclose(found, result.gradient_a @ zero_sum(7), rtol=1e-5)
    found = slope(lambda b: solve(b=b).divergence, b, zero_sum(9))
    assert_allclose(found, result.gradient_b @ zero_sum(9), rtol=1e-5)


def test_divergence_with_empty_bins():
    a, b, cost = truncated_bumps()
    result = sinkhorn_divergence([a, b], b, cost, reg=0.01)
    assert_allclose(result.divergence, [0.25, 0], atol=1e-3)
    assert np.isfinite(result.gradient_a).all()


def test_divergence_needs_self_costs_between_two_supports():
    a, b, cost, *_ = problem()
    with pytest.raises(ValueError, match="self_costs"):
        sinkhorn_divergence(a, b, cost, reg=1.0)


@pytest.mark.parametrize("reg", [0.5, 1e-3])
def test_legendre_transform_gradient(reg):
    _, b, cost, *_ = problem()
    b[2] = 0
    g = zero_sum(7)
    gradient = legendre_transform(g, b, cost, reg=reg)[1]
    direction = np.arange(7.0)
    found = slope(lambda g: legendre_transform(g, b, cost, reg=reg)[0], g, direction)
    assert_allclose(found, gradient @ direction, rtol=1e-6)


def test_legendre_transform_meets_fenchels_equality():
    a, b, cost, *_ = problem()
    result = sinkhorn(a, b, cost, reg=0.5, **TIGHT)
    value, gradient = legendre_transform(result.duals[0], b, cost, reg=0.5)
    assert_allclose(gradient, a, atol=1e-9)
    assert_allclose(value + result.objective, result.duals[0] @ a)


@pytest.mark.parametrize(("dtype", "atol"), [("float64", 1e-9), ("float32", 2e-3)])
@pytest.mark.parametrize(("reg", "mass"), [(1.0, None), (0.03, None), (0.5, 0.5)])
@pytest.mark.parametrize("is_grid", [False, True])
def test_array_api(dtype, atol, reg, mass, is_grid):
    rows = np.random.default_rng(0).dirichlet(np.ones(12), size=4)
    factors = [(np.arange(n)[:, None] - np.arange(n)) ** 2.0 for n in (3, 4)]
    factors = factors if is_grid else [problem(0, 12, 12)[2]]
    device = strict.Device("device1")

    def there(x):
        return strict.asarray(x.astype(dtype), device=device)

    def here(x):
        assert (x.device, x.dtype) == (device, getattr(strict, dtype))
        return np.asarray(x.to_device(strict.Device("CPU_DEVICE")))

    inputs = rows[:3], rows[3], tuple(factors)
    foreign = there(rows[:3]), there(rows[3]), tuple(map(there, factors))
    result = sinkhorn(*foreign, reg=reg, mass=mass)
    expected = sinkhorn(*inputs, reg=reg, mass=mass)
    assert_allclose(here(result.cost), expected.cost, atol=atol)
    assert_allclose(here(result.plan), expected.plan, atol=atol)
    value = legendre_transform(*foreign, reg=reg)[0]
    assert_allclose(here(value), legendre_transform(*inputs, reg=reg)[0], atol=atol)
    if is_grid and mass is None:
        found = here(sinkhorn_divergence(*foreign, reg=reg).divergence)
        wanted = sinkhorn_divergence(*inputs, reg=reg).divergence
        assert_allclose(found, wanted, atol=atol)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": [[1, 0], [0, 0]]}, "row 1 of a is all zero"),
        ({"b": [2, -1]}, "b has a negative weight"),
        ({"b": [1, 1]}, "equal totals"),
        ({"a": [1, 0, 0]}, "match the cost"),
        ({"a": np.eye(2), "b": np.full((3, 2), 0.5)}, "pairwise_wasserstein"),
        ({"cost": [[0, np.nan], [1, 0]]}, "cost contains NaN"),
        ({"reg": 0}, "reg must be"),
        ({"mass": 1.5}, "mass must be"),
    ],
)
def test_bad_input(change, message):
    good = {"a": [0.5, 0.5], "b": [0.5, 0.5], "cost": 1 - np.eye(2), "reg": 1}
    with pytest.raises(ValueError, match=message):
        sinkhorn(**good | change)
