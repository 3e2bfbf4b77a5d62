import pickle

import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from skpuot import PartialWPU
from skpuot.ranking._rows import _sample
from tests.pu.checks import expected_failures

pytestmark = pytest.mark.filterwarnings(
    "ignore:The data cannot pin",
    "ignore:y's labels",
    "ignore:The guide is not used",
    "ignore:P cannot be",
)


def noisy(n_positive=40, n_unlabeled=150, seed=0):
    """One telling column, and four louder ones that mislead the distances."""
    rng = np.random.default_rng(seed)
    y = np.repeat([1, 0], [n_positive, n_unlabeled])
    truth = np.arange(len(y)) < n_positive + round(0.4 * n_unlabeled)
    X = rng.normal(size=(len(y), 5)) * [1, 30, 30, 30, 30]
    X[:, 0] += 6 * truth
    return X, y, truth


def guided(guide="auto", prior=0.4, **settings):
    return PartialWPU(prior, guide=guide, **settings)


@parametrize_with_checks(
    [PartialWPU(guide=None), PartialWPU(guide="auto")],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "guide",
    [
        "auto",
        make_pipeline(StandardScaler(), LogisticRegression()),
        make_pipeline(StandardScaler(), LinearSVC()),
        RandomForestClassifier(10),
    ],
)
def test_a_guide_finds_what_distances_miss(guide):
    X, y, truth = noisy()
    fresh, _, fresh_truth = noisy(0, 500, seed=1)
    model = guided(guide).fit(X, y)
    assert (PartialWPU(0.4, guide=None).fit_predict(X, y) == truth).mean() < 0.75
    assert (model.transduction_ == truth).mean() > 0.93
    assert (model.predict(X) == truth).mean() > 0.9
    assert (model.predict(fresh) == fresh_truth).mean() > 0.9
    assert model.transduction_[40:].sum() == 60
    assert_array_equal(guided(guide).fit(X, y).reward_, model.reward_)


def test_the_plan_is_optimal_for_the_learned_cost():
    X, y, _ = noisy()
    model = guided().fit(X, y)
    cost = cdist(X[40:], X[:40]) - model.reward_[40:, None]
    plan = ot.partial.partial_wasserstein(
        ot.unif(150), ot.unif(40) * 0.4, cost - cost.min(), m=0.4 - 1e-13
    )
    assert_allclose(model.relaxed_cost_, (plan * cost).sum())
    assert_allclose(model.cost_, (model.plan_.toarray() * cost).sum())


def test_a_weight_of_zero_is_the_papers_method():
    X, y, _ = noisy()
    assert_allclose(
        guided(guide_weight=0).fit(X, y).cost_, guided(None).fit(X, y).cost_
    )


class Memoriser(ClassifierMixin, BaseEstimator):
    """Knows the labels of its training rows, and nothing about any other row."""

    def fit(self, X, y):
        self.known_ = {row.tobytes(): label for row, label in zip(X, y, strict=True)}
        return self

    def decision_function(self, X):
        return np.array([self.known_.get(row.tobytes(), 0.5) for row in X])


def test_no_row_is_scored_by_a_model_that_saw_it_or_its_twin():
    X, y, _ = noisy()
    X, y = np.vstack([X, X[:10], X[50:60]]), np.append(y, [0] * 10 + [0] * 10)
    assert not guided(Memoriser()).fit(X, y).reward_.any()


def test_grid_search_reaches_the_guides_parameters():
    X, y, _ = noisy()
    guide = make_pipeline(StandardScaler(), KNeighborsClassifier())
    name = "guide__kneighborsclassifier__n_neighbors"
    search = GridSearchCV(guided(guide), {name: [1, 15]}, cv=2).fit(X, y)
    assert search.best_params_ == {name: 15}
    assert not hasattr(guide, "classes_")


@pytest.mark.parametrize(
    "guide", ["Auto", True, LogisticRegression, LinearRegression(), ["auto"]]
)
def test_a_bad_guide_is_named(guide):
    with pytest.raises(ValueError, match='guide must be None, "auto" or an instance'):
        guided(guide).fit(*noisy()[:2])


