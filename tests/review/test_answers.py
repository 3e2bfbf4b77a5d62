import io
import pickle

import numpy as np
import pandas as pd
import pytest

from skpuot import PartialWPU, Review
from skpuot.datasets import make_pu_blobs
from tests.compatibility.record import manual_examples

NAMES = {
    "text": pd.Index(list("abcdefgh")),
    "shuffled numbers": pd.Index([7, 3, 50, 0, 1, -4, 2, 6]),
    "dates": pd.date_range("2025-01-01", periods=8),
    "pairs": pd.MultiIndex.from_product([["x", "y"], range(4)]),
    "categories": pd.CategoricalIndex(list("hgfedcba")),
    "mixed": pd.Index([1, "1", 2.5, "b", 0, "c", 9, 8]),
}


def small_review(names=NAMES["text"]):
    X = pd.DataFrame({"x": [0, 0.2, 0.1, 0.35, 3, 4, 5, 6]}, index=names)
    return Review(PartialWPU(prior=1 / 3, guide=None), X, [1, 1, 0, 0, 0, 0, 0, 0])


@pytest.mark.parametrize(
    "labels",
    [
        [True, False, None],
        [np.True_, np.False_, np.nan],
        [1, 0, ""],
        [1.0, 0.0, np.nan],
        ["YES", " no ", " "],
        ["True", "FALSE", pd.NA],
        ["y", "N", pd.NaT],
        ["1", "0.0", None],
        ["include", "Excluded", None],
        ["Included", "exclude", None],
        ["relevant", "irrelevant", None],
        ["Positive", "negative", None],
        pd.array([True, False, None], dtype="boolean"),
        pd.array([1, 0, None], dtype="Int64"),
        pd.Categorical(["yes", "no", None]),
    ],
)
@pytest.mark.parametrize("form", [pd.Series, lambda v, k: dict(zip(k, v, strict=True))])
def test_spellings(labels, form):
    review = small_review()
    review.record(form(labels, list("cde")))
    assert review.labels_.to_dict() == {"c": True, "d": False}


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"c": 1, "zz": 0}, "no row named 'zz'"),
        ({"c": 1, 3: 0}, "no row named 3. Its rows have names like 'a', 'b'"),
        ({"c": 1, None: 0}, "no row named (None|nan)"),
        ({"c": 1, "d": "later"}, "'later' for row 'd'"),
        ({"c": 1, "d": 0.7}, "0.7 for row 'd'"),
        ({"c": 1, "d": -1}, "-1 for row 'd'"),
        ({"c": 1, "d": [1, 0]}, r"\[1, 0\] for row 'd'"),
        (dict.fromkeys("bcdefgh", "x"), "for row 'f' and 2 more"),
        (pd.Series([1, 1, 0], list("cdd")), "both true and false: 'd'"),
        ({"c": 1, "a": 0}, "known positives.*'a'"),
    ],
)
def test_a_refused_record_changes_nothing(labels, message):
    review = small_review()
    review.suggest(2)
    before = pickle.dumps(review)
    with pytest.raises(ValueError, match=message):
        review.record(labels)
    assert pickle.dumps(review) == before


@pytest.mark.parametrize("labels", [[1, 0], np.ones(8), pd.DataFrame({"ok": [1]})])
def test_labels_must_name_their_rows(labels):
    with pytest.raises(TypeError, match="Series or a dict"):
        small_review().record(labels)


def test_a_later_answer_replaces_an_earlier_one_but_a_blank_does_not():
    review = small_review()
    review.record({"c": "yes", "d": "yes", "a": "yes"})
    review.record({"c": "no", "d": ""})
    review.record({})
    assert review.labels_.to_dict() == {"c": False, "d": True}


@pytest.mark.parametrize("names", NAMES.values(), ids=NAMES)
def test_rows_go_by_any_index(names):
    review = small_review(names)
    shortlist = review.shortlist(2)
    assert list(shortlist.index) == list(review.suggest(2)) == list(names[2:4])
    assert set(shortlist["matched_positive"]) == set(names[:2])
    review.record(pd.Series([False, True], shortlist.index))
    assert review.labels_.to_dict() == {names[2]: False, names[3]: True}
    assert review.estimate(shortlist).count == 1


@pytest.mark.parametrize("kind", ["text", "shuffled numbers", "dates"])
def test_round_trip_through_a_sheet_with_empty_lines(kind):
    names = NAMES[kind]
    review = small_review(names)
    sheet = review.shortlist(3).assign(ok=["Yes", None, "no"]).to_csv() + ",,,\n,,,\n"
    review.record(pd.read_csv(io.StringIO(sheet), index_col=0)["ok"])
    assert review.labels_.to_dict() == {names[2]: True, names[4]: False}


@pytest.mark.parametrize(
    ("names", "row"),
    [
        (range(10, 18), "13"),
        (range(10, 18), " 13 "),
        (list("56789012"), 8),
        (list("56789012"), 8.0),
        (list("abcdefgh"), "d "),
        (NAMES["dates"], "2025-01-04"),
        (NAMES["dates"], "2025-01-04 00:00:00"),
        (NAMES["dates"].date, "2025-01-04"),
        (NAMES["dates"].to_period(), "2025-01-04"),
        (NAMES["pairs"], ("x", "3")),
    ],
)
def test_a_name_may_come_back_as_another_type(names, row):
    review = small_review(names)
    review.record({row: True})
    assert list(review.labels_.index) == [names[3]]


