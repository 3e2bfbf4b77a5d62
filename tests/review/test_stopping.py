import numpy as np
import pytest

from skpuot.review._stopping import _SETBACK, RecallTest, is_rare


def read(labels, n_rows, recall=0.9, confidence=0.9):
    labels = np.asarray(labels, dtype=bool)
    offered = np.ones(len(labels), dtype=bool)
    n_missing = int(labels.sum() / recall + 1e-9) + 1 - labels.sum()
    masks = labels, ~offered, offered
    rows = np.arange(len(labels))
    return RecallTest(rows, *masks, n_rows, n_missing, 1 - confidence).passes()


@pytest.mark.parametrize("n_missing", [1, 4, 30])
def test_the_level_agrees_with_simulation(n_missing):
    rng, n_runs = np.random.default_rng(0), 20_000
    evidence, highest = np.zeros(n_runs), np.zeros(n_runs)
    for n_left in range(8 * n_missing + 40, n_missing - 1, -1):
        evidence += rng.exponential(n_missing / n_left, n_runs)
        highest = np.maximum(highest, evidence)
        evidence = (evidence - _SETBACK).clip(min=0)
    bound = np.quantile(highest, 0.95)
    assert is_rare(bound, n_missing, 0.056)
    assert not is_rare(bound, n_missing, 0.044)


def test_a_useless_ranking_stops_early_no_more_often_than_promised():
    rng, n_early = np.random.default_rng(0), 0
    for _ in range(400):
        labels = rng.permutation(600) < 19
        # The evidence peaks before a positive. 17 of the 19 just miss the recall.
        looks = np.flatnonzero(labels)[10:18]
        n_early += any(read(labels[:end], 600, confidence=0.8) for end in looks)
    assert 0.1 < n_early / 400 <= 0.2


def test_certainty_needs_no_test():
    assert read([1] * 18 + [0], 21, confidence=1 - 1e-12)
    assert not read([1] * 17 + [0], 20, confidence=1 - 1e-12)
    assert read([0] * 5, 5)
    assert not read([], 5)


def rows_until_stop(review, check, **demand):
    while not review.can_stop(**demand):
        check(review.suggest(50))
    return len(review.labels_)


def test_a_good_ranking_saves_reading_and_higher_demands_cost_more(search):
    review, check = search(gap=4)
    demands = [(0.8, 0.95), (0.95, 0.8), (0.95, 0.95), (0.95, 0.999), (1, 0.999)]
    lengths = [
        rows_until_stop(review, check, recall=r, confidence=c) for r, c in demands
    ]
    assert lengths == sorted(set(lengths))
    assert lengths[2] < 1300
    assert lengths[-1] == 2000


def test_the_estimate_stops_sooner_and_when_its_interval_allows(search):
    review, check = search(gap=3.5)
    while not review.can_stop(method="estimate"):
        estimate = review.estimate()
        assert estimate.found < 0.95 * estimate.high
        check(review.suggest(100))
    estimate = review.estimate()
    assert 95 <= estimate.found >= 0.95 * estimate.high
    assert not review.can_stop()
    assert not review.can_stop(0.95, 0.9999, method="estimate")


def test_ties_are_not_read_in_the_order_of_a_sorted_table(search):
    review, check = search(tied=True)
    rows_until_stop(review, check)
    assert review.labels_.sum() >= 95


def test_rows_of_the_users_choice_are_no_evidence(search):
    review, check = search(gap=2)
    check(review.suggest(100))
    check(review.shortlist().index[-900:])
    assert review.labels_.iloc[-900:].sum() <= 3
    assert not review.can_stop()


def test_a_shortlist_is_as_good_as_a_suggestion(search):
    (first, check_first), (second, check_second) = search(gap=4), search(gap=4)
    length = rows_until_stop(first, check_first)
    rows = second.shortlist().index
    check_second(rows[: length - 50])
    assert not second.can_stop()
    check_second(rows[length - 50 : length])
    assert second.can_stop()


def test_answers_sorted_by_label_make_no_dry_run(search):
    review, check = search(gap=0.5)
    rows = review.suggest(1600)
    check(rows[check.truth[rows]])
    check(rows[~check.truth[rows]])
    assert not review.can_stop()
    assert list(review.labels_.index) == list(rows)


def test_skipped_rows_are_feared_to_be_positive(search):
    review, check = search(gap=4)
    rows = review.suggest(1400)
    hard = rows[check.truth[rows]][-10:]
    check(rows.difference(hard))
    assert set(review.suggest(10)) == set(hard)
    assert not review.can_stop()
    assert f"these rows were negative: {hard[0]}" in str(review.status())
    check(hard[1:])
    assert review.can_stop()


def test_counting_rounds_may_come_in_between(search):
    review, check = search(gap=4)
    while not review.can_stop():
        check(review.suggest(80))
        check(review.suggest(20, aim="count"))
    assert review.labels_.sum() >= 95
    assert len(review.labels_) < 1400


@pytest.mark.parametrize(
    "demand", [{"recall": 95}, {"recall": 0}, {"confidence": 1}, {"confidence": "high"}]
)
def test_demands_are_checked(search, demand):
    with pytest.raises(ValueError, match=next(iter(demand))):
        search()[0].can_stop(**demand)