@pytest.fixture(scope="module")
def reference():
    X, y, _ = noisy()
    X = (8 * X).round()
    return X, y, guided(prior="auto").fit(X, y)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * 1e-12,
        lambda X: X * 1e12,
        lambda X: X + 1e6,
        lambda X: X.astype(np.int32),
        lambda X: np.asfortranarray(X, np.float32),
        sparse.csr_matrix,
        sparse.coo_array,
    ],
)
def test_unit_origin_and_format_do_not_matter(reference, change):
    X, y, expected = reference
    model = guided(prior="auto").fit(change(X), y)
    assert_allclose(model.prior_, expected.prior_)
    assert_array_equal(model.transduction_, expected.transduction_)
    assert_allclose(
        model.predict_proba(change(X)), expected.predict_proba(X), atol=1e-4
    )


def test_dense_and_sparse_rows_suit_either_fit(reference):
    X, y, dense = reference
    expected = dense.predict(X)
    assert_array_equal(dense.predict(sparse.csr_array(X)), expected)
    model = guided(prior="auto").fit(sparse.csr_array(X), y)
    assert_array_equal(model.predict(X), expected)


def test_row_order_does_not_matter(reference):
    X, y, expected = reference
    order = np.random.default_rng(0).permutation(len(y))
    model = guided(prior="auto").fit(X[order], y[order])
    assert_allclose(model.reward_, expected.reward_[order])


def test_whole_weights_are_repeats(reference):
    X, y, _ = reference
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    weighted = guided(prior="auto").fit(X, y, sample_weight=weights)
    repeated = guided(prior="auto").fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-7)


def test_a_huge_row_is_merely_far(reference):
    X, y, _ = reference
    far, huge = (
        guided(prior="auto").fit(np.vstack([X, [size] * 5]), np.append(y, 0))
        for size in (1e7, 1e16)
    )
    assert huge.transduction_[-1] == 0
    assert_array_equal(huge.transduction_, far.transduction_)


@pytest.mark.parametrize("guide", ["auto", LogisticRegression()])
@pytest.mark.parametrize("prior", ["auto", 0.001, 1.0])
@pytest.mark.parametrize("sizes", [(1, 1), (1, 30), (2, 30), (30, 1), (30, 5)])
def test_tiny_sides(sizes, prior, guide):
    X, y, _ = noisy(*sizes)
    model = guided(guide, prior).fit(X, y)
    assert model.transduction_[y == 0].sum() == max(1, round(model.prior_ * sizes[1]))
    chance = model.predict_proba(X)
    assert np.all((chance >= 0) & (chance <= 1))
    assert_array_equal(chance[:, 1] > model.threshold_, model.predict(X))


def test_a_classifier_learns_from_a_single_positive():
    X, y, truth = noisy(1, 100)
    assert (
        roc_auc_score(truth, guided(LogisticRegression()).fit(X[:, :1], y).reward_)
        > 0.95
    )


@pytest.mark.parametrize("guide", ["auto", LogisticRegression()])
def test_few_distinct_rows(guide):
    _, y, truth = noisy()
    same = guided(guide).fit(np.ones((len(y), 2)), y)
    assert same.transduction_[40:].sum() == 60
    model = guided(guide, "auto").fit(truth[:, None], y)
    assert abs(model.prior_ - 0.4) < 0.03
    assert_array_equal(model.predict([[0], [1]]), [0, 1])


def test_rows_past_the_sample_are_scored_too(monkeypatch):
    monkeypatch.setattr(_sample, "MAX_POSITIVES", 30)
    monkeypatch.setattr(_sample, "MAX_UNLABELED", 100)
    X, y, truth = noisy(100, 1000)
    assert (guided().fit_predict(X, y) == truth).mean() > 0.93


