"""What holds for generated frames with every kind of column."""

import io
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skpuot import TableEncoder
from skpuot.datasets import make_pu_table

N = 60
WORDS = ["red", "hen", "sat", "fox", "ran", "off", "old", "barn", "door", "shut"]
DAYS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%b %d, %Y", "%m/%d/%y"]
TIMES = ["", " %H:%M", " %I:%M %p", " %H:%M:%S+02:00"]
NUMBERS = ["{:.2f}", "${:,.2f}", "{:.1f}%", "{:.0f} kg", "{:.1f}k", "EUR {:,.2f}"]


def instants(rng):
    return pd.Timestamp("2019") + pd.to_timedelta(rng.integers(3e6, size=N), "min")


def spelled_numbers(rng):
    marks = str.maketrans(",.", rng.choice([",.", ".,"]))
    form = rng.choice(NUMBERS)
    return [form.format(value).translate(marks) for value in rng.normal(0, 3000, N)]


MAKERS = {
    "float": lambda rng: rng.normal(size=N),
    "count": lambda rng: rng.poisson(3, N),
    "flag": lambda rng: rng.random(N) < 0.4,
    "spelled": spelled_numbers,
    "instant": instants,
    "zoned": lambda rng: instants(rng).tz_localize("Asia/Tokyo"),
    "day": lambda rng: instants(rng).strftime(rng.choice(DAYS) + rng.choice(TIMES)),
    "duration": lambda rng: pd.to_timedelta(rng.integers(9, size=N) * 12, "h"),
    "level": lambda rng: rng.choice(["gold", "Gold ", "<65", ">=65", "7"], N),
    "zip": lambda rng: rng.choice(["02134", "10001", "00501"], N),
    "class": lambda rng: pd.Categorical(rng.integers(-1, 3, N).astype(str)),
    "text": lambda rng: [" ".join(rng.choice(WORDS, 6)) for _ in range(N)],
    "tags": lambda rng: [WORDS[: 1 + k] for k in rng.integers(3, size=N)],
    "codes": lambda rng: [f"GO:{a}|GO:{b}" for a, b in rng.integers(9, size=(N, 2))],
    "vector": lambda rng: rng.normal(size=(N, 4)).tolist(),
}


def generate(seed):
    rng = np.random.default_rng(seed)
    columns = {name: pd.Series(make(rng)) for name, make in MAKERS.items()}
    for name, cells in columns.items():
        if seed % 2:
            columns[name] = cells.where(rng.random(N) < 0.9, None)
    return pd.DataFrame(columns)


@pytest.fixture(scope="module", params=range(4))
def fitted(request):
    X, encoder = generate(request.param), TableEncoder()
    with warnings.catch_warnings(action="error"):
        return X, encoder, encoder.fit_transform(X)


def test_every_kind_is_generated(fitted):
    kinds = set(fitted[1].column_kinds_.values())
    assert kinds == {"number", "date", "category", "tags", "text", "vector"}


def test_a_row_is_the_same_alone_and_in_any_batch(fitted):
    X, encoder, expected = fitted
    rng = np.random.default_rng(0)
    for size in 1, 1, 1, 7, N:
        rows = rng.permutation(N)[:size]
        assert_array_equal(encoder.transform(X.iloc[rows]), expected.iloc[rows])
    # Rows in other formats come first, where a guess would look.
    mixed = pd.concat([generate(9)[:4].astype(object), X.astype(object)])
    assert_array_equal(encoder.transform(mixed)[4:], expected)


def through_csv(X, **options):
    return pd.read_csv(io.StringIO(X.to_csv(index=False)), **options)


def through_parquet(X, **options):
    return pd.read_parquet(io.BytesIO(X.to_parquet()), **options)


ROUTES = {
    "CSV": through_csv,
    "CSV as text": lambda X: through_csv(X, dtype=str, keep_default_na=False),
    "CSV to polars": lambda X: pl.read_csv(X.to_csv(index=False).encode()),
    "Parquet": through_parquet,
    "Parquet to Arrow dtypes": lambda X: through_parquet(X, dtype_backend="pyarrow"),
    "Parquet to polars": lambda X: pl.read_parquet(io.BytesIO(X.to_parquet())),
    "Arrow": pa.Table.from_pandas,
    "Arrow batch": pa.RecordBatch.from_pandas,
    "records": lambda X: X.to_dict("records"),
}


@pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)
def test_the_route_of_a_frame_changes_nothing(fitted, route):
    X, encoder, expected = fitted
    assert_allclose(encoder.transform(route(X)), expected, atol=1e-6)
    # Not every route keeps a dtype of categories, which only a new fit looks at.
    X, expected = X.drop(columns="class"), expected.filter(regex="^(?!class)")
    assert_allclose(TableEncoder().fit_transform(route(X)), expected, atol=1e-6)


STEMS = ["5", "5.5", "5.50", "5,5", "12", "1.2.20", "3/4/2024", "2024-03-04", "1:30"]
BEFORE = ["", "", "", "<", ">=", "~", "-", "$", "€", "up to and with "]
AFTER = ["", "", "", "+", "%", "k", "m", " kg", " g", " days", " EST", " or a bit more"]


@pytest.mark.parametrize("seed", range(60))
def test_distinct_cells_of_a_column_with_few_values_stay_distinct(seed):
    rng = np.random.default_rng(seed)
    parts = (rng.choice(p, rng.integers(1, 4)) for p in (BEFORE, STEMS, AFTER))
    before, stems, after = parts
    cells = sorted({a + b + c for a in before for b in stems for c in after} | {""})
    X = pd.DataFrame({"x": cells * 3})
    try:
        assert len(TableEncoder().fit_transform(X).drop_duplicates()) == len(cells)
    except ValueError as error:
        assert str(error).startswith("Column 'x'")  # noqa: PT017


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("sep", "decimal", "day", "flags"),
    [
        (";", ",", "%d.%m.%Y", ("WAHR", "FALSCH")),
        (";", ",", "%d/%m/%Y", ("VRAI", "FAUX")),
        (";", ",", "%d-%m-%Y", ("TRUE", "FALSE")),
        (",", ".", "%m/%d/%y", ("TRUE", "FALSE")),
        ("\t", ".", "%d-%b-%y", ("Yes", "No")),
    ],
)
def test_a_spreadsheets_own_spelling_changes_nothing(sep, decimal, day, flags):
    X = make_pu_table(20, 200, random_state=0)[0].drop(columns="customer_id")
    saved = X.assign(
        joined=pd.to_datetime(X["joined"]).dt.strftime(day),
        autopay=X["autopay"].map({True: flags[0], False: flags[1]}),
    ).to_csv(sep=sep, decimal=decimal, index=False)
    rows = TableEncoder().fit_transform(pd.read_csv(io.StringIO(saved), sep=sep))
    assert rows.equals(TableEncoder().fit_transform(X))


@pytest.mark.parametrize("n_rows", [40, 12_000])
def test_neighbouring_numbers_are_encoded_as_each_alone(n_rows):
    rng = np.random.default_rng(0)
    gaps = np.where(rng.random(n_rows) < 0.2, np.nan, 1)
    table = pd.DataFrame(
        {
            "only gaps vary": gaps,
            "skewed": rng.lognormal(0, 3, n_rows) * gaps[::-1],
            "constant": 7,
            "constant but for gaps": 3 * np.roll(gaps, 1),
            "flag": rng.random(n_rows) < 0.5,
            "level": rng.choice(["a", "b"], n_rows),
            "nullable": pd.array(rng.integers(9, size=n_rows) * gaps, "Int64"),
        }
    )
    useful = table.drop(columns="constant")

    alone = [TableEncoder().fit_transform(useful[[name]]) for name in useful]
    together = TableEncoder().fit_transform(table)
    # What fills a gap depends on the other columns.
    is_gap = useful.isna().reindex(columns=together.columns, fill_value=False)
    expected = pd.concat(alone, axis=1)
    pd.testing.assert_frame_equal(together.mask(is_gap), expected.mask(is_gap))
