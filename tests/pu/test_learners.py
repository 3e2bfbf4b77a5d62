import numpy as np
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge as Oracle
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel

from skpuot.pu._learning._learners import KernelRidge, fit_trees


def test_kernel_ridge_equals_refitting_without_each_row():
    rng = np.random.default_rng(0)
    kernel = rbf_kernel(rng.normal(size=(25, 3)))
    target, weights, reference = rng.random((3, 25))
    ridge = KernelRidge(kernel, kernel, weights)

    def refit(weights):
        return Oracle(kernel="precomputed").fit(kernel, target, weights).predict(kernel)

    full = refit(weights)
    assert_allclose(kernel @ ridge.coefficients(target), full, atol=1e-3)
    without = np.array([refit(weights * (1 - row + 1e-12)) for row in np.eye(25)])
    shift = np.average(full - without, axis=1, weights=reference)
    assert_allclose(
        ridge.held_out(target, reference), without.diagonal() + shift, atol=1e-3
    )


def test_heavy_rows_get_out_of_bag_scores_without_leaks():
    rng = np.random.RandomState(0)
    is_heavy = np.arange(400) < 30
    target, weights = 2.0 * is_heavy - 1, np.where(is_heavy, 12.0, 1.0)
    noise = rng.normal(size=(400, 3))
    _, by_chance = fit_trees(noise, target, weights, rng)
    _, informed = fit_trees(noise + 3 * is_heavy[:, None], target, weights, rng)
    assert 0.3 < roc_auc_score(is_heavy, by_chance) < 0.7
    assert roc_auc_score(is_heavy, informed) > 0.98
