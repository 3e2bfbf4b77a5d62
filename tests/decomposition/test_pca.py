import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import minimize
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning

from experiments.models.histograms import bumps, mean_distance, moving_bumps
from skpuot.decomposition import WassersteinPCA
from skpuot.decomposition._base_maps import CloudMaps
from skpuot.decomposition._geodesics import TangentSpace
from skpuot.decomposition._monotone import project_velocity

GRID = (6, 5)
POINTS = np.indices(GRID).reshape(2, -1).T.astype(float)


def rough_histograms(n_samples, n_bins, seed=0):
    return np.random.default_rng(seed).dirichlet(np.full(n_bins, 0.3), n_samples)


def squared_distance(cloud, weights, histogram, points=POINTS):
    return ot.emd2(weights, histogram, ot.dist(cloud, points))


def optimality_gap(pca):
    """The most by which the map to an end of a curve costs more than the best plan."""
    base, weights = pca.base_points_, pca.base_weights_
    return max(
        1 - squared_distance(base + end * field, weights, weights, base) / end**2
        for field, ends in zip(pca.components_, pca.score_range_, strict=True)
        for end in ends
    )


@pytest.fixture(scope="module")
def in_plane():
    X = rough_histograms(16, 30)
    return X, WassersteinPCA(GRID, n_points=24, tol=1e-6, random_state=0).fit(X)


@pytest.mark.parametrize("shape", [(80,), (20, 12)])
def test_moving_bumps_are_rebuilt_three_times_better_than_by_pca(shape):
    train, test = np.split(moving_bumps(30, shape, seed=1), [20])
    ours = WassersteinPCA(shape, n_points=100, random_state=0).fit(train)
    errors = [
        mean_distance(test, model.inverse_transform(model.transform(test)), shape)
        for model in (ours, PCA(2).fit(train))
    ]
    assert errors[0] < errors[1] / 3


def test_tangent_pca_on_a_line_is_pca_of_the_quantile_functions():
    rng = np.random.default_rng(0)
    positions = rng.normal(size=12)  # Uneven, and out of order.
    draws = rng.integers(12, size=(15, 20))
    X = [np.bincount(row, minlength=12) for row in draws]
    quantiles = np.sort(positions[draws], axis=1) / np.sqrt(20)
    oracle = PCA(3).fit(quantiles)
    pca = WassersteinPCA(positions, n_components=3, method="tangent").fit(X)
    assert_allclose(pca.explained_variance_, oracle.explained_variance_)
    assert_allclose(pca.explained_variance_ratio_, oracle.explained_variance_ratio_)
    assert_allclose(abs(pca.transform(X)), abs(oracle.transform(quantiles)), atol=1e-8)


def test_all_components_rebuild_a_line_exactly():
    X = rough_histograms(4, 9)
    pca = WassersteinPCA(n_components=3, method="tangent").fit(X)
    assert_allclose(pca.inverse_transform(pca.transform(X)), X, atol=1e-9)


@pytest.mark.parametrize("support", [(30,), GRID])
def test_curves_are_geodesics_where_tangent_ones_are_not(support):
    X = rough_histograms(16, 30)
    settings = {"n_points": 24, "random_state": 0}
    tangent = WassersteinPCA(support, method="tangent", **settings).fit(X)
    geodesic = WassersteinPCA(support, **settings).fit(X)
    assert optimality_gap(geodesic) < 1e-5 < 1e-3 < optimality_gap(tangent)


def test_components_are_orthonormal(in_plane):
    _, pca = in_plane
    fields = pca.components_
    gram = np.einsum("ipd,p,jpd->ij", fields, pca.base_weights_, fields)
    assert_allclose(gram, np.eye(2), atol=1e-9)


def test_variances_are_those_of_true_distances(in_plane):
    X, pca = in_plane
    scores = pca.transform(X).clip(*pca.score_range_.T)
    base, weights = pca.base_points_, pca.base_weights_
    images = base + np.tensordot(scores, pca.components_, axes=1)
    total = sum(squared_distance(base, weights, x) for x in X) / 15
    left = sum(map(squared_distance, images, [weights] * 16, X)) / 15
    assert pca.total_variance_ == pytest.approx(total, rel=1e-4)
    assert pca.explained_variance_.sum() == pytest.approx(total - left, rel=0.02)


