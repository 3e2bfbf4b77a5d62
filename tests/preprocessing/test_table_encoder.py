import io
import pickle
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from skpuot import TableEncoder
from skpuot.datasets import make_pu_table

pytestmark = pytest.mark.filterwarnings("error")
N = 400
rng = np.random.default_rng(0)
AMOUNTS = pd.Series(rng.normal(0, 3000, N).round(2)).mask(rng.random(N) < 0.1)
FLAGS = pd.Series(rng.integers(2, size=N), dtype=float).mask(rng.random(N) < 0.1)
DAYS = pd.Series(
    pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=N), "D")
)
DAYS = DAYS.mask(rng.random(N) < 0.1)
TIMES = DAYS + pd.to_timedelta(rng.integers(1440, size=N), "min")


def encode(values, name="x"):
    return TableEncoder().fit_transform(pd.DataFrame({name: values}))


def written(values, write, gap=None):
    return pd.Series([gap if pd.isna(v) else write(v) for v in values], dtype=object)


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def in_tokyo(times):
    return times.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")


SPELLINGS = {
    "nullable": (AMOUNTS, AMOUNTS.astype("Float64")),
    "arrow": (AMOUNTS, AMOUNTS.astype("double[pyarrow]")),
    "objects": (AMOUNTS, written(AMOUNTS, float, pd.NA)),
    "decimals": (AMOUNTS, written(AMOUNTS, lambda v: Decimal(str(v)))),
    "text": (AMOUNTS, written(AMOUNTS, " {} ".format, "n/a")),
    "money": (AMOUNTS, written(AMOUNTS, "${:,.2f}".format, "unknown")),
    "currency code": (AMOUNTS, written(AMOUNTS, "EUR {:.2f}".format)),
    "reais": (AMOUNTS, written(AMOUNTS, lambda v: f"R$ {german(v)}")),
    "percent": (AMOUNTS, written(AMOUNTS, "{}%".format, "?")),
    "decimal comma": (AMOUNTS, written(AMOUNTS, german, "")),
    "with a unit": (AMOUNTS, written(AMOUNTS, "{} kg".format)),
    "spaces": (AMOUNTS, written(AMOUNTS, lambda v: german(v).replace(".", "\xa0"))),
    "Swiss": (AMOUNTS, written(AMOUNTS, lambda v: f"CHF {v:_}".replace("_", "'"))),
    "euros last": (AMOUNTS, written(AMOUNTS, lambda v: f"{german(v)} €")),
    "brackets": (AMOUNTS, written(AMOUNTS, lambda v: f"(${-v})" if v < 0 else v)),
    "thousands": (AMOUNTS, written(AMOUNTS, lambda v: f"{v / 1e3}k" if v > 1e3 else v)),
    "exponents": (AMOUNTS, written(AMOUNTS, lambda v: f"{v:.6E}".replace(".", ","))),
    "minus last": (AMOUNTS, written(AMOUNTS, lambda v: f"{abs(v)}{'-' * (v < 0)}")),
    "tiny unit": (AMOUNTS, AMOUNTS * 1e-200),
    "huge unit": (AMOUNTS, AMOUNTS * 1e200),
    "booleans": (FLAGS, FLAGS.astype("boolean")),
    "boolean objects": (FLAGS, written(FLAGS, bool)),
    "yes and no": (FLAGS, written(FLAGS, lambda v: "Yes " if v else "NO")),
    "German flags": (FLAGS, written(FLAGS, lambda v: "WAHR" if v else "FALSCH")),
    "date objects": (DAYS, written(DAYS, pd.Timestamp.date)),
    "arrow dates": (DAYS, DAYS.astype(pd.ArrowDtype(pa.date32()))),
    "ISO": (DAYS, DAYS.dt.strftime("%Y-%m-%d")),
    "day first": (DAYS, DAYS.dt.strftime("%d/%m/%Y")),
    "short years": (DAYS, DAYS.dt.strftime("%d.%m.%y")),
    "month names": (DAYS, DAYS.dt.strftime("%b %d, %Y")),
    "long": (DAYS, DAYS.dt.strftime("%A, %B %dth, %Y")),
    "short month": (DAYS, DAYS.dt.strftime("%d-%b-%y")),
    "packed": (DAYS, DAYS.dt.strftime("%d%b%Y").str.upper()),
    "short American": (DAYS, written(DAYS, lambda d: f"{d.month}/{d.day}/{d:%y}")),
    "year first": (TIMES, TIMES.dt.strftime("%Y/%m/%d %H:%M")),
    "dots": (TIMES, TIMES.dt.strftime("%d.%m.%Y, %H:%M:%S")),
    "mail": (TIMES, in_tokyo(TIMES).dt.strftime("%a, %d %b %Y %H:%M:%S %z")),
    "ctime": (TIMES, written(TIMES, pd.Timestamp.ctime)),
    "month and year": (DAYS.dt.to_period("M").dt.start_time, DAYS.dt.strftime("%B %Y")),
    "month first": (TIMES, TIMES.dt.strftime("%m/%d/%Y %I:%M %p")),
    "months": (DAYS.dt.to_period("M").dt.start_time, DAYS.dt.strftime("%m/%Y")),
    "quarters": (DAYS.dt.to_period("Q").dt.start_time, DAYS.dt.to_period("Q")),
    "time zone": (TIMES, in_tokyo(TIMES)),
    "offsets": (TIMES, written(in_tokyo(TIMES), pd.Timestamp.isoformat)),
    "durations": ((TIMES - DAYS).dt.total_seconds(), TIMES - DAYS),
    "clock times": (TIMES - DAYS, written(TIMES, pd.Timestamp.time)),
}


