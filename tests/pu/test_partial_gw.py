import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from skpuot import PartialGWPU, prior_path
from skpuot.datasets import make_pu, make_pu_blobs, make_pu_two_spaces
from skpuot.solvers import partial_gromov_wasserstein

P, U, TRUTH = make_pu_two_spaces(40, 100, prior=0.3, random_state=0)


def across(**parameters):
    return PartialGWPU(**({"prior": 0.3, "positives": P, "n_init": 4} | parameters))


def gw_loss(plan, U, P):
    rows, columns = plan.nonzero()
    masses = plan[rows, columns]
    return (
        masses @ (cdist(U[rows], U[rows]) - cdist(P[columns], P[columns])) ** 2 @ masses
    )


@parametrize_with_checks([PartialGWPU(0.2, n_init=4)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("selection", ["auto", "loss"])
@pytest.mark.parametrize("alpha", [0.0, 0.1])
def test_plan_moves_exactly_the_found_rows(selection, alpha):
    model = across(selection=selection, alpha=alpha).fit(U)
    plan = model.plan_.toarray()
    assert_array_equal(model.transduction_, TRUTH)
    assert_allclose(plan.sum(axis=1), TRUTH / 100, atol=1e-12)
    assert plan.sum(axis=0).max() == pytest.approx((0.3 + alpha) / 40)
    assert model.cost_ == pytest.approx(gw_loss(plan, U, P))


def test_new_rows_and_their_probabilities():
    _, fresh, truth = make_pu_two_spaces(1, 200, random_state=1)
    model = pickle.loads(pickle.dumps(across().fit(U)))
    assert_array_equal(model.predict(fresh), truth)
    assert np.abs(model.predict_proba(fresh)[:, 1] - truth).mean() < 0.2
    assert model.predict([[-40, 0]]) == 0, "nearer the positives, but like nothing seen"


def test_y_is_not_read_when_positives_are_given():
    assert_array_equal(across().fit_predict(U, 1 - TRUTH), TRUTH)


def test_digits_are_found_where_the_lowest_loss_fails():
    X, y, truth = make_pu(
        *load_digits(return_X_y=True),
        positive=5,
        n_positive=100,
        n_unlabeled=250,
        prior=0.2,
        random_state=0,
    )
    model = PartialGWPU(0.2, positives=X[y == 1, ::-1], n_init=12)
    hidden = truth[y == 0] == 1
    assert model.fit_predict(X[y == 0])[hidden].mean() > 0.9
    assert (
        model.set_params(selection="loss").fit_predict(X[y == 0])[hidden].mean() < 0.7
    )


@pytest.mark.parametrize("unit", [1e-9, 0.3, 1e9])
def test_rescale_finds_the_unit(unit):
    model = across(positives=P * unit, rescale=True).fit(U)
    assert_array_equal(model.transduction_, TRUTH)
    assert model.scale_ == pytest.approx(unit, rel=0.15, abs=0)
    expected = gw_loss(model.plan_.toarray(), U * model.scale_, P * unit)
    assert model.cost_ / expected == pytest.approx(1)


def test_without_rescale_size_counts():
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.normal(0, 1, (40, 2)), rng.normal(30, 3, (40, 2))])
    for spread, first in (1, 1), (3, 0):
        model = across(prior=0.5, positives=rng.normal(0, spread, (40, 2)))
        assert_array_equal(model.fit_predict(rows), np.repeat([first, 1 - first], 40))


def test_twins_are_ambiguous_until_fused():
    cloud = U[TRUTH == 1]
    twins = np.vstack([cloud + 100, cloud + 300])
    model = across(prior=0.5, positives=cloud)
    model.fit(twins)
    assert model.agreement_ < 0.6
    for shift, first in (0, 1), (400, 0):
        model.set_params(positives=cloud + shift, fuse=0.5).fit(twins)
        assert_array_equal(model.transduction_, np.repeat([first, 1 - first], 30))
    plan = model.plan_.toarray()
    direct = (plan * cdist(twins, cloud + 400, "sqeuclidean")).sum()
    assert model.cost_ == pytest.approx(
        (gw_loss(plan, twins, cloud) + 0.5 * direct) / 2
    )


