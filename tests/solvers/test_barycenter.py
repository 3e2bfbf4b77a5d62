import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from skpuot.solvers import barycenter, free_support_barycenter, mccann_interpolation

GRID = np.argwhere(np.ones((3, 4))).astype(float)
ROWS = np.random.default_rng(0).dirichlet(np.ones(12), size=3)
WEIGHTS = np.array([0.5, 0.3, 0.2])


def moments(histogram, x):
    mean = histogram @ x
    return mean, np.sqrt(histogram @ (x - mean) ** 2)


@pytest.mark.parametrize("settings", [{}, {"reg": 0.05, "debias": True}])
def test_two_gaussians_of_the_talk(settings):
    x = np.linspace(-6, 6, 200)
    X = [stats.norm.pdf(x, 2, 1), stats.norm.pdf(x, -2, 1 / 4)]
    center = barycenter(X, support=x, **settings).histogram
    assert_allclose(moments(center, x), (0, 5 / 8), atol=0.005)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"reg": 0.01},
        {"reg": 1e-4},
        {"reg": 0.01, "debias": True},
        {"reg": 0.01, "method": "dual"},
    ],
)
def test_unequal_weights(settings):
    x = np.linspace(0, 1, 60)
    X = [stats.norm.pdf(x, 0.25, 0.05), stats.norm.pdf(x, 0.7, 0.1)]
    center = barycenter(X, support=x, weights=[9, 1], **settings).histogram
    assert_allclose(center @ x, 0.295, atol=0.001)


def test_debiased_spikes_of_very_unequal_mass():
    X = np.zeros((2, 128))
    X[0, [10, 30]], X[1, [90, 110]] = (1, 0.001), (1, 2)
    result = barycenter(X, support=(128,), weights=[0.3, 0.7], reg=1, debias=True)
    assert result.converged
    assert_allclose(result.histogram @ np.arange(128), 75.34, atol=0.005)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("settings", [{}, {"debias": True}, {"method": "dual"}])
def test_a_barycenter_on_a_line_has_the_weighted_mean(settings, seed):
    rng = np.random.default_rng(seed)
    X, weights = np.zeros((3, 40)), rng.dirichlet(np.ones(3))
    for row in X:
        row[rng.integers(6, 34, 3)] = 10 ** rng.uniform(-4, 0, 3)
    step = 10.0 ** rng.integers(-3, 4)
    x = step * np.arange(40)
    result = barycenter(X, support=x, weights=weights, reg=2 * step**2, **settings)
    assert result.converged
    # The bins themselves move the best mean by a small part of their spacing.
    expected = weights @ (X @ x / X.sum(axis=1))
    assert_allclose(result.histogram @ x, expected, atol=0.05 * step)


@pytest.mark.parametrize("method", ["bregman", "dual"])
@pytest.mark.parametrize("p", [1, 2])
def test_entropic_equals_pot(method, p):
    expected = ot.barycenter(
        ROWS.T, cdist(GRID, GRID) ** p, 0.7, WEIGHTS, "sinkhorn_log", stopThr=1e-10
    )
    found = barycenter(
        ROWS, support=(3, 4), weights=WEIGHTS, p=p, reg=0.7, method=method, tol=1e-6
    )
    assert_allclose(found.histogram, expected, atol=1e-5)


def test_debiased_equals_pot():
    cost = cdist(GRID, GRID, "sqeuclidean")
    expected = ot.bregman.barycenter_debiased(ROWS.T, cost, 0.7, WEIGHTS, stopThr=1e-10)
    found = barycenter(
        ROWS, support=(3, 4), weights=WEIGHTS, reg=0.7, debias=True, tol=1e-7
    )
    assert_allclose(found.histogram, expected, atol=1e-5)


@pytest.mark.parametrize("points", [GRID, GRID[::-1, :1] ** 2 + GRID[:, 1:] / 3])
@pytest.mark.parametrize("p", [1, 2])
def test_exact_is_as_good_as_pots_program(points, p):
    cost, rows = cdist(points, points) ** p, ROWS * (ROWS > 0.03)
    rows /= rows.sum(axis=1, keepdims=True)

    def objective(center):
        return WEIGHTS @ [ot.emd2(row, center / center.sum(), cost) for row in rows]

    found = barycenter(sparse.csr_array(rows), support=points, weights=WEIGHTS, p=p)
    expected = ot.lp.barycenter(rows.T, cost, WEIGHTS).clip(0)
    assert_allclose(objective(found.histogram), objective(expected), rtol=1e-6)