@pytest.mark.parametrize(("clean", "raw"), SPELLINGS.values(), ids=SPELLINGS)
def test_storage_and_spelling_change_nothing(clean, raw):
    expected = encode(clean)
    assert expected.columns[0] == "x"
    assert_frame_equal(encode(raw), expected, atol=1e-5)
    encoder = TableEncoder().fit(pd.DataFrame({"x": raw}))
    for row in (0, int(clean.isna().argmax())):
        alone = encoder.transform(pd.DataFrame({"x": raw}).iloc[[row]])
        assert_frame_equal(alone, expected.iloc[[row]], atol=1e-5)


def test_numbers_are_standardised_around_the_median_and_gaps_are_marked():
    encoded = encode(AMOUNTS)
    expected = ((AMOUNTS - AMOUNTS.median()) / AMOUNTS.std()).fillna(0)
    assert_allclose(encoded["x"], expected, atol=0.1, rtol=0.05)
    assert_array_equal(encoded["x is missing"], AMOUNTS.isna())


def test_far_values_keep_their_order_and_leave_the_others_alone():
    far = encode([*AMOUNTS, -np.inf, 1e16, 1e300])["x"].to_numpy()
    assert_allclose(far[:N], encode(AMOUNTS)["x"], atol=0.1, rtol=0.05)
    assert -np.inf < far[N] < far[:N].min() < far[:N].max() < far[-2] < far[-1] < 1e3


def test_a_common_stand_in_does_not_flatten_the_real_values():
    assert encode([*AMOUNTS, *[-1e9] * 30])["x"][:N].std() > 0.2


def test_a_date_gives_the_parts_that_vary():
    encoded = encode(DAYS.dropna())
    assert list(encoded) == ["x", "x (month)", "x (weekday)"]
    weekdays = DAYS.dropna().dt.day_of_week
    assert np.corrcoef(encoded["x (weekday)"], weekdays)[0, 1] == pytest.approx(1)
    assert "x (hour)" in encode(TIMES)


def test_one_word_among_numbers_stands_for_a_gap():
    X = pd.DataFrame({"x": [*AMOUNTS, *["ask Jo"] * 200]})
    encoder = TableEncoder().fit(X)
    assert_array_equal(encoder.transform(X[N:]), encode([*AMOUNTS, *[None] * 200])[N:])


def test_levels_ignore_case_blanks_and_type():
    cells = ["gold", "gold", " GOLD. ", "Café", "Cafe\u0301", 7, "07", 7.0, None, ""]
    encoder = TableEncoder().fit(pd.DataFrame({"x": cells}))
    counts = encoder.transform(pd.DataFrame({"x": cells})).sum().to_dict()
    assert counts == {"x is missing": 2, "x = 7": 3, "x = Café": 2, "x = gold": 3}
    assert not encoder.transform(pd.DataFrame({"x": ["unseen"]})).any(axis=None)
    assert encoder.transform(pd.DataFrame({"x": [7.0]}))["x = 7"].item() == 1
    assert encoder.transform(pd.DataFrame({"x": [np.nan]}))["x is missing"].item() == 1


