import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.tree import DecisionTreeRegressor

from skpuot.ranking._learners._ensemble import Space, Trees
from skpuot.ranking._learners._growth import grow_tree
from skpuot.ranking._learners._landmark_ridge import LandmarkRidge
from skpuot.ranking._rows import interpolate
from skpuot.ranking._weights import _loss, fit_weights, thin_pool


@pytest.mark.parametrize("folds", [np.full(25, -1), np.arange(25) % 4 - 1])
def test_the_ridge_equals_refitting_without_each_row_or_fold_and_its_landmarks(folds):
    rng = np.random.default_rng(0)
    X, own = rng.normal(size=(25, 3)), np.r_[:9, [9] * 6, [-1] * 10]
    landmarks = np.vstack([X[:9], rng.normal(size=(4, 3))])
    target, weights, reference = rng.random((3, 25))
    kernel = rbf_kernel(X, landmarks)
    ridge = LandmarkRidge(kernel, rbf_kernel(landmarks), weights, folds, own, reference)

    def refit(is_out):
        kept = np.delete(landmarks, own[is_out & (own >= 0)], axis=0)
        features = Nystroem(n_components=len(kept)).fit(kept).transform(X)
        oracle = Ridge(fit_intercept=False).fit(features, target, weights * ~is_out)
        return oracle.predict(features)

    full = refit(np.zeros(25, bool))
    assert_allclose(kernel @ ridge.coefficients(target), full, atol=1e-4)
    is_out = np.eye(25, dtype=bool) | ((folds == folds[:, None]) & (folds >= 0))
    without = np.array([refit(row) for row in is_out])
    shift = np.average(full - without, axis=1, weights=reference)
    assert_allclose(ridge.held_out(target), without.diagonal() + shift, atol=1e-4)


def test_the_blends_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    args = rng.normal(size=(5, 3)), rng.random(5), rng.normal(size=(9, 3))
    args += rng.random(9), np.array([0.2, 0.3, 0.5])
    start = np.array([0.3, -0.2, 0.1, 1.5, -1])
    numeric = approx_fprime(start, lambda x: _loss(x, *args)[0])
    assert_allclose(_loss(start, *args)[1], numeric, rtol=1e-4, atol=1e-5)


def test_weights_shrink_towards_equal_when_positives_are_few():
    def weight_of_the_informed(n_positive):
        in_p = (np.arange(n_positive + 2000) < n_positive) * 1.0
        scores = np.random.default_rng(0).logistic(size=(len(in_p), 3))
        scores[:, 0] += 3 * in_p
        return fit_weights(
            scores, in_p, thin_pool(scores, 1 - in_p), np.full(3, 1 / 3)
        )[0]

    assert 1 / 3 < weight_of_the_informed(3) < 0.7
    assert weight_of_the_informed(300) > 0.8


def grow(X, target, weights, **limits):
    limits = {"n_tried": X.shape[1], "n_cuts": 8, "min_leaf": 1} | limits
    return grow_tree(X.T, target, weights, np.random.default_rng(0), **limits)


@pytest.mark.parametrize(
    ("min_leaf", "max_leaves"), [(1, 2), (1, 8), (30, 12), (25, None)]
)
def test_a_tree_that_can_try_every_cut_is_scikit_learns(min_leaf, max_leaves):
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(500, 4)).astype(np.float32)
    target, weights = rng.normal(X[:, 0] * X[:, 1]), rng.random(500)
    tree = grow(X, target, weights, min_leaf=min_leaf, max_leaves=max_leaves)
    oracle = DecisionTreeRegressor(min_samples_leaf=min_leaf, max_leaf_nodes=max_leaves)
    assert_allclose(tree.means[tree.leaves], oracle.fit(X, target, weights).predict(X))
    gains = np.bincount(tree.splits[:, 1], tree.gains, 4)
    assert_allclose(gains / gains.sum(), oracle.feature_importances_)


def test_a_tree_looks_past_constant_columns():
    X = np.zeros((40, 50), np.float32)
    X[:10, 7] = 1
    tree = grow(X, X[:, 7].astype(float), np.ones(40), n_tried=1, n_cuts=1)
    assert tree.splits.tolist() == [[0, 7, 1, 2]]


@pytest.mark.parametrize("n_rows", [1, 2500])
def test_trees_laid_end_to_end_send_each_row_to_its_leaf(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2500, 4)).round(1).astype(np.float32)
    targets = rng.random(2500), np.ones(2500), 1.0 * (X[:, 2] > 0)
    trees = [grow(X, target, np.ones(2500), min_leaf=10) for target in targets]
    flat = Trees.of(trees, [tree.means for tree in trees])
    features = X[:n_rows].T.copy()
    expected = np.array([tree.means[tree.leaves[:n_rows]] for tree in trees])
    assert_allclose(flat.score(features, apart=True), expected)
    assert_allclose(flat.score(features, apart=False), expected.mean(axis=0))


@pytest.mark.parametrize("n_knots", [1, 2, 3, 128, 200])
def test_interpolation_equals_numpys(n_knots):
    rng = np.random.default_rng(n_knots)
    knots, heights = np.sort(rng.normal(size=n_knots)), rng.normal(size=n_knots)
    values = np.r_[rng.normal(0, 2, 500), knots, -np.inf, np.inf]
    expected = np.interp(values, knots, heights)
    assert_allclose(interpolate(values, knots, heights), expected, atol=1e-12)


def test_columns_that_cancel_leave_no_rounding_error_to_split_on():
    values = np.random.default_rng(0).random(50, dtype=np.float32)
    scaled = np.tile(values, (3, 1))
    axes = np.array([[0.1, 1], [0.2, 1], [-0.3, 1]])
    *_, cancelled, summed = Space(np.arange(3), np.arange(3), axes).features(scaled)
    assert not cancelled.any()
    assert_allclose(summed, 3 * values, rtol=1e-6)
