import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import approx_fprime, minimize_scalar
from scipy.special import logsumexp, softmax, xlogy
from sklearn.base import clone
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from experiments.models.histograms import bumps, jittered_mixtures, mean_distance
from skpuot.decomposition import WassersteinDictionaryLearning
from skpuot.decomposition._dictionary_solver import (
    DualRows,
    improve_atoms,
    improve_codes,
)
from skpuot.solvers import legendre_transform
from skpuot.solvers._entropic._gibbs import GibbsKernel

COST = np.subtract.outer(np.arange(6.0), np.arange(6.0)) ** 2 / 4
KERNEL = GibbsKernel([COST], 1.0)


def entropic_cost(a, b):
    plan = ot.sinkhorn(a, b, COST, 1.0, stopThr=1e-12)
    return np.sum(plan * COST + xlogy(plan, plan))


def oracle_loss(a, b, debias):
    bias = (entropic_cost(a, a) + entropic_cost(b, b)) / 2
    return entropic_cost(a, b) - debias * bias


def small_problem():
    rng = np.random.default_rng(0)
    return rng.dirichlet(np.ones(6), 4), rng.dirichlet(np.ones(6), 2)


def held_out_error(model, X):
    return mean_distance(X, model.inverse_transform(model.transform(X)), (X.shape[1],))


@pytest.mark.parametrize("jitter", [2, 5])
def test_jittered_bumps_beat_nmf_and_give_the_atoms(jitter):
    X, truth = jittered_mixtures(120, jitter, seed=7)
    train, test = X[:90], X[90:]
    model = WassersteinDictionaryLearning(n_components=3, random_state=0).fit(train)
    for loss in "frobenius", "kullback-leibler":
        nmf = NMF(3, solver="mu", beta_loss=loss, max_iter=2000, random_state=0)
        assert held_out_error(model, test) < held_out_error(nmf.fit(train), test)
    atoms = model.components_[model.components_.argmax(axis=1).argsort()]
    assert np.minimum(atoms, truth).sum(axis=1).min() > 0.8


def test_interleaved_atoms_and_their_codes_are_recovered():
    atoms = bumps(np.array([[8, 24], [16, 32]]), 1.5, 40).mean(axis=1)
    codes = np.vstack([np.eye(2), np.random.default_rng(0).dirichlet([1, 1], 10)])
    model = WassersteinDictionaryLearning(random_state=0)
    found = model.fit_transform(codes @ atoms)
    order = found[0].argsort()[::-1]
    assert_allclose(found[:, order], codes, atol=0.03)
    assert abs(model.components_[order] - atoms).sum(axis=1).max() < 0.1


@pytest.mark.parametrize("debias", [False, True])
def test_codes_and_loss_match_a_direct_search(debias):
    X = small_problem()[0][:3]
    settings = {"reg": 1.0, "debias": debias, "tol": 1e-6, "max_iter": 5000}
    model = WassersteinDictionaryLearning(np.arange(6) / 2, random_state=0, **settings)
    codes = model.fit_transform(X)
    searches = [
        minimize_scalar(
            lambda t, x=x: oracle_loss([t, 1 - t] @ model.components_, x, debias),
            bounds=(0, 1),
        )
        for x in X
    ]
    assert_allclose(codes[:, 0], [search.x for search in searches], atol=5e-3)
    assert model.loss_ == pytest.approx(np.mean([s.fun for s in searches]), abs=1e-4)


@pytest.mark.parametrize("debias", [False, True])
def test_slope_is_the_gradient_of_the_loss(debias):
    X, atoms = small_problem()
    rows = DualRows.start(X, atoms, KERNEL, debias)
    for _ in range(300):
        if debias:
            rows.renew_tangent(atoms, KERNEL)
        rows.descend(atoms, KERNEL)
    rebuilt, change = rows.codes[0] @ atoms, 1e-6 * (X[1] - X[2])
    above, below = (oracle_loss(rebuilt + c, X[0], debias) for c in (change, -change))
    assert rows.slope()[0] @ change == pytest.approx((above - below) / 2, rel=1e-5)


@pytest.mark.parametrize("half", ["codes", "atoms"])
def test_each_half_step_zeroes_the_gradient_of_its_dual(half, monkeypatch):
    monkeypatch.setattr("skpuot.decomposition._dictionary_solver._ROUGH_RESIDUAL", 1e-9)
    X, atoms = small_problem()
    rows = DualRows.start(X, atoms, KERNEL, debias=False)
    codes = rows.codes = softmax(X[:, :2], axis=1)
    use = codes.sum(axis=0)

    def dual(flat):
        g = flat.reshape(X.shape)
        value = legendre_transform(g, X, COST, reg=1.0)[0].sum()
        if half == "codes":
            return value + logsumexp(-g @ atoms.T, b=codes, axis=1).sum()
        return value + use @ logsumexp(-codes.T @ g / use[:, None], b=atoms, axis=1)

    assert abs(approx_fprime(rows.slope().ravel(), dual)).max() > 0.01
    if half == "codes":
        improve_codes(rows, atoms, KERNEL)
    else:
        improve_atoms([rows], atoms, KERNEL)
    assert_allclose(approx_fprime(rows.slope().ravel(), dual), 0, atol=1e-5)


def test_small_reg_with_empty_bins_stays_accurate():
    X = jittered_mixtures(12, 2, seed=0)[0][:, ::2]
    X[X < 1e-3] = 0
    usual = WassersteinDictionaryLearning(
        n_components=3, init="regions", random_state=0
    )
    sharp = clone(usual).set_params(reg=1e-4 * 49**2).fit(X)
    assert sharp.converged_
    assert held_out_error(sharp, X) < 1.2 * held_out_error(usual.fit(X), X)


def test_a_grid_agrees_with_its_shuffled_coordinates():
    rng = np.random.default_rng(0)
    X, start, order = rng.random((5, 12)), rng.random((2, 12)), rng.permutation(12)
    points = np.indices((3, 4)).reshape(2, -1).T
    grid = WassersteinDictionaryLearning((3, 4), init=start).fit(X)
    cloud = WassersteinDictionaryLearning(points[order], init=start[:, order])
    assert_allclose(cloud.fit(X[:, order]).components_, grid.components_[:, order])


def test_one_row_and_more_atoms_than_rows_work():
    X = bumps(np.array([10]), 2.0, 20)
    model = WassersteinDictionaryLearning(n_components=3, random_state=0).fit(X)
    assert held_out_error(model, X) < 0.3


def test_running_out_of_iterations_is_reported():
    X, _ = small_problem()
    with pytest.warns(ConvergenceWarning, match="The fit did not converge"):
        model = WassersteinDictionaryLearning(max_iter=2).fit(X)
    assert (model.converged_, model.n_iter_) == (False, 2)
    with pytest.warns(ConvergenceWarning, match="The codes of 4 rows"):
        model.transform(X)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_components": 7}, "more than the number of bins"),
        ({"reg": 0}, "reg"),
        ({"reg": None}, "reg"),
        ({"p": 0.5}, "p must be"),
        ({"debias": "False"}, "debias must be True or False"),
        ({"init": "random"}, "init must be one of"),
        ({"init": np.ones((3, 6))}, r"init must have shape \(2, 6\)"),
        ({"init": -np.ones((2, 6))}, "row 0 of init"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        WassersteinDictionaryLearning(**settings).fit(small_problem()[0])


def test_too_much_data_is_refused_at_once():
    with pytest.raises(MemoryError, match="Fit on a sample"):
        WassersteinDictionaryLearning().fit(sparse.eye_array(300_000, format="csr"))
