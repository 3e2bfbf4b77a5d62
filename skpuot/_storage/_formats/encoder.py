"""A `TableEncoder` of release 0.2, whose columns stored no whole format.

Its scalings, levels and words are still understood. But the model behind it learned
from cells as 0.2 read them, so each column gets a `convert` that reads them so again.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import partial

import pandas as pd

from skpuot._storage._migrations import dates, migrates
from skpuot._storage._records import Fields, record, stored

_GAP = r"[-–—?.]*|#?n/?a|n\.a\.|nan|nat|null|<na>|\\n"  # noqa: RUF001
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_CURRENCY = r"[a-z]{0,2}\$|[£¥\u20a0-\u20bf]|usd|eur|gbp|chf|jpy|cny|inr|aud|cad|brl"
_ORNAMENT = rf"{_CURRENCY}|[%'’\s)<>=≤≥~]"  # noqa: RUF001
_GROUPED = r"[-+]?(\d{{1,3}}(\{0}\d{{2}})*(\{0}\d{{3}})+|\d*)(\{1}\d+)?(e[-+]?\d+)?"
_DURATION = r"(-?\d+ days?,? \+?)?\d{1,3}:\d\d(:\d\d(\.\d+)?)?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"((\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})([t ,].{0,30})?"
    r"|(19|20)\d\d([-/]\d\d|-?q[1-4])|\d\d?[-/](19|20)\d\d"
    rf"|([a-z]+,? )?(\d\d?[a-z.]{{0,2}}[- ]?)?{_MONTH}[- ]?\d.{{1,30}})"
)
_FORMATS = {
    "number": {"decimal": ".", "unit": ""},
    "date": {"day": "%Y-%m-%d", "has_zones": False},
}


@dates("TableEncoder")
def _format(state: Fields) -> int:
    return 2 if any("notation" in x for x in state.get("encodings_", ())) else 3


@migrates("TableEncoder", from_format=2)
def _add_formats(state: Fields) -> Fields:
    for fitted in state["encodings_"]:
        old = {key: fitted.pop(key) for key in ("notation", "day_first")}
        fitted.format, fitted.joined = _FORMATS.get(fitted.kind), []
        fitted.convert = record("cell reader of format 2", kind=fitted.kind, **old)
    return state


@stored("cell reader of format 2")
@dataclass(frozen=True)
class _CellReader:
    kind: str
    notation: tuple[str, str]
    day_first: bool

    def __call__(self, column: pd.Series) -> pd.Series:
        return _convert(self.kind, self.notation, self.day_first, column)


def _convert(
    kind: str, notation: tuple[str, str], day_first: bool, column: pd.Series
) -> pd.Series:
    """Return the numbers or dates that 0.2 read, and the other cells as its text."""
    if kind == "vector" or column.dtype.kind in "biufMm":
        return column
    codes, cells = pd.factorize(column.astype(object).map(str, na_action="ignore"))
    texts = [" ".join(unicodedata.normalize("NFKC", c).split()) for c in cells]
    texts = ["" if re.fullmatch(_GAP, text.lower()) else text for text in texts]
    read = spelled = pd.Series([*texts, ""], dtype=object)
    if kind == "number":
        read = _parse_numbers(spelled, *notation)
    elif kind == "date":
        read = _parse_dates(spelled, day_first)
    read = read.astype(object).where(read.notna(), spelled)
    return read.iloc[codes].rename(column.name)


def _parse_numbers(texts: pd.Series, decimal: str, suffix: str) -> pd.Series:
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
    return numbers.fillna(rest.map(_TRUTHS))


def _parse_dates(texts: pd.Series, day_first: bool) -> pd.Series:
    read = partial(pd.to_datetime, errors="coerce", dayfirst=day_first, utc=True)
    texts = texts[texts.str.fullmatch(_DATE, case=False)].reindex(texts.index)
    dates = read(texts, format="ISO8601").astype(object)
    return dates.where(dates.notna(), read(texts[dates.isna()], format="mixed"))