def test_scores_are_stationary_for_the_true_distance(in_plane):
    X, pca = in_plane
    for x, scores in zip(X[:5], pca.transform(X[:5]), strict=True):
        nearby = scores + 1e-4 * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
        images = pca.base_points_ + np.tensordot(nearby, pca.components_, axes=1)
        costs = np.array([squared_distance(y, pca.base_weights_, x) for y in images])
        assert_allclose((costs[:2] - costs[2:]) / 2e-4, 0, atol=1e-2)


def test_gradient_in_the_velocity_matches_finite_differences():
    rng = np.random.default_rng(0)
    X, weights, times = rough_histograms(3, 30), np.full(7, 1 / 7), rng.normal(size=3)
    base, field, direction = rng.normal(size=(3, 7, 2))
    plans = CloudMaps(sparse.csr_array(X), POINTS, weights, None)
    plans.match(base, times[:, None], field[None])
    pull = TangentSpace(plans, base, weights, np.nan).combine(times)
    gradient = 2 * weights[:, None] * (times @ times * field - pull)

    def loss(field):
        images = base + times[:, None, None] * field
        return sum(map(squared_distance, images, [weights] * 3, X))

    slope = (loss(field + 1e-6 * direction) - loss(field - 1e-6 * direction)) / 2e-6
    assert np.vdot(gradient, direction) == pytest.approx(slope, rel=1e-5)


def test_projection_on_a_line_is_the_nearest_feasible_field():
    rng = np.random.default_rng(0)
    base, velocity = np.sort(rng.random((8, 1)), axis=0), rng.normal(size=(8, 1))
    weights, ends = rng.dirichlet(np.ones(8)), np.array([-0.5, 2.0])
    oracle = minimize(
        lambda v: weights @ (v - velocity[:, 0]) ** 2,
        np.zeros(8),
        constraints={
            "type": "ineq",
            "fun": lambda v: np.diff(base.T + ends[:, None] * v).ravel(),
        },
        tol=1e-12,
    )
    ours = project_velocity(
        velocity, base, weights, ends=ends, others=np.empty((0, 8, 1))
    )
    assert_allclose(ours[:, 0], oracle.x, atol=1e-4)


def test_sample_component_walks_between_the_extreme_bumps():
    X = bumps(np.array([15, 25, 45]), 2.0, 60)
    pca = WassersteinPCA(n_components=1).fit(X)
    steps = pca.sample_component(n_steps=4)
    assert sorted(steps.argmax(axis=1)) == [15, 25, 35, 45]
    assert_allclose(steps.sum(axis=1), 1)
    with pytest.raises(ValueError, match="component must be below n_components=1"):
        pca.sample_component(1)


def test_identical_rows_on_a_line_have_no_variance():
    X = np.tile(rough_histograms(1, 9), (5, 1))
    pca = WassersteinPCA().fit(X)
    assert_allclose(pca.explained_variance_ratio_, 0)
    assert_allclose(pca.transform(X), 0)
    assert_allclose(pca.barycenter_, X[0], atol=1e-12)


def test_single_points_in_a_plane_give_pca_of_their_locations():
    bins = [0, 3, 7, 12, 28]
    pca = WassersteinPCA(GRID, n_points=5, random_state=0).fit(np.eye(30)[bins])
    oracle = PCA(2).fit(POINTS[bins])
    assert_allclose(pca.explained_variance_, oracle.explained_variance_, rtol=1e-6)


def test_running_out_of_passes_is_reported():
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        pca = WassersteinPCA(max_iter=1).fit(rough_histograms(5, 9))
    assert not pca.converged_


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_components": 5}, "needs at least 6 histograms"),
        ({"method": "linear"}, "method must be one of"),
        ({"n_points": "all"}, "n_points"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        WassersteinPCA(**settings).fit(rough_histograms(5, 9))


def test_too_many_points_are_refused_at_once():
    with pytest.raises(MemoryError, match="Lower n_points"):
        WassersteinPCA(GRID, n_points=10**7).fit(rough_histograms(5, 30))
