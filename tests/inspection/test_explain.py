import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from skpuot import PartialGWPU, PartialWPU, Review, explain, make_pu_pipeline

Y = (np.arange(400) < 40).astype(int)


def table(n_rows, n_positive, seed):
    """A positive has a high number in column a or b, in turn."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 6)), columns=list("abcdef"))
    cause = np.where(np.arange(n_rows) < n_positive, np.arange(n_rows) % 2, -1)
    return X.assign(a=X["a"] + 7 * (cause == 0), b=X["b"] + 7 * (cause == 1))


def with_text(X):
    plans = np.resize(["free", "gold", "free"], len(X))
    notes = np.where(X["a"] > 4, "please send the refund", "please send the bill")
    return X.assign(plan=plans, notes=notes)


X, NEW = table(400, 76, 0), table(30, 20, 1).set_axis(range(500, 530))


def named(reasons):
    return reasons["reason_1"].str.extract(r"^(\w+)")[0].tolist()


@pytest.fixture(scope="module")
def pipeline():
    return make_pu_pipeline(0.1, guide=None).fit(with_text(X), Y)


@pytest.mark.parametrize("y", [Y, None], ids=["with y", "without"])
@pytest.mark.parametrize(
    "model",
    [
        PartialWPU(0.1, guide=None),
        PartialWPU(0.1, guide="auto", random_state=0),
        PartialGWPU(0.1, n_init=1, random_state=0),
        GridSearchCV(PartialWPU(guide=None), {"prior": [0.1]}, cv=2),
    ],
    ids=["plain", "guided", "GW", "search"],
)
def test_the_cause_of_a_new_row_is_named_first(model, y):
    reasons = explain(model.fit(X, Y), NEW, X, y, reasons=2)
    assert list(reasons) == ["reason_1", "reason_2"]
    assert reasons.index.equals(NEW.index)
    assert np.mean(np.array(named(reasons)[:20]) == ["a", "b"] * 10) >= 0.9


def test_a_label_that_sorts_first():
    words = np.where(Y, "positive", "unlabeled")
    expected = explain(PartialWPU(0.1, guide=None).fit(X, Y), NEW, X, Y)
    assert_frame_equal(
        explain(PartialWPU(0.1, guide=None).fit(X, words), NEW, X, words), expected
    )


def test_a_row_has_the_same_reasons_alone_and_in_any_batch(pipeline):
    rows, known = with_text(NEW), with_text(X)
    expected = explain(pipeline, rows, known, Y)
    assert named(expected)[:2] == ["a", "b"]
    for places in [0], [25], [7, 3, 29]:
        found = explain(pipeline, rows.iloc[places], known, Y)
        assert_frame_equal(found, expected.iloc[places])


def test_a_word_of_a_new_text():
    words = [a + b + "o" for a in "bcdfghjklm" for b in "aeiou"]
    rows = np.random.default_rng(0).choice(words, (400, 6))
    texts = [" ".join(row) + " refund" * (k < 76) for k, row in enumerate(rows)]
    model = make_pu_pipeline(0.1, random_state=0).fit(texts, Y)
    reasons = explain(model, ["Bao, unseen words and a Refund!"], texts, Y)
    assert reasons["reason_1"].item() == 'text has "refund"'


def test_the_reasons_are_those_of_a_shortlist():
    review = Review(PartialWPU(0.1, guide=None), X, Y)
    listed = review.shortlist(10, reasons=3).filter(like="reason")
    assert_frame_equal(explain(review.model_, X.loc[listed.index], X, Y), listed)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("form", "form_of_x"),
    [
        (lambda X: X.iloc[:, ::-1], pd.DataFrame),
        (lambda X: X.astype({"plan": "category"}), pd.DataFrame),
        (lambda X: X.to_dict("records"), pd.DataFrame),
        (lambda X: X.to_dict("list"), pd.DataFrame),
        (lambda X: pl.DataFrame(X.to_dict("list")), pd.DataFrame),
        (pd.DataFrame, lambda X: X.to_dict("records")),
        (pd.DataFrame, lambda X: pl.DataFrame(X.to_dict("list"))),
    ],
)
def test_rows_and_x_may_have_different_forms(pipeline, form, form_of_x):
    rows, known = with_text(NEW[:4]).reset_index(drop=True), with_text(X)
    found = explain(pipeline, form(rows), form_of_x(known), Y)
    assert_frame_equal(found, explain(pipeline, rows, known, Y))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix])
def test_arrays(form):
    model = PartialWPU(0.1, guide=None).fit(form(X.to_numpy()), Y)
    reasons = explain(model, form(NEW[:2].to_numpy()), form(X.to_numpy()), Y)
    assert named(reasons) == ["x0", "x1"]


def test_one_row_with_gaps_and_a_cell_that_does_not_fit(pipeline):
    row = {"b": 8, "c": "ask Jo", "plan": "unseen"}
    reasons = explain(pipeline, row, with_text(X), Y)
    assert reasons["reason_1"].item().startswith("b = 8 (usually ")


def test_an_embedding_is_one_short_reason():
    rows = np.random.default_rng(0).normal(size=(400, 20))
    rows[:76, 5:] += 2
    frame = pd.DataFrame({"vector": list(rows), "idle": X["c"]})
    model = make_pu_pipeline(0.1, guide=None).fit(frame, Y)
    reasons = explain(model, frame[50:70], frame, Y)["reason_1"]
    assert reasons.str.fullmatch(r"vector = \[.{5,60}, \.\.\.\]\)").mean() >= 0.9


def test_no_rows(pipeline):
    assert explain(pipeline, with_text(NEW)[:0], with_text(X), Y).shape == (0, 3)


def test_what_is_refused():
    model = PartialWPU(0.1, guide=None).fit(X, Y)
    with pytest.raises(ValueError, match=r"differ in \['a', 'z'\]"):
        explain(model, NEW.rename(columns={"a": "z"}), X, Y)
    with pytest.raises(ValueError, match="rows themselves"):
        explain(model, [3, 5], X, Y)
    with pytest.raises(ValueError, match="the model's labels are"):
        explain(model, NEW, X, np.where(Y, "yes", "no"))
    with pytest.raises(ValueError, match="no unlabeled row"):
        explain(model, NEW, X[:40], Y[:40])
    with pytest.raises(ValueError, match="reasons"):
        explain(model, NEW, X, Y, reasons=0)
    with pytest.raises(NotFittedError):
        explain(PartialWPU(0.1, guide=None), NEW, X, Y)
    with pytest.raises(TypeError, match="got LogisticRegression"):
        explain(LogisticRegression().fit(X, Y), NEW, X, Y)
