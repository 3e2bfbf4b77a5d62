"""Cells that are easy to misread, each with its right value."""

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn import config_context

from skpuot import TableEncoder

pytestmark = pytest.mark.filterwarnings("error")


def frame(cells):
    return pd.DataFrame({"x": pd.Series(list(cells), dtype=object)})


def encode(cells):
    return TableEncoder().fit_transform(frame(cells))


def fit(cells):
    return TableEncoder().fit(frame(cells))


def dates(*texts):
    return [pd.Timestamp(text) for text in texts]


def refuses(match):
    return pytest.raises(ValueError, match=f"Column 'x'.*{match}")


def is_gap(encoder, cell):
    return encoder.transform(frame([cell])).equals(encoder.transform(frame([None])))


@pytest.mark.parametrize(
    "cells",
    [
        ["<65", ">=65"],
        ["<30", ">30", "30"],
        ["1", "2", "3", "4", "4+"],
        ["~5", "5", "6", "7", "8"],
        ["$5", "€5", "£5"],
        ["5 kg", "5 g", "6 kg"],
        ["3.1", "3.10", "3.2"],
        ["--", "-", "+", "++"],
        ["0", "1", "2", "3", "none", None],
        ["none", "unknown"],
        ["stage 1 of the disease", "stage 2 of the disease", "no sign of it"],
        ["0 <= balance < 200", "0 <= balance < 900", "no account at all"],
        [f"sales region {k} of the north" for k in range(50)],
    ],
)
def test_cells_that_another_reading_would_merge_are_levels(cells):
    encoder = fit(cells * 5)
    assert encoder.column_kinds_ == {"x": "category"}
    assert len(encoder.transform(frame(cells)).drop_duplicates()) == len(cells)


def test_a_stray_cell_leaves_a_text_a_text():
    cells = ["a red fox ran", "no red hen sat"] * 5 + ["a <b>red</b> fox ran"]
    assert fit(cells).column_kinds_ == {"x": "text"}


def test_whole_numbers_too_long_for_a_float_are_levels():
    X = pd.DataFrame({"x": 2**62 + np.arange(30) % 3})
    assert len(TableEncoder().fit_transform(X).drop_duplicates()) == 3


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["900", "1.5k", "12k"], [900, 1500, 12_000]),
        (["$900", "$1.5M", "$12K", "7"], [900, 1.5e6, 12_000, 7]),
        ([0.125, 2.5, "3,5", "4,25"], [0.125, 2.5, 3.5, 4.25]),
        (["0,750", "1,250", "900"], [0.75, 1.25, 900]),
        (["$1,200", "$5", "$12,34,567"], [1200, 5, 1234567]),
        (["1.200,5", "1.300", "7"], [1200.5, 1300, 7]),
        (["\N{MINUS SIGN}3", "+4", ".5", "inf"], [-3, 4, 0.5, np.inf]),
        (["1,250", "900", "7"], [1250, 900, 7]),
        (["1.250", "900", "12.000"], [1250, 900, 12_000]),
        (["1.250", "900", "0.125"], [1.25, 900, 0.125]),
        (["1.250", "2.375", "0"], [1.25, 2.375, 0]),
        ([900, 7.5, "1,250"], [900, 7.5, 1250]),
        (["<-1", "0.5", ">= 2", "≤0.1", "90+"], [-1, 0.5, 2, 0.1, 90]),
        (["5 kg", "0", "7.5 kg"], [5, 0, 7.5]),
        ([1, 2, 3, 4, "12a"], [1, 2, 3, 4, None]),
        (["1:30", "1 day, 2:00:00", "3 days"], [5400, 93_600, 259_200]),
    ],
)
def test_numbers(cells, values):
    encoder = fit(cells)
    assert encoder.column_kinds_ == {"x": "number"}
    assert_frame_equal(encoder.transform(frame(cells)), encode(values))
    assert_frame_equal(encoder.transform(frame(values)), encode(values))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5m", "12m", "900"], r"'900' with no unit.*X\['x'\].*removesuffix"),
        (["12%", "15%", "0.3"], "no unit"),
        ([*np.arange(30) / 4, "12a", "13b"], r"'12a', '13b'.*pd.to_numeric\(X\['x'\]"),
        ([*np.arange(30) / 4, *["low", "high"] * 2], "to_numeric"),
        ([f"{'$€'[k % 2]}{k}" for k in range(40)], "written in another way"),
        ([f"{k} {['kg', 'g'][k % 2]}" for k in range(40)], "cannot be read"),
        ([f"{100 + k}/{60 + k}" for k in range(40)], "str.split"),
        ([f"{k}h {k}m" for k in range(40)], "cannot be read"),
        ([f"POINT ({k}.25 -7{k}.5)" for k in range(40)], "cannot be read"),
        ([[0.5] * (1 + k % 3) + [k / 8] for k in range(40)], "cannot be read"),
        ([{"calls": k, "plan": "gold"} for k in range(40)], "json_normalize"),
        ([f"{k % 28 + 1} mars {2000 + k}" for k in range(40)], "to_datetime"),
    ],
)
def test_values_that_cannot_be_read_are_refused(cells, message):
    with refuses(message):
        fit(cells)
    as_codes = frame(map(str, cells * 5)).astype("category")
    assert TableEncoder().fit(as_codes).dropped_columns_ == []