@pytest.mark.parametrize(
    "make",
    [
        lambda rows: pd.DataFrame({"x": [*rows, None]}),
        lambda rows: pd.DataFrame({"x": [*map(str, rows.tolist()), None]}),
        lambda rows: pl.DataFrame({"x": [*rows.tolist(), None]}),
        lambda rows: pl.DataFrame({"x": rows}).extend(
            pl.DataFrame({"x": rows}).clear(1)
        ),
        lambda rows: pa.table({"x": [*rows, None]}),
        lambda rows: pa.table({"x": [*rows.tolist(), None]}).to_pandas(
            types_mapper=pd.ArrowDtype
        ),
    ],
)
def test_embeddings_keep_their_geometry(make):
    rows = rng.normal(5, np.arange(1, 601), (30, 600))
    encoder = TableEncoder()
    encoded = encoder.fit_transform(make(rows))
    expected = (rows - rows.mean(axis=0)) / rows.var(axis=0).sum() ** 0.5
    assert_allclose(encoded, [*expected, np.zeros(600)], atol=1e-6)
    assert (encoder.column_kinds_, encoded.columns[1]) == ({"x": "vector"}, "x (1)")
    assert not encoder.transform(make(rows[:2, :5])).any(axis=None)
    with pytest.raises(ValueError, match="'x' was read as vectors"):
        encoder.transform(make(rows[:, :5]))


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X,
        lambda X: pl.DataFrame(X.to_dict("list")),
        lambda X: pa.table(X.to_dict("list")),
        lambda X: X.to_dict("list"),
        lambda X: X.to_records(index=False),
    ],
)
def test_columns_are_read_by_name(convert):
    X = pd.DataFrame(rng.random((30, 2)), columns=["a", "b"])
    encoder = TableEncoder().fit(convert(X))
    assert_frame_equal(encoder.transform(X), TableEncoder().fit_transform(X))
    assert_frame_equal(encoder.transform(convert(X[["b", "a"]])), encoder.transform(X))
    with pytest.raises(ValueError, match=r"lacks the columns \['b'\]"):
        encoder.transform(convert(X[["a"]]))


def test_records_are_read_by_their_keys():
    X = pd.DataFrame(rng.random((30, 2)), columns=["a", "b"])
    encoder = TableEncoder().fit(X.to_dict("records"))
    expected = TableEncoder().fit_transform(X)
    assert_frame_equal(encoder.transform(X), expected)
    assert_frame_equal(encoder.transform(X[["b", "a"]].to_dict("records")), expected)
    gap = encoder.transform([{"a": None, "b": 0.5}])
    assert_frame_equal(encoder.transform([{"b": 0.5, "request": 7}]), gap)
    assert_frame_equal(encoder.transform(X.iloc[0, ::-1].to_dict()), expected[:1])
    with pytest.raises(ValueError, match=r"key 'b'.*spelled 'B'"):
        encoder.transform([{"a": 0.5, "B": 0.5}])


def test_sparse_input_stays_sparse_and_its_gaps_are_zeros():
    X = np.array([[0, 2], [np.nan, 0], [3, 0]])
    for rows in sparse.lil_array(X), pd.DataFrame(X).astype(pd.SparseDtype(float, 0)):
        assert_array_equal(
            TableEncoder().fit_transform(rows).toarray(), np.nan_to_num(X)
        )


