"""`TableEncoder`: its model learned from cells as the release that fitted it read them.

So an old encoder gets that release's rules, fills gaps with the median, and refuses no
column of new rows.
"""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from skpuot._storage._migrations import dates, migrates
from skpuot._storage._records import Fields, record, stored
from skpuot._utils import FloatArray

_GAP_OF_2 = r"(?i)[-–—?.]*|#?n/?a|n\.a\.|nan|nat|null|<na>|\\n"  # noqa: RUF001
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
_WHOLE_NUMBER = r"^(-?)0*(0|[1-9]\d*+)(?:\.0++)?$"
_RULES_OF_3 = {
    "gap": r"(?i)[-–—?.]|#?n/?a|n\.a\.|nan|nat|null|<na>|\\n",  # noqa: RUF001
    "no_value": r"(?i)[-–—?.]*|none|nil|missing|unknown|#[a-z/0]+[!?]|0000-00-00.*",  # noqa: RUF001
    "longest_value": 64,
    "tail": 3.0,
    "number": rf"""(?ix)
        (?P<sign>[-+(]?) \ ? (?P<currency>{_CURRENCY})? \ ? (?P<inner>[-+(]?)
        (?P<digits>[\d.,'\ ]*\d\.? (e[-+]?\d+)? | inf(inity)?$)
        (?P<scale>(?-i:k|K|M|bn)\b)? \ ?
        (?P<unit>{_CURRENCY} | ([^\W\d_]|[%‰°])[\w/]*)? \ ? (?P<last>[-)]?)
    """,
    "digits": (
        r"([1-9]\d?\d?([{0}' ]\d\d\d?)*[{0}' ]\d\d\d|\d*)(\{1}\d*)?(e.*)?|inf.*"
    ),
    "scales": (
        ("k", 1e3),
        ("K", 1e3),
        ("M", 1e6),
        ("bn", 1e9),
    ),
    "free_unit": "",
    "yes": "(?i)yes|true|wahr|vrai|verdadero",
    "no": "(?i)no|false|falsch|faux|falso",
    "duration": (
        r"(-?\d{1,5} days?,? \+?)?\d{1,3}:\d\d(:\d\d(\.\d+)?)?|-?\d{1,5} days?"
    ),
    "iso": r"(\d{4}([-/]\d\d$|-\d\d-\d\d|\d{4})).{0,30}",
    "milliseconds": "(?!)",
    "clear_days": (
        "%Y-%m-%d|%Y/%m/%d|%Y.%m.%d|%m/%Y|%m-%Y|%d %b %Y|%b %d %Y|%Y %b %d|%b %Y|%Y %b"
    ),
    "months": (
        "january february march april may june "
        "july august september october november december"
    ),
    "time": r"""(?x)
        (?: (?<=\d)t | (?<!\d) ) (?P<hour>\d\d?) (?=:|\ ?[ap]\.?m)
        (?P<minutes>:[\d:]+ (?:[.,]\d+)?)? \ ? (?: (?P<half>[ap]) \.?m\.? )? \ ?
        (?: (?:utc|gmt|z)\b | (?P<zone>[a-z]+/[a-z_]+|[a-z]{2,5})\b )? \ ?
        (?: (?P<offset>[-+][\d:]+) (?:\ \(?[a-z]{2,5}\)?$)? )?
    """,
    "filler": (
        r"\b(at|of|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?)\b"
        r"|(?<=\d)(st|nd|rd|th)\b"
    ),
    "level": _WHOLE_NUMBER,
    "tag": "",
    "unspaced": "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff",
}


@dates("TableEncoder")
def _format(state: Fields) -> int:
    return 2 if any("notation" in x for x in state.get("encodings_", ())) else 3


@migrates("TableEncoder", from_format=2)
def _add_formats(state: Fields) -> Fields:
    for fitted in state["encodings_"]:
        old = {key: fitted.pop(key) for key in ("notation", "day_first")}
        fitted.format = record("cell reader of format 2", kind=fitted.kind, **old)
        fitted.joined = []
    return state | {"_rules": record("Rules", **_RULES_OF_3 | {"gap": _GAP_OF_2})}


@migrates("TableEncoder", from_format=3)
def _add_rules(state: Fields) -> Fields:
    for fitted in state.get("encodings_", ()):
        old = fitted.get("format", {})
        if "decimal" in old:
            fitted.format = record("NumberFormat", **old)
        elif "day" in old:
            zone = ".*" if old["has_zones"] else ""
            fitted.format = record("DateFormat", day=old["day"], zone=zone)
        if fitted.kind == "category":
            fitted.levels = _level_keys(fitted.features, of_format_2="_rules" in state)
        fitted.pop("is_closed", None)
        fitted.update(gap_word="", limit=np.inf, gap_share=1.0, unread_share=1.0)
        fitted.update(span=(-np.inf, np.inf), n_to_come=0)
    if "encodings_" not in state:
        return state
    columns = zip(state["column_kinds_"], state["encodings_"], strict=True)
    dropped = [name for name, fitted in columns if not fitted.features]
    rules = record("Rules", **_RULES_OF_3)
    return {"_rules": rules, "_fillers": [], "dropped_columns_": dropped} | state


def _level_keys(features: list[tuple[str, str]], of_format_2: bool) -> dict[str, int]:
    keys = {
        re.sub(_WHOLE_NUMBER, r"\1\2", term.casefold()): place
        for place, (_, term) in enumerate(features)
    }
    if not of_format_2:
        return keys
    # Tuples and arrays were not yet written like lists.
    lists = {
        re.sub(r"(?<=['\d]) (?=['\d])", ", ", f"[{key[1:-1].strip(' ,')}]"): place
        for key, place in keys.items()
        if key.startswith(("(", "["))
    }
    return lists | keys


@stored("cell reader of format 2")
@dataclass(frozen=True)
class _CellReader:
    """Stands in for the format of a column of numbers or dates."""

    kind: str
    notation: tuple[str, str]
    day_first: bool

    def parse(self, texts: pd.Series, rules: object) -> FloatArray:
        if self.kind == "number":
            return _parse_numbers(texts, *self.notation).to_numpy(float)
        read = pd.to_datetime(_parse_dates(texts, self.day_first), utc=True)
        return (read - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(float)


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