@pytest.mark.parametrize("cell", ["€7", "7 kg", "3,5", "yes", "1:30", "(7"])
def test_a_stray_number_in_another_format_is_a_gap(cell):
    assert is_gap(fit(["$1.50", "$20", "$300", None]), cell)


def test_a_date_does_not_depend_on_its_batch():
    encoder = fit(["01/20/2024", "06/25/2024", None])
    expected = encoder.transform(frame([None, *dates("2024-03-04")]))
    assert_array_equal(encoder.transform(frame(["03/04/2024"])), expected[1:])
    for other in "13/02/2024", "03.04.2024", "today":
        assert_frame_equal(encoder.transform(frame([other, "03/04/2024"])), expected)


def test_one_cell_among_thousands_tells_that_the_day_comes_first():
    times = pd.date_range("2024-03-04", periods=5000, freq="min").tolist()
    times.insert(2501, pd.Timestamp("2024-03-13"))
    assert_frame_equal(encode(f"{t:%d/%m/%Y %H:%M}" for t in times), encode(times))


@pytest.mark.parametrize(
    ("cell", "instant"),
    [
        ("2023-04-02 09:20 AM", "2023-04-02 09:20"),
        ("2023-04-02 12:20 am", "2023-04-02 00:20"),
        ("2024-03-04 10:00 UTC", "2024-03-04 10:00"),
        ("2024-03-04T10:00:00+02:00", "2024-03-04 08:00"),
        ("20240304T100000Z", "2024-03-04 10:00"),
        (20240304, "2024-03-04"),
        ("4 Sept 2024 at 3 pm", "2024-09-04 15:00"),
        ("Jan. 5, 2024 3:00 p.m.", "2024-01-05 15:00"),
        ("2024-03-04T10:00:00,5", "2024-03-04 10:00:00.5"),
        ("Mon Mar 04 2024 10:00:00 GMT+0100 (CET)", "2024-03-04 09:00"),
        ("Q3 2024", "2024-07-01"),
    ],
)
def test_a_clear_date_is_read_in_any_column(cell, instant):
    encoder = fit(["22/01/2023 00:00", "30/12/2024 23:30", "02/03/2024"])
    expected = encoder.transform(frame(dates(instant)))
    assert_frame_equal(encoder.transform(frame([cell])), expected)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["23-04-02", "21-12-30", "22-06-15"], "'%d-%m-%y' or '%y-%m-%d'"),
        (["04/18/66", "06/21/90"], "century of '04/18/66'"),
        (["Dec-19", "Jan-20", "Feb-21"], "several ways"),
        (["3.9.18", "3.10.13", "3.11.10"], "astype..category"),
        (["2024-03-04 10:00 EST", "2024-05-06 11:30 CET"], r"\['CET', 'EST'\]"),
        ([f"{k}/1/2024" for k in range(1, 30)] + ["1/20/2024"] * 9, "to_datetime"),
    ],
)
def test_dates_that_nothing_settles_are_refused(cells, message):
    with refuses(message):
        fit(cells)


@pytest.mark.parametrize(
    "format", ["%d/%m/%y", "%y/%m/%d", "%m/%d/%y", "%y-%m-%d", "%Y-%m-%d 00:00 EST"]
)
def test_many_dates_settle_their_format(format):
    days = pd.date_range("2021", "2024", freq="5D")
    assert_frame_equal(encode(days.strftime(format)), encode(days))


