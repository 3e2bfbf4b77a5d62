import dataclasses
import re
import warnings

import numpy as np
import pandas as pd
import pytest

from skpuot import Review
from tests.review.conftest import FirstColumn, normal_scores


def test_the_figures_are_those_of_the_other_calls(search):
    review, check = search()
    check(review.suggest(100)), check(review.suggest(60, aim="count"), "Ana")
    check(review.shortlist().index[-2:])
    status, estimate = review.status(0.9, 0.99), review.estimate()
    assert (status.n_read, status.found) == (162, estimate.found)
    assert (status.count, status.can_stop) == (estimate.count, False)
    ends = estimate.found / estimate.high, estimate.found / estimate.low
    assert status.recall_interval == pytest.approx(ends)
    for words in [
        "2,000 unlabeled rows, with 50 known positives",
        "by Ana has covered 162 rows (8%): 100 from the top of the ranking, 60 drawn "
        "at random and 2 chosen in other ways",
        f"(90% interval {estimate.low:.0f} to {estimate.high:.0f})",
        "a recall of 90% with 99% confidence",
        f"after {status.rows_to_stop:,} more rows",
        "every answer is right",
    ]:
        assert words in str(status)
    with pytest.raises(dataclasses.FrozenInstanceError):
        status.found = 0


@pytest.mark.parametrize("n_blank", [0, 9])
def test_the_stop_comes_exactly_when_foretold(search, n_blank):
    review, check = search(gap=4)
    rows = review.suggest(300)
    check(rows.delete(range(200, 200 + n_blank)))
    n_more = review.status().rows_to_stop
    rows = review.suggest(n_more)
    review.record(dict.fromkeys(rows[:-1], "no"))
    assert not review.can_stop()
    review.record({rows[-1]: "no"})
    status = review.status()
    assert (status.can_stop, status.rows_to_stop, review.can_stop()) == (True, 0, True)
    assert "the search can stop" in str(status)


def test_the_paragraph_gives_the_lift_of_the_first_ranking(search):
    X, y, _ = normal_scores()
    share = np.mean(X[y == 1] > np.quantile(X[y == 0], 0.95))
    review, check = search()
    check(review.suggest(50))
    words = f"lift of {20 * share:.1f}: its top 5% held {share:.0%} of the known"
    assert words in str(review.status())


def test_the_notebook_view_escapes_names_and_holds_the_warnings():
    X, y, _ = normal_scores()
    table = pd.DataFrame(X).add_prefix("<img>", axis=0)
    review = Review(FirstColumn(), table, y, error_rate=(0.1, 0.02))
    review.record(dict.fromkeys(review.suggest(20)[::2], 1), reviewer="<script>")
    with warnings.catch_warnings(action="error"):
        html = review._repr_html_()
    assert "<script>" not in html
    assert "<img>" not in html
    for words in "&lt;script&gt;", "them: &#x27;&lt;img&gt;", "10% of positives":
        assert words in html


def test_the_history_tells_what_happened(search):
    review, _ = search()
    assert review.history_.empty
    a, b, c = review.suggest(3, reviewer="Ana")
    review.record({a: "yes", b: "maybe", c: "", 7: "no"}, reviewer="Ana")
    review.record({a: "yes"}, reviewer="Ana")
    review.shortlist(1), review.shortlist(1), review.estimate()
    review.forget([a, 8]), review.add([[0.0]])
    history = review.history_
    assert history.pop("time").is_monotonic_increasing
    assert history.astype(object).where(history.notna(), None).to_numpy().tolist() == [
        *([1, row, "offered", "find", "Ana", None] for row in (a, b, c)),
        [1, a, "answered", "find", "Ana", True],
        [1, b, "set aside", "find", "Ana", None],
        [1, 7, "answered", None, "Ana", False],
        [2, c, "offered", "shortlist", None, None],
        [2, a, "forgotten", None, None, None],
        [2, 2050, "added", None, None, None],
    ]


@pytest.mark.parametrize("n_read", [0, 30, 60, 90])
def test_the_figures_of_the_paragraph_add_up(search, n_read):
    review, check = search()
    if n_read:
        check(review.suggest(n_read))
    status = review.status()
    total, left = re.search(r"positives is (\d+).*about (\d+) to", str(status)).groups()
    assert int(total) - int(left) == status.found
    assert ("the recall at 0%." in str(status)) == (n_read == 0)


@pytest.mark.parametrize("n_hidden", [0, 100])
def test_no_recall_of_all_is_claimed_while_rows_are_unread(search, n_hidden):
    review, check = search(n_hidden, gap=8)
    check(review.suggest(1999))
    status = review.status(recall=0.9)
    assert status.recall_interval[0] < 1
    assert "100%" not in str(status).partition("The reading")[2]
    assert "100%</td>" not in status._repr_html_()
    assert not review.can_stop(1)
    assert not review.can_stop(1, method="estimate")
    check(review.suggest(1))
    assert review.status().recall_interval == (1, 1)
    assert review.can_stop(1)


def test_no_lift_is_reported_from_one_known_positive():
    X, y, _ = normal_scores()
    status = Review(FirstColumn(), X, y * (y.cumsum() == 1)).status()
    assert "with 1 known positive. No row has been read yet." in str(status)
