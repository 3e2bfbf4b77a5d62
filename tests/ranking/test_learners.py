from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.kernel_ridge import KernelRidge as Oracle
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.tree import DecisionTreeRegressor

from skpuot.ranking._learners._ensemble import Space, Trees
from skpuot.ranking._learners._kernel import KernelRidge
from skpuot.ranking._rows import interpolate
from skpuot.ranking._weights import _loss, fit_weights


@pytest.mark.parametrize("folds", [np.full(25, -1), np.arange(25) % 4 - 1])
def test_kernel_ridge_equals_refitting_without_each_row_or_fold(folds):
    rng = np.random.default_rng(0)
    kernel = rbf_kernel(rng.normal(size=(25, 3)))
    target, weights, reference = rng.random((3, 25))
    ridge = KernelRidge(kernel, kernel, weights, folds)

    def refit(weights):
        return Oracle(kernel="precomputed").fit(kernel, target, weights).predict(kernel)

    full = refit(weights)
    assert_allclose(kernel @ ridge.coefficients(target), full, atol=1e-3)
    is_out = np.eye(25, dtype=bool) | ((folds == folds[:, None]) & (folds >= 0))
    without = np.array([refit(weights * (1 - row + 1e-12)) for row in is_out])
    shift = np.average(full - without, axis=1, weights=reference)
    assert_allclose(
        ridge.held_out(target, reference), without.diagonal() + shift, atol=1e-3
    )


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
        return fit_weights(scores, in_p, 1 - in_p, np.full(3, 1 / 3))[0]

    assert 1 / 3 < weight_of_the_informed(3) < 0.7
    assert weight_of_the_informed(300) > 0.8


@pytest.mark.parametrize("n_rows", [1, 2500])
def test_trees_laid_end_to_end_predict_as_scikit_learn_does(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2500, 4)).round(1).astype(np.float32)
    targets = rng.random(200), np.ones(200), X[:200, 2] > 0
    trees = [DecisionTreeRegressor().fit(X[:200], target) for target in targets]
    fitted = [tree.tree_ for tree in trees]
    flat = Trees.of(fitted, [tree.value.ravel() for tree in fitted])
    # Rows at a threshold, as near as float32 comes, show how it was rounded.
    X[200 : 200 + fitted[0].node_count] = fitted[0].threshold[:, None]
    features = X[:n_rows].T.copy()
    expected = np.array([tree.predict(X[:n_rows]) for tree in trees])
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
    views = SimpleNamespace(scaled_by_column=np.tile(values, (3, 1)))
    axes = np.array([[0.1, 1], [0.2, 1], [-0.3, 1]])
    *_, cancelled, summed = Space(np.arange(3), np.arange(3), axes).features(views)
    assert not cancelled.any()
    assert_allclose(summed, 3 * values, rtol=1e-6)