def test_a_shared_space_settles_between_like_shapes():
    X, y, truth = make_pu_blobs(40, 80, prior=0.5, separation=10, random_state=0)
    assert_array_equal(PartialGWPU(0.5, n_init=4).fit_predict(X, y), truth)


def test_alpha_leaves_wrong_labels_unmatched():
    noisy = np.vstack([P, np.random.default_rng(0).normal(0, 5, (10, 3))])
    model = across(positives=noisy, alpha=0.1).fit(U)
    assert_array_equal(model.transduction_, TRUTH)
    assert model.plan_[:, 40:].sum() < 0.03 * model.plan_.sum()


@pytest.mark.parametrize(
    ("selection", "key"), [("auto", "criterion"), ("loss", "loss")]
)
def test_starts_are_reported(selection, key):
    model = across(selection=selection).fit(U)
    starts = model.starts_
    assert {name.split()[0] for name in starts["name"]} == {
        "outer",
        "barycenter",
        "cluster",
    }
    assert_array_equal(starts["selection"].sum(axis=1), 30)
    assert model.best_start_ == starts[key].argmin()
    assert_array_equal(starts["selection"][model.best_start_], model.transduction_)
    assert model.agreement_ > 0.9


@pytest.mark.parametrize("init", ["partial_w", "outer", "barycenter", "clusters"])
def test_one_kind_of_start(init):
    X, y, _ = make_pu_blobs(20, 40, random_state=0)
    names = PartialGWPU(0.3, init=init, n_init=3).fit(X, y).starts_["name"]
    assert {name.split()[0] for name in names} == {init.removesuffix("s")}


def test_a_users_plan_gives_the_solvers_answer():
    rng = np.random.default_rng(0)
    rows, positives = rng.normal(size=(30, 3)), rng.normal(size=(7, 2))
    a, b = np.full(30, 1 / 30), np.full(7, 0.4 / 7)
    start = np.outer(np.arange(30) < 15, b) / 15
    expected = partial_gromov_wasserstein(
        a, b, cdist(rows, rows), cdist(positives, positives), mass=0.4, init=start
    )
    model = PartialGWPU(
        0.4, positives=positives, init=start, selection="loss", tol=1e-6
    )
    split = clone(model).set_params(group_constraints=False).fit(rows)
    assert_allclose(split.plan_.toarray(), expected.plan, atol=1e-7)
    assert len(np.unique(split.plan_.sum(axis=1).round(9))) > 2
    model.fit(rows)
    assert_allclose(model.plan_.sum(axis=1), model.transduction_ / 30, atol=1e-12)


@pytest.mark.parametrize("selection", ["auto", "loss"])
def test_a_users_plan_need_not_be_feasible(selection):
    guess = np.zeros((100, 40))
    guess[TRUTH == 1, 0] = 7
    assert_array_equal(across(init=guess, selection=selection).fit_predict(U), TRUTH)


def test_warns_when_steps_run_out():
    rng = np.random.default_rng(0)
    model = across(positives=rng.normal(size=(50, 9)), max_iter=1, tol=0)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model.fit(rng.normal(size=(100, 9)))


def test_precomputed_distances_equal_features():
    expected = across().fit(U)
    model = across(positives=cdist(P, P), metric="precomputed").fit(cdist(U, U))
    fresh = U[:20] + 0.1
    assert_allclose(model.plan_.toarray(), expected.plan_.toarray())
    assert_allclose(
        model.predict_proba(cdist(fresh, U)), expected.predict_proba(fresh), atol=0.05
    )
    assert model.score(cdist(U, U)) == pytest.approx(expected.score(U))


