"""Dates that are written as text.

A text is split into a day and a time, and pandas reads each by an explicit format.
Days that can mean only one thing are always read. Of the other ways to write a day, a
column has one.
"""

import calendar
import re
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from skpuot._storage import stored
from skpuot._utils import FloatArray
from skpuot.preprocessing._cells._column import Guess
from skpuot.preprocessing._cells._rules import Rules

# Of those that read a column equally well, the first is taken.
_OPEN_DAYS = ["%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%y/%m/%d"]
_OPEN_DAYS += ["%m-%d-%Y", "%d-%m-%Y", "%m-%d-%y", "%d-%m-%y", "%y-%m-%d"]
_OPEN_DAYS += ["%d.%m.%Y", "%m.%d.%Y", "%d.%m.%y", "%m.%d.%y", "%y.%m.%d"]
_OPEN_DAYS += ["%d %b %y", "%b %d %y", "%b %y"]
_YEARS_AHEAD, _MANY_YEARS = 10, 15


@stored("DateFormat")
@dataclass(frozen=True)
class DateFormat:
    """A name that matches `zone`, such as "est", may follow a time, and shifts none."""

    day: str = "%Y-%m-%d"
    zone: str = ""

    def parse(self, texts: pd.Series, rules: Rules) -> FloatArray:
        """Return seconds since 1970 in UTC, and NaN for a text with another format."""
        seconds, rest = _read_iso(texts, rules)
        days = _read(rest["day"], [*rules.clear_days.split("|"), self.day])
        times = _read("1970-01-01 " + rest["time"], ["ISO8601"])
        is_read = rest["zone"].str.fullmatch(f"({self.zone})?")
        seconds[rest.index] = np.where(is_read, days + times, np.nan)
        is_count = texts.str.fullmatch(rules.milliseconds).to_numpy(bool)
        seconds[is_count] = texts[is_count].to_numpy(float) / 1000
        return seconds


def guess_date_format(texts: pd.Series, rules: Rules) -> Guess:
    """Choose the format that reads most texts."""
    _, rest = _read_iso(texts, rules)
    zones = sorted(set(rest["zone"]) - {""})
    days = rest["day"][np.isnan(_read(rest["day"], rules.clear_days.split("|")))]
    readings = pd.DataFrame({day: _read(days, [day]) for day in _OPEN_DAYS}, days.index)
    share = 1 - readings.isna().all(axis=1).sum() / len(texts)
    counts, day, doubt = readings.count(), DateFormat.day, ""
    if counts.any():
        best = readings.loc[:, counts == counts.max()].dropna(how="all")
        day, doubt = _choose_day(best, texts, days)
    if len(zones) > 1 and not doubt:
        doubt = (
            f"names the time zones {[zone.upper() for zone in zones[:5]]}. Write each "
            "as an offset, as in X[name] = X[name].str.replace('EST', '-05:00')."
        )
    return Guess(DateFormat(day, "".join(zones[:1])), share, doubt)


def to_seconds(dates: pd.Series) -> FloatArray:
    """Return stored dates as seconds since 1970 in UTC."""
    gap, start = np.datetime64("NaT", "ms"), np.datetime64(0, "ms")
    instants = pd.to_datetime(dates, utc=True).to_numpy(gap.dtype, na_value=gap)
    return (instants - start) / np.timedelta64(1, "s")


def _choose_day(
    best: pd.DataFrame, texts: pd.Series, days: pd.Series
) -> tuple[str, str]:
    """Return one of the formats that read equally many days, and any doubt of it."""
    years = best.apply(lambda seconds: pd.to_datetime(seconds, unit="s").dt.year)
    # Days that are taken for years give far too many of them.
    best = best.loc[:, years.nunique() < years.nunique().min() + _MANY_YEARS]
    day, differs = best.columns[0], best.nunique(axis=1, dropna=False) > 1
    if "%y" in day and years[day].max() > date.today().year + _YEARS_AHEAD:
        return day, (
            f"leaves the century of {texts.iloc[years[day].idxmax()]!r} open. Set "
            "X[name] = pd.to_datetime(X[name]), and take pd.DateOffset(years=100) from "
            "the dates that belong to the last one."
        )
    is_open = differs.any() or day == "%b %y"
    if day.startswith("%d."):  # Dots put the day first, but 3.9.18 may be a version.
        is_open = "%y" in day and (days[best.index].str.len() < len("03.09.18")).any()
    doubt = (
        f"holds {texts.iloc[differs.idxmax()]!r}, which can be read in several ways. "
        f"Set X[name] = pd.to_datetime(X[name], format=...) with a format like "
        f"{' or '.join(map(repr, best))}, or X[name].astype('category') if these are "
        "no dates."
    )
    return day, doubt if is_open else ""


def _read_iso(texts: pd.Series, rules: Rules) -> tuple[FloatArray, pd.DataFrame]:
    """Return the seconds of the ISO dates, and the parts of the other texts."""
    seconds = _read(texts.where(texts.str.fullmatch(rules.iso), ""), ["ISO8601"])
    rest = np.flatnonzero(np.isnan(seconds))
    parts = [_split(text, rules) for text in texts.iloc[rest]]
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


def _split(text: str, rules: Rules) -> tuple[str, str, str]:
    """Make "Monday, March 4th, 2024 9:20 PM EST" ("Mar 4 2024", "21:20", "est")."""
    if len(text) > rules.longest_value:
        return "", "", ""
    day, time, zone = text.lower(), "00:00", ""
    if found := re.search(rules.time, day):
        hour, minutes, half, zone, offset = found.groups("")
        if half and int(hour) <= 12:
            hour = str(int(hour) % 12 + 12 * (half == "p"))
        time = hour.zfill(2) + (minutes.replace(",", ".") or ":00") + offset
        day = f"{day[: found.start()]} {day[found.end() :]}"
    return _tidy_day(day, rules.filler, rules.months), time, zone


@lru_cache(maxsize=2**14)
def _tidy_day(day: str, filler: str, month_names: str) -> str:
    day, months = re.sub(filler, " ", day).strip(", "), _number_months(month_names)
    fields = re.findall(r"q[1-4](?!\d)|[a-z]+|\d+|[^-/.,' ]", day)
    if months.keys().isdisjoint(fields):
        return day if all(map(str.isdigit, fields)) else ""
    # pandas expects the names of the current locale.
    return " ".join(
        calendar.month_abbr[months[f]] if f in months else f for f in fields
    )


@cache
def _number_months(names: str) -> dict[str, int]:
    numbered = enumerate(names.split(), start=1)
    months = {name[:end]: month for month, name in numbered for end in range(3, 10)}
    return months | {"q1": 1, "q2": 4, "q3": 7, "q4": 10}
