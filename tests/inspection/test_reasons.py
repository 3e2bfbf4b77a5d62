from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from skpuot import PartialWPU, Review, make_pu_pipeline

N = 640
Y = (np.arange(N) < 40).astype(int)
IS_POSITIVE = np.arange(N) < 100


def noise(n_columns=8):
    values = np.random.default_rng(0).normal(size=(N, n_columns))
    return pd.DataFrame(values, columns=[f"c{j}" for j in range(n_columns)])


def first_reasons(model, X):
    """The first reason of each positive among the best rows."""
    reasons = Review(model, X, Y).shortlist(40, reasons=1)["reason_1"]
    reasons = reasons[IS_POSITIVE[reasons.index]]
    assert len(reasons) >= 25
    return reasons


def share(reasons, pattern):
    return reasons.str.fullmatch(pattern).mean()


def with_calls(X):
    return X.assign(calls=np.where(IS_POSITIVE, 7, np.arange(N) % 3))


@pytest.mark.parametrize(
    "model",
    [
        PartialWPU(0.1, guide=None),
        make_pu_pipeline(0.1),
        make_pipeline(StandardScaler(), PCA(), PartialWPU(0.1, guide=None)),
        make_pipeline(
            StandardScaler(), make_pipeline(PCA(), PartialWPU(0.1, guide=None))
        ),
    ],
)
def test_the_telling_column_is_quoted_as_the_user_gave_it(model):
    reasons = first_reasons(model, with_calls(noise(12)))
    assert share(reasons, r"calls = 7 \(usually 1\)") >= 0.95


@pytest.mark.parametrize(
    ("form", "name"),
    [
        (pd.DataFrame.to_numpy, "x8"),
        (lambda X: X.to_numpy().tolist(), "x8"),
        (lambda X: sparse.coo_matrix(X.to_numpy()), "x8"),
        (lambda X: X.set_axis(range(9), axis=1), "x8"),
        (lambda X: pl.DataFrame(X.to_dict("list")), "calls"),
        (lambda X: pa.table(X.to_dict("list")), "calls"),
        (lambda X: X.to_dict("list"), "calls"),
        (lambda X: X.to_records(index=False), "calls"),
        (lambda X: X.rename(columns={"calls": "=1+1"}), r"'=1\+1'"),
    ],
)
def test_forms_of_x(form, name):
    reasons = first_reasons(PartialWPU(0.1, guide=None), form(with_calls(noise())))
    assert share(reasons, rf"{name} = 7 \(usually 1\)") == 1


@pytest.mark.parametrize(
    ("positive", "others", "pattern"),
    [
        ("gold", ["free", "free", "basic"], r"key = gold \(usually free\)"),
        (np.nan, [1.5, 2.5, 3.5], r"key is missing \(usually 2.5\)"),
        (True, [False], r"key = True \(usually False\)"),
        ("$1,200", ["$5", "$10", "$15"], r"key = \$1,200 \(usually \$10\)"),
        (1234567.5, [np.nan, np.nan, 3], r"key = 1234567.50 \(usually missing\)"),
        (0, [-9, 9], "key = 0"),
        (
            pd.Timestamp("2019-03-04"),
            pd.to_datetime(["2024-03-04"]),
            r"key = 2019-03-04 \(usually 2024-03-04\)",
        ),
        (
            "Please send the Refund today",
            ["Please send the bill today", "Thanks for the help today"],
            'key has "refund"',
        ),
    ],
)
def test_kinds_of_cell(positive, others, pattern):
    cells = [positive if IS_POSITIVE[i] else others[i % len(others)] for i in range(N)]
    X = noise(4).assign(key=cells, region=np.resize(list("nsewc"), N))
    assert share(first_reasons(make_pu_pipeline(0.1), X), pattern) >= 0.9


def test_a_step_gets_the_kind_of_table_that_it_was_fitted_on():
    X = with_calls(noise(2)).assign(gaps=np.where(np.arange(N) % 5, 1, np.nan))
    records = [row.dropna().to_dict() for _, row in X.iterrows()]
    frame = pl.DataFrame(X.to_dict("list")).fill_nan(None).cast({"gaps": pl.Int32})
    fill = FunctionTransformer(lambda frame: frame.fill_null(0))
    for step, table in (DictVectorizer(), records), (fill, frame):
        reasons = first_reasons(make_pipeline(step, PartialWPU(0.1, guide=None)), table)
        assert share(reasons, r"calls = 7 \(usually 1\)") == 1


def records(edit=lambda number, row: row):
    rows = with_calls(noise(1)).astype({"calls": int}).to_dict("records")
    return [edit(number, row) for number, row in enumerate(rows)]


