import dataclasses
from datetime import UTC, datetime

import pandas as pd
import pytest

import skpuot

pytestmark = pytest.mark.filterwarnings("error")


def test_the_report_of_a_small_search(search):
    review, _ = search(5, 40, 3)
    assert (review.report().started, review.report().kappa) == (None, None)
    start = datetime.now(UTC)
    notes = {0: "animals", 1: "animals", 2: "no trial", 4: "clear"}
    answers = dict(enumerate(["no", "no", "no", "no", "yes", "maybe", "yes"]))
    review.record(answers, reviewer="Ana", notes=notes)
    review.record({0: "no", 4: "yes", 6: "no"}, reviewer="Bo", notes="second look")
    report = review.report(recall=0.9)
    assert (report.found, report.known, report.read, report.unread) == (43, 3, 7, 33)
    assert (report.included, report.excluded, report.undecided) == (1, 4, 2)
    assert report.excluded_by_reason == {"animals": 2, "no trial": 1, None: 1}
    assert report.reviewers == {
        "Ana": {"yes": 2, "no": 4, "maybe": 1},
        "Bo": {"yes": 1, "no": 2, "maybe": 0},
    }
    assert report.kappa == pytest.approx((2 / 3 - 4 / 9) / (1 - 4 / 9))
    assert start <= report.started < report.ended <= datetime.now(UTC)
    for words in [
        f"skpuot {skpuot.__version__}",
        "| Excluded: animals | 2 |",
        "| Bo | 1 | 2 | 0 |",
        "kappa of Ana and Bo is 0.40",
        "a recall of 90% with 95% confidence",
        "no worse than chance",
    ]:
        assert words in str(report)
    with pytest.raises(dataclasses.FrozenInstanceError):
        report.found = 0


@pytest.mark.parametrize(
    "notes", [["a", None], {1: "a"}, pd.Series(["", "a"], [0, 1]), pd.Series({1: "a"})]
)
def test_notes_go_with_their_rows_and_into_the_journal(search, notes, tmp_path):
    review, _ = search(journal=tmp_path / "a.db")
    for _ in range(2):
        review.record({1: "no", 0: "no"}, notes=notes)
    history = search(journal=tmp_path / "a.db")[0].history_
    assert history["note"].fillna("").tolist() == ["a", ""]


def test_a_note_may_follow_its_answer_and_goes_with_it(search):
    review, _ = search(5, 40, 3)
    review.record({0: "no", 1: "no"})
    review.record({0: "no", 1: "no"}, notes="too old")
    review.record({0: "no"})
    assert review.report().excluded_by_reason == {"too old": 2}
    review.record({1: "yes"}), review.record({1: "no"})
    assert review.report().excluded_by_reason == {"too old": 1, None: 1}


def test_users_words_stay_text(search):
    review, _ = search(5, 40, 3)
    review.record({0: "no"}, reviewer="<b>", notes="a | b\n# [c](d)")
    text = str(review.report())
    assert r"| Excluded: a \| b # \[c\](d) | 1 |" in text
    assert "<b>" not in text
