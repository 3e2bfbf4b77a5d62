"""Which of two labels marks P, where the user has not said."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold, cross_validate

from skpuot import PartialGWPU, PartialWPU, Review, StackedRanker, make_pu_pipeline
from skpuot._utils import parse_labels
from skpuot.datasets import make_pu_blobs
from skpuot.features import PartialTransportFeatures
from skpuot.metrics import make_pu_scorer, pu_recall_score

X, y, _ = make_pu_blobs(30, 120, prior=0.3, random_state=0)
WORDS = np.where(y == 1, "fraud", "normal")
MODEL = PartialWPU(0.3, guide=None)
pytestmark = pytest.mark.filterwarnings("error:y's labels")


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"fraud": 10, "normal": 90}, "fraud"),
        ({"spam": 10, "ham": 90}, "spam"),
        ({"cat": 40, "dog": 60}, "cat"),
        ({1: 10, 2: 90}, 1),
        ({2: 10, 1: 90}, 2),
        ({-1: 10, 0: 90}, -1),
        ({"fraud": 50, "normal": 50}, "fraud"),
        ({7: 50, 0: 50}, 7),
        ({"positive": 90, "unlabeled": 10}, "positive"),
        ({"normal": 90, "unlabeled": 10}, "normal"),
        ({"normal": 10, "unlabeled": 90}, "normal"),
        ({1: 90, 0: 10}, 1),
        ({"1": 90, "-1": 10}, "1"),
        ({True: 90, False: 10}, True),
    ],
)
@pytest.mark.parametrize("container", [np.array, list, pd.Categorical])
def test_the_words_decide_or_else_the_rarer_label(counts, expected, container):
    labels = np.repeat(list(counts), list(counts.values()))
    parsed = parse_labels(container(labels.tolist()))
    assert parsed.pos_label == expected
    assert_array_equal(parsed.is_positive, labels == expected)


@pytest.mark.parametrize(
    "outputs",
    [
        lambda y: MODEL.fit(X, y).held_out_proba_,
        lambda y: make_pu_pipeline(0.3, guide=None).fit(X, y)["pu"].held_out_proba_,
        lambda y: (
            PartialGWPU(0.3, n_init=2, random_state=0).fit(X, y).plan_.sum(axis=1)
        ),
        lambda y: StackedRanker(random_state=0).fit(X, y).score(X, y),
        lambda y: PartialTransportFeatures(random_state=0).fit_transform(X, y),
        lambda y: Review(MODEL, X, y, random_state=0).suggest(5),
    ],
    ids=["W", "pipeline", "GW", "ranker", "features", "Review"],
)
def test_fraud_and_normal_give_what_one_and_zero_do(outputs):
    assert_allclose(outputs(WORDS), outputs(y))


def test_every_fold_takes_the_same_label():
    folds, scorer = KFold(5, shuffle=True, random_state=0), make_pu_scorer("lift")
    found, expected = (
        cross_validate(MODEL, X, labels, cv=folds, scoring=scorer)["test_score"]
        for labels in (WORDS, y)
    )
    assert_allclose(found, expected, equal_nan=False)


def test_weights_that_favour_p_do_not_swap_the_roles():
    labels = np.where(y == 1, "cat", "dog")
    assert MODEL.fit(X, labels, sample_weight=1 + 50 * y).pos_label_ == "cat"


def test_a_rarer_label_that_sounds_like_the_rest_is_refused():
    labels = np.where(y == 1, "normal", "fraud")
    with pytest.raises(ValueError, match=r"120 and 30 rows.*pos_label='fraud'"):
        MODEL.fit(X, labels)
    for label in "normal", "fraud":
        model = PartialWPU(0.3, guide=None, pos_label=label)
        assert model.fit(X, labels).pos_label_ == label


@pytest.mark.parametrize(("n_cats", "taken"), [(75, "dog"), (70, "cat"), (80, "dog")])
def test_a_close_call_is_never_silent(n_cats, taken):
    labels = np.where(np.arange(150) < n_cats, "cat", "dog")
    with pytest.warns(UserWarning, match=f"Taking {taken!r}; set pos_label"):
        assert MODEL.fit(X, labels).pos_label_ == taken
    with pytest.raises(ValueError, match="pos_label"):
        pu_recall_score(labels, labels)
