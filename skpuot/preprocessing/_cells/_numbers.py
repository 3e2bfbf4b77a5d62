"""Numbers that are written as text. Their format is a decimal mark and a unit."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skpuot._storage import stored
from skpuot._utils import FloatArray
from skpuot.preprocessing._cells._column import Guess
from skpuot.preprocessing._cells._rules import CURRENCY, Rules

# Two units that are not written beside the digits.
FLAG, DURATION = "yes or no", "hours:minutes"
# The digits of "-$1.5k", their factor and their unit.
_Parts = tuple[str, float, str] | None


@stored("NumberFormat")
@dataclass(frozen=True)
class NumberFormat:
    """A cell may leave the unit out."""

    decimal: str = "."
    unit: str = ""

    def parse(self, texts: pd.Series, rules: Rules) -> FloatArray:
        """Return NaN for a text with another format."""
        if self.unit == DURATION:
            times = texts.where(texts.str.fullmatch(rules.duration), "")
            times = times.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
            return pd.to_timedelta(times, errors="coerce").dt.total_seconds().to_numpy()
        values = self.evaluate([_split(text, rules) for text in texts], rules)
        for value, words in enumerate([rules.no, rules.yes] * (self.unit == FLAG)):
            values[[bool(re.fullmatch(words, text)) for text in texts]] = value
        return values

    def evaluate(self, parts: list[_Parts], rules: Rules) -> FloatArray:
        """Return the values of the cells that were split into `parts`."""
        thousands = "," if self.decimal == "." else "."
        digits = re.compile(rules.digits.format(thousands, self.decimal))
        unit = re.compile(f"({re.escape(self.unit) or rules.free_unit})?")
        plain = str.maketrans(self.decimal, ".", f"{thousands}' ")
        values = np.full(len(parts), np.nan)
        for row, part in enumerate(parts):
            if part and unit.fullmatch(part[2]) and digits.fullmatch(part[0]):
                values[row] = float(part[0].translate(plain)) * part[1]
        return values


def guess_number_format(texts: pd.Series, rules: Rules) -> Guess:
    """Choose the format that reads most texts."""
    for unit, is_read in [
        (FLAG, texts.str.fullmatch(rules.yes) | texts.str.fullmatch(rules.no)),
        (DURATION, texts.str.fullmatch(rules.duration) & texts.str.contains(":")),
    ]:
        if is_read.mean() >= 0.5:
            format = NumberFormat(".", unit)
            return Guess(format, (~np.isnan(format.parse(texts, rules))).mean())

    parts = [_split(text, rules) for text in texts]
    units = Counter(part[2] for part in parts if part)
    money = {unit for unit in units if re.fullmatch(CURRENCY, unit)}
    # One "$" says what all the amounts are, but one "12a" does not.
    unit = max(sorted(units), key=units.__getitem__, default="")
    unit = unit or max(sorted(money), key=units.__getitem__, default="")
    point, comma = (NumberFormat(mark, unit).evaluate(parts, rules) for mark in ".,")
    n_point, n_comma = (~np.isnan(point)).sum(), (~np.isnan(comma)).sum()
    # Beside a whole number such as 900, the point in "1.250" marks thousands.
    has_whole = ((point == comma) & (point != 0)).any()
    is_grouped = n_comma == n_point and has_whole and (abs(comma) > abs(point)).any()
    format = NumberFormat("," if n_comma > n_point or is_grouped else ".", unit)
    n_other_money = sum(units[other] for other in money - {unit})

    doubt, bare = "", [p[0] for p in parts if p and not p[2] and p[0].strip("0.,")]
    if unit and unit not in money and bare:
        doubt = (
            f"has numbers in {unit!r}, and others such as {bare[0]!r} with no unit. If "
            f"the unit is the same, set X[name] = X[name].str.lower().str.removesuffix("
            f"{unit!r})."
        )
    return Guess(format, (max(n_point, n_comma) + n_other_money) / len(texts), doubt)


def _split(text: str, rules: Rules) -> _Parts:
    text = text.replace("\N{MINUS SIGN}", "-").replace("’", "'")  # noqa: RUF001
    found = len(text) <= rules.longest_value and re.fullmatch(rules.number, text)
    if not found:
        return None
    signs = found["sign"] + found["inner"] + found["last"]
    if signs not in ("", "+", "-", "()"):
        return None
    factor = dict(rules.scales)[found["scale"]] if found["scale"] else 1.0
    unit = (found["currency"] or "") + (found["unit"] or "")
    return found["digits"].lower(), factor * (1 if signs in "+" else -1), unit.lower()
