import numpy as np
import ot
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from skpuot.solvers import pairwise_wasserstein, sinkhorn_divergence

GRID = np.argwhere(np.ones((4, 5))).astype(float)
CLOUD = np.random.default_rng(0).normal(size=(20, 3))
LINE = np.random.default_rng(0).integers(-9, 9, size=(20, 1)) / 3  # unsorted, with ties
SUPPORTS = pytest.mark.parametrize(
    ("support", "points"),
    [((4, 5), GRID), (CLOUD, CLOUD), (LINE[:, 0], LINE)],
    ids=["grid", "cloud", "line"],
)


def histograms(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 20)) * (rng.random((n_rows, 20)) < 0.6)
    return X / X.sum(axis=1, keepdims=True)


def by_loop(solve, X, Y, cost):
    return np.array(
        [[solve(a[a > 0], b[b > 0], cost[np.ix_(a > 0, b > 0)]) for b in Y] for a in X]
    )


@SUPPORTS
@pytest.mark.parametrize("p", [1, 2, 3.5])
@pytest.mark.parametrize("container", [np.asarray, sparse.csc_matrix])
def test_exact_equals_pot(support, points, p, container):
    X, Y = histograms(18), histograms(9, seed=1)
    found = pairwise_wasserstein(container(3 * X), container(Y), support=support, p=p)
    assert_allclose(found**p, by_loop(ot.emd2, X, Y, cdist(points, points) ** p))


@SUPPORTS
@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_entropic_equals_pot(support, points, p, container):
    X, Y = histograms(4), histograms(3, seed=1)
    cost = cdist(points, points) ** p
    expected = by_loop(lambda *x: ot.sinkhorn2(*x, 1.0), X, Y, cost) ** (1 / p)
    settings = {"support": support, "p": p, "reg": 1.0}
    X, Y = container(X), container(Y)
    assert_allclose(pairwise_wasserstein(X, Y, **settings), expected, rtol=2e-3)
    found = pairwise_wasserstein(X, Y, **settings, tol=1e-9)
    assert_allclose(found, expected, rtol=1e-6)


@SUPPORTS
@pytest.mark.parametrize("reg", [None, 1.0])
def test_partial_equals_pot(support, points, reg):
    def solve(a, b, cost):
        if reg is None:
            return ot.partial.partial_wasserstein2(a, b, cost, m=0.8)
        plan = ot.partial.entropic_partial_wasserstein(a, b, cost, reg, m=0.8)
        return np.vdot(plan, cost)

    X, Y = histograms(2), histograms(2, seed=1)
    found = pairwise_wasserstein(X, Y, support=support, mass=0.8, reg=reg, tol=1e-9)
    expected = by_loop(solve, X, Y, cdist(points, points) ** 2)
    assert_allclose(found**2, expected, atol=1e-6)


@SUPPORTS
def test_debiased_is_the_root_of_the_divergence(support, points):
    X, Y = histograms(4), histograms(1, seed=1)
    found = pairwise_wasserstein(X, Y, support=support, reg=1.0, debias=True)
    expected = sinkhorn_divergence(X, Y, cdist(points, points) ** 2, reg=1.0)
    assert_allclose(found[:, 0] ** 2, expected.divergence, atol=1e-4)


@SUPPORTS
@pytest.mark.parametrize("settings", [{}, {"reg": 2.0}, {"reg": 2.0, "debias": True}])
def test_without_y(support, points, settings):
    X = histograms(35)
    found = pairwise_wasserstein(X, support=support, tol=1e-6, **settings)
    expected = pairwise_wasserstein(X, X, support=support, tol=1e-6, **settings)
    assert_allclose(found, expected, atol=1e-5)
    assert_allclose(found, found.T, atol=1e-12)
    if settings != {"reg": 2.0}:
        assert_array_equal(found.diagonal(), 0)


@SUPPORTS
def test_tiny_reg_is_close_to_exact(support, points):
    X, reg = histograms(3), 1e-4 * cdist(points, points).max() ** 2
    found = pairwise_wasserstein(X[:2], X[2:], support=support, reg=reg)
    exact = pairwise_wasserstein(X[:2], X[2:], support=support)
    assert_allclose(found, exact, rtol=0.01)


@pytest.mark.parametrize("reg", [None, 1.0])
@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e6)])
def test_units_of_the_support(reg, scale, shift):
    X = histograms(4)
    found = pairwise_wasserstein(
        X, support=CLOUD * scale + shift, reg=reg and reg * scale**2
    )
    expected = pairwise_wasserstein(X, support=CLOUD, reg=reg)
    assert_allclose(found / scale, expected, rtol=1e-6)


@pytest.mark.parametrize("reg", [None, 1.0])
def test_workers_and_block_sizes_change_nothing(reg):
    X, Y = histograms(40), histograms(3, seed=1)
    expected = pairwise_wasserstein(X, Y, support=(4, 5), reg=reg)
    with parallel_config(backend="threading"), config_context(working_memory=0.05):
        found = pairwise_wasserstein(X, Y, support=(4, 5), reg=reg, n_jobs=2)
    assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("reg", [None, 10.0])
@pytest.mark.parametrize("support", [(400, 500), (200_000,)])
def test_a_few_points_among_very_many_bins(reg, support):
    X = sparse.csr_array(([1, 1], ([0, 1], [7, 407])), shape=(2, 200_000))
    assert_allclose(pairwise_wasserstein(X, support=support, reg=reg)[0, 1], 400)


def test_one_warning_when_unconverged():
    with pytest.warns(ConvergenceWarning) as caught:
        pairwise_wasserstein(histograms(40), support=(4, 5), reg=0.5, max_iter=2)
    assert len(caught) == 1


def test_refuses_a_matrix_too_large_for_memory():
    with pytest.raises(MemoryError, match="2,000,000 x 2,000,000"):
        pairwise_wasserstein(np.ones((2_000_000, 1)), support=(1,))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[1, 0], [0, 0]]}, "X has no mass in row 1"),
        ({"Y": sparse.csr_array([[1, 0], [2, -1]])}, "row 1 of Y"),
        ({"X": [[1, np.nan]]}, "NaN"),
        ({"X": [[1e308, 1e308]]}, "row 0 of X overflows"),
        ({"Y": [[1, 0, 0]]}, "X has 2 bins and Y has 3"),
        ({"support": (2, 2)}, "grid of 4 bins"),
        ({"support": (0.0, 0.5)}, "Pass coordinates as an array"),
        ({"support": [0, 1, 2]}, "coordinates of 3 bins"),
        ({"support": [0, 1e200]}, "Rescale support"),
        ({"p": 0.5}, "p must be"),
        ({"reg": 0}, "reg must be"),
        ({"mass": 0}, "mass must be"),
        ({"mass": 0.5, "reg": 1, "debias": True}, "needs mass=1"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        pairwise_wasserstein(**{"X": [[1, 0]], "support": (2,)} | change)
