import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skpuot import (
    PartialGWPU,
    PartialWPU,
    Review,
    make_pu_pipeline,
)
from skpuot.datasets import make_pu_blobs, make_pu_table, make_pu_two_spaces
from tests.review.conftest import FirstColumn

X, Y, TRUTH = make_pu_blobs(30, 200, prior=0.2, separation=3, random_state=0)


def check(review, rows, truth=TRUTH):
    review.record({row: truth[row] for row in rows})


@pytest.mark.parametrize("routing", [False, True])
def test_the_model_is_that_of_one_fit_on_all_that_is_known(routing):
    table, y, truth = make_pu_table(30, 300, prior=0.1, random_state=0)
    table, groups = table.drop(columns="customer_id"), np.arange(330) // 2
    model = make_pu_pipeline(0.1)
    with config_context(enable_metadata_routing=routing):
        review = Review(model, table, y, groups=groups)
        first, rows = review.model_, review.suggest(30)
        before = first.predict_proba(table)
        check(review, rows, truth)
        shortlist = review.shortlist()
    reviewed = table.index.isin(rows)
    fresh = clone(model).fit(
        table, np.where(reviewed, truth, y), pu__reviewed=reviewed, pu__groups=groups
    )
    chances = fresh.predict_proba(table)[:, 1]
    assert_allclose(review.model_.predict_proba(table)[:, 1], chances)
    held_out = fresh["pu"].held_out_proba_[shortlist.index]
    assert_allclose(shortlist["probability"], held_out, atol=1e-6)
    assert shortlist["probability"].is_monotonic_decreasing
    assert set(shortlist.index) == set(table.index[(y == 0) & ~reviewed])
    assert_array_equal(first.predict_proba(table), before)
    assert not hasattr(model["pu"], "classes_")


def test_a_round_costs_one_fit_and_only_news_costs_any(monkeypatch):
    fits, fit = [], PartialWPU.fit
    monkeypatch.setattr(
        PartialWPU,
        "fit",
        lambda *args, **kwargs: fits.append(1) or fit(*args, **kwargs),
    )
    review = Review(PartialWPU(0.2, guide=None), X, Y)
    assert not fits
    for n_rounds in (1, 2, 3):
        rows = review.suggest(10)
        review.shortlist(5, reasons=1), review.model_
        check(review, rows[:5]), check(review, rows[5:])
        review.estimate(), review.can_stop()
        assert len(fits) == n_rounds
    review.suggest(10), check(review, rows), review.suggest(10)
    assert len(fits) == 4


def count_fits(monkeypatch):
    fits, fit = [], FirstColumn.fit
    monkeypatch.setattr(
        FirstColumn, "fit", lambda *a, **k: fits.append(1) or fit(*a, **k)
    )
    return fits


@pytest.mark.parametrize("n_known", [1, 50])
def test_single_answers_seldom_cost_a_fit(search, monkeypatch, n_known):
    fits = count_fits(monkeypatch)
    review, check = search(50, 10_000, n_known)
    for _ in range(200):
        rows = review.suggest(1)
        assert review.shortlist(1).index.equals(rows)
        check(rows)
    assert 10 < len(fits) <= 0.12 * 200


def test_the_model_is_up_to_date_when_asked_for_and_then_sets_the_order():
    review = Review(PartialWPU(0.2, guide=None), X, Y)
    before = review.shortlist()["probability"]
    rows = before.index[[60, 70, 80]]
    review.record(dict.fromkeys(rows, "yes"))
    assert review.shortlist()["probability"].equals(before.drop(rows))
    model, after = review.model_, review.shortlist()["probability"]
    assert model.transduction_[rows].all()
    assert_allclose(after, model.predict_proba(X[after.index])[:, 1])
    assert review.suggest(999).equals(after.index)
    assert not after.equals(before.drop(rows))


def test_a_pickled_search_goes_on_as_it_would_have():
    review = Review(make_pipeline(StandardScaler(), PartialWPU(0.2, guide=None)), X, Y)
    check(review, review.suggest(20))
    check(review, review.suggest(20, aim="count")[:10])
    stored = pickle.dumps(review)
    resumed = pickle.loads(stored)
    for each in review, resumed:
        check(each, each.suggest(30, aim="count"))
    assert review.labels_.equals(resumed.labels_)
    assert review.estimate() == resumed.estimate()
    assert_frame_equal(review.shortlist(9, reasons=2), resumed.shortlist(9, reasons=2))


def test_later_edits_of_the_users_frame_do_not_reach_the_search():
    table = pd.DataFrame(X.copy(), columns=["a", "b"])
    review = Review(PartialWPU(0.2, guide=None), table, Y)
    table["checked"], table.iloc[:, 0] = TRUTH, 0
    expected = Review(PartialWPU(0.2, guide=None), X, Y).suggest(20)
    assert review.suggest(20).equals(expected)


def test_labels_that_sort_the_other_way_change_nothing():
    words = np.where(Y == 1, "positive", "unlabeled")
    reviews = [Review(PartialWPU(0.2, guide=None), X, y) for y in (Y, words)]
    for review in reviews:
        check(review, review.suggest(30))
    assert_frame_equal(*(review.shortlist(9, reasons=1) for review in reviews))


