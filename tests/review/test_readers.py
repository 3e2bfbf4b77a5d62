"""Several readers for each row: their lists, disputes, errors and agreement."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

pytestmark = pytest.mark.filterwarnings("error")


def read_twice(review, truth, n, aim, rng, rates=(0.04, 0.04)):
    """Let two readers who err answer a round, and return their answers."""
    sheets = {}
    for name in "Ana", "Bo":
        rows = review.suggest(n, aim=aim, reviewer=name)
        is_wrong = rng.random(len(rows)) < np.where(truth[rows], *rates)
        sheets[name] = pd.Series(truth[rows] ^ is_wrong, rows)
        review.record(sheets[name], reviewer=name)
    return pd.DataFrame(sheets)


def test_a_second_reviewers_no_makes_a_dispute_and_replaces_nothing(search):
    review, _ = search()
    rows = review.suggest(20, reviewer="Ana")
    review.record(dict.fromkeys(rows, "yes"), reviewer="Ana")
    review.record(dict.fromkeys(rows[:5], "no"), reviewer="Bo")
    expected = {row: {"Ana": "yes", "Bo": "no"} for row in rows[:5]}
    assert review.disputes_.to_dict("index") == expected
    assert review.labels_.index.equals(rows[5:])
    assert not review.model_.reviewed_[rows[:5]].any()
    assert "by Ana and Bo" in str(review.status())
    assert "disagree on another 5 rows" in str(review.status())
    assert rows.intersection(review.suggest(2000)).empty
    assert set(review.suggest(8, aim="verify", reviewer="Cy")[:5]) == set(rows[:5])

    review.record({rows[0]: "no"}, reviewer="Cy")
    review.record({rows[1]: "yes"}, reviewer="Bo")
    review.record({rows[2]: "no", rows[3]: "yes"}, reviewer="Ana")
    assert list(review.labels_[rows[:3]]) == [False, True, False]
    assert set(review.disputes_.index) == set(rows[3:5])


@pytest.mark.parametrize("aim", ["find", "count"])
@pytest.mark.parametrize("has_answered", [False, True])
def test_each_row_goes_to_two_readers_in_one_order(search, aim, has_answered):
    review, check = search(readers=2)
    first = review.suggest(30, aim=aim, reviewer="Ana")
    if has_answered:
        check(first, "Ana")
    assert review.suggest(30, aim=aim, reviewer="Bo").equals(first)
    assert review.suggest(30, aim=aim, reviewer="Cy").intersection(first).empty
    check(first, "Ana"), check(first, "Bo")
    for name in "Ana", "Bo", "Cy":
        assert review.suggest(99, reviewer=name).intersection(first).empty


def test_two_who_agree_have_the_evidence_of_one(search):
    (one, check_one), (two, check) = search(), search(readers=2)
    for aim in "find", "count", "find":
        check_one(one.suggest(40, aim=aim))
        check(two.suggest(40, aim=aim, reviewer="Ana"), "Ana")
        check(two.suggest(40, reviewer="Bo"), "Bo")  # Even without the draw's aim.
    assert two.labels_.equals(one.labels_)
    assert two.status() == one.status()


def test_readers_must_give_their_names(search):
    review, check = search(readers=2)
    check([3, 4])  # Decisions from before count as one reader's.
    with pytest.raises(ValueError, match="say who gets"):
        review.suggest(5)
    rows = review.suggest(5, reviewer="Ana")
    assert set(rows[:2]) == {3, 4}
    with pytest.raises(ValueError, match="say whose"):
        check(rows)


def test_a_maybe_beside_a_no_is_a_dispute_only_among_two_readers(search):
    for readers, n_disputes in (1, 0), (2, 1):
        review, _ = search(readers=readers)
        review.record({0: "maybe"}, reviewer="Ana")
        review.record({0: "no"}, reviewer="Bo")
        assert (len(review.disputes_), len(review.labels_)) == (
            n_disputes,
            1 - n_disputes,
        )


def test_the_stop_waits_for_the_second_reader_and_for_disputes(search):
    review, check = search(gap=4, readers=2)
    rows = review.suggest(1500, reviewer="Ana")
    check(rows, "Ana")
    assert not review.can_stop()
    assert 1390 < review.status().rows_to_stop <= 1400
    check(rows[:-10], "Bo")
    review.record(dict.fromkeys(rows[-10:], "yes"), reviewer="Bo")
    assert not review.can_stop()
    check(review.disputes_.index, "Cy")
    assert review.can_stop()


@pytest.mark.parametrize("settles", [False, True])
def test_the_count_allows_for_the_errors_that_two_readers_show(search, settles):
    errors, n_held = [], 0
    for seed in range(8):
        review, check = search(seed=seed, readers=2)
        for aim in "find", "count":
            read_twice(review, check.truth, 100, aim, np.random.default_rng(seed))
        if settles:
            check(review.disputes_.index, "Cy")
        estimate = review.estimate()
        errors.append(abs(np.log(estimate.count / 100)))
        n_held += estimate.low <= 100 <= estimate.high
    assert np.mean(errors) < np.log(1.2)
    assert n_held >= 7


def test_drawn_answers_are_not_doubted_once_the_reading_has_passed_them(search):
    counts = []
    for seed in range(4):
        review, check = search(seed=seed, gap=3, readers=2)
        for n, aim in (200, "count"), (2000, "find"):
            read_twice(review, check.truth, n, aim, np.random.default_rng(seed))
        counts.append(review.estimate().count)
    assert np.mean(counts) == pytest.approx(100, abs=3)


@pytest.mark.parametrize("rates", [(0.04, 0.04), (0.2, 0.01), (0.0, 0.0)])
def test_both_rates_are_learned_and_outlast_a_settlement(search, rates):
    review, check = search(500, 3000, gap=3, readers=2)
    read_twice(review, check.truth, 3000, "find", np.random.default_rng(0), rates)
    assert review._judge().error_rates == pytest.approx(rates, rel=0.3)
    for name in "Ana", "Bo":
        check(review.disputes_.index, name)
    assert review.disputes_.empty
    assert review._judge().error_rates == pytest.approx(rates, rel=0.4)


def test_kappa_is_scikit_learns_on_the_answers_from_before_any_dispute(search):
    review, check = search(readers=2)
    sheets = read_twice(review, check.truth, 300, "find", np.random.default_rng(0))
    expected = cohen_kappa_score(sheets["Ana"], sheets["Bo"])
    assert review.report().kappa == expected < 0.9
    disputed = review.disputes_.index
    check(disputed[:5], "Bo"), check(disputed[5:], "Cy")
    assert review.report().kappas == {("Ana", "Bo"): expected}


def test_a_resumed_search_keeps_its_readers_and_disputes(search, tmp_path):
    review, check = search(readers=2, journal=tmp_path / "a.db")
    read_twice(review, check.truth, 100, "find", np.random.default_rng(0))
    rows = review.suggest(7, reviewer="Ana")
    resumed, _ = search(journal=tmp_path / "a.db")
    assert resumed.report() == review.report()
    assert resumed.disputes_.equals(review.disputes_)
    assert resumed.suggest(7, reviewer="Bo").equals(rows)