def kind_of(values, name="x"):
    X = pd.DataFrame({name: values, "other": rng.random(len(values))})
    return TableEncoder().fit(X).column_kinds_[name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", np.arange(N)),
        ("x", rng.permutation(N) + 1e9),
        ("x", np.arange(N) + 2**62),
        ("x", rng.choice(4 * N, N, replace=False)),
        ("Unnamed: 0", np.sort(rng.choice(10**8, N))),
        ("doi", [f"10.1016/j.x.{k}.5" for k in range(N)]),
        ("Phone", [f"(555) {k % 7} {k}" for k in range(N)]),
        ("InvoiceNo", [f"{'C' * (k % 9 == 0)}{500_000 + k}" for k in range(N)]),
        ("x", np.arange(N).astype(str)),
        ("x", pd.Series(range(N), dtype="Int64").mask(AMOUNTS.isna())),
        ("x", pd.Categorical(range(N))),
        ("x", [f"{k:06}" for k in range(N)]),
        ("x", [f"Customer {k}" for k in range(N)]),
        ("x", [uuid.UUID(bytes=rng.bytes(16)) for _ in range(N)]),
        ("x", [f"user{k}@example.org" for k in range(N)]),
        ("accountNumber", rng.choice(10**8, N)),
        ("x", [f"C{k // 3}" for k in range(N)]),
        ("Customer ID", rng.permutation(N) // 3),
    ],
)
def test_identifiers_are_dropped(name, values):
    X = pd.DataFrame({name: values, "other": rng.random(N)})
    encoder = TableEncoder()
    assert list(encoder.fit_transform(X)) == ["other"]
    assert encoder.dropped_columns_ == [name]
    assert_frame_equal(encoder.transform(X[["other"]]), encoder.transform(X))
    assert TableEncoder([name]).fit(X).column_kinds_[name] != "identifier"


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("x", np.sort(rng.normal(size=N)), "number"),
        ("paid", rng.choice(10**6, 5000, replace=False), "number"),
        ("income", np.unique(rng.lognormal(11, 1, N).round()), "number"),
        ("grams", rng.normal(3500, 900, N).round(), "number"),
        ("x", pd.date_range("2020", periods=N).astype(str), "date"),
        ("store_id", np.arange(N) % 12, "category"),
        ("ZipCode", rng.choice([10001, 94110, 60614], N), "category"),
        ("lines_of_code", rng.poisson(50, N), "number"),
        ("x", [[1, 2], [3, 4]] * 20, "category"),
        ("x", list(rng.integers(-128, 128, (40, 16), np.int8)), "vector"),
        ("x", [["250.1", "401.9"], ["250.1", "272.4"]] * 20, "category"),
        ("x", [f"{row}{seat}" for row in range(30) for seat in "ABC"] * 9, "category"),
        ("x", pd.Categorical(np.arange(N) % 3), "category"),
        ("x", ["02134", "10001"] * 20, "category"),
        ("x", ["1", "2", "many"] * 20, "category"),
        ("x", ["1", "2", "3+"] * 20, "number"),
        ("x", np.arange(N) // 3, "number"),
        ("x", np.sort(rng.choice(10**8, N)), "number"),
        ("x", np.arange(N) * 60 + 10**9, "number"),
        ("year", np.arange(N) + 1600, "number"),
        ("sales_rank", rng.permutation(N), "number"),
        ("price_index", rng.choice(10**6, N), "number"),
        ("shop_id", rng.permutation(N) // 8, "category"),
        ("x", [rng.choice(list("abcdefgh"), 3) for _ in range(N)], "tags"),
        ("x", [set(rng.integers(40, size=3).tolist()) for _ in range(N)], "tags"),
        ("x", ["yes"] * 50 + ["no"] * 50 + ["maybe"], "category"),
        ("x", ["New York", "San Diego"] * 20, "category"),
        ("x", ["|".join(t) for t in rng.choice(["ab", "cd", "ef"], (N, 5))], "text"),
        ("x", [["a"], ["a", "b"], None] * 20, "category"),
    ],
)
def test_other_columns_are_kept(name, values, kind):
    assert kind_of(values, name) == kind


@pytest.mark.parametrize(
    ("texts", "word"),
    [
        (
            ["I want a REFUND now", "all is well here", "no refund, thank you!"],
            "refund",
        ),
        (["मुझे किताब चाहिए अभी", "सब ठीक है यहाँ", "यह किताब अच्छी है"], "किताब"),
        (
            [
                "我想要退款因为手机坏了",
                "今天一切都很好谢谢你们",
                "请问什么时候可以退款呢",
            ],
            "退款",
        ),
    ],
)
def test_words_in_any_script(texts, word):
    assert (encode([*texts, None])[f"x has {word}"] > 0).tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(("n_words", "length"), [(4, 1), (32, 2), (72, 3)])
def test_a_long_text_counts_for_several_columns(n_words, length):
    words = [f"w{k}" for k in range(100)]
    texts = [" ".join(rng.choice(words, n_words, replace=False)) for _ in range(N)]
    lengths = sparse.linalg.norm(sparse.csr_array(encode([*texts, None])), axis=1)
    assert_allclose(lengths, [length] * N + [0], rtol=1e-5)


