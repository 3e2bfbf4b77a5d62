import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from scipy.spatial.distance import cdist

from skpuot.solvers._exact import solve_partial as by_pot
from skpuot.solvers._sparse import (
    MatrixCost,
    MatrixNetwork,
    Scanner,
    SparsePartialSolver,
    make_cost,
    move_whole_rows,
)
from skpuot.solvers._sparse._routes import _router as router


@pytest.fixture(params=["matrix", "lists"])
def each_solver(request, monkeypatch):
    if request.param == "lists":
        monkeypatch.setattr(router, "_MAX_MATRIX_PAIRS", 0)
        monkeypatch.setattr(router.Router, "_take_shortcut", lambda *_: None)


def marginals(n, m):
    return np.kron(np.eye(n), np.ones(m)), np.kron(np.ones(n), np.eye(m))


def random_problem(seed):
    rng = np.random.default_rng(seed)
    n, m = rng.integers(1, 30, size=2)
    cost = rng.integers(-2, 3, (n, m)) if seed % 2 else rng.normal(size=(n, m))
    a, b = rng.random(n), rng.random(m)
    if seed % 3 == 0:
        a, b = rng.integers(0, 3, n) * 1.0, rng.integers(0, 3, m) * 1.0
        a[0] = b[0] = 1
    mass = min(a.sum(), b.sum()) * rng.choice([1, 0.5, rng.random()])
    return a, b, cost, mass


def assert_certified(solution, a, b, cost, mass):
    """Feasible, and as cheap as the bound that its own potentials give."""
    plan, v = solution.plan.toarray(), solution.potentials
    assert_allclose(plan.sum(), mass, rtol=1e-9)
    assert np.all(plan.sum(axis=1) <= a * (1 + 1e-9))
    assert np.all(plan.sum(axis=0) <= b * (1 + 1e-9))
    gains = np.maximum((v - cost).max(axis=1), 0)
    bound = b @ (v - v.max()) + mass * v.max() - a @ gains
    tolerance = 1e-9 * mass * np.abs(cost).max()
    assert_allclose([solution.cost, bound], (plan * cost).sum(), atol=tolerance)


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.usefixtures("each_solver")
def test_matches_linprog(seed):
    a, b, cost, mass = random_problem(seed)
    reward = np.random.default_rng(seed).normal(size=len(a)) * (seed % 4 == 0)
    solution = SparsePartialSolver(MatrixCost(cost), a, reward=reward).solve(b, mass)
    net = cost - reward[:, None]
    expected = linprog(
        net.ravel(),
        A_ub=np.vstack(marginals(*cost.shape)),
        b_ub=np.concatenate([a, b]),
        A_eq=np.ones((1, cost.size)),
        b_eq=[mass],
    )
    assert_allclose(solution.cost, expected.fun, atol=1e-7)
    assert_certified(solution, a, b, net, mass)


def cloud(kind, n, rng):
    if kind == "ties":
        return rng.integers(0, 2, (n, 6)).astype(float)
    if kind == "far clusters":
        return rng.normal(size=(n, 3)) + 1e5 * rng.integers(0, 3, (n, 1))
    if kind == "heavy tails":
        return rng.standard_cauchy((n, 2))
    return rng.normal(size=(n, {"line": 1, "wide": 60}[kind]))


@pytest.mark.parametrize(
    "kind", ["ties", "far clusters", "heavy tails", "line", "wide"]
)
@pytest.mark.parametrize(
    ("n", "m", "mass", "slack"),
    [(900, 70, 400, 1), (900, 70, 333, 1.3), (150, 300, 7, 1), (200, 90, 200, 1)],
)
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock"])
@pytest.mark.usefixtures("each_solver")
def test_matches_pot_on_point_clouds(kind, n, m, mass, slack, metric):
    rng = np.random.default_rng(n + m)
    U, P = cloud(kind, n, rng), cloud(kind, m, rng)
    a, b, cost = np.ones(n), np.full(m, slack * mass / m), cdist(U, P, metric)
    solution = SparsePartialSolver(make_cost(U, P, metric), a).solve(b, mass)
    expected = by_pot(a, b, cost, mass).cost
    assert_allclose(solution.cost, expected, rtol=1e-8, atol=1e-9)
    assert_certified(solution, a, b, cost, mass)


@pytest.mark.parametrize("n_shared", [1, 7, 8])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
@pytest.mark.usefixtures("each_solver")
def test_features_that_all_positives_share_still_count(n_shared, metric):
    rng = np.random.default_rng(n_shared)
    U, P = rng.normal(size=(600, 8)), rng.normal(size=(50, 8))
    P[:, rng.permutation(8)[:n_shared]] = rng.normal(size=n_shared)
    a, b, cost = np.ones(600), np.full(50, 2.0), cdist(U, P, metric)
    solution = SparsePartialSolver(make_cost(U, P, metric), a).solve(b, 100)
    expected = by_pot(a, b, cost, 100).cost
    assert_allclose(solution.cost, expected, rtol=1e-8)
    assert_certified(solution, a, b, cost, 100)


