"""Numbers that are written as text. Their format is a decimal mark and a unit."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from skpuot._utils import FloatArray
from skpuot.preprocessing._column import Guess

# Two units that are not written beside the digits.
FLAG, DURATION = "yes or no", "hours:minutes"
_YES = "yes", "true", "wahr", "vrai", "verdadero"
_NO = "no", "false", "falsch", "faux", "falso"
_FLAGS = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)
_DURATION = r"(-?\d{1,5} days?,? \+?)?\d{1,3}:\d\d(:\d\d(\.\d+)?)?|-?\d{1,5} days?"
_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, "bn": 1e9}
_CURRENCY = r"[a-z]{0,2}\$|[£¥\u20a0-\u20bf]|usd|eur|gbp|chf|jpy|cny|inr|aud|cad|brl"
_NUMBER = rf"""
    (?P<sign>[-+(]?) \ ? (?P<currency>{_CURRENCY})? \ ? (?P<inner>[-+(]?)
    (?P<digits>[\d.,'\ ]*\d\.? (e[-+]?\d+)? | inf(inity)?$)
    (?P<scale>(?-i:k|K|M|bn)\b)? \ ?
    (?P<unit>{_CURRENCY} | ([^\W\d_]|[%‰°])[\w/]*)? \ ? (?P<last>[-)]?)
"""
_PARTS = re.compile(_NUMBER, re.IGNORECASE | re.VERBOSE)
# Thousands come in threes, or in India in twos before the last three.
_DIGITS = r"([1-9]\d?\d?([{0}' ]\d\d\d?)*[{0}' ]\d\d\d|\d*)(\{1}\d*)?(e.*)?|inf.*"
_WELL_FORMED = {
    ".": re.compile(_DIGITS.format(",", ".")),
    ",": re.compile(_DIGITS.format(".", ",")),
}
_PLAIN = {
    ".": str.maketrans("", "", ",' "),
    ",": str.maketrans(",", ".", ".' "),
}
_TYPESET = str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}", "-'")
_LONGEST = 64


def parse_numbers(texts: pd.Series, *, decimal: str, unit: str) -> FloatArray:
    """Return NaN for a text with another format. It may leave the unit out."""
    if unit == DURATION:
        times = texts.where(texts.str.fullmatch(_DURATION), "")
        times = times.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
        return pd.to_timedelta(times, errors="coerce").dt.total_seconds().to_numpy()
    values = np.array([_value(_split(text), decimal, unit) for text in texts], float)
    if unit == FLAG:
        return np.array(
            [_FLAGS.get(t.lower(), v) for t, v in zip(texts, values, strict=True)]
        )
    return values


def guess_number_format(texts: pd.Series) -> Guess:
    """Choose the format that reads most texts."""
    for unit, is_read in [
        (FLAG, texts.str.lower().isin(_FLAGS)),
        (DURATION, texts.str.fullmatch(_DURATION) & texts.str.contains(":")),
    ]:
        if is_read.mean() >= 0.5:
            values = parse_numbers(texts, decimal=".", unit=unit)
            return Guess({"decimal": ".", "unit": unit}, (~np.isnan(values)).mean())

    parts = [_split(text) for text in texts]
    units = Counter(part[2] for part in parts if part)
    money = {unit for unit in units if re.fullmatch(_CURRENCY, unit)}
    # One "$" says what all the amounts are, but one "12a" does not.
    unit = max(sorted(units), key=units.__getitem__, default="")
    unit = unit or max(sorted(money), key=units.__getitem__, default="")
    point, comma = (np.array([_value(p, mark, unit) for p in parts]) for mark in ".,")
    n_point, n_comma = (~np.isnan(point)).sum(), (~np.isnan(comma)).sum()
    format = {"decimal": "," if n_comma > n_point else ".", "unit": unit}
    n_other_money = sum(units[other] for other in money - {unit})
    share = (max(n_point, n_comma) + n_other_money) / len(texts)

    doubt, differs = "", (point < comma) | (point > comma)
    if n_point == n_comma and 0 < differs.sum() < n_point:
        cell = texts[differs].iloc[0]
        if "." in cell or not money:  # No price has three decimals after a comma.
            doubt = (
                f"{cell!r} is read as {point[differs][0]:g}. To settle what the "
                "mark means, read the file with thousands=',', or with thousands='.' "
                "and decimal=','."
            )
    elif unit and unit not in money and units[""]:
        doubt = (
            f"the numbers without a unit are read as {unit!r}, like the others. If "
            "that is wrong, convert the column to one unit."
        )
    return Guess(format, share, doubt)


def _split(text: str) -> tuple[str, float, str] | None:
    """Return the digits of "-$1.5k", their factor and their unit."""
    found = len(text) <= _LONGEST and _PARTS.fullmatch(text.translate(_TYPESET))
    if not found:
        return None
    signs = found["sign"] + found["inner"] + found["last"]
    if signs not in ("", "+", "-", "()"):
        return None
    factor = _SCALES.get(found["scale"], 1.0) * (1 if signs in "+" else -1)
    unit = (found["currency"] or "") + (found["unit"] or "")
    return found["digits"].lower(), factor, unit.lower()


def _value(parts: tuple[str, float, str] | None, decimal: str, unit: str) -> float:
    if parts and parts[2] in ("", unit) and _WELL_FORMED[decimal].fullmatch(parts[0]):
        return float(parts[0].translate(_PLAIN[decimal])) * parts[1]
    return np.nan
