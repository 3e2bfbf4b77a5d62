import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from skpuot import PartialWPU
from skpuot.datasets import make_pu, make_pu_blobs
from tests.pu.checks import expected_failures


def blobs(n_positive=30, n_unlabeled=100, prior=0.4, seed=0):
    rng = np.random.default_rng(seed)
    y = np.repeat([1, 0], [n_positive, n_unlabeled])
    truth = np.arange(len(y)) < n_positive + round(prior * n_unlabeled)
    return rng.normal(size=(len(y), 3)) + 8 * ~truth[:, None], y, truth


@parametrize_with_checks(
    [
        PartialWPU(0.2, guide=None),
        PartialWPU(0.2, metric="manhattan", alpha=0.1, guide=None),
    ],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("alpha", [0, 0.1])
@pytest.mark.parametrize(
    ("metric", "params"),
    [
        ("euclidean", {}),
        ("sqeuclidean", {}),
        ("cosine", {}),
        ("chebyshev", {}),
        ("minkowski", {"p": 3}),
        (lambda x, y: np.abs(x - y).sum() ** 0.5, {}),
    ],
)
def test_relaxed_cost_is_pots(metric, params, alpha):
    X, y, _ = blobs()
    model = PartialWPU(
        0.47, alpha=alpha, metric=metric, metric_params=params, guide=None
    ).fit(X, y)
    cost = cdist(X[30:], X[:30], metric, **params)
    a, b = np.full(100, 0.01), np.full(30, (0.47 + alpha) / 30)
    expected = ot.partial.partial_wasserstein2(a, b, cost, m=0.47 - 1e-13)
    assert_allclose(model.relaxed_cost_, expected, rtol=1e-9)

    plan = model.plan_.toarray()
    assert_allclose(plan.sum(axis=1), model.transduction_[30:] / 100, atol=1e-12)
    assert np.all(plan.sum(axis=0) <= b + 1e-12)
    assert_allclose(model.cost_, (plan * cost).sum())
    assert model.cost_ >= model.relaxed_cost_ - 1e-12


def test_without_group_constraints_the_plan_is_the_relaxed_one():
    X, y, _ = blobs()
    model = PartialWPU(0.31, group_constraints=False, guide=None).fit(X, y)
    moved, is_found = model.plan_.sum(axis=1), model.transduction_[30:] == 1
    assert model.cost_ == model.relaxed_cost_
    assert np.count_nonzero(moved) > is_found.sum() == 31
    assert moved[is_found].min() >= moved[~is_found].max()


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_metrics_that_learn_from_the_data(metric):
    X, y, _ = blobs()
    model = PartialWPU(0.4, metric=metric, guide=None).fit(X, y)
    scaled = PartialWPU(0.4, metric=metric, guide=None).fit(X * [1, 100, 0.01], y)
    assert_allclose(scaled.relaxed_cost_, model.relaxed_cost_)
    assert_allclose(model.decision_function(X[:1]), model.decision_function(X)[:1])


def test_precomputed_integer_distances():
    X, y, _ = blobs()
    X = (10 * X).round()
    distances = cdist(X, X, "cityblock").astype(int)
    direct, given = (
        PartialWPU(0.4, metric=name, guide=None)
        for name in ("manhattan", "precomputed")
    )
    assert_array_equal(given.fit_predict(distances, y), direct.fit_predict(X, y))
    assert_allclose(cross_val_score(given, distances, y), cross_val_score(direct, X, y))
    with pytest.raises(ValueError, match="square matrix"):
        given.fit(distances[:, :30], y)


def test_alpha_leaves_wrong_labels_unmatched():
    X, y, truth = blobs()
    X[:6] += 8
    assert (PartialWPU(0.4, guide=None).fit_predict(X, y) != truth).sum() >= 10
    X[:6] += 30
    model = PartialWPU(0.4, alpha=0.15, guide=None).fit(X, y)
    assert_array_equal(model.transduction_, truth)
    assert not model.plan_[:, :6].nnz


@pytest.mark.parametrize("seed", range(30))
def test_whole_weights_are_repeats(seed):
    rng = np.random.default_rng(seed)
    X, y, _ = blobs(n_positive=rng.integers(8, 60), n_unlabeled=40, seed=seed)
    X = X.round() if seed % 2 else X
    weights = rng.integers(0, 4, len(y))
    settings = {"prior": rng.uniform(0.05, 0.6), "alpha": 0.1 * (seed % 3 == 0)}
    weighted = PartialWPU(**{"guide": None} | settings).fit(X, y, sample_weight=weights)
    repeated = PartialWPU(**{"guide": None} | settings).fit(
        X.repeat(weights, axis=0), y.repeat(weights)
    )
    assert_allclose(weighted.relaxed_cost_, repeated.relaxed_cost_, atol=1e-12)
    assert_allclose(
        weighted.decision_function(X), repeated.decision_function(X), atol=1e-8
    )
    assert weighted.plan_.shape == (40, y.sum())
    assert not weighted.plan_[:, weights[y == 1] == 0].nnz


def test_other_weights_are_relative():
    X, y, _ = blobs()
    plain = PartialWPU(0.33, guide=None).fit(X, y)
    weighted = PartialWPU(0.33, guide=None).fit(
        X, y, sample_weight=np.full(len(y), 1e-3)
    )
    assert_array_equal(weighted.transduction_, plain.transduction_)
    assert_allclose(weighted.cost_, plain.cost_)


@pytest.mark.parametrize("n_positive", [50, 500])
def test_new_rows_are_positive_at_the_rate_of_the_prior(n_positive):
    X, y, _ = blobs(n_positive, 500, prior=0.2)
    fresh, _, truth = blobs(0, 4000, prior=0.2, seed=1)
    predicted = PartialWPU(0.2, guide=None).fit(X, y).predict(fresh)
    assert abs(predicted.mean() - 0.2) < 0.04
    assert (predicted == truth).mean() > 0.95


def test_plain_grid_search_finds_the_prior():
    X, y, _ = make_pu(
        *load_digits(return_X_y=True),
        positive=(0, 4, 6),
        n_positive=200,
        n_unlabeled=700,
        prior=0.4,
        random_state=0,
    )
    search = GridSearchCV(
        make_pipeline(MinMaxScaler(), PartialWPU(guide=None)),
        {"partialwpu__prior": np.arange(1, 10) / 10},
        cv=StratifiedKFold(3, shuffle=True, random_state=0),
    )
    assert search.fit(X, y).best_params_ == {"partialwpu__prior": 0.4}


@pytest.mark.parametrize(
    ("guide", "separation", "bound"),
    [("auto", 1.5, 0.07), ("auto", 4.0, 0.05), (None, 1.5, 0.12), (None, 4.0, 0.05)],
)
def test_probabilities_are_calibrated_on_new_rows(guide, separation, bound):
    settings = {"prior": 0.4, "separation": separation}
    X, y, _ = make_pu_blobs(250, 500, **settings, random_state=0)
    fresh, _, truth = make_pu_blobs(1, 4000, **settings, random_state=1)
    chance = PartialWPU(0.4, guide=guide).fit(X, y).predict_proba(fresh)[:, 1]
    excess = np.bincount((5 * chance).astype(int), chance - truth)
    assert np.abs(excess).sum() / len(truth) < bound


def test_probabilities_follow_the_order_of_the_classes():
    X, y, _ = blobs()
    words = np.where(y, "positive", "unlabeled")
    chance = PartialWPU(0.4, guide=None).fit(X, y).predict_proba(X)
    assert_allclose(
        PartialWPU(0.4, guide=None).fit(X, words).predict_proba(X), chance[:, ::-1]
    )


def test_tied_new_rows_are_split_to_approach_the_prior():
    rng = np.random.default_rng(0)
    X, fresh = rng.integers(2, size=(2, 900, 24))
    model = PartialWPU(0.5, guide=None).fit(X, np.arange(900) < 100)
    margins = model.decision_function(fresh)
    all_or_none = (margins > -1e-6).mean(), (margins > 1e-6).mean()
    assert abs((margins > 0).mean() - 0.5) < np.abs(np.subtract(all_or_none, 0.5)).min()


def test_positives_that_fit_did_not_probe_are_held_out_too():
    X, y, truth = make_pu_blobs(1200, 1500, prior=0.3, separation=1, random_state=0)
    model = PartialWPU(0.3, guide=None).fit(X, y)
    assert np.isnan(model._held_out.margins[y == 1]).mean() > 0.5
    chances, hidden = model.held_out_proba_, (y == 0) & (truth == 1)
    assert abs(chances[y == 1].mean() - chances[hidden].mean()) < 0.03
    assert np.any(chances[y == 1] != model.predict_proba(X[y == 1])[:, 1])
