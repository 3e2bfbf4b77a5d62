"""A prediction depends on the row alone; held-out scores are a fitted attribute."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.inspection import permutation_importance
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from skpuot import PartialWPU, Review
from skpuot.datasets import make_pu_blobs


@pytest.mark.parametrize("prior", [0.02, 0.3])
@pytest.mark.parametrize("guide", [None, "auto", KNeighborsClassifier()])
def test_no_label_leaks_into_its_own_score(guide, prior):
    X, y = np.random.default_rng(0).normal(size=(1800, 6)), np.arange(1800) < 600
    model = PartialWPU(prior, guide=guide).fit(X, y)
    assert abs(roc_auc_score(y, model.held_out_proba_) - 0.5) < 0.04
    assert guide is None or abs(roc_auc_score(y, model.reward_) - 0.5) < 0.04


def test_no_answer_leaks_into_its_own_score():
    X, rows = np.random.default_rng(0).normal(size=(1500, 6)), np.arange(1500)
    y, reviewed = rows < 450, (rows >= 50) & (rows < 1000)
    model = PartialWPU(0.4, guide="auto").fit(X, y, reviewed=reviewed)
    assert abs(roc_auc_score(y[reviewed], model.reward_[reviewed]) - 0.5) < 0.04


@pytest.fixture(scope="module")
def table():
    """Two telling columns, two idle numbers and two idle flags."""
    rng = np.random.default_rng(0)
    truth, y = np.arange(2200) < 300, np.arange(2200) < 200
    X = np.c_[rng.normal(size=(2200, 4)), rng.integers(2, size=(2200, 2))]
    X[:, :2] += 2.5 * truth[:, None]
    return X, y, truth, PartialWPU(0.05, guide="auto").fit(X, y)


def test_idle_columns_have_little_importance_on_the_training_rows(table):
    X, y, _, model = table
    found = permutation_importance(model, X, y, n_repeats=3, random_state=0)
    assert found.importances_mean[:2].min() > 0.2
    # What is left is the fit to the known positives, as for any model on its own rows.
    assert_allclose(found.importances_mean[2:], 0.01, atol=0.02)


@pytest.mark.parametrize("change", [lambda X: X + 1e-4, lambda X: X.round(4)])
def test_a_tiny_change_moves_hardly_any_probability(table, change):
    X, *_, model = table
    moves = np.abs(model.predict_proba(change(X)) - model.predict_proba(X))[:, 1]
    assert np.mean(moves > 0.05) < 0.003


def test_held_out_probabilities_rank_the_pool_and_add_up_to_its_positives(table):
    _, y, truth, model = table
    chances = model.held_out_proba_
    assert roc_auc_score(truth[~y], chances[~y]) > 0.98
    assert abs(chances[~y].sum() - 100) < 3
    assert abs(chances[y].mean() - chances[truth & ~y].mean()) < 0.1


def test_without_a_guide_the_pool_keeps_its_probabilities_and_stays_out_of_pickles():
    X, y, _ = make_pu_blobs(20, 5000, prior=0.5, n_features=40, random_state=0)
    model = PartialWPU(0.5, guide=None).fit(X, y)
    stored = pickle.dumps(model)
    assert len(stored) < X.nbytes / 4
    for fitted in pickle.loads(stored), PartialWPU(0.5, guide=None).fit(X, y):
        assert_allclose(
            fitted.held_out_proba_[y == 0], model.predict_proba(X)[y == 0, 1]
        )


@pytest.mark.parametrize("working_memory", [1024, 0.1], ids=["copied", "too large"])
@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_editing_x_after_the_fit_changes_nothing(container, working_memory):
    X, y, _ = make_pu_blobs(50, 12_000, prior=0.3, random_state=0)
    expected = PartialWPU(0.3, guide=None).fit(container(X), y).held_out_proba_
    edited = container(X)
    with config_context(working_memory=working_memory):
        model = PartialWPU(0.3, guide=None).fit(edited, y)
    edited *= -1
    assert_allclose(model.held_out_proba_, expected)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, pd.DataFrame])
def test_editing_x_during_a_review_changes_nothing(container):
    X, y, truth = make_pu_blobs(30, 300, prior=0.2, random_state=0)
    edited = container(X)
    reviews = [
        Review(PartialWPU(0.2, guide=None), rows, y) for rows in (container(X), edited)
    ]
    edited *= -1
    for review in reviews:
        review.record({row: truth[row] for row in review.suggest(20)})
    pd.testing.assert_frame_equal(*(review.shortlist(10) for review in reviews))