@pytest.mark.usefixtures("each_solver")
def test_sparse_rows_give_the_dense_result():
    rng = np.random.default_rng(0)
    U, P = (rng.random((n, 40)) * (rng.random((n, 40)) < 0.1) for n in (400, 50))
    a, b = np.ones(400), np.full(50, 3.3)
    cost = make_cost(sparse.csr_array(U), sparse.csr_array(P))
    assert_certified(SparsePartialSolver(cost, a).solve(b, 165), a, b, cdist(U, P), 165)


@pytest.mark.usefixtures("each_solver")
def test_warm_solves_match_cold_ones():
    rng = np.random.default_rng(0)
    U, P, a = rng.normal(size=(700, 4)), rng.normal(size=(60, 4)), np.ones(700)
    solver = SparsePartialSolver(make_cost(U, P), a)
    for mass in (100, 131, 700, 5):
        b = np.full(60, mass / 60)
        assert_certified(solver.solve(b, mass), a, b, cdist(U, P), mass)
        move_whole_rows(solver)


@pytest.mark.parametrize("seed", range(40))
def test_a_warm_basis_follows_a_changing_matrix(seed):
    a, b, cost, mass = random_problem(seed)
    rng, cost = np.random.default_rng(seed), cost.astype(float)
    network = MatrixNetwork(a, b, mass, cost)
    for scale in 1, 0, 1e-9, 1e12, 1:
        network.optimise()
        _, _, masses, costs, _ = network.optimum()
        expected = by_pot(a, b, cost, mass).cost
        assert_allclose(masses.sum(), mass)
        assert_allclose(masses @ costs, expected, atol=1e-9 * np.abs(cost).max())
        cost = scale * rng.normal(size=cost.shape)
        network.set_cost(cost)


@pytest.mark.parametrize("slack", [1, 1.5])
@pytest.mark.parametrize("kind", ["ties", "wide"])
@pytest.mark.usefixtures("each_solver")
def test_potentials_do_not_depend_on_the_order(kind, slack):
    rng = np.random.default_rng(0)
    cost, b = make_cost(cloud(kind, 100, rng), cloud(kind, 30, rng)), np.full(30, slack)
    found = [
        SparsePartialSolver(cost, np.ones(100), random_state=seed)
        .solve(b, 30)
        .potentials
        for seed in range(5)
    ]
    assert_allclose(found, [found[0]] * 5, atol=1e-9)


def best_whole_rows(cost, b, k):
    n, m = cost.shape
    row_sums, column_sums = marginals(n, m)
    is_choice = np.repeat([0, 1], [n * m, n])
    return milp(
        np.append(cost, np.zeros(n)),
        constraints=[
            LinearConstraint(np.hstack([row_sums, -np.eye(n)]), 0, 0),
            LinearConstraint(np.hstack([column_sums, np.zeros((m, n))]), 0, b),
            LinearConstraint(is_choice, k, k),
        ],
        integrality=is_choice,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0, "presolve": False},
    ).fun


def test_whole_rows_against_milp():
    excess = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        n, m = rng.integers(6, 20), rng.integers(2, 13)
        k = rng.integers(1, n)
        cost = cdist(rng.normal(size=(n, 2)), rng.normal(size=(m, 2)))
        b = np.full(m, k / m * (1.2 if seed % 3 == 0 else 1))
        solver = SparsePartialSolver(MatrixCost(cost), np.ones(n))
        solver.solve(b, k)
        solution = move_whole_rows(solver)
        plan = solution.plan.toarray()
        assert_allclose(np.sort(plan.sum(axis=1)), np.arange(n) >= n - k, atol=1e-9)
        assert np.all(plan.sum(axis=0) <= b + 1e-9)
        assert_allclose(solution.cost, (plan * cost).sum())
        excess.append(solution.cost / best_whole_rows(cost, b, k) - 1)
    assert min(excess) > -1e-6
    assert max(excess) < 0.02
    assert np.mean(np.array(excess) < 1e-6) >= 0.95


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", ["ties", "far clusters", "heavy tails", "wide"])
def test_a_stored_matrix_keeps_the_digits_of_near_points(kind, container, metric):
    rng = np.random.default_rng(0)
    U, P = cloud(kind, 200, rng), cloud(kind, 50, rng)
    U[:20], U[-1] = P[:20] + 1e-7, 1e16
    scanner = Scanner(make_cost(container(U), container(P), metric))
    assert_allclose(scanner.matrix(np.arange(200)), cdist(U, P, metric), rtol=1e-13)