@pytest.mark.parametrize(
    ("names", "row"),
    [
        (NAMES["dates"], "01/04/2025"),
        (2**60 + 256 * np.arange(8), float(2**60 + 768)),
        ([f"00{i}" for i in range(8)], 3),
        (["a", "b", "c", "d ", " d", "e", "f", "g"], "d"),
    ],
)
def test_a_name_is_never_guessed(names, row):
    with pytest.raises(ValueError, match="no row named"):
        small_review(names).record({row: True})


@pytest.mark.parametrize("pair", [("11.1", "11.10"), ("7", "007"), ("1000", "1e3")])
def test_numbers_that_stand_for_several_names_are_refused(pair):
    review = small_review(["1.5", "2.5", *pair, "3.5", "4.5", "5.5", "6.5"])
    sheet = review.shortlist(2).assign(ok=[None, "yes"])[1:].to_csv()
    with pytest.raises(ValueError, match=f"apart: '{pair[0]}', '{pair[1]}'.*dtype=str"):
        review.record(pd.read_csv(io.StringIO(sheet), index_col=0)["ok"])
    as_text = pd.read_csv(io.StringIO(sheet), dtype=str)
    review.record(as_text.set_index(as_text.columns[0])["ok"])
    review.record({3.5: "no"})
    assert review.labels_.to_dict() == {pair[1]: True, "3.5": False}


def test_the_tutorials_sheet_holds_no_formula_and_comes_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["@a", "b", "=1+1", "-2", "+x", "'=1", "g", "h"]
    review = small_review(names)
    code = manual_examples()["tutorial"]
    saving = code[code.index("def as_text") : code.index("# Somebody")]
    exec(saving, {"top": review.shortlist(4, reasons=1)})
    sheet = pd.read_csv("calls.csv", dtype=str)
    assert not sheet.stack().dropna().str.match("[-=+@]").any()
    review.record(dict.fromkeys(sheet.iloc[:, 0], "no"))
    assert list(review.labels_.index) == names[2:6]


@pytest.mark.parametrize("n_answered", [40, 2000, 3000])
@pytest.mark.parametrize(
    "tidy",
    [
        lambda sheet: sheet["ok"],
        lambda sheet: sheet["ok"].dropna(),
        lambda sheet: sheet.sort_values("ok")["ok"],
        lambda sheet: sheet["ok"][lambda ok: ok == 1],
    ],
)
def test_a_whole_shortlist_without_its_names_is_refused(n_answered, tidy):
    X, y, truth = make_pu_blobs(100, 3000, prior=0.1, separation=4, random_state=0)
    X, y, truth = (part[np.argsort(y, kind="stable")] for part in (X, y, truth))
    review = Review(PartialWPU(0.1, guide=None), X, y)
    listed = review.shortlist()
    answers = pd.Series(truth)[listed.index[:n_answered]]
    sheet = listed.assign(ok=answers).to_csv()
    with pytest.raises(ValueError, match="counts lines from 0"):
        review.record(tidy(pd.read_csv(io.StringIO(sheet))))
    assert review.labels_.empty
    review.record(pd.read_csv(io.StringIO(sheet), index_col=0)["ok"])
    assert review.labels_.to_dict() == answers.to_dict()


@pytest.mark.parametrize("ending", ["", ",,,\n"])
def test_a_sheet_read_without_its_names_is_refused(ending):
    X = np.array([9, 8, 7, 0.1, 0.2, 0.3, 0, 0.15])[:, None]
    review = Review(PartialWPU(prior=0.5, guide=None), X, np.arange(8) > 5)
    sheet = review.shortlist(3).assign(ok="yes").to_csv() + ending
    labels = pd.read_csv(io.StringIO(sheet))["ok"]
    with pytest.raises(ValueError, match=r"counts lines from 0.*index_col=0"):
        review.record(labels)
    review.record(labels.to_dict())
    assert set(review.labels_.index) == {0, 1, 2}
    review.record(pd.Series([0, 0, 0, 1, 1, 1, 1, 1]))
    assert list(review.labels_.sort_index()) == [False] * 3 + [True] * 3


@pytest.mark.parametrize(
    ("names", "message"),
    [(list("abcdefga"), "repeats 'a'"), ([*range(7), np.nan], "missing values")],
)
def test_an_index_must_tell_rows_apart(names, message):
    with pytest.raises(ValueError, match=f"{message}.*reset_index"):
        small_review(names)


def test_forms_of_a_set_of_rows():
    review = small_review()
    review.record({"c": 1, "d": 0, "e": 1, "f": 1})
    mask = np.isin(NAMES["text"], list("acde"))
    series = pd.Series(mask, NAMES["text"])
    forms = [list("acdee"), set("acde"), mask, list(mask), series[::-1]]
    for rows in [*forms, series[series].to_frame(), pd.Series(list("acde"))]:
        estimate = review.estimate(rows)
        assert (estimate.count, estimate.low, estimate.high, estimate.found) == (3,) * 4
    assert review.estimate([]).high == 0
    with pytest.raises(ValueError, match="each of X's 8 rows; got 6"):
        review.estimate(mask[2:])
    with pytest.raises(TypeError, match="list of rows"):
        review.estimate("cd")
