import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning

from skpuot.solvers import partial_gromov_wasserstein, partial_wasserstein
from skpuot.solvers._exact import solve_partial
from skpuot.solvers._gromov._descent import GromovProblem
from skpuot.solvers._gromov._linear_step import LinearStep
from skpuot.solvers._gromov._starts import barycenter_atom, matching_cost, monotone_plan


def random_problem(seed, n=7, m=5, symmetric=True):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(n, 3)), rng.normal(size=(m, 2))
    Ca, Cb = cdist(x, x), cdist(y, y)
    if not symmetric:
        Ca, Cb = Ca + rng.random((n, n)), Cb + rng.random((m, m))
    return rng.dirichlet(np.full(n, 5)), rng.dirichlet(np.full(m, 5)), Ca, Cb


def tensor_loss(plan, Ca, Cb, cost=0.0, fuse=0.0):
    tensor = (Ca[:, None, :, None] - Cb[None, :, None, :]) ** 2
    quadratic = np.einsum("ijkl,ij,kl->", tensor, plan, plan)
    return (1 - fuse) * quadratic + fuse * (plan * cost).sum()


@pytest.mark.parametrize("fuse", [0.0, 0.4, 1.0])
@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_result_is_a_feasible_stationary_point(seed, symmetric, fuse):
    a, b, Ca, Cb = random_problem(seed, symmetric=symmetric)
    cost = np.random.default_rng(seed).normal(size=(7, 5))
    result = partial_gromov_wasserstein(
        a, b, Ca, Cb, mass=0.6, cost=cost, fuse=fuse, tol=1e-6
    )
    plan = result.plan

    def loss(flat):
        return tensor_loss(flat.reshape(plan.shape), Ca, Cb, cost, fuse)

    assert result.converged
    assert plan.min() >= 0
    assert plan.sum() == pytest.approx(0.6)
    assert np.all(plan.sum(axis=1) <= a + 1e-12)
    assert np.all(plan.sum(axis=0) <= b + 1e-12)
    assert result.cost == pytest.approx(loss(plan), abs=1e-12)
    assert result.history[0] == pytest.approx(loss(0.6 * np.outer(a, b)))
    assert len(result.history) == result.n_iter + 1
    gradient = approx_fprime(plan.ravel(), loss).reshape(plan.shape)
    lowest = partial_wasserstein(a, b, gradient, mass=0.6).cost
    assert (plan * gradient).sum() == pytest.approx(lowest, abs=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_line_search_beats_a_grid_on_convex_and_concave_steps(seed):
    a, b, Ca, Cb = random_problem(seed)
    # Against similarities, the loss is convex along most lines.
    Cb = -Cb if seed % 2 else Cb
    start = partial_wasserstein(a, b, Ca[:, :5], mass=0.6).plan
    problem = GromovProblem(a, b, Ca, Cb, 0.6)
    gradient = problem.gradient(problem.contract(start), 1.0)
    vertex = partial_wasserstein(a, b, gradient, mass=0.6).plan
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        result = partial_gromov_wasserstein(
            a, b, Ca, Cb, mass=0.6, init=start, max_iter=1
        )
    steps = np.linspace(0, 1, 101)
    grid = [tensor_loss(start + step * (vertex - start), Ca, Cb) for step in steps]
    assert not result.converged
    assert result.gap == pytest.approx(((start - vertex) * gradient).sum())
    assert result.cost == pytest.approx(tensor_loss(result.plan, Ca, Cb))
    assert min(grid) - 1e-3 <= result.cost <= min(grid) + 1e-12


@pytest.mark.parametrize(("n", "m"), [(12, 20), (30, 9), (160, 110), (110, 160)])
def test_same_loss_as_pot(n, m):
    a, b, Ca, Cb = random_problem(n, n, m)
    start = 0.5 * np.outer(a, b)
    _, log = ot.gromov.partial_gromov_wasserstein(
        Ca, Cb, a, b, m=0.5, G0=start, numItermax=10**7, log=True
    )
    result = partial_gromov_wasserstein(a, b, Ca, Cb, mass=0.5, tol=1e-9)
    assert result.cost == pytest.approx(log["partial_gw_dist"], rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_same_fused_loss_as_pot(seed):
    a, b, Ca, Cb = random_problem(seed, 15, 11)
    cost = np.random.default_rng(seed).random((15, 11))
    plan = ot.gromov.partial_fused_gromov_wasserstein(
        cost, Ca, Cb, a, b, m=0.5, alpha=0.7, G0=0.5 * np.outer(a, b)
    )
    result = partial_gromov_wasserstein(a, b, Ca, Cb, mass=0.5, cost=cost, fuse=0.3)
    assert result.cost == pytest.approx(tensor_loss(plan, Ca, Cb, cost, 0.3), rel=1e-5)


@pytest.mark.parametrize("shape", [(170, 100), (100, 170)])
def test_warm_steps_are_exact(shape):
    rng = np.random.default_rng(0)
    a, b = rng.random(shape[0]), rng.random(shape[1])
    step, cost = LinearStep(a, b, 30.0), rng.normal(size=shape)
    for _ in range(5):
        cost = cost + 0.3 * rng.normal(size=shape)
        expected = solve_partial(a, b, cost, 30).cost
        assert (step(cost).toarray() * cost).sum() == pytest.approx(expected)


def test_two_copies_stop_at_once():
    _, _, Ca, _ = random_problem(0, 4)
    a = np.full(4, 0.25)
    result = partial_gromov_wasserstein(a, a, Ca, Ca, mass=1, init=np.eye(4) / 4, tol=0)
    assert (result.n_iter, result.converged) == (1, True)
    assert result.cost == pytest.approx(0, abs=1e-14)
    assert_array_equal(result.plan, np.eye(4) / 4)


def test_leaves_the_saddle_at_the_outer_product_of_a_symmetric_shape():
    pair = [[0, 1], [1, 0]]
    assert partial_gromov_wasserstein([1, 1], [1, 1], pair, pair, mass=2).cost == 0


@pytest.mark.parametrize("unit", [1e-6, 3.0, 1e6])
def test_rescale_recovers_the_unit(unit):
    _, _, Ca, _ = random_problem(1, 12)
    a = np.ones(12)
    result = partial_gromov_wasserstein(a, a, Ca / unit, Ca, mass=12, rescale=True)
    assert result.scale == pytest.approx(unit)
    assert_allclose(result.plan, np.eye(12), atol=1e-9)


@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_plan_does_not_depend_on_the_unit(factor):
    a, b, Ca, Cb = random_problem(2, 20, 10)
    expected = partial_gromov_wasserstein(a, b, Ca, Cb, mass=0.5)
    result = partial_gromov_wasserstein(a, b, Ca * factor, Cb * factor, mass=0.5)
    assert_allclose(result.plan, expected.plan, atol=1e-9)
    assert result.cost / factor**2 == pytest.approx(expected.cost)


def test_integer_read_only_and_sparse_input():
    _, _, Ca, Cb = random_problem(3)
    Ca, Cb = (np.asfortranarray((C * 60).astype(np.uint8)) for C in (Ca, Cb))
    Ca.flags.writeable = False
    start = np.eye(7, 5, dtype=int)
    expected = partial_gromov_wasserstein(
        np.ones(7), np.ones(5), Ca * 1.0, Cb * 1.0, mass=5, init=start
    )
    result = partial_gromov_wasserstein(
        [1] * 7, [1] * 5, Ca, Cb, mass=5, init=sparse.coo_matrix(start)
    )
    assert_array_equal(result.plan, expected.plan)


def test_empty_points_and_a_mass_above_the_float_sum():
    _, _, Ca, Cb = random_problem(4, 7, 6)
    a, b = np.append(np.full(6, 1 / 6), 0), np.full(6, 1 / 6)
    plan = partial_gromov_wasserstein(a, b, Ca, Cb, mass=1).plan
    assert_allclose(plan.sum(axis=1), a, atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mass": 2}, "mass must be a number in"),
        ({"Ca": np.ones((7, 6))}, r"Ca must have shape \(7, 7\)"),
        ({"Cb": np.full((5, 5), np.nan)}, "Cb contains NaN"),
        ({"Cb": np.full((5, 5), 1e200)}, "squares overflow"),
        ({"fuse": 0.5}, "cost is None"),
        ({"fuse": 2, "cost": np.ones((7, 5))}, "fuse must be"),
        ({"init": np.zeros((7, 5))}, "init has a mass of 0"),
        ({"init": -np.ones((7, 5))}, "negative entry"),
        ({"init": np.pad([[0.5]], ((0, 6), (0, 4)))}, "Row 0 of init exceeds"),
        ({"max_iter": 0}, "max_iter must be"),
    ],
)
def test_bad_input(change, message):
    arguments = dict(zip(["a", "b", "Ca", "Cb"], random_problem(0), strict=True))
    with pytest.raises(ValueError, match=message):
        partial_gromov_wasserstein(**(arguments | {"mass": 0.5} | change))


def test_refuses_what_would_not_fit_in_memory():
    a, C = np.ones(10**6), np.broadcast_to(0.0, (10**6, 10**6))
    with pytest.raises(MemoryError, match=r"1,000,000 .* GB.*PartialGWPU"):
        partial_gromov_wasserstein(a, a, C, C, mass=1)


def test_monotone_plan_is_one_dimensional_transport():
    a, b, _, _ = random_problem(0)
    expected = ot.emd_1d(np.arange(7.0), np.arange(5.0), a, b)
    assert_allclose(monotone_plan(a, 3 * b).toarray(), expected, atol=1e-12)


def test_barycenter_atom_is_that_of_a_free_support_barycenter():
    points = np.random.default_rng(0).normal(size=(40, 2)) * [3, 1]
    members = barycenter_atom(cdist(points, points, "sqeuclidean"), 10, seed=0) > 0
    atoms = [points[members].mean(axis=0), points[~members].mean(axis=0)]
    plan = ot.emd([10.0, 30.0], np.ones(40), cdist(atoms, points, "sqeuclidean"))
    assert_allclose(plan[0], members)


def test_matching_cost_is_half_the_gradient():
    a, b, Ca, Cb = random_problem(0)
    plan = monotone_plan(a, b)
    tensor = (Ca[:, None, :, None] - Cb[None, :, None, :]) ** 2
    expected = np.einsum("ijkl,kl->ij", tensor, plan.toarray())
    assert_allclose(matching_cost(Ca[:3], plan, Cb[1:]), expected[:3, 1:])
