"""Dates that are written as text.

A text is split into a day and a time, and pandas reads each by an explicit format.
Days that can mean only one thing are always read. Of the other ways to write a day, a
column has one.
"""

import calendar
import re
from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd

from skpuot._utils import FloatArray
from skpuot.preprocessing._column import Guess

_CLEAR_DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%m/%Y", "%m-%Y"]
_CLEAR_DAYS += ["%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %Y", "%Y %b"]
# Of those that read a column equally well, the first is taken.
_OPEN_DAYS = ["%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%y/%m/%d"]
_OPEN_DAYS += ["%m-%d-%Y", "%d-%m-%Y", "%m-%d-%y", "%d-%m-%y", "%y-%m-%d"]
_OPEN_DAYS += ["%d.%m.%Y", "%m.%d.%Y", "%d.%m.%y", "%m.%d.%y", "%y.%m.%d"]
_OPEN_DAYS += ["%d %b %y", "%b %d %y", "%b %y"]

_MONTH_NAMES = """
    january february march april may june
    july august september october november december
"""
_MONTHS = {"q1": 1, "q2": 4, "q3": 7, "q4": 10} | {
    name[:length]: month
    for month, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in range(3, 10)
}
_ISO = r"(\d{4}([-/]\d\d$|-\d\d-\d\d|\d{4})).{0,30}"
_TIME = re.compile(
    r"""
    (?: (?<=\d)t | (?<!\d) ) (?P<hour>\d\d?) (?=:|\ ?[ap]\.?m)
    (?P<minutes>:[\d:]+ (?:[.,]\d+)?)? \ ? (?: (?P<half>[ap]) \.?m\.? )? \ ?
    (?: (?:utc|gmt|z)\b | (?P<zone>[a-z]+/[a-z_]+|[a-z]{2,5})\b )? \ ?
    (?: (?P<offset>[-+][\d:]+) (?:\ \(?[a-z]{2,5}\)?$)? )?
    """,
    re.VERBOSE,
)
_FILLER = re.compile(
    r"\b(at|of|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?)\b"
    r"|(?<=\d)(st|nd|rd|th)\b"
)
_FIELD = re.compile(r"q[1-4](?!\d)|[a-z]+|\d+|[^-/.,' ]")
_LONGEST = 64


def parse_dates(texts: pd.Series, *, day: str, has_zones: bool) -> FloatArray:
    """Return seconds since 1970 in UTC, and NaN for a text with another format.

    With `has_zones`, a name such as "EST" may follow a time. It shifts nothing.
    """
    seconds, rest = _read_iso(texts)
    days = _read(rest["day"], [*_CLEAR_DAYS, day])
    times = _read("1970-01-01 " + rest["time"], ["ISO8601"])
    is_read = has_zones | (rest["zone"] == "")
    seconds[rest.index] = np.where(is_read, days + times, np.nan)
    return seconds


def guess_date_format(texts: pd.Series) -> Guess:
    """Choose the format that reads most texts."""
    _, rest = _read_iso(texts)
    zones = sorted(set(rest["zone"].str.upper()) - {""})
    days = rest["day"][np.isnan(_read(rest["day"], _CLEAR_DAYS))]
    readings = pd.DataFrame({day: _read(days, [day]) for day in _OPEN_DAYS})
    share = 1 - readings.isna().all(axis=1).sum() / len(texts)
    counts, day, doubt = readings.count(), _CLEAR_DAYS[0], ""
    if counts.any():
        best = readings.loc[:, counts == counts.max()]
        years = best.apply(lambda s: pd.to_datetime(s, unit="s").dt.year)
        # Days that are taken for years spread over decades.
        day = (years.max() - years.min()).idxmin()
        if _is_open(day, best, days[best[day].notna().to_numpy()], years[day].max()):
            row = best[day].idxmax()
            reading = pd.to_datetime(best[day][row], unit="s")
            doubt = (
                f"{texts.iloc[days.index[row]]!r} is read as {reading:%d %B %Y}. "
                "If that is wrong, convert the column with pandas.to_datetime and "
                "dayfirst or a format. If these are no dates, use astype('category')."
            )
    if zones and not doubt:
        doubt = (
            f"the time zones {zones[:5]} are left out, and the times are read as they "
            "stand. To allow for them, write offsets such as -05:00."
        )
    return Guess({"day": day, "has_zones": bool(zones)}, share, doubt)


def to_seconds(dates: pd.Series) -> FloatArray:
    """Return stored dates as seconds since 1970 in UTC."""
    gap, start = np.datetime64("NaT", "ms"), np.datetime64(0, "ms")
    instants = pd.to_datetime(dates, utc=True).to_numpy(gap.dtype, na_value=gap)
    return (instants - start) / np.timedelta64(1, "s")


def _is_open(day: str, best: pd.DataFrame, days: pd.Series, last_year: int) -> bool:
    """Return whether the texts may well mean something else than `day` says."""
    is_century_open = "%y" in day and last_year > date.today().year + 10
    if is_century_open or day.startswith(("%y", "%b %y")):
        return True
    if day.startswith("%d."):  # Dots put the day first, but 3.9.18 may be a version.
        return "%y" in day and bool((days.str.len() < len("03.09.18")).any())
    return bool((best.nunique(axis=1, dropna=False) > 1).any())


def _read_iso(texts: pd.Series) -> tuple[FloatArray, pd.DataFrame]:
    """Return the seconds of the ISO dates, and the parts of the other texts."""
    seconds = _read(texts.where(texts.str.fullmatch(_ISO), ""), ["ISO8601"])
    rest = np.flatnonzero(np.isnan(seconds))
    parts = [_split(text) for text in texts.iloc[rest]]
    return seconds, pd.DataFrame(parts, rest, ["day", "time", "zone"], dtype=object)


def _read(texts: pd.Series, formats: list[str]) -> FloatArray:
    """Read each text by the first format that fits it."""
    codes, distinct = pd.factorize(texts.to_numpy(object))
    seconds = np.full(len(distinct), np.nan)
    for format in formats:
        if (is_left := np.isnan(seconds) & (distinct != "")).any():
            read = pd.to_datetime(distinct[is_left], "coerce", utc=True, format=format)
            seconds[is_left] = to_seconds(read)
    return seconds[codes]


def _split(text: str) -> tuple[str, str, str]:
    """Make "Monday, March 4th, 2024 9:20 PM EST" ("Mar 4 2024", "21:20", "est")."""
    if len(text) > _LONGEST:
        return "", "", ""
    day, time, zone = text.lower(), "00:00", ""
    if found := _TIME.search(day):
        hour, minutes, half, zone, offset = found.groups("")
        if half and int(hour) <= 12:
            hour = str(int(hour) % 12 + 12 * (half == "p"))
        time = hour.zfill(2) + (minutes.replace(",", ".") or ":00") + offset
        day = f"{day[: found.start()]} {day[found.end() :]}"
    return _tidy_day(day), time, zone


@lru_cache(maxsize=2**14)
def _tidy_day(day: str) -> str:
    day = _FILLER.sub(" ", day).strip(", ")
    fields = _FIELD.findall(day)
    if _MONTHS.keys().isdisjoint(fields):
        return day if all(map(str.isdigit, fields)) else ""
    # pandas expects the names of the current locale.
    return " ".join(
        calendar.month_abbr[_MONTHS[f]] if f in _MONTHS else f for f in fields
    )