def test_matched_positives_are_the_partners_in_transport():
    review = Review(PartialWPU(0.2, guide=None), X, Y)
    check(review, review.suggest(10))
    matched, model = review.shortlist()["matched_positive"], review.model_
    known, pool = np.flatnonzero(Y), np.flatnonzero(Y == 0)
    gains = model.potentials_ - cdist(X[pool], X[model.positive_indices_])
    expected = pd.Series(model.positive_indices_[gains.argmax(axis=1)], pool)
    plan = model.plan_.toarray()
    expected[plan.any(axis=1)] = known[plan.argmax(axis=1)][plan.any(axis=1)]
    assert matched.to_dict() == expected[matched.index].to_dict()


def test_probabilities_are_for_rows_of_u_whatever_the_population():
    of_u, of_all = (
        Review(PartialWPU(0.2, population=population, guide=None), X, Y).shortlist()[
            "probability"
        ]
        for population in ("unlabeled", "all")
    )
    assert_allclose(of_all[of_u.index], of_u, atol=0.01)
    assert of_all.sum() == pytest.approx(40, rel=0.1)


def test_a_search_can_run_to_the_last_row():
    review = Review(make_pipeline(PartialWPU(0.2, guide=None)), X, Y)
    check(review, review.suggest(150, aim="count"))
    check(review, review.suggest(999))
    assert repr(review) == "<Review: 200 of 200 rows checked, 40 positive>"
    assert len(review.suggest(5)) == len(review.suggest(5, aim="count")) == 0
    empty = review.shortlist(recall=0.9, reasons=1)
    assert empty.empty
    assert list(empty) == ["probability", "matched_positive", "reason_1"]
    assert review.can_stop(recall=1)
    assert review.estimate().high == 40


@pytest.mark.filterwarnings("ignore::skpuot.AmbiguousMatchWarning")
@pytest.mark.parametrize("is_stacked", [False, True])
def test_partial_gw(is_stacked):
    if is_stacked:
        pool, y, truth, names = X, Y, TRUTH, np.flatnonzero(Y)
        model = PartialGWPU(0.2, n_init=4)
    else:
        P, pool, truth = make_pu_two_spaces(30, 200, prior=0.2, random_state=0)
        names, y = [f"p{i}" for i in range(30)], None
        model = PartialGWPU(0.2, positives=pd.DataFrame(P, names), n_init=4)
    review = Review(make_pipeline(StandardScaler(), model), pool, y)
    for aim in ("find", "count", "find"):
        check(review, review.suggest(12, aim=aim), truth)
    shortlist = review.shortlist(10, reasons=1)
    assert truth[shortlist.index].mean() >= 0.7
    assert shortlist["matched_positive"].dropna().isin(names).all()
    assert shortlist["reason_1"].str.match("x").mean() > 0.5
    assert 25 < review.estimate().count < 60
    with pytest.raises(ValueError, match="cannot score known positives"):
        review.shortlist(recall=0.9)
    everything = review.shortlist()
    assert len(everything) == 164
    assert 0 < everything["matched_positive"].count() <= 40


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda review: review.shortlist(5, recall=0.9), "not both"),
        (lambda review: review.shortlist(0.9), "n must be an integer"),
        (lambda review: review.shortlist(recall=90), "recall must be"),
        (lambda review: review.shortlist(5, reasons=-1), "reasons must be"),
        (lambda review: review.suggest(0), "n must be"),
        (lambda review: review.suggest(5, aim="learn"), "aim must be"),
        (lambda review: review.suggest(5, reviewer=7), "reviewer must be"),
        (lambda review: review.record({50: 1}, notes=["a", "b"]), "notes must be"),
        (lambda review: review.record({50: 1}, notes={9: "a"}), "note but no label"),
        (lambda _: Review(FirstColumn(), X, Y, readers=0), "readers must be"),
        (lambda _: Review(FirstColumn(), X, Y, duplicates="doi"), "one key for each"),
        (lambda _: Review(FirstColumn(), X, Y, duplicates=Y == 1), "true and false"),
        (lambda _: Review(FirstColumn(), X, Y, duplicates=Y[1:]), "duplicates needs"),
        (lambda _: Review(FirstColumn(), X, Y, random_positives="no"), "random_pos"),
        (lambda review: review.can_stop(method="knee"), "method must be"),
        (lambda review: review.status(recall=95), "recall must be"),
        (lambda _: Review(PartialWPU(guide=None), X, Y, error_rate=5), "error_rate"),
        (
            lambda _: Review(PartialWPU(guide=None), X, Y, error_rate=(0.1, 0.5)),
            "error_rate",
        ),
        (
            lambda _: Review(PartialWPU(guide=None), X, Y, error_rate=[0.1] * 3),
            "error_rate",
        ),
        (
            lambda _: Review(PartialWPU(guide=None), X, Y, groups=Y[1:]),
            "groups needs a value",
        ),
        (lambda _: Review(PartialWPU(guide=None), X), "y is None"),
        (lambda _: Review(PartialWPU(guide=None), X, Y[1:]), "inconsistent numbers"),
        (lambda _: Review(PartialGWPU(), X, Y, groups=Y), "takes no groups"),
        (lambda _: Review(LogisticRegression(), X, Y), "model must be a PartialWPU"),
    ],
)
def test_arguments_are_checked(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(Review(PartialWPU(0.2, guide=None), X, Y))


def test_the_rarer_label_stays_positive_when_the_found_rows_outnumber_the_rest():
    rows, marks, truth = make_pu_blobs(20, 80, prior=0.7, random_state=0)
    review = Review(PartialWPU(0.7, guide=None), rows, np.where(marks, "fraud", "ok"))
    review.record({row: truth[row] for row in review.suggest(50)})
    assert review.model_.pos_label_ == "fraud"