def test_wide_output_is_sparse_and_named():
    words = ["".join(letters) for letters in rng.choice(list("abcdefgh"), (900, 6))]
    texts = [" ".join(rng.choice(words, 12)) for _ in range(N)]
    X = pd.DataFrame({"amount": AMOUNTS, "text": texts})
    encoder = TableEncoder().fit(X)
    rows = encoder.transform(X)
    assert sparse.issparse(rows)
    assert_array_equal(rows[:, :2].toarray(), encode(AMOUNTS))
    last = rows[[0]].indices[-1]
    assert encoder.terms_[last] in texts[0]
    assert rows.columns[last] == f"text has {encoder.terms_[last]}"
    assert (encoder.sources_[last], encoder.kinds_[last]) == (1, "word")


def test_many_levels_give_a_bounded_width():
    levels = np.char.add("shop", rng.zipf(1.2, 50_000).astype(str))
    assert 100 < encode(levels).shape[1] <= 300


def test_empty_and_constant_columns_give_nothing():
    idle = {"a": None, "b": np.nan, "c": 3, "d": "same", "e": pd.NaT, "f": " "}
    X = pd.DataFrame({"x": AMOUNTS, **idle})
    assert_frame_equal(TableEncoder().fit_transform(X), encode(AMOUNTS))
    with pytest.raises(ValueError, match="empty, constant or an identifier"):
        TableEncoder().fit(X[list(idle)])


def test_odd_column_names():
    X = pd.DataFrame(rng.random((9, 4)), columns=[0, "a", "a", ("b", 1)])
    assert list(TableEncoder().fit_transform(X)) == ["0", "a", "a (2)", "('b', 1)"]
    assert list(X) == [0, "a", "a", ("b", 1)]
    with pytest.raises(ValueError, match=r"lacks: \['z'\]"):
        TableEncoder(["z"]).fit(X)


@pytest.mark.parametrize(
    "read",
    [
        pd.read_csv,
        lambda file: pd.read_csv(file, dtype=str, keep_default_na=False),
        lambda file: pd.read_csv(file, dtype_backend="numpy_nullable"),
        lambda file: pd.read_csv(file, dtype_backend="pyarrow", engine="pyarrow"),
        lambda file: pa.Table.from_pandas(pd.read_csv(file)),
        pl.read_csv,
        lambda file: (
            pl.read_csv(file, try_parse_dates=True)
            .cast({"bill": str})
            .cast({"plan": pl.Categorical, "bill": pl.Decimal(9, 2)})
        ),
    ],
)
def test_every_reader_gives_the_same_numbers(read):
    X = make_pu_table(20, 200, random_state=0)[0].drop(columns="customer_id")
    raw = read(io.BytesIO(X.to_csv(index=False).encode()))
    encoder = pickle.loads(pickle.dumps(TableEncoder().fit(X)))
    assert_frame_equal(TableEncoder().fit_transform(raw), encoder.transform(X))
    assert_frame_equal(encoder.transform(raw), encoder.transform(X))


def test_a_fitted_encoder_names_no_other_part_of_the_package():
    X = make_pu_table(20, 200, random_state=0)[0].drop(columns="customer_id")
    assert pickle.dumps(TableEncoder().fit(X)).count(b"skpuot") == 1


def test_arrays_pass_through_with_their_gaps_filled():
    X = np.array([[1.0, 10], [2, 20], [9, 30]])
    for rows in X, sparse.csr_array(X):
        assert TableEncoder().fit_transform(rows) is rows
    gaps = np.array([[np.nan, np.inf]])  # Three rows show no correlation.
    assert_allclose(TableEncoder().fit(X).transform(gaps), [[4, 30]])
    assert np.isnan(gaps[0, 0])
    filled = TableEncoder().fit_transform([[1, None], [2, 5.0]])
    assert_array_equal(filled, [[1, 5], [2, 5]])


def test_lists_of_cells_and_of_documents_are_tables():
    assert list(TableEncoder().fit_transform([["a", 1], ["b", 2]])) == [
        "x0 = a",
        "x0 = b",
        "x1",
    ]
    documents = ["one red fox ran", "a red hen sat", "no such thing here"]
    assert list(TableEncoder().fit_transform(documents)) == ["x0 has red"]


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([TableEncoder()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
