"""Tables that once gave wrong results, in pandas, polars and Dask."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from skpuot import TableEncoder

pytestmark = pytest.mark.filterwarnings("error")
N = 800
rng = np.random.default_rng(0)
IS_POSITIVE, Y = np.arange(N) % 8 == 0, np.arange(N) % 16 == 0
VALUES, NOISE = (rng.normal(size=N) + 3 * IS_POSITIVE).round(2), rng.normal(size=N)
DAYS = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(1500, size=N), "D")
PLANS = rng.choice(["gold", "plus", "basic"], N)
CODES = [
    [*row, 131][: 3 + is_positive]
    for row, is_positive in zip(
        rng.integers(1000, 9999, (N, 3)).tolist(), IS_POSITIVE, strict=True
    )
]
TERMS = [[f"GO:{code:07}" for code in codes] for codes in CODES]


def in_dask(columns):
    dask = pytest.importorskip("dask")
    with dask.config.set({"dataframe.convert-string": False}):
        return pytest.importorskip("dask.dataframe").from_dict(columns, npartitions=3)


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame, in_dask], ids=["pd", "pl", "dask"])
def table(request):
    def make(cells, **others):
        columns = {"x": cells, "noise": NOISE[: len(cells)], **others}
        return request.param(
            {k: pd.Series(v, dtype=object).tolist() for k, v in columns.items()}
        )

    return make


def compute(rows):
    return rows.compute(scheduler="sync") if hasattr(rows, "compute") else rows


def encode(X, y=None):
    return compute(TableEncoder().fit_transform(X, y))


def refuses(match):
    return pytest.raises(ValueError, match=f"Column 'x'.*{match}")


def test_a_bound_is_read_as_its_value(table):
    cells = [">2" if v > 2 else "<-1" if v < -1 else str(v) for v in VALUES]
    assert_array_equal(encode(table(cells)), encode(table(VALUES.clip(-1, 2))))


@pytest.mark.parametrize(
    ("cells", "tag"),
    [
        (TERMS, "GO:0000131"),
        (CODES, "131"),
        ([str(codes) for codes in CODES], "131"),
        *[([mark.join(t) for t in TERMS], "GO:0000131") for mark in ["|", ", ", " "]],
    ],
)
def test_lists_of_codes_are_tags(table, cells, tag):
    assert_array_equal(encode(table(cells))[f"x has {tag}"], IS_POSITIVE)


def test_a_number_that_is_repeated_in_its_cell_is_refused(table):
    with refuses(r"X\['x'\].str.split"):
        encode(table([f"{v};{v}" for v in VALUES]))


def test_money_is_read_after_floats(table):
    encoder = TableEncoder().fit(table(VALUES + 30))
    rows = encoder.transform(table([f"${v + 30:.2f}" for v in VALUES]))
    assert_allclose(compute(rows), encode(table(VALUES + 30)), atol=1e-6)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (VALUES, [f"{v:.2f}".replace(".", ",") for v in VALUES]),
        (VALUES + 30, [f"{v + 30:.3f}".replace(".", ",") for v in VALUES]),
        (VALUES, [f"{v:.0%}" for v in VALUES]),
        (VALUES + 30, (VALUES + 30) * 1000),
        (VALUES, DAYS),
        (DAYS, VALUES),
        (DAYS.strftime("%m/%d/%Y"), DAYS.strftime("%d/%m/%Y")),
        (PLANS, [plan if plan == "plus" else f"{plan}2" for plan in PLANS]),
        (np.where(IS_POSITIVE, "Y", "N"), IS_POSITIVE * 1),
        (IS_POSITIVE, np.where(IS_POSITIVE, "Y", "N")),
        ([f"the {plan} plan, row {k}" for k, plan in enumerate(PLANS)], VALUES),
    ],
)
def test_a_column_that_stopped_making_sense_is_refused(table, old, new):
    encoder = TableEncoder().fit(table(old))
    with refuses(r"Write them as in fit, as with X\['x'\]"):
        compute(encoder.transform(table(new)))


def test_a_column_that_has_become_empty_is_refused(table):
    encoder = TableEncoder().fit(table(VALUES))
    with refuses("is empty in all"):
        compute(encoder.transform(table([np.nan] * N)))


def test_dates_are_read_back_from_json(table):
    counts = DAYS.as_unit("ms").astype("int64")  # As `to_json` writes them.
    rows = TableEncoder().fit(table(DAYS)).transform(table(counts))
    assert_array_equal(compute(rows), encode(table(DAYS)))


@pytest.mark.parametrize(("old", "stray"), [(PLANS, "new"), (VALUES, "3,5 kg")])
def test_a_stray_cell_is_a_gap_alone_and_in_a_batch(table, old, stray):
    encoder, is_stray = TableEncoder().fit(table(old)), np.arange(N) % 10 == 0
    rows = compute(encoder.transform(table(np.where(is_stray, stray, old.astype(str)))))
    gaps = compute(encoder.transform(table(np.where(is_stray, None, old))))
    assert_array_equal(rows, gaps)
    assert_array_equal(encoder.transform({"x": stray, "noise": NOISE[0]}), rows[:1])


def test_new_values_of_a_column_with_many_small_levels_are_no_error(table):
    encoder = TableEncoder().fit(table([f"shop{k // 6}" for k in range(N)]))
    rows = compute(encoder.transform(table([f"new{k // 6}" for k in range(N)])))
    assert not rows.filter(like="x =").any(axis=None)


def test_a_table_that_is_sorted_by_a_category_may_go_on(table):
    regions = np.repeat(list("abcde"), N // 5)
    encoder = TableEncoder().fit(table(regions[:600]))
    assert len(compute(encoder.transform(table(regions[600:])))) == 200
    with refuses("'a2', 'b2'"):
        encoder.transform(pd.DataFrame({"x": np.char.add(regions, "2"), "noise": 0}))


def test_records_without_a_key_are_refused_unless_few_or_no_surprise():
    records = [{"noise": value} for value in NOISE]
    encoder = TableEncoder().fit(pd.DataFrame({"x": VALUES, "noise": NOISE}))
    with pytest.raises(ValueError, match="No record has the key 'x'"):
        encoder.transform(records)
    assert len(encoder.transform(records[:2])) == 2
    rare = np.where(IS_POSITIVE, VALUES, np.nan)
    encoder.fit(pd.DataFrame({"x": rare, "noise": NOISE}))
    assert encoder.transform(records[:30])["x is missing"].all()


def test_a_sorted_measurement_is_kept(table):
    days = np.where(IS_POSITIVE, rng.integers(800, 1001, N), rng.integers(820, size=N))
    rows = encode(table(np.sort(days), n=np.arange(N)))
    assert list(rows) == ["x", "noise"]
    assert rows["x"].is_monotonic_increasing


def test_millions_of_shuffled_ids_in_partitions_are_dropped():
    n = 2_500_000
    X = in_dask({"x": rng.permutation(n), "measured": rng.integers(n, size=n)})
    assert TableEncoder().fit(X).dropped_columns_ == ["x"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"01/{k % 12 + 1:02}/2024" for k in range(N)], "'%m/%d/%Y' or '%d/%m/%Y'"),
        ([f"04/18/{k % 50 + 46}" for k in range(N)], "century"),
    ],
)
def test_dates_with_two_readings_are_refused(table, cells, message):
    with refuses(f"(?=.*to_datetime).*{message}"):
        encode(table(cells))


@pytest.mark.parametrize("mark", ".,")
def test_thousands_among_whole_numbers(table, mark):
    amounts = rng.integers(500, 6000, N)
    cells = [f"{amount:_}".replace("_", mark) for amount in amounts]
    assert_array_equal(encode(table(cells)), encode(table(amounts)))


@pytest.mark.parametrize("separator", ";\t|")
@pytest.mark.parametrize("width", [2, 3])
@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_a_wrong_separator_is_refused(read, width, separator):
    X = pd.DataFrame({"x": VALUES, "noise": NOISE, "plan": PLANS}).iloc[:, :width]
    with pytest.raises(ValueError, match="Read the file with sep="):
        encode(read(io.BytesIO(X.to_csv(sep=separator, index=False).encode())))


def test_thousands_that_a_reader_took_for_fractions_are_refused(table):
    amounts = rng.integers(500, 6000, N)
    with refuses("thousands='.'"):
        encode(table(np.where(amounts < 1000, amounts, amounts / 1000)))
    assert "x" in encode(table(np.where(amounts < 1000, 999, amounts / 1000)))
    assert "x" in encode(table(rng.uniform(1, 999, N).round(3)))


@pytest.mark.parametrize("title", ["Report,,\n", "sep=,\n"])
def test_a_line_above_the_header_is_refused(title):
    X = pd.DataFrame({"x": VALUES, "noise": NOISE, "plan": PLANS})
    with pytest.raises(ValueError, match="skiprows"):
        encode(pd.read_csv(io.StringIO(title + X.to_csv(index=False))))


def test_a_later_date_is_the_last_one_seen(table):
    days = pd.date_range("2024-01-01", "2024-01-31", periods=N)
    encoder = TableEncoder().fit(table(days), Y)
    rows = compute(encoder.transform(table(days + pd.Timedelta(days=150))))
    assert_array_equal(rows["x"], encode(table(days))["x"].max())


def test_a_row_of_totals_is_refused(table):
    with pytest.raises(ValueError, match="holds the total of 'x'"):
        encode(table([*VALUES[1:], VALUES[1:].sum().round(2)]))


def test_the_order_of_the_columns_changes_no_fill():
    X = pd.DataFrame(rng.random((N, 4))).mask(rng.random((N, 4)) < 0.3)
    assert_allclose(encode(X.iloc[:, ::-1])[list(encode(X))], encode(X), atol=1e-6)


def test_one_more_column_is_ignored(table):
    rows = TableEncoder().fit(table(VALUES)).transform(table(VALUES, more=PLANS))
    assert_array_equal(compute(rows), encode(table(VALUES)))


@pytest.mark.parametrize("library", [pd, pl])
def test_no_rows_give_no_rows(library):
    X = library.DataFrame({"x": VALUES, "plan": PLANS})
    assert TableEncoder().fit(X).transform(X[:0]).shape == (0, 4)


def test_a_series_is_one_row():
    X = pd.DataFrame({"x": VALUES, "plan": PLANS, "day": DAYS, "flag": Y})
    encoder = TableEncoder().fit(X)
    assert encoder.transform(X.iloc[5]).equals(encoder.transform(X)[5:6])


def test_blank_lines_change_no_other_row(table):
    def pad(cells):
        return [*np.array(cells).tolist(), *[None] * 9]

    padded = table(pad(PLANS), noise=pad(NOISE), n=pad(range(N)))
    assert_array_equal(encode(padded)[:N], encode(table(PLANS)))


@pytest.mark.parametrize("form", ["frame", "array", "sparse"])
def test_a_gap_takes_the_value_that_its_row_suggests(form):
    twin = VALUES + 0.1 * NOISE
    X = pd.DataFrame({"x": VALUES, "twin": twin})
    if form == "sparse":
        X["text"] = [
            " ".join(f"w{k}" for k in row) for row in rng.integers(900, size=(N, 9))
        ]
    new = X.assign(x=X["x"].mask(np.arange(N) % 5 == 0))
    X, new = (X.to_numpy(), new.to_numpy()) if form == "array" else (X, new)
    encoder = TableEncoder().fit(X)
    assert encoder.sparse_output_ == (form == "sparse")
    found, expected = (sparse.csr_array(encoder.transform(x)) for x in (new, X))
    assert 0 < abs(found - expected).max() < 0.35


def test_several_gaps_make_a_typical_row_and_not_a_central_one():
    mixing = rng.normal(size=(6, 6)) + 4 * np.eye(6)
    X = rng.normal(size=(5000, 6)) @ mixing
    filled = TableEncoder().fit(X).transform([[0, *[np.nan] * 5]])
    # A typical row lies one deviation from the centre in each free direction.
    assert np.sum((filled @ np.linalg.inv(mixing)) ** 2) == pytest.approx(4, abs=1)


def test_parts_and_rare_flags_stay_only_where_the_labels_differ(table):
    gaps = np.where(np.arange(N) % 50 == 1, np.nan, VALUES)
    assert list(encode(table(DAYS, v=gaps), Y)) == ["x", "noise", "v"]
    sundays = DAYS + pd.to_timedelta((6 - DAYS.day_of_week) * IS_POSITIVE, "D")
    gaps = np.where(np.arange(N) % 40 == 0, np.nan, VALUES)
    expected = ["x", "x (weekday)", "noise", "v", "v is missing"]
    assert list(encode(table(sundays, v=gaps), Y)) == expected