def test_large_exact_program_is_refused():
    with pytest.raises(ValueError, match=r"limit is 300,000\. Set reg"):
        barycenter(np.ones((3, 784)), support=(28, 28))


@pytest.mark.parametrize("method", ["bregman", "dual"])
def test_warns_when_unconverged(method):
    with pytest.warns(ConvergenceWarning):
        result = barycenter(ROWS, support=(3, 4), reg=0.5, method=method, max_iter=2)
    assert not result.converged


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[1, 0], [0, 0]]}, "row 1"),
        ({"weights": [1, -1]}, "negative weight"),
        ({"weights": [1]}, r"shape \(2,\)"),
        ({"method": "dual", "debias": True}, "bregman"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        barycenter(**{"X": np.eye(2), "support": (2,)} | change)


def clouds():
    rng = np.random.default_rng(0)
    points = [rng.normal(3 * k, 1, size=(10 + k, 2)) for k in range(3)]
    return points, [rng.dirichlet(np.ones(len(x))) for x in points]


def test_free_support_equals_pot():
    points, masses = clouds()
    init = points[0][:5]
    found = free_support_barycenter(points, masses, weights=10 * WEIGHTS, init=init)
    expected = ot.lp.free_support_barycenter(points, masses, init, weights=WEIGHTS)
    assert_allclose(found.points, expected, atol=1e-9)
    costs = [
        ot.emd2(found.masses, mass, cdist(expected, x, "sqeuclidean"))
        for x, mass in zip(points, masses, strict=True)
    ]
    assert_allclose(found.cost, WEIGHTS @ costs)


def test_quantisation_with_free_masses_is_k_means():
    X = np.vstack(clouds()[0])
    found = free_support_barycenter([X], init=X[::9], free_masses=True)
    expected = KMeans(4, init=X[::9], tol=0).fit(X)
    assert_allclose(found.points, expected.cluster_centers_)
    assert_allclose(found.masses, np.bincount(expected.labels_) / len(X))


def test_free_masses_recover_a_shifted_cloud():
    points, masses = np.array([[0.0, 0], [9, 0], [0, 9]]), [0.6, 0.3, 0.1]
    found = free_support_barycenter(
        [points, points + 1], [masses, masses], init=points, free_masses=True
    )
    assert_allclose(found.points, points + 0.5, atol=1e-6)
    assert_allclose(found.masses, masses, atol=1e-6)


def test_free_support_ignores_empty_points_and_may_outnumber_the_rest():
    found = free_support_barycenter([[[1.0], [7.0]]], [[2, 0]], n_points=3)
    assert_allclose(found.points, 1)


def test_free_support_warns_when_unconverged():
    with pytest.warns(ConvergenceWarning):
        free_support_barycenter(*clouds(), n_points=4, max_iter=1, random_state=0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"clouds": np.ones((4, 2))}, r"pass \[cloud\]"),
        ({"clouds": [np.ones((4, 2)), np.ones((4, 3))]}, "one space"),
        ({"clouds": [np.ones((4, 2))], "masses": [[1, 1]]}, r"masses\[0\]"),
        ({"clouds": [np.ones((4, 2))], "init": np.ones((2, 3))}, "init must"),
        ({"clouds": np.ones((2, 500, 1)), "free_masses": True}, "limit is 300,000"),
    ],
)
def test_free_support_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        free_support_barycenter(**arguments)


def test_interpolation_moves_a_shape_rigidly():
    image = np.zeros((7, 9))
    image[:3, :3] = np.random.default_rng(0).dirichlet(np.ones(9)).reshape(3, 3)
    path = [np.roll(image, (2 * k, 3 * k), axis=(0, 1)).ravel() for k in range(3)]
    found = mccann_interpolation(path[0], path[2], support=(7, 9), t=[0, 0.5, 1])
    assert_allclose(found, path, atol=1e-12)


def test_interpolation_moves_the_mean_in_a_straight_line():
    found = mccann_interpolation(ROWS[0], ROWS[1], support=(3, 4), t=0.3)
    assert_allclose(found @ GRID, (0.7 * ROWS[0] + 0.3 * ROWS[1]) @ GRID)
    with pytest.raises(ValueError, match=r"t must be a number in \[0, 1\]"):
        mccann_interpolation(ROWS[0], ROWS[1], support=(3, 4), t=[2])
