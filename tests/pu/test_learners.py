import numpy as np
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge as Oracle
from sklearn.metrics.pairwise import rbf_kernel

from skpuot.pu._learning._kernel import KernelRidge


def test_kernel_ridge_equals_refitting_without_each_row():
    rng = np.random.default_rng(0)
    kernel = rbf_kernel(rng.normal(size=(25, 3)))
    target, weights, reference = rng.random((3, 25))
    ridge = KernelRidge(kernel, kernel, weights, np.full(25, -1))

    def refit(weights):
        return Oracle(kernel="precomputed").fit(kernel, target, weights).predict(kernel)

    full = refit(weights)
    assert_allclose(kernel @ ridge.coefficients(target), full, atol=1e-3)
    without = np.array([refit(weights * (1 - row + 1e-12)) for row in np.eye(25)])
    shift = np.average(full - without, axis=1, weights=reference)
    assert_allclose(
        ridge.held_out(target, reference), without.diagonal() + shift, atol=1e-3
    )
