"""Read cells as text, numbers or dates, however they are stored or spelled."""

import re
import unicodedata
import warnings
from itertools import product

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from pandas.tseries.api import guess_datetime_format

from skpuot._utils import FloatArray, IndexArray

_GAP = re.compile(r"[-–—?.]*|#?n/?a|n\.a\.|nan|nat|null|<na>|\\n")  # noqa: RUF001
# Among numbers and dates these are gaps too. Among categories they are levels.
NO_VALUE = r"none|nil|missing|unknown|#[a-z/0]+[!?]|0000-00-00.*"
_FRACTIONS = "floating", "mixed-integer-float"
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_CURRENCY = r"[a-z]{0,2}\$|[£¥\u20a0-\u20bf]|usd|eur|gbp|chf|jpy|cny|inr|aud|cad|brl"
_ORNAMENT = rf"{_CURRENCY}|[%'’\s)<>=≤≥~]"  # noqa: RUF001
_GROUPED = r"[-+]?(\d{{1,3}}(\{0}\d{{2}})*(\{0}\d{{3}})+|\d*)(\{1}\d+)?(e[-+]?\d+)?"
_DURATION = r"(-?\d+ days?,? \+?)?\d{1,3}:\d\d(:\d\d(\.\d+)?)?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY_AND_MONTH = r"^(\d\d?)([-/.])(\d\d?)\2\d\d"
_DATE = (
    r"((\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})([t ,].{0,30})?"
    r"|(19|20)\d\d([-/]\d\d|-?q[1-4])|\d\d?[-/](19|20)\d\d"
    rf"|([a-z]+,? )?(\d\d?[a-z.]{{0,2}}[- ]?)?{_MONTH}[- ]?\d.{{1,30}})"
)


def spell(column: pd.Series) -> tuple[IndexArray, pd.Series]:
    """Return the distinct cells as tidy text, and the one that each row holds.

    All else works on these, so that a million rows of ten levels cost ten steps.
    """
    try:
        codes, cells = pd.factorize(column)
    except (TypeError, NotImplementedError):  # Lists and dicts.
        codes, cells = pd.factorize(column.astype(object).map(str, na_action="ignore"))
    texts = [" ".join(unicodedata.normalize("NFKC", str(c)).split()) for c in cells]
    texts = ["" if _GAP.fullmatch(text.lower()) else text for text in texts]
    return codes % (len(texts) + 1), pd.Series([*texts, ""], dtype=object)


def level_keys(texts: pd.Series) -> pd.Series:
    """Give one key to "Gold" and "gold", and to "07", 7 and 7.0."""
    return texts.str.casefold().str.replace(r"^0*(\d+?)(\.0+)?$", r"\1", regex=True)


def stored_numbers(column: pd.Series) -> FloatArray | None:
    """Return the values if the dtype is numeric; times are in seconds, in UTC."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan)
    if column.dtype.kind == "M":
        return _seconds(pd.to_datetime(column, utc=True))
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(float, na_value=np.nan)
    return None


def vector_length(column: pd.Series) -> int:
    """Return the length that all cells share if they hold fractions, or else 0.

    Whole numbers in a list are more often the codes of tags than an embedding.
    """
    if column.dtype.kind != "O" or not _is_list(next(iter(column.dropna()), None)):
        return 0
    cells = column.dropna().tolist()
    lengths = {len(cell) if _is_list(cell) else 0 for cell in cells}
    is_real = any(infer_dtype(cell) in _FRACTIONS for cell in cells if _is_list(cell))
    return lengths.pop() if len(lengths) == 1 and is_real else 0


def stack_vectors(column: pd.Series, length: int) -> FloatArray:
    """Return a row for each cell, with NaN for gaps and infinities."""
    rows = np.full((len(column), length), np.nan)
    cells = column.dropna().tolist()
    if any(not _is_list(cell) or len(cell) != length for cell in cells):
        raise ValueError(f"Each cell of {column.name!r} must hold {length} numbers.")
    rows[column.notna().to_numpy()] = np.array(cells, float).reshape(-1, length)
    rows[np.isinf(rows)] = np.nan
    return rows


def _is_list(cell: object) -> bool:
    return isinstance(cell, list | tuple | np.ndarray)


def parse_numbers(texts: pd.Series, decimal: str, suffix: str = "") -> FloatArray:
    """Read such text as "$1,200.50", "12%", "(3)", "yes" and "01:30:00"; else NaN."""
    texts = texts.str.lower().str.removesuffix(suffix).str.rstrip()
    numbers = pd.to_numeric(texts, errors="coerce").astype(float)
    rest = texts if decimal == "," else texts[numbers.isna()]
    bare = rest.str.replace(_ORNAMENT, "", regex=True)
    bare = bare.str.replace("^[(\N{MINUS SIGN}]", "-", regex=True)
    bare = bare.str.replace("^(.+)-$", r"-\1", regex=True)
    thousands = "," if decimal == "." else "."
    bare = bare[bare.str.fullmatch(_GROUPED.format(thousands, decimal))]
    bare = bare.str.replace(thousands, "").str.replace(decimal, ".")
    numbers[bare.index] = pd.to_numeric(bare, errors="coerce").astype(float)
    times = rest[rest.str.fullmatch(_DURATION)]
    times = times.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
    numbers[times.index] = pd.to_timedelta(times, errors="coerce").dt.total_seconds()
    return numbers.fillna(rest.map(_TRUTHS)).to_numpy(float)


def notation(texts: pd.Series) -> tuple[str, str]:
    """Return the decimal mark and the suffix, such as "kg", that read most texts."""
    suffixes = texts.str.lower().str.extract(r"\d ?([^\d\s.,]+)$")[0].mode()
    return min(
        product(".,", ["", *suffixes[:1]]),
        key=lambda option: np.isnan(parse_numbers(texts, *option)).sum(),
    )


def parse_dates(texts: pd.Series, *, day_first: bool) -> FloatArray:
    """Return seconds since 1970 in UTC, or NaN for what is no date."""
    seconds = pd.Series(np.nan, texts.index)
    rest = texts[texts.str.fullmatch(_DATE, case=False)]
    with warnings.catch_warnings(action="ignore"):  # pandas comments on each guess.
        for form in ("ISO8601", "guess", "mixed"):  # From the fastest to the slowest.
            if rest.empty:
                break
            if form == "guess":
                form = guess_datetime_format(rest.iloc[0], day_first) or "mixed"
            seconds[rest.index] = _seconds(
                pd.to_datetime(
                    rest, format=form, dayfirst=day_first, utc=True, errors="coerce"
                )
            )
            rest = rest[seconds[rest.index].isna()]
    return seconds.to_numpy()


def is_day_first(texts: pd.Series) -> bool | None:
    """Return whether 01/02/2024 is in February here, or None if no date tells."""
    fields = texts.str.extract(_DAY_AND_MONTH).dropna()
    first, second = ((fields[k].astype(int) > 12).sum() for k in (0, 2))
    if first or second or fields.empty:
        return bool(first > second)
    return True if (fields[1] == ".").all() else None


def _seconds(dates: pd.Series) -> FloatArray:
    instants = dates.to_numpy("datetime64[ms]", na_value=np.datetime64("NaT", "ms"))
    return (instants - np.datetime64(0, "ms")) / np.timedelta64(1, "s")
