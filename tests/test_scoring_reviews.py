"""Rows that were confirmed in a review are scored as rows of U, never as P."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from packaging.version import Version
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedKFold,
    TunedThresholdClassifierCV,
    cross_validate,
)

from skpuot import PartialGWPU, PartialWPU, make_pu_pipeline
from skpuot.datasets import make_pu_blobs, make_pu_two_spaces
from skpuot.metrics import make_pu_scorer

X, Y_PU, Y_TRUE = make_pu_blobs(60, 400, prior=0.2, separation=2, random_state=0)
_SCORES = LogisticRegression().fit(X, Y_PU).decision_function(X)
REVIEWED = (Y_PU == 0) & (np.quantile(_SCORES, 0.8) < _SCORES)
Y = np.where(REVIEWED, Y_TRUE, Y_PU)
FOLDS = list(StratifiedKFold(2).split(X, Y))
NAMES = "g", "lee_liu", "recall", "precision", "f1", "accuracy", "roc_auc"
NAMES += "average_precision", "lift"
SCORERS = {name: make_pu_scorer(name, prior=0.2) for name in NAMES}
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def routing():
    with config_context(enable_metadata_routing=True):
        yield


def by_hand(scorer):
    """Each fold's score on the labels from before the review."""
    return [
        scorer(
            PartialWPU(0.2, guide=None).fit(
                X[train], Y[train], reviewed=REVIEWED[train]
            ),
            X[test],
            Y_PU[test],
            reviewed=np.zeros(len(test), bool),
        )
        for train, test in FOLDS
    ]


def test_every_scorer_gets_the_routed_mask(routing):
    model = make_pu_pipeline(0.2, guide=None)
    params = {"reviewed": REVIEWED}
    results = cross_validate(model, X, Y, cv=FOLDS, scoring=SCORERS, params=params)
    for name, scorer in SCORERS.items():
        assert_allclose(results[f"test_{name}"], by_hand(scorer), err_msg=name)


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_the_estimators_score_gets_it_too(routing, in_pipeline):
    if in_pipeline and Version(sklearn.__version__) < Version("1.9"):
        pytest.skip("An older search routes nothing to the score of a Pipeline.")
    model = PartialWPU(0.2, guide=None).set_fit_request(reviewed=True)
    model = make_pu_pipeline(0.2, guide=None) if in_pipeline else model
    search = GridSearchCV(model, {}, cv=FOLDS).fit(X, Y, reviewed=REVIEWED)
    assert_allclose(search.best_score_, np.mean(by_hand(PartialWPU.score)))


def test_a_tuned_threshold_gets_it_too(routing):
    def tuned_scores(y, **params):
        tuned = TunedThresholdClassifierCV(
            LogisticRegression().fit(X, Y),
            scoring=SCORERS["f1"],
            cv="prefit",
            refit=False,
            thresholds=9,
            store_cv_results=True,
        )
        return tuned.fit(X, y, **params).cv_results_["scores"]

    assert_array_equal(tuned_scores(Y, reviewed=REVIEWED), tuned_scores(Y_PU))
    assert not np.allclose(tuned_scores(Y), tuned_scores(Y_PU))


@pytest.mark.parametrize("scoring", [None, SCORERS["precision"], SCORERS["lift"]])
def test_without_the_mask_it_is_refused(scoring):
    model, params = make_pu_pipeline(0.2, guide=None), {"pu__reviewed": REVIEWED}
    settings = {"cv": FOLDS, "params": params, "error_score": "raise"}
    with pytest.raises(ValueError, match=r"enable_metadata_routing.*'reviewed'"):
        cross_validate(model, X, Y, scoring=scoring, **settings)


@pytest.mark.parametrize(
    "model", [PartialWPU(0.2, guide=None), PartialGWPU(0.2, n_init=1)]
)
def test_a_fit_without_reviews_needs_no_mask(model):
    rows = slice(150)
    model.fit(X[rows], Y[rows], reviewed=REVIEWED[rows])
    with pytest.raises(ValueError, match="fitted with reviewed rows"):
        SCORERS["g"](model, X, Y)
    model.fit(X[rows], Y_PU[rows], reviewed=np.zeros(150, bool))
    assert model.score(X, Y_PU) == model.score(X, Y_PU, reviewed=0 * Y_PU)


def test_labels_are_true_ones_where_p_lies_elsewhere():
    P, U, hidden = make_pu_two_spaces(20, 60, random_state=0)
    is_reviewed = np.arange(60) < 30
    model = PartialGWPU(0.3, positives=P, n_init=2, random_state=0)
    model.fit(U, hidden, reviewed=is_reviewed)
    assert model.score(U, hidden, reviewed=is_reviewed) == model.score(U, hidden) > 0
