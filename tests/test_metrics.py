import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as truth
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

from skpuot import metrics
from skpuot.datasets import make_pu_blobs

PRIOR = 0.3
CORRECTED = [
    (metrics.pu_recall_score, truth.recall_score),
    (partial(metrics.pu_precision_score, prior=PRIOR), truth.precision_score),
    (partial(metrics.pu_f1_score, prior=PRIOR), truth.f1_score),
    (partial(metrics.pu_accuracy_score, prior=PRIOR), truth.accuracy_score),
    (partial(metrics.pu_roc_auc_score, prior=PRIOR), truth.roc_auc_score),
    (
        partial(metrics.pu_average_precision_score, prior=PRIOR),
        truth.average_precision_score,
    ),
]
ALL = [metric for metric, _ in CORRECTED] + [metrics.pu_g_score, metrics.lee_liu_score]
ALL += [metrics.pu_lift_score]


@pytest.fixture
def mirrored():
    """PU labels and predictions where P is an exact copy of U's positives."""
    rng = np.random.default_rng(0)
    hidden = np.arange(200) < 200 * PRIOR
    found = (rng.normal(size=200) + hidden > 0.4).astype(int)
    y = np.repeat([1, 0], [hidden.sum(), 200])
    return y, np.concatenate([found[hidden], found]), hidden


@pytest.mark.parametrize(("metric", "oracle"), CORRECTED)
def test_equals_the_metric_on_hidden_labels(mirrored, metric, oracle):
    y, found, hidden = mirrored
    assert metric(y, found) == pytest.approx(oracle(hidden, found[y == 0]))


def test_scores_without_a_prior_match_their_definitions(mirrored):
    y, found, _ = mirrored
    precision, recall = truth.precision_score(y, found), truth.recall_score(y, found)
    assert metrics.pu_g_score(y, found) == pytest.approx(np.sqrt(precision * recall))
    assert metrics.lee_liu_score(y, found) == pytest.approx(recall**2 / found.mean())


@pytest.mark.parametrize("metric", ALL)
def test_weights_act_as_repeats(mirrored, metric):
    y, found, _ = mirrored
    weights = np.arange(len(y)) % 3
    assert metric(y, found, sample_weight=weights) == pytest.approx(
        metric(y.repeat(weights), found.repeat(weights))
    )


@pytest.mark.parametrize("metric", ALL)
def test_other_spellings_of_the_labels(mirrored, metric):
    y, found, _ = mirrored
    expected = pytest.approx(metric(y, found))
    assert metric(2 * y - 1, found.tolist()) == expected
    assert metric(pd.Series(y, dtype="Int64"), found.astype(bool)) == expected


@pytest.mark.parametrize("metric", ALL[:4] + ALL[5:6])
@pytest.mark.parametrize(
    "found", [[0, 0, 0, 0], [1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 1, 1]]
)
def test_stays_in_range_when_the_sample_contradicts_the_prior(metric, found):
    assert 0 <= metric([1, 1, 0, 0], found) <= 1


@pytest.mark.parametrize(
    ("y", "found", "prior", "message"),
    [
        ([1, 0], ["a", "b"], 0.3, "y_pred holds"),
        ([1, 0], [0.2, 0.9], 0.3, "continuous"),
        ([1, 0], [1, 0, 0], 0.3, "y has 2 labels, but y_pred has 3"),
        ([0, 0], [1, 0], 0.3, "no labeled positives"),
        ([1, 0], [1, 0], 30, r"prior must be a number in \(0, 1\]"),
        ([1, 0], [1, 0], "0.3", r"prior must be a number in \(0, 1\]"),
    ],
)
def test_bad_input_is_named(y, found, prior, message):
    for metric in metrics.pu_f1_score, metrics.pu_precision_score:
        with pytest.raises(ValueError, match=message):
            metric(y, found, prior=prior)


def test_a_wrong_prior_is_refused_when_nothing_is_found():
    with pytest.raises(ValueError, match="prior must be"):
        metrics.pu_precision_score([1, 0], [0, 0], prior=30)


