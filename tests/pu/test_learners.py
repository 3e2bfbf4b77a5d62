import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.kernel_ridge import KernelRidge as Oracle
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel

from skpuot import PartialWPU
from skpuot.pu._learning._blend import _loss, fit_weights
from skpuot.pu._learning._kernel import KernelRidge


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


def test_no_label_leaks_into_its_own_score():
    X, y = np.random.default_rng(0).normal(size=(900, 6)), np.arange(900) < 300
    rewards = PartialWPU(0.02, guide="auto").fit(X, y).reward_
    assert abs(roc_auc_score(y, rewards) - 0.5) < 0.06
