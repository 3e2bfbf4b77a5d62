"""make_pu_scorer wherever scikit-learn takes a scorer, under any two labels."""

import pickle
from copy import deepcopy
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import check_scoring, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedKFold,
    TunedThresholdClassifierCV,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skpuot import PartialWPU
from skpuot.datasets import make_pu_blobs
from skpuot.features import PartialTransportFeatures
from skpuot.metrics import (
    make_pu_scorer,
    pu_accuracy_score,
    pu_average_precision_score,
    pu_f1_score,
    pu_g_score,
    pu_lift_score,
    pu_precision_score,
    pu_roc_auc_score,
)

X, y, y_true = make_pu_blobs(100, 400, prior=0.3, separation=3, random_state=0)
WEIGHTS = np.random.default_rng(0).integers(1, 20, len(y))
NAMES = "g", "lee_liu", "recall", "precision", "f1", "accuracy", "roc_auc"
NAMES += "average_precision", "lift"
SCORERS = {name: make_pu_scorer(name, prior=0.3) for name in NAMES}
FOLDS = list(StratifiedKFold(2).split(X, y))
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def renamed(positive, unlabeled):
    return np.where(y == 1, positive, unlabeled)


def test_a_scorer_follows_the_models_label():
    rows, labels, _ = make_pu_blobs(100, 400, prior=0.3, random_state=0)
    model = PartialWPU(0.3, pos_label=0, guide=None).fit(rows, 1 - labels)
    assert SCORERS["f1"](model, rows, 1 - labels) == pytest.approx(1, abs=0.01)
    assert make_pu_scorer("f1", prior=0.3, pos_label=1)(model, rows, 1 - labels) < 0.1


@pytest.mark.parametrize(
    ("metric", "method"),
    [
        (pu_f1_score, "predict"),
        (pu_precision_score, "predict"),
        (pu_accuracy_score, "predict"),
        (pu_average_precision_score, "decision_function"),
    ],
)
def test_a_plain_scorer_refuses_labels_that_have_the_other_roles(metric, method):
    model = PartialWPU(0.3, pos_label=0, guide=None).fit(X, 1 - y)
    settings = {"prior": 0.3, "response_method": method}
    with pytest.raises(ValueError, match="Set pos_label"):
        make_scorer(metric, **settings)(model, X, 1 - y)
    assert make_scorer(metric, pos_label=0, **settings)(model, X, 1 - y) > 0.85


@pytest.mark.parametrize("metric", [pu_g_score, pu_lift_score])
def test_a_positive_label_on_nearly_all_rows_must_be_named(metric):
    rows, labels, _ = make_pu_blobs(40, 1000, prior=0.05, random_state=0)
    found = PartialWPU(0.05, guide=None).fit(rows, labels).predict(rows)
    with pytest.raises(ValueError, match=r"nearly all rows.*Set pos_label"):
        metric(1 - labels, 1 - found)
    flipped = found if metric is pu_lift_score else 1 - found
    assert metric(1 - labels, flipped, pos_label=0) == metric(labels, found)


@pytest.mark.parametrize("seed", range(5))
def test_more_positives_than_unlabeled_rows_are_scored(seed):
    rows, labels, _ = make_pu_blobs(300, 20 + 40 * seed, prior=0.3, random_state=seed)
    found = PartialWPU(0.3, guide=None).fit(rows, labels).predict(rows)
    assert pu_f1_score(labels, found, prior=0.3) > 0.7
    assert pu_average_precision_score(labels, found, prior=0.3) > 0.7