def test_finds_a_ring_in_a_graph():
    ring = np.roll(np.eye(20), 1, axis=1)
    graph = np.zeros((50, 50))
    graph[:20, :20], graph[20:, 20:], graph[0, 20] = ring, 1, 1
    hops, ring_hops = (
        shortest_path(g, directed=False).astype(int) for g in (graph, ring)
    )
    model = PartialGWPU(0.4, positives=ring_hops, metric="precomputed", n_init=4)
    assert_array_equal(model.fit_predict(hops), np.arange(50) < 20)


def test_callable_metric_and_its_parameters():
    def scaled(x, y, factor):
        return factor * np.abs(x - y).sum()

    expected = across(positives=P[:10], metric="cityblock").fit(U[:30])
    model = across(positives=P[:10], metric=scaled, metric_params={"factor": 2})
    assert model.fit(U[:30]).cost_ == pytest.approx(4 * expected.cost_)


@pytest.mark.parametrize("selection", ["auto", "loss"])
def test_a_sample_is_extended_to_all_rows(selection):
    positives, rows, truth = make_pu_two_spaces(1100, 3500, random_state=0)
    model = across(positives=positives, max_samples=150, selection=selection).fit(rows)
    plan = model.plan_.toarray()
    assert model.transduction_.sum() == 1050
    assert (model.transduction_ == truth).mean() > 0.98
    assert_allclose(plan.sum(axis=1), model.transduction_ / 3500, atol=1e-12)
    assert_allclose(plan.sum(axis=0), 0.3 / 1100)
    shuffled = plan[:, np.random.default_rng(0).permutation(1100)]
    assert gw_loss(plan, rows, positives) < gw_loss(shuffled, rows, positives) / 5
    assert model.cost_ < gw_loss(shuffled, rows, positives) / 5


def test_memory_is_not_quadratic():
    _, rows, _ = make_pu_two_spaces(1, 20_000, random_state=0)
    model = across(max_samples=100).fit(U)
    tracemalloc.start()
    model.fit(rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 60e6, "the distances within U alone would take 3.2 GB"


def test_workers_change_nothing():
    expected, model = across().fit(U), across(n_jobs=2).fit(U)
    for key, values in expected.starts_.items():
        assert_array_equal(model.starts_[key], values)


def test_verbose_shows_progress(capsys):
    across(verbose=1).fit(U)
    assert "Starts: 100%" in capsys.readouterr().err


def test_pipeline_transforms_u_alone_and_search_needs_no_labels():
    positives, rows, truth = make_pu_two_spaces(60, 240, prior=0.3, random_state=0)
    pipeline = make_pipeline(
        FunctionTransformer(lambda X: X / 50), across(positives=positives)
    )
    grid = {"partialgwpu__prior": [0.1, 0.3, 0.6, 1.0]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(rows * 50)
    assert search.best_params_ == {"partialgwpu__prior": 0.3}
    assert_array_equal(search.predict(rows * 50), truth)
    assert_array_equal(pipeline.fit_predict(rows * 50), truth)


def test_search_on_precomputed_distances_needs_no_labels():
    positives, rows, truth = make_pu_two_spaces(60, 240, prior=0.3, random_state=0)
    model = across(positives=cdist(positives, positives), metric="precomputed")
    search = GridSearchCV(model, {"prior": [0.3, 0.7]}, cv=2, error_score="raise")
    assert search.fit(cdist(rows, rows)).best_params_ == {"prior": 0.3}
    assert_array_equal(search.predict(cdist(rows, rows)), truth)


def test_stacked_form_in_a_search_on_pu_labels():
    X, y, truth = make_pu_blobs(50, 120, prior=0.3, random_state=0)
    pipeline = make_pipeline(StandardScaler(), PartialGWPU(n_init=2))
    grid = {"partialgwpu__prior": [0.3, 0.6, 0.9]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_params_ == {"partialgwpu__prior": 0.3}
    assert search.score(X, truth) > 0.97


def test_prior_path():
    path = prior_path(across(), U, None, [0.1, 0.3])
    assert_array_equal(path.labels.sum(axis=1), [10, 30])
    assert path.costs[1] == pytest.approx(across().fit(U).cost_)