@pytest.mark.parametrize("name", ["g", "lee_liu", "f1", "accuracy", "roc_auc"])
@pytest.mark.parametrize("model", [GaussianNB(), LogisticRegression()])
def test_scorers_are_not_swapped_by_labels_that_sort_backwards(name, model):
    X, y, _ = make_pu_blobs(prior=PRIOR, random_state=0)
    words = np.where(y == 1, "positive", "unlabeled")
    scorer = pickle.loads(pickle.dumps(metrics.make_pu_scorer(name, prior=PRIOR)))
    expected = scorer(model.fit(X, y), X, y)
    assert scorer(model.fit(X, words), X, words) == pytest.approx(expected, abs=1e-3)


def test_a_search_prefers_the_model_that_finds_the_hidden_positives():
    X, y, _ = make_pu_blobs(prior=PRIOR, random_state=0)
    search = GridSearchCV(
        LogisticRegression(),
        {"class_weight": [None, "balanced"]},
        scoring=metrics.make_pu_scorer("f1", prior=PRIOR),
    )
    assert search.fit(X, y).best_params_ == {"class_weight": "balanced"}


def test_a_scorer_refuses_a_missing_prior_at_once():
    with pytest.raises(ValueError, match="For 'f1', prior must be a number"):
        metrics.make_pu_scorer("f1")


def many_rows(seed, prior, decimals):
    """Scores that overlap, for an independent P and U, with the hidden labels of U."""
    rng = np.random.default_rng(seed)
    hidden = rng.random(200_000) < prior
    y = np.repeat([1, 0], [30_000, len(hidden)])
    scores = rng.normal(size=len(y)) + 2 * np.r_[y[y == 1], hidden]
    return y, scores.round(decimals), hidden


@pytest.mark.parametrize(("seed", "prior", "decimals"), [(0, 0.05, 9), (1, 0.3, 0)])
def test_ranking_metrics_tend_to_those_on_the_hidden_labels(seed, prior, decimals):
    y, scores, hidden = many_rows(seed, prior, decimals)
    of_u = scores[y == 0]
    estimate = metrics.pu_average_precision_score(y, scores, prior=prior)
    assert estimate == pytest.approx(
        truth.average_precision_score(hidden, of_u), abs=0.015
    )

    precision, recall, cuts = metrics.pu_precision_recall_curve(y, scores, prior=prior)
    assert -np.diff(recall) @ precision[:-1] == pytest.approx(estimate)
    true_precision, true_recall, true_cuts = truth.precision_recall_curve(hidden, of_u)
    own, true = (np.searchsorted(c, [-1, 0, 1, 2]) for c in (cuts, true_cuts))
    assert precision[own] == pytest.approx(true_precision[true], abs=0.015)
    assert recall[own] == pytest.approx(true_recall[true], abs=0.015)

    for top in 0.05, 0.3, 1:  # U is in random order, so that breaks its ties.
        best = np.argsort(-of_u, kind="stable")[: round(top * len(of_u))]
        lift = metrics.pu_lift_score(y, scores, top=top)
        assert lift == pytest.approx(hidden[best].mean() / hidden.mean(), rel=0.03)


def test_the_curve_is_scikit_learns_where_p_mirrors_the_hidden_positives():
    rng = np.random.default_rng(0)
    hidden, weights = np.arange(200) < 60, rng.integers(1, 4, 200)
    scores = (rng.normal(size=200) + hidden).round(1)
    rows = np.r_[np.flatnonzero(hidden), np.arange(200)]
    found = metrics.pu_precision_recall_curve(
        np.arange(260) < 60,
        scores[rows],
        prior=np.average(hidden, weights=weights),
        sample_weight=weights[rows],
    )
    expected = truth.precision_recall_curve(hidden, scores, sample_weight=weights)
    for ours, theirs in zip(found, expected, strict=True):
        assert ours == pytest.approx(theirs)


def test_scores_that_all_tie_are_worth_as_much_as_chance():
    y, scores = np.arange(50) < 10, np.zeros(50)
    assert metrics.pu_lift_score(y, scores) == pytest.approx(1)
    assert metrics.pu_average_precision_score(y, scores, prior=0.2) == pytest.approx(
        0.2
    )


@pytest.mark.parametrize("top", [0, 5, "0.05"])
def test_top_is_a_share(top):
    with pytest.raises((ValueError, TypeError), match="top"):
        metrics.pu_lift_score([1, 0], [1, 0], top=top)