def test_wide_sparse_documents():
    rng = np.random.default_rng(0)
    _, y, truth = noisy()
    topic = rng.integers(20, size=(len(y), 6)) + 20 * truth[:, None]
    words = np.hstack([topic, rng.integers(100_000, size=(len(y), 20))])
    rows = np.arange(len(y)).repeat(26)
    X = sparse.csr_array(
        (np.ones(words.size), (rows, words.ravel())), (len(y), 100_000)
    )
    model = guided(prior="auto").fit(X, y)
    assert (model.transduction_ == truth).mean() > 0.95
    assert len(pickle.dumps(model)) < 6e6


def test_precomputed_distances():
    X, y, truth = noisy()
    distances = cdist(X[:, :1], X[:, :1])
    model = guided(prior="auto", metric="precomputed").fit(distances, y)
    assert (model.predict(distances) == truth).mean() > 0.93


def test_alpha_makes_the_guide_doubt_wrong_labels():
    X, y, _ = noisy()
    X[:10, 0] -= 6
    trusting, doubting = (
        guided(alpha=alpha).fit(X, y).decision_function(X[:10])
        for alpha in (0, 0.4 / 3)
    )
    assert doubting.mean() < trusting.mean()

    def learned_share(alpha):
        """The share of positives that the second round's classifiers were shown."""
        second = guided(GaussianNB(), alpha=alpha).fit(X, y)._rule.reward.terms[1]
        return np.mean([model.classifier.class_prior_[1] for model in second.models])

    assert_allclose(learned_share(0) - learned_share(0.4 / 3), 10 / 190, atol=0.01)


def rare(n_positive, n_unlabeled, seed):
    """Positives are high in both of two columns, among eight idle ones."""
    rng = np.random.default_rng(seed)
    y = np.repeat([1, 0], [n_positive, n_unlabeled])
    truth = np.arange(len(y)) < n_positive + n_unlabeled // 25
    X = rng.normal(size=(len(y), 10))
    X[truth, :2] = rng.normal(1.8, 0.5, (truth.sum(), 2))
    return X, y, truth


@pytest.mark.parametrize("n_positive", [5, 100])
def test_fitted_and_fresh_rows_rank_alike_by_either_method(n_positive):
    X, y, truth = rare(n_positive, 4000, seed=0)
    model = guided(prior=0.04).fit(X, y)
    fresh, _, fresh_truth = rare(0, 4000, seed=1)
    precisions = [
        average_precision_score(labels, scores)
        for rows, labels in [(X[y == 0], truth[y == 0]), (fresh, fresh_truth)]
        for scores in (model.decision_function(rows), model.predict_proba(rows)[:, 1])
    ]
    assert min(precisions) > (0.4 if n_positive == 5 else 0.7)
    assert np.ptp(precisions) < 0.1
    assert_allclose(precisions[::2], precisions[1::2], atol=1e-6)


def test_rare_words_do_not_crowd_out_a_few_numbers():
    X, y, truth = rare(60, 1500, seed=0)
    words = sparse.random_array((len(y), 3000), density=0.004, random_state=0)
    mixed = sparse.hstack([X, words], format="csr")
    alone, beside = (
        average_precision_score(
            truth[60:], guided(prior=0.04).fit(rows, y).reward_[60:]
        )
        for rows in (X, mixed)
    )
    assert beside > alone - 0.08


@pytest.mark.parametrize("guide", ["auto", LogisticRegression()])
def test_workers_change_nothing_and_progress_is_shown(guide, capsys, monkeypatch):
    monkeypatch.setattr(_sample, "MAX_UNLABELED", 200)
    X, y, _ = rare(60, 500, seed=0)
    alone = guided(guide, "auto").fit(X, y)
    assert not capsys.readouterr().err
    shared = guided(guide, "auto", n_jobs=2, verbose=1).fit(X, y)
    assert_array_equal(shared.predict_proba(X + 0.1), alone.predict_proba(X + 0.1))
    shown = capsys.readouterr().err
    assert all(stage in shown for stage in ("Learning", "Scoring"))


def test_the_transport_of_a_large_pool_shows_progress(capsys):
    X, y, _ = rare(600, 4000, seed=0)
    PartialWPU(0.5, verbose=1, guide=None).fit(X, y)
    assert "Rows proved" in capsys.readouterr().err
