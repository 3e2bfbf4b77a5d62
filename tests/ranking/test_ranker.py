import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from skpuot import PartialWPU, StackedRanker, TableEncoder
from skpuot.datasets import make_pu_blobs, make_pu_table

pytestmark = pytest.mark.filterwarnings("ignore:y's labels")


@parametrize_with_checks([StackedRanker()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def blobs():
    X, y, truth = make_pu_blobs(40, 400, prior=0.1, separation=4, random_state=0)
    return X, y, truth, StackedRanker().fit(X, y)


def test_it_ranks_fitted_and_new_rows(blobs):
    _, y, truth, ranker = blobs
    assert roc_auc_score(truth[y == 0], ranker.held_out_scores_[y == 0]) > 0.97
    new, labels, truth = make_pu_blobs(40, 400, prior=0.1, separation=4, random_state=1)
    assert ranker.score(new, truth) > 0.97
    assert_allclose(
        ranker.score(new, labels), roc_auc_score(labels, ranker.decision_function(new))
    )
    assert_allclose(sum(ranker.weights_.values()), 1)


def test_a_positive_label_that_sorts_first_turns_the_scores_round(blobs):
    X, y, _, expected = blobs
    labels = np.where(y, "positive", "unlabeled")
    ranker = StackedRanker().fit(X, labels)
    assert_allclose(ranker.decision_function(X), -expected.decision_function(X))
    assert_allclose(ranker.held_out_scores_, -expected.held_out_scores_)
    assert_array_equal(ranker.predict(X) == "positive", expected.predict(X))
    assert_allclose(ranker.score(X, labels), expected.score(X, y))


def test_it_is_the_default_guide(blobs):
    X, y, _, ranker = blobs
    auto, named = (PartialWPU(0.05, guide=x).fit(X, y) for x in ("auto", clone(ranker)))
    assert_array_equal(auto.reward_, named.reward_)
    assert_allclose(auto.guide_.held_out_scores_, ranker.held_out_scores_)
    assert auto.guide_.weights_ == ranker.weights_
    assert not hasattr(named.guide, "weights_")


def stripes(frequency=40):
    """Positives lie on fine stripes, which only a learner that is told of them sees."""
    X = np.random.default_rng(0).uniform(size=(1500, 3))
    truth = np.sin(40 * X.sum(axis=1)) > 0.9
    wave = FunctionTransformer(waves, kw_args={"frequency": frequency})
    y = truth & (np.arange(len(X)) < 500)
    return X, y, truth, make_pipeline(wave, LogisticRegression())


def waves(X, frequency):
    return np.sin(frequency * X.sum(axis=1, keepdims=True))


def test_a_classifier_that_knows_more_leads_the_blend():
    X, y, truth, informed = stripes()
    plain, joined = (StackedRanker(x).fit(X, y) for x in (None, [("wave", informed)]))
    assert joined.weights_["wave"] > 0.6
    assert plain.score(X[~y], truth[~y]) < 0.7 < 0.97 < joined.score(X[~y], truth[~y])


def test_a_classifier_that_guesses_does_no_harm(blobs):
    X, y, truth, plain = blobs
    ranker = StackedRanker([("guess", DummyClassifier(strategy="stratified"))]).fit(
        X, y
    )
    assert ranker.weights_["guess"] < 0.1
    assert ranker.score(X, truth) > plain.score(X, truth) - 0.01


def test_a_search_reaches_and_swaps_the_classifiers():
    X, y, _, informed = stripes()
    ranker, name = (
        StackedRanker([("wave", informed)]),
        "wave__functiontransformer__kw_args",
    )
    grid = [{"wave": [GaussianNB()]}, {name: [{"frequency": 9}, {"frequency": 40}]}]
    search = GridSearchCV(ranker, grid, cv=2, refit=False).fit(X[:600], y[:600])
    assert search.best_params_ == {name: {"frequency": 40}}
    assert ranker.estimators == [("wave", informed)]


def test_it_ends_a_pipeline_on_a_raw_table():
    frame, y, truth = make_pu_table(60, 600, random_state=0)
    frame = frame.set_index("customer_id")
    model = make_pipeline(TableEncoder(), StackedRanker())
    model.fit(frame, pd.Series(y, frame.index), stackedranker__groups=frame.index)
    assert roc_auc_score(truth[y == 0], model.decision_function(frame)[y == 0]) > 0.8


@pytest.mark.parametrize(
    ("estimators", "message"),
    [
        (GaussianNB(), "a list of"),
        ([GaussianNB()], "a list of"),
        ([("line", LinearRegression())], "predict_proba or decision_function"),
        ([("a", GaussianNB()), ("a", GaussianNB())], "distinct names"),
        ([("forest", GaussianNB())], "cannot be named 'forest'"),
        ([("a__b", GaussianNB())], "cannot be named 'a__b'"),
    ],
)
def test_bad_estimators_are_named(estimators, message):
    with pytest.raises(ValueError, match=message):
        StackedRanker(estimators).fit([[0], [1]], [1, 0])


def test_reviewed_rows_count_as_unlabeled_in_the_score(blobs):
    X, y, truth, _ = blobs
    reviewed = (y == 0) & (np.arange(len(y)) % 2 == 0)
    labels = np.where(reviewed, truth, y)
    ranker = StackedRanker().fit(X, labels, reviewed=reviewed)
    expected = roc_auc_score(y, ranker.decision_function(X))
    assert_allclose(ranker.score(X, labels, reviewed=reviewed), expected)
    with pytest.raises(ValueError, match="scored without their mask"):
        ranker.score(X, labels)
