"""People who skip rows, make mistakes, share the work and get new rows."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest

from skpuot import PartialWPU, Review
from skpuot.datasets import make_pu_blobs
from tests.review.conftest import FirstColumn, normal_scores

X, Y, TRUTH = make_pu_blobs(40, 1000, prior=0.1, separation=4, random_state=0)
pytestmark = pytest.mark.filterwarnings("error")


def answers(rows, truth=TRUTH):
    return pd.Series(truth[rows], rows)


def holds(review, truth):
    estimate = review.estimate()
    return estimate.low <= truth <= estimate.high


def blobs():
    return Review(PartialWPU(0.1, guide=None), X, Y)


@pytest.mark.parametrize("word", [None, "maybe"])
def test_rows_without_an_answer_are_no_negatives(word):
    review = blobs()
    labels = answers(review.suggest(300)).astype(object)
    labels.iloc[4::5] = word
    review.record(labels)
    assert review.estimate().found < 85
    assert holds(review, 100)


@pytest.mark.parametrize("word", ["maybe", "Unsure", " SKIP", "?"])
def test_a_row_that_is_set_aside_is_unknown_and_stays_away(search, word):
    review, check = search(gap=4)
    rows = review.suggest(1500)
    hard = rows[:10]
    review.record(dict.fromkeys(hard, word)), check(rows[10:])
    assert hard.intersection(review.labels_.index).empty
    for aim in "find", "count", "verify":
        assert hard.intersection(review.suggest(2000, aim=aim)).empty
    assert hard.intersection(review.shortlist().index).empty
    assert not review.model_.reviewed_[hard].any()
    assert not review.model_.y_[hard].any()
    assert review.estimate().count == pytest.approx(100, abs=2)
    assert not review.can_stop()
    assert f"could stop if these rows were negative: {hard[0]}" in str(review.status())
    check(hard)
    assert review.can_stop()


def test_a_search_that_can_never_stop_says_so(search):
    review, check = search(20, 100)
    check(np.arange(90))
    review.record(dict.fromkeys(range(90, 100), "?"))
    with pytest.warns(UserWarning, match=r"No row is left.*undecided.*: 90, 91"):
        assert not review.can_stop()
    assert review.status().rows_to_stop is None


def test_a_list_with_only_its_hits_is_named_and_is_no_evidence(search):
    review, check = search()
    rows = review.suggest(150)
    check(rows[check.truth[rows]])
    with pytest.warns(UserWarning, match='"no" rows seem to be missing'):
        assert holds(review, 100)
    with pytest.warns(UserWarning, match='"no" rows seem to be missing'):
        assert not review.can_stop()
    check(rows)
    other, check = search()
    check(other.suggest(150))
    with warnings.catch_warnings(action="error"):
        assert review.estimate() == other.estimate()


def test_old_answers_after_a_look_are_not_a_reading():
    review = blobs()
    review.shortlist(5)
    pool = np.flatnonzero(Y == 0)
    review.record(answers(np.random.default_rng(0).choice(pool, 600, replace=False)))
    assert (review.history_["event"] == "offered").sum() == 5
    assert holds(review, 100)
    assert not review.can_stop()


@pytest.mark.parametrize("aim", ["find", "count"])
@pytest.mark.parametrize("n_before", [0, 150])
@pytest.mark.parametrize("look", ["shortlist", "suggest"])
def test_a_look_changes_no_evidence(aim, n_before, look):
    results = []
    for looks in False, True:
        review = blobs()
        rows = review.suggest(300, aim=aim)
        review.record(answers(rows[:n_before]))
        if looks:
            getattr(review, look)(3)
        review.record(answers(rows[n_before:]))
        results.append((review.status(), list(review.labels_.index)))
    assert results[0] == results[1]


def test_a_whole_shortlist_in_each_round_is_read_from_its_top():
    lists, suggestions = blobs(), blobs()
    while not suggestions.can_stop(0.9):
        suggestions.record(answers(suggestions.suggest(80)))
        lists.record(answers(lists.shortlist().index[:80]))
    assert lists.status(0.9) == suggestions.status(0.9)


@pytest.mark.parametrize(
    "tidy",
    [
        lambda sheet: sheet.sort_values("ok")["ok"],
        lambda sheet: sheet["ok"].dropna(),
        lambda sheet: sheet.dropna(subset="ok").reset_index(drop=True)["ok"],
        lambda sheet: sheet["ok"][lambda ok: ok == "yes"],
    ],
)
def test_a_sheet_without_its_names_is_refused_however_it_was_tidied(tidy):
    review = blobs()
    sheet = review.shortlist(20).assign(ok=["yes", "no", None, "yes"] * 5).to_csv()
    review.shortlist(2)
    with pytest.raises(ValueError, match="counts lines from 0"):
        review.record(tidy(pd.read_csv(io.StringIO(sheet))))
    review.record(tidy(pd.read_csv(io.StringIO(sheet), index_col=0))[:0])
    assert review.labels_.empty


def test_forgotten_answers_leave_no_trace_but_in_the_history():
    review, other = blobs(), blobs()
    for each in review, other:
        each.record(answers(each.suggest(100)))
    wrong = np.flatnonzero(Y == 0)[
        ~np.isin(np.flatnonzero(Y == 0), other.labels_.index)
    ]
    review.record(dict.fromkeys(wrong[:12], "yes"))
    assert review.model_.transduction_[wrong[:12]].all()
    review.forget(wrong[:15])
    assert review.status() == other.status()
    assert review.suggest(50).equals(other.suggest(50))
    assert (review.history_["event"] == "forgotten").sum() == 12
    with pytest.raises(ValueError, match="known positives"):
        review.forget(np.flatnonzero(Y)[:1])


def test_a_model_unlearns_even_one_withdrawn_answer():
    review = blobs()
    expected = review.shortlist(30)
    row = review.shortlist().index[-1]
    review.record({row: "yes"})
    assert review.model_.transduction_[row] == 1
    review.forget([row])
    pd.testing.assert_frame_equal(review.shortlist(30), expected)


def erring_search(search, seed, error_rate, rates=(0.05, 0.05)):
    review, check = search(seed=seed, gap=3, error_rate=error_rate)
    truth, draws = check.truth, np.random.default_rng(seed).random(len(check.truth))
    check.truth = truth ^ (draws < np.where(truth, *rates))
    return review, check, truth


@pytest.mark.parametrize("rates", [(0.05, 0.05), (0.3, 0.0), (0.0, 0.1)])
def test_the_count_allows_for_wrong_answers(search, rates):
    errors, n_held = [], 0
    for seed in range(8):
        review, check, _ = erring_search(search, seed, rates, rates)
        check(review.suggest(250, aim="count"))
        estimate = review.estimate()
        errors.append(np.log(estimate.count / 100))
        n_held += estimate.low <= 100 <= estimate.high
    assert abs(np.mean(errors)) < 0.12
    assert n_held >= 6


def test_wrong_answers_without_a_rate_are_named_as_a_cause(search):
    review, check, _ = erring_search(search, 0, 0.0, (0.1, 0.1))
    check(review.suggest(250, aim="count"))
    assert 'some "yes" answers are wrong' in str(review.status())


@pytest.mark.parametrize("error_rate", [0.0, 0.05])
def test_second_looks_go_to_the_wrong_answers_and_move_on(search, error_rate):
    review, check, truth = erring_search(search, 1, error_rate)
    check(review.suggest(300, aim="count"))
    n_wrong = np.sum(review.labels_ != truth[review.labels_.index])
    rows = review.suggest(30, aim="verify")
    assert np.sum(check.truth[rows] != truth[rows]) >= 0.7 * n_wrong > 7
    review.record(answers(rows, truth))
    assert len(review.suggest(10, aim="verify").intersection(rows)) <= 3
    assert np.sum(review.labels_ != truth[review.labels_.index]) <= 0.3 * n_wrong


def test_only_a_second_look_adds_weight_to_an_answer(search):
    review, _ = search(error_rate=0.1)
    row = review.shortlist().index[150]
    review.record({row: "yes"})
    once = review.estimate([row]).count
    review.record({row: "no"}), review.record({row: "yes"})
    assert review.estimate([row]).count == once
    review.record(dict.fromkeys(review.suggest(1, aim="verify"), "yes"))
    twice = review.estimate([row]).count
    assert twice / (1 - twice) == pytest.approx(9 * once / (1 - once), rel=0.5)


def test_a_reader_who_misses_a_fifth_cannot_reach_a_recall_of_nine_tenths(search):
    review, check, _ = erring_search(search, 0, (0.2, 0.0), (0.2, 0.0))
    blind, blind_check, _ = erring_search(search, 0, 0.0, (0.2, 0.0))
    check(review.suggest(1500)), blind_check(blind.suggest(1500))
    assert blind.can_stop(0.9)
    for method in "test", "estimate":
        assert not review.can_stop(0.9, method=method)
        assert review.can_stop(0.6, method=method)


def test_reviewers_hold_their_rows_until_they_answer_or_are_relieved(search):
    review, check = search(gap=4)
    ranking = review.suggest(40)
    assert review.suggest(10, reviewer="Ana").equals(ranking[:10])
    assert review.suggest(10, reviewer="Bo").equals(ranking[10:20])
    assert review.suggest(12, reviewer="Ana").equals(ranking[np.r_[:10, 20, 21]])
    assert review.suggest(40).equals(ranking)
    review.forget(ranking[:5])
    check(ranking[10:20], "Bo")
    assert review.suggest(6, reviewer="Bo").equals(ranking[np.r_[:5, 22]])
    draws = [review.suggest(50, aim="count", reviewer=name) for name in ("Ana", "Bo")]
    assert draws[0].intersection(draws[1]).empty


def test_rows_that_a_slow_reviewer_holds_are_not_taken_for_negatives(search):
    review, check = search(gap=4)
    held = review.suggest(50, reviewer="slow")
    check(review.suggest(1500, reviewer="quick"), "quick")
    assert review.estimate().count > 90
    assert not review.can_stop()
    check(held, "slow")
    assert review.can_stop()


@pytest.mark.parametrize("score", [-3.0, 9.0])
@pytest.mark.parametrize("word", ["yes", "no"])
@pytest.mark.parametrize("looks", [False, True])
def test_a_finished_search_stops_again_once_a_new_row_is_answered(
    search, score, word, looks
):
    review, check = search(gap=4)
    while not review.can_stop():
        check(review.suggest(25))
    before = review.estimate()
    review.add([[score]])
    if looks:
        review.shortlist(1)
    review.record({2050: word})
    assert review.can_stop()
    after = review.estimate()
    assert after.count == pytest.approx(before.count + (word == "yes"), abs=0.5)
    assert after.high - after.low <= before.high - before.low + 1


@pytest.mark.parametrize("n_new_positives", [0, 10, 100])
def test_new_rows_are_read_only_as_far_down_as_the_old_ones(search, n_new_positives):
    review, check = search(gap=4)
    while not review.can_stop():
        check(review.suggest(100))
    n_read = len(review.labels_)
    new, _, truth = normal_scores(n_new_positives, 400, 0, gap=4, seed=1)
    review.add(new)
    check.truth = np.append(check.truth, truth)
    assert not review.can_stop()
    left = review.estimate().count - 100
    assert left == pytest.approx(n_new_positives, rel=0.4, abs=5)
    while not review.can_stop():
        check(review.suggest(25))
    assert review.labels_.sum() == 100 + n_new_positives
    assert len(review.labels_) - n_read < 400


@pytest.mark.parametrize("prior", [0.1, "auto"])
def test_the_interval_holds_zero_where_nothing_is_hidden(search, prior):
    lows = []
    for seed in range(6):
        review, check = search(0, 1000, seed=seed, prior=prior)
        check(review.suggest(100, aim="count"))
        lows.append(review.estimate().low)
    assert lows == [0] * 6


def test_the_prior_from_one_known_positive_counts_for_little(search):
    searches = [search(47, 2000, 1, seed=seed, prior="auto") for seed in range(6)]
    assert all(holds(review, 47) for review, _ in searches)


def test_the_prior_from_a_biased_p_is_dropped_with_it(search):
    estimates = []
    for prior in 0.005, 0.06:
        review, check = search(300, 5000, 100, gap=1.8, lean=1.5, prior=prior)
        check(review.suggest(200, aim="count"))
        estimates.append(review.estimate())
    assert estimates[0] == estimates[1]


def test_a_refit_of_the_model_handed_out_leaves_the_search_unharmed():
    review = blobs()
    expected = review.shortlist(5)
    review.model_.fit(X[:300], np.arange(300) < 9)
    pd.testing.assert_frame_equal(review.shortlist(5), expected)
    assert len(review.model_.transduction_) == len(X)


def test_all_of_u_may_be_positive():
    review = blobs()
    review.record(dict.fromkeys(np.flatnonzero(Y == 0), "yes"))
    assert review.suggest(5).empty
    assert review.shortlist(5).empty
    assert review.status().count == 1000


@pytest.mark.parametrize("blank", [np.nan, None, "", -1])
def test_a_screening_tools_labels_get_advice_that_works(blank):
    y = pd.Series([1, 0, 0, 1, *[blank] * 4])
    with pytest.raises(ValueError, match=r"y == 1.*record\(y\[y == 0\]\)"):
        Review(FirstColumn(), X[:8], y)
    review = Review(FirstColumn(), X[:8], y == 1)
    review.record(y[y == 0])
    assert review.labels_.to_dict() == {1: False, 2: False}