def test_a_dtype_of_categories_settles_a_guess():
    X = frame(["3.9.18", "3.10.13", "3.11.10"]).astype("category")
    assert TableEncoder().fit(X).column_kinds_ == {"x": "category"}


def test_a_zone_that_fit_did_not_meet_is_not_ignored():
    encoder = fit(["2024-01-01 10:00 CET", "2024-06-01 11:00 CET", None])
    assert is_gap(encoder, "2024-03-04 10:00 EST")
    assert not is_gap(encoder, "2024-03-04 10:00 CET")


@pytest.mark.parametrize("form", [np.array, tuple, lambda tags: list(np.array(tags))])
def test_tags_are_the_same_in_any_kind_of_list(form):
    tags = [["a"], ["a", "b"], ["c", "b"]] * 5
    assert_frame_equal(fit(tags).transform(frame(map(form, tags))), encode(tags))


def test_a_dict_with_a_list_of_tags_is_one_row():
    X = frame([["a"], ["a", "b"]] * 5).assign(n=[1, 2] * 5)
    encoder = TableEncoder().fit(X)
    row = encoder.transform({"n": 2, "x": ["a", "b"]})
    assert_array_equal(row, encoder.transform(X)[1:2])


def test_true_is_no_level_1_whichever_comes_first():
    encoder = fit([True, 1, "other", "another"])
    assert_array_equal(
        encoder.transform(frame([1, True])), encoder.transform(frame([True, 1]))[::-1]
    )


@pytest.mark.parametrize(
    ("output", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)]
)
def test_a_global_kind_of_output(output, kind):
    X = frame("abcabc").assign(n=[1.5, 2, 3] * 2, t=["a red fox ran", "no hen sat"] * 3)
    expected = TableEncoder().fit_transform(X)
    with config_context(transform_output=output):
        encoder = TableEncoder()
        for rows in encoder.fit_transform(X), encoder.transform(X):
            assert isinstance(rows, kind)
            assert list(rows.columns) == list(expected)
            assert_array_equal(rows.to_numpy(), expected)


def in_pandas(array):
    return pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(array)})


@pytest.mark.parametrize("wrap", [in_pandas, lambda array: pa.table({"x": array})])
def test_arrow_views_and_dictionaries(wrap):
    cells = ["1", "2", "7", None] * 3
    views = wrap(pa.array(cells, pa.string_view()))
    assert_frame_equal(TableEncoder().fit_transform(views), encode(cells))
    levels = wrap(pa.array(cells).dictionary_encode())
    expected = TableEncoder().fit_transform(frame(cells).astype("category"))
    assert_frame_equal(TableEncoder().fit_transform(levels), expected)
    assert "x = 7" in expected


@pytest.mark.skipif(not hasattr(pl, "Int128"), reason="This polars has no Int128.")
def test_wide_integers_of_polars():
    cells = [1, 2, 7, None]
    X = pl.DataFrame({"x": cells}).cast(pl.Int128)
    assert_frame_equal(TableEncoder().fit_transform(X), encode(cells))


@pytest.mark.parametrize("wrap", [frame, lambda cells: {"x": cells}])
def test_lone_surrogates(wrap):
    rows = TableEncoder().fit_transform(wrap(["caf\udce9", "caf\udce8", "tea"] * 2))
    assert list(rows) == [r"x = caf\udce8", r"x = caf\udce9", "x = tea"]
    texts = ["a red \udce9 fox ran", "one red hen sat", "no such thing here"]
    assert list(TableEncoder().fit_transform(wrap(texts))) == ["x has red"]


@pytest.mark.parametrize("part", ["0", "1,", "-", "1:", "jan ", "退"])
@pytest.mark.parametrize("others", ["abab", "1234", [f"1/2{k}/2024" for k in range(4)]])
def test_a_huge_cell_is_read_in_linear_time(part, others):
    """In quadratic time, this would run into the tests' limit."""
    X = frame([*others, part * 100_000 + "x"]).assign(n=np.arange(5) / 2)
    assert TableEncoder().fit_transform(X)["n"].is_monotonic_increasing


def test_threads_leave_the_warning_filters_alone():
    X = frame(pd.date_range("2024", periods=200).strftime("%d/%m/%Y"))
    encoder, filters = TableEncoder().fit(X), list(warnings.filters)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(encoder.transform, [X] * 24))
    finally:
        sys.setswitchinterval(interval)
    assert not [f for f in warnings.filters if f not in filters and f[2] is Warning]
    assert_allclose(results, [encoder.transform(X)] * 24)
