"""Numbers and dates as standardised columns."""

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from skpuot._utils import FloatArray
from skpuot.preprocessing._column import Column
from skpuot.preprocessing._dates import parse_dates, to_seconds
from skpuot.preprocessing._numbers import parse_numbers

# In standard deviations. Values further out than this count by their logarithm.
_TAIL = 3.0
_IQR = 2
_LARGEST = np.finfo(float).max
_DATE_PARTS = np.array(["", "month", "weekday", "hour"])


def read_values(fitted: Bunch, column: Column) -> tuple[FloatArray, list[str]]:
    """Return each row's value, with times in seconds, and the texts that do not fit."""
    cells, is_date = column.cells, fitted.kind == "date"
    if is_date and cells.dtype.kind == "M":
        return to_seconds(cells), []
    if not is_date and cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy(float, na_value=np.nan), []
    if not is_date and cells.dtype.kind in "biuf":
        return column.numbers, []
    parse = parse_dates if is_date else parse_numbers
    is_text = column.holds_value if is_date else column.is_written
    values = np.full(len(is_text), np.nan)
    texts = np.array(column.spellings, object)
    values[is_text] = parse(pd.Series(texts[is_text], dtype=object), **fitted.format)
    unread = texts[is_text & np.isnan(values)].tolist()
    is_stored = ~np.isnan(column.numbers) & (not is_date)
    return np.where(is_stored, column.numbers, values[column.codes]), unread


def fit_values(fitted: Bunch, column: Column) -> FloatArray:
    """Learn the scale of each part that varies, and encode the column."""
    values = _read_parts(fitted, column)
    scalings = np.array([_scaling(part) for part in values.T])
    fitted.parts = np.flatnonzero(scalings[:, 1])
    fitted.scalings = scalings[fitted.parts].T
    for term in _DATE_PARTS[fitted.parts].tolist():
        fitted.features.append(("derived" if term else fitted.kind, term))
    fitted.marks_gaps = bool(0 < np.isnan(values[:, 0]).mean() < 1)
    if fitted.marks_gaps:
        fitted.features.append(("missing", ""))
    return _scale(fitted, values)


def encode_values(fitted: Bunch, column: Column) -> FloatArray:
    """Return the standardised parts, and the flag for gaps."""
    return _scale(fitted, _read_parts(fitted, column))


def encode_numbers(run: list[Bunch], values: FloatArray) -> FloatArray:
    """Encode several columns that are stored as numbers, in one pass."""
    varies = np.array([len(fitted["parts"]) > 0 for fitted in run])
    marks_gaps = np.array([fitted["marks_gaps"] for fitted in run])
    scalings = np.hstack([fitted["scalings"] for fitted in run])
    parts = _standardise(values[:, varies], scalings)
    if not marks_gaps.any():
        return parts
    places = varies.cumsum()[marks_gaps]
    return np.insert(parts, places, np.isnan(values[:, marks_gaps]), axis=1)


def _read_parts(fitted: Bunch, column: Column) -> FloatArray:
    """Return the values in the first column, and after them the parts of a date."""
    values, unread = read_values(fitted, column)
    column.note_gaps(unread, f"{fitted.kind}s")
    if fitted.kind == "number":
        return values[:, None]
    dates = pd.DatetimeIndex(values.astype("datetime64[s]"))
    return np.column_stack([values, dates.month, dates.day_of_week, dates.hour])


def _scaling(values: FloatArray) -> tuple[float, float, float, float]:
    """Return a centre, a unit (0 for a constant), and stand-ins for the infinities."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return 0, 0, 0, 0
    quantiles = np.quantile(finite, [0, 0.01, 0.25, 0.5, 0.75, 0.99, 1], method="lower")
    low, first, lower, center, upper, last, high = quantiles
    if ((finite == low) | (finite == high)).all():
        unit = high - low or float(np.isinf(values).any())  # A flag, like a level.
    elif first < last:
        unit = ((finite.clip(first, last) - center) / (last - first)).std()
        unit *= last - first
        # A common stand-in such as -9999 must not flatten the real values.
        unit = min(unit, _IQR * (upper - lower) or unit)
    else:
        unit = np.median(abs(finite[finite != center] - center))
    return center, unit, low - unit, high + unit


def _scale(fitted: Bunch, values: FloatArray) -> FloatArray:
    parts = _standardise(values[:, fitted.parts], fitted.scalings)
    return np.c_[parts, np.isnan(values[:, 0])] if fitted.marks_gaps else parts


def _standardise(parts: FloatArray, scalings: FloatArray) -> FloatArray:
    center, unit, below, above = scalings
    if not np.isfinite(parts).all():
        parts = np.nan_to_num(parts, copy=False, nan=center, neginf=below, posinf=above)
    with np.errstate(over="ignore"):
        parts = np.minimum(np.maximum((parts - center) / unit, -_LARGEST), _LARGEST)
    places = np.flatnonzero(abs(parts) > _TAIL)
    far = parts.flat[places]
    parts.flat[places] = np.sign(far) * (_TAIL + np.log1p(abs(far) - _TAIL))
    return parts