@pytest.mark.parametrize(
    "edit",
    [
        lambda number, row: row | ({f"rare{number}": 1} if number % 99 == 98 else {}),
        lambda number, row: dict(reversed(row.items())) if number else row,
        lambda _, row: row | {"empty": None},
    ],
    ids=["rare keys", "keys in another order", "a key without values"],
)
def test_records_need_not_be_alike(edit):
    X, model = records(edit), make_pu_pipeline(0.1, guide=None)
    assert share(first_reasons(model, X), r"calls = 7 \(usually 1\)") == 1
    scores = model.fit(X, Y).decision_function(X)
    assert model.decision_function(X[5:7]) == pytest.approx(scores[5:7])
    with pytest.raises(ValueError, match="cals"):
        model.predict([{"cals": 7}])


def strict(read):
    """A step that reads each row just as it was given."""
    return FunctionTransformer(lambda rows: np.array([read(r) for r in rows], float))


Call = namedtuple("Call", ["c0", "calls"])
PAIRS = [[row["calls"], None if row["c0"] > 0 else "a"] for row in records()]


@pytest.mark.parametrize(
    ("step", "X", "name"),
    [
        (DictVectorizer(), pd.Series(records()), "calls"),
        (DictVectorizer(), np.array(records()), "calls"),
        (DictVectorizer(), records(lambda _, r: dict(enumerate(r.values()))), "x1"),
        (
            strict(lambda row: [range(9)[row["calls"]], row["note"] is None]),
            records(lambda number, row: row | {"note": None if number % 2 else 1}),
            "calls",
        ),
        (strict(lambda r: [r.c0, r.calls]), records(lambda _, r: Call(**r)), "calls"),
        (strict(lambda r: r[["calls"]]), records(lambda _, r: pd.Series(r)), "calls"),
        (OneHotEncoder(), PAIRS, "x0"),
        (OneHotEncoder(), np.array(PAIRS, object), "x0"),
        (OneHotEncoder(), pd.DataFrame(PAIRS, dtype=object), "x0"),
    ],
)
def test_an_altered_row_keeps_its_type_keys_and_gaps(step, X, name):
    # At a higher prior, the other column would tie with this one.
    reasons = first_reasons(make_pipeline(step, PartialWPU(0.05, guide=None)), X)
    assert share(reasons, rf"{name} = 7 \(usually 1\)") == 1


def test_each_row_has_its_own_reason():
    X, column = noise(20), np.arange(N) % 2 * 11
    X += 7 * (IS_POSITIVE[:, None] & (np.arange(20) == column[:, None]))
    reasons = first_reasons(PartialWPU(0.1, guide="auto"), X)
    named = reasons.str.extract(r"c(\d+) ")[0].astype(int)
    assert np.mean(named == column[reasons.index]) >= 0.9


def test_a_cell_that_changes_nothing_is_no_reason():
    # A training row keeps its held-out score, which any altered copy would lose.
    X = with_calls(noise(2)).assign(tiny=1e-3 * IS_POSITIVE)
    blur = FunctionTransformer(
        lambda X: X[["c0", "c1", "calls"]].add(X["tiny"], axis=0)
    )
    model = make_pipeline(blur, PartialWPU(0.1, guide="auto"))
    reasons = Review(model, X, Y).shortlist(50, reasons=4).filter(like="reason")
    assert not reasons.stack().str.startswith("tiny").any()


def test_a_column_that_the_pipeline_drops_is_no_reason():
    X = noise(2).assign(leak=IS_POSITIVE * 9, plan=np.where(IS_POSITIVE, "a", "b"))
    columns = make_column_transformer(
        (OneHotEncoder(), ["plan"]), (StandardScaler(), ["c0"])
    )
    review = Review(make_pipeline(columns, PartialWPU(0.1, guide=None)), X, Y)
    reasons = review.shortlist(30, reasons=4)
    assert share(reasons["reason_1"], r"plan = a \(usually b\)") >= 0.9
    assert (reasons[["reason_3", "reason_4"]] == "").all(axis=None)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_words_through_a_vectorizer(form):
    rng = np.random.default_rng(0)
    words = [a + b + "o" for a in "bcdfghjklm" for b in "aeiou"]
    texts = [" ".join(rng.choice(words, 8)) + " Aspirin," * int(p) for p in IS_POSITIVE]
    model = make_pipeline(TfidfVectorizer(), PartialWPU(0.1, guide="auto"))
    assert share(first_reasons(model, form(texts)), 'text has "aspirin"') >= 0.9


def test_rare_entries_of_a_sparse_matrix():
    X = np.random.default_rng(0).random((N, 60)) < 0.03
    X = X * 1 + 3 * np.outer(IS_POSITIVE & ~X[:, 17], np.arange(60) == 17)
    reasons = first_reasons(PartialWPU(0.1, guide=None), sparse.csr_array(X))
    assert share(reasons, r"x17 = 3 \(usually 0\)") >= 0.9


def test_distances_have_no_columns():
    X = cdist(noise(), noise())
    review = Review(PartialWPU(0.1, metric="precomputed", guide=None), X, Y)
    with pytest.raises(ValueError, match="no columns to give reasons"):
        review.shortlist(3, reasons=1)
    assert review.shortlist()["matched_positive"].between(0, 39).all()