def test_a_far_positive_hides_no_saving_among_the_others():
    rng = np.random.default_rng(0)
    cost = cdist(rng.normal(size=(200, 3)), rng.normal(size=(50, 3)))
    a, b = np.ones(200), np.full(50, 2.0)
    cost[:, 0] = 0
    expected = by_pot(a, b, cost, 100).cost
    cost[:, 0] = 1e16
    plan = SparsePartialSolver(MatrixCost(cost), a).solve(b, 100).plan.toarray()
    assert_allclose((plan * cost)[:, 1:].sum(), expected)


@pytest.mark.parametrize("seed", range(5))
def test_of_tied_rows_those_near_more_columns_move(seed):
    cost = np.full((40, 10), 3.0)
    cost[20:] = 2
    cost[np.arange(40), np.arange(40) % 10] = 1
    solver = SparsePartialSolver(MatrixCost(cost), np.ones(40), random_state=seed)
    moved = solver.solve(np.full(10, 2.0), 20).plan.sum(axis=1)
    assert_allclose(moved, np.arange(40) >= 20, atol=1e-9)


@pytest.mark.parametrize("n_columns", [1, 7, 8, 61, 500])
@pytest.mark.parametrize("width", [1, 5, 90])
@pytest.mark.parametrize("kind", ["ties", "wide"])
def test_best_columns_match_a_full_sort(kind, width, n_columns):
    rng = np.random.default_rng(width)
    U, P = cloud(kind, 60, rng), cloud(kind, n_columns, rng)
    potentials = rng.integers(3, size=n_columns) * 1.0
    scanner = Scanner(make_cost(U, P))
    gains, columns = scanner.best_columns(np.arange(60), potentials, width)
    expected = potentials - cdist(U, P)
    assert_allclose(gains, -np.sort(-expected)[:, :width], atol=1e-12)
    assert_allclose(gains, np.take_along_axis(expected, columns, axis=1), atol=1e-12)


@pytest.mark.parametrize("mass", [20, 77, 150])
def test_a_cost_that_is_a_product_of_two_vectors(mass):
    rng = np.random.default_rng(mass)
    x, y = rng.random(150), rng.random(90)
    cost = (x[:, None] - y - 3) ** 2 + 1e-4 * rng.random((150, 90))
    a, b = np.ones(150), np.full(90, mass / 90)
    solution = SparsePartialSolver(MatrixCost(cost), a).solve(b, mass)
    assert_allclose(solution.cost, by_pot(a, b, cost, mass).cost)
    assert_certified(solution, a, b, cost, mass)


def test_whole_rows_are_not_those_of_lowest_mean_cost():
    cost = cdist([[-1], [1], [-0.1], [0.1]], [[-1], [1]], "sqeuclidean")
    solver = SparsePartialSolver(MatrixCost(cost), np.ones(4))
    solver.solve(np.ones(2), 2)
    assert_allclose(move_whole_rows(solver).plan.sum(axis=1), [1, 1, 0, 0])


@pytest.mark.parametrize("level", [1e30, 1e39, 1e100])
def test_scan_bounds_hold_for_potentials_past_float32(level):
    rng = np.random.default_rng(0)
    X, points = rng.normal(size=(9, 3)), rng.normal(size=(70, 3))
    potentials = level * rng.uniform(1, 2, 70)
    scanner = Scanner(make_cost(X, points))
    scan = scanner.scan(np.arange(9), np.zeros(9), potentials, level, 4)
    ranked = np.sort(cdist(X, points) - potentials)
    assert_allclose(scan.lowest_listed, ranked[:, 0])
    assert scan.counts.min() >= 4
    assert np.all(scan.bound_on_others <= ranked[np.arange(9), scan.counts])
    assert np.all(scan.bound_on_others >= ranked[:, 4] * (1 + 1e-5))


@pytest.mark.parametrize("rows", [[7, 3, 9, 3], [7, 3, 20]], ids=["kept", "mixed"])
def test_a_kept_matrix_ranks_columns_as_the_distances_do(rows):
    rng = np.random.default_rng(0)
    U, P, potentials = rng.random((30, 4)), rng.random((12, 4)), rng.random(12)
    scanner = Scanner(make_cost(U, P))
    scanner.matrix(np.array([9, 1, 7, 3]))
    gains, columns = scanner.best_columns(np.array(rows), potentials, 3)
    expected = potentials - cdist(U[rows], P)
    assert columns.tolist() == np.argsort(-expected)[:, :3].tolist()
    assert_allclose(gains, np.take_along_axis(expected, columns, axis=1))
