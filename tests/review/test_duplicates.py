"""Rows that are one thing, and rows that are nothing."""

import numpy as np
import pandas as pd
import pytest

from skpuot import PartialGWPU, PartialWPU, Review, make_pu_pipeline
from skpuot.datasets import make_pu_blobs
from skpuot.plot import ReviewDisplay
from tests.review.conftest import FirstColumn

pytestmark = pytest.mark.filterwarnings("error")
X, Y, TRUTH = make_pu_blobs(20, 280, prior=0.15, separation=4, random_state=0)
PAPERS = np.r_[:300, np.random.default_rng(0).choice(300, 60)]
KNOWN = np.r_[Y, np.zeros(60, int)]  # The copy of a known paper is not marked.


def small(keys, rows="abcde", known="a", **settings):
    table = pd.DataFrame({"x": [9 - ord(row) / 100 for row in rows]}, list(rows))
    y = table.index.isin(list(known))
    return Review(FirstColumn(), table, y, duplicates=keys, **settings)


@pytest.mark.parametrize("model", [PartialWPU(0.15), PartialGWPU(0.15, n_init=2)])
def test_no_paper_is_read_twice_by_one_reader_and_the_flow_adds_up(model):
    review = Review(model, X[PAPERS], KNOWN, duplicates=PAPERS, readers=2)
    read = {"Ana": [], "Bo": []}
    for aim in "find", "count", "find", "find":
        for name, papers in read.items():
            rows = review.suggest(80, aim=aim, reviewer=name)
            review.record(pd.Series(TRUTH[PAPERS[rows]], rows), reviewer=name)
            papers += list(PAPERS[rows])
        flow = review.report()
        assert (flow.found, flow.duplicates, flow.known) == (360, 60, 20)
        assert (flow.read, flow.unread) == (len(papers), 280 - len(papers))
        assert flow.included == TRUTH[papers].sum() == flow.read - flow.excluded
    assert sorted(read["Ana"]) == sorted(read["Bo"]) == list(np.flatnonzero(Y == 0))
    of_u = np.flatnonzero(Y[PAPERS] == 0)
    assert review.labels_.to_dict() == {row: TRUTH[PAPERS[row]] for row in of_u}
    assert review.estimate().count == review.estimate(of_u).count == 42
    assert ReviewDisplay.from_review(review).labels.sum() == 42


def test_copies_change_neither_the_list_nor_the_count():
    model = PartialWPU(0.15, guide=None)
    plain, copied = (
        Review(model, X, Y),
        Review(model, X[PAPERS], KNOWN, duplicates=PAPERS),
    )
    pd.testing.assert_frame_equal(plain.shortlist(30), copied.shortlist(30))
    assert plain.estimate() == copied.estimate()
    assert len(copied.shortlist(3, reasons=1)) == 3


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, "", " "])
def test_a_gap_is_a_key_of_its_own(gap):
    assert list(small([gap, "k", gap, "k", gap]).suggest(9)) == list("bce")


def test_copies_take_one_answer():
    review = small([0, 1, 2, 1, 0])
    with pytest.raises(ValueError, match=r"true and false: 'b', 'd'.*one key"):
        review.record({"b": "yes", "d": "no"})
    with pytest.raises(ValueError, match="known positives"):
        review.record({"e": "no"})
    review.record({"d": "yes"})
    assert review.labels_.to_dict() == {"b": True, "d": True}
    review.forget(["d"])
    assert list(review.suggest(9)) == list("bc")


def test_a_new_copy_has_its_answer_already():
    review = small([0, 1, 2, 3, 4])
    review.record({"b": "no"})
    new = pd.DataFrame({"x": [5.0, 6.0, 7.0]}, list("fgh"))
    with pytest.raises(ValueError, match="duplicates for new rows"):
        review.add(new)
    review.add(new, [0, 0, 1], duplicates=[1, 9, 2])
    assert review.labels_.to_dict() == {"b": False, "f": False, "c": True, "h": True}
    assert list(review.suggest(9)) == list("deg")


def test_a_copy_stands_in_for_a_row_that_has_left(tmp_path):
    journal = tmp_path / "a.db"
    small([0, 1, 2, 3, 2], journal=journal).record({"b": "no"})
    review = small([0, 3, 2, 1], "adef", journal=journal)
    assert list(review.suggest(9)) == list("de")
    assert review.labels_.to_dict() == {"b": False, "f": False}
    assert list(small(None, "adef", journal=journal).suggest(9)) == list("de")
    with pytest.raises(ValueError, match="new rows without a key"):
        small(None, "adefg", journal=journal)


def test_keys_that_come_late_join_the_answers_so_far(tmp_path):
    journal, rows = tmp_path / "a.db", "abcdefg"
    review = small(None, rows, journal=journal)
    review.record({"c": "yes", "d": "yes", "f": "yes", "g": "no"}, reviewer="Ana")
    review.record({"e": "no"}, reviewer="Bo")
    review = small([0, 1, 1, 2, 2, 3, 3], rows, journal=journal)
    assert review.labels_.to_dict() == {"b": True, "c": True}
    assert list(review.disputes_.index) == ["d"]
    assert review.report().undecided == 2


def test_a_row_with_no_value_is_neither_suggested_nor_counted():
    table = pd.DataFrame(np.r_[X, np.full((50, 2), np.nan)], columns=["a", "b"])
    review = Review(make_pu_pipeline(0.15, guide=None), table, np.r_[Y, [0] * 50])
    assert review.estimate(range(300, 350)).high == 0
    assert review.shortlist().index.max() < 300
    for aim in "count", "find":
        review.record({row: TRUTH[row] for row in review.suggest(200, aim=aim)})
    assert review.can_stop(recall=1)
    assert (review.report().removed, review.report().unread) == (50, 0)