WRAPPERS = {
    "bare": lambda model: model,
    "pipeline": lambda model: make_pipeline(StandardScaler(), make_pipeline(model)),
    "search": lambda model: GridSearchCV(model, {"alpha": [0]}, cv=FOLDS),
    "features": lambda model: make_pipeline(
        PartialTransportFeatures([0.3], cv=2, pos_label=model.pos_label),
        LogisticRegression(class_weight="balanced", tol=1e-10),
    ).set_params(partialtransportfeatures__random_state=0),
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
@pytest.mark.parametrize(
    "labels", [(0, 1), (-1, 1), (False, True), (1, 2), ("b", "a"), ("no", "yes")]
)
def test_renaming_the_labels_changes_no_score(labels, wrap):
    plain = wrap(PartialWPU(0.3, guide=None)).fit(X, y)
    expected = {name: scorer(plain, X, y) for name, scorer in SCORERS.items()}
    names = renamed(*labels)
    model = wrap(PartialWPU(0.3, pos_label=labels[0], guide=None)).fit(X, names)
    for scored in model, FrozenEstimator(model):
        found = check_scoring(scored, SCORERS)(scored, X, names)
        assert found == pytest.approx(expected)


@pytest.mark.parametrize("labels", [("positive", "unlabeled"), ("fraud", "normal")])
@pytest.mark.parametrize("method", ["decision_function", "predict_proba"])
@pytest.mark.parametrize(
    ("name", "metric", "settings"),
    [
        ("roc_auc", pu_roc_auc_score, {"prior": 0.3}),
        ("average_precision", pu_average_precision_score, {"prior": 0.3}),
        ("lift", pu_lift_score, {}),
    ],
)
def test_scores_for_the_other_label_are_refused(name, metric, settings, method, labels):
    words, scorer = renamed(*labels), partial(make_scorer, metric, **settings)
    model = LogisticRegression().fit(X, words)
    with pytest.raises(ValueError, match=f"pos_label={labels[0]!r} to make_scorer"):
        scorer(response_method=method)(model, X, words)
    expected = pytest.approx(metric(y, model.predict_proba(X)[:, 0], **settings))
    assert (
        scorer(response_method=method, pos_label=labels[0])(model, X, words) == expected
    )
    assert SCORERS[name](model, X, words) == expected
    assert metric(words, model.predict_proba(X)[:, 0], **settings) == expected
    with pytest.raises(ValueError, match="negate them"):
        metric(words, model.decision_function(X), pos_label=labels[0], **settings)


@pytest.mark.parametrize("sign", [1, -1])
def test_scores_near_chance_need_their_label_named(sign):
    noise, words = sign * np.random.default_rng(0).random(len(y)), renamed("a", "b")
    with pytest.raises(ValueError, match="pos_label='a'"):
        pu_roc_auc_score(words, noise, prior=0.3)
    found = pu_roc_auc_score(words, noise, prior=0.3, pos_label="a")
    assert found == pu_roc_auc_score(y, noise, prior=0.3)


@pytest.mark.parametrize("labels", [("fraud", "normal"), ("b", "a"), (1, 2)])
def test_a_plain_scorer_of_labels_takes_the_rarer_one(labels):
    words, scorer = renamed(*labels), make_scorer(pu_g_score)
    expected = scorer(PartialWPU(0.3, guide=None).fit(X, y), X, y)
    assert scorer(PartialWPU(0.3, guide=None).fit(X, words), X, words) == expected > 0.5


@pytest.mark.parametrize("name", ["g", "f1", "roc_auc", "average_precision"])
@pytest.mark.parametrize(
    ("labels", "pos_label"),
    [((1, 0), None), (("positive", "unlabeled"), None), ((0, 1), 0)],
)
def test_a_tuned_threshold_finds_the_hidden_positives(name, labels, pos_label):
    scorer = make_pu_scorer(name, prior=0.3, pos_label=pos_label)
    tuned = TunedThresholdClassifierCV(
        LogisticRegression(), scoring=scorer, thresholds=20, cv=FOLDS
    )
    tuned = pickle.loads(pickle.dumps(tuned.fit(X, renamed(*labels))))
    assert ((tuned.predict(X) == labels[0]) == y_true).mean() > 0.85


def test_a_tuned_threshold_refuses_if_it_may_miss_the_models_label():
    model = PartialWPU(0.3, pos_label=0, guide=None)
    tuned = TunedThresholdClassifierCV(model, scoring=SCORERS["f1"], thresholds=3, cv=2)
    with pytest.raises(ValueError, match="give make_pu_scorer pos_label"):
        tuned.fit(X, 1 - y)


def weighted_f1(weights=WEIGHTS):
    """The score of each fold, by hand."""
    scores = []
    for train, test in FOLDS:
        model = PartialWPU(0.3, guide=None).fit(
            X[train], y[train], sample_weight=WEIGHTS[train]
        )
        found = model.predict(X[test])
        scores.append(
            pu_f1_score(y[test], found, prior=0.3, sample_weight=weights[test])
        )
    return scores


def test_weights_reach_a_dict_of_scorers():
    search = GridSearchCV(
        PartialWPU(guide=None), {"prior": [0.3]}, scoring=SCORERS, refit="g", cv=FOLDS
    )
    results = search.fit(X, y, sample_weight=WEIGHTS).cv_results_
    assert_allclose(results["mean_test_f1"], np.mean(weighted_f1()))


@pytest.mark.parametrize("in_dict", [False, True])
def test_routed_weights(in_dict):
    def scores(scorer, **params):
        model = PartialWPU(0.3, guide=None).set_fit_request(sample_weight=True)
        scoring = {"score": scorer} if in_dict else scorer
        params["sample_weight"] = WEIGHTS
        results = cross_validate(model, X, y, cv=FOLDS, scoring=scoring, params=params)
        return results["test_score"]

    def asking(request):
        scorer = make_pu_scorer("f1", prior=0.3).set_score_request(
            sample_weight=request
        )
        return pickle.loads(pickle.dumps(deepcopy(scorer)))

    unweighted = weighted_f1(np.ones(len(y)))
    assert not np.allclose(unweighted, weighted_f1())
    with config_context(enable_metadata_routing=True):
        assert_allclose(scores(SCORERS["f1"]), weighted_f1())
        assert_allclose(scores(asking(False)), unweighted)
        found = scores(asking("other"), other=WEIGHTS[::-1])
        assert_allclose(found, weighted_f1(WEIGHTS[::-1]))
        with pytest.raises(UnsetMetadataPassedError, match="set_score_request"):
            scores(asking(None))


def test_routed_weights_move_a_tuned_threshold_as_for_any_scorer():
    def tuned_scores(scorer):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        tuned = TunedThresholdClassifierCV(
            model, scoring=scorer, thresholds=9, cv=FOLDS, store_cv_results=True
        )
        return tuned.fit(X, y, sample_weight=WEIGHTS).cv_results_["scores"]

    with config_context(enable_metadata_routing=True):
        own = make_scorer(pu_f1_score, prior=0.3).set_score_request(sample_weight=True)
        assert_array_equal(tuned_scores(SCORERS["f1"]), tuned_scores(own))
