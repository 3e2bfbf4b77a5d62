"""Numbers and dates as standardised columns, in which a gap is still NaN."""

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from skpuot._utils import FloatArray
from skpuot.preprocessing._cells import Column, to_seconds

_IQR = 2
_DATE_PARTS = "", "month", "weekday", "hour"
# A number so many times the largest one in `fit` is likely to have another unit.
_OTHER_UNIT = 100


def read_values(fitted: Bunch, column: Column) -> FloatArray:
    """Return each row's value, with times in seconds, and mark the unread cells."""
    cells, is_date = column.cells, fitted.kind == "date"
    if is_date and cells.dtype.kind == "M":
        return to_seconds(cells)
    if not is_date and cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy(float, na_value=np.nan)
    if not is_date and cells.dtype.kind in "biuf":
        return column.numbers
    is_text = column.holds_value if is_date else column.is_written
    is_text = is_text & (column.texts != fitted.gap_word).to_numpy()
    values = np.full(len(is_text), np.nan)
    values[is_text] = fitted.format.parse(column.texts[is_text], column.rules)
    column.is_unread = (is_text & np.isnan(values))[column.codes]
    is_stored = ~np.isnan(column.numbers) & (not is_date)
    return np.where(is_stored, column.numbers, values[column.codes])


def fit_values(fitted: Bunch, column: Column) -> FloatArray:
    """Learn the scale of each part that varies, and encode the column."""
    values = _read_parts(fitted, column)
    scalings = np.array([_scaling(part) for part in values.T])
    varying = np.flatnonzero(scalings[:, 1]).tolist()
    fitted.parts = [k for k in varying if k == 0 or column.may_tell(values[:, k])]
    fitted.scalings = scalings[fitted.parts].T
    for part in fitted.parts:
        fitted.features.append(("derived" if part else fitted.kind, _DATE_PARTS[part]))
    fitted.marks_gaps = column.needs_flag(np.isnan(values[:, 0]))
    fitted.features += [("missing", "")] * fitted.marks_gaps
    largest = float(abs(scalings[0, 2:]).max())
    fitted.limit = _OTHER_UNIT * largest if 0 in fitted.parts else np.inf
    # Time moves on, and a row is no outlier for being newer than all those in `fit`.
    span = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    fitted.span = span if fitted.kind == "date" else (-np.inf, np.inf)
    return _scale(fitted, values, column.rules.tail)


def encode_values(fitted: Bunch, column: Column) -> FloatArray:
    """Return the standardised parts, and the flag for gaps."""
    values = _read_parts(fitted, column)
    column.is_unread |= np.isfinite(values[:, 0]) & (abs(values[:, 0]) > fitted.limit)
    return _scale(fitted, values.clip(*fitted.span), column.rules.tail)


def encode_numbers(run: list[Bunch], values: FloatArray, tail: float) -> FloatArray:
    """Encode several columns that are stored as numbers, in one pass."""
    varies = np.array([len(fitted["parts"]) > 0 for fitted in run])
    marks_gaps = np.array([fitted["marks_gaps"] for fitted in run])
    scalings = np.hstack([fitted["scalings"] for fitted in run])
    parts = _standardise(values[:, varies], scalings, tail)
    if not marks_gaps.any():
        return parts
    places = varies.cumsum()[marks_gaps]
    return np.insert(parts, places, np.isnan(values[:, marks_gaps]), axis=1)


def _read_parts(fitted: Bunch, column: Column) -> FloatArray:
    """Return the values in the first column, and after them the parts of a date."""
    values = read_values(fitted, column)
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


def _scale(fitted: Bunch, values: FloatArray, tail: float) -> FloatArray:
    parts = _standardise(values[:, fitted.parts], fitted.scalings, tail)
    return np.c_[parts, np.isnan(values[:, 0])] if fitted.marks_gaps else parts


def _standardise(parts: FloatArray, scalings: FloatArray, tail: float) -> FloatArray:
    center, unit, below, above = scalings
    if np.isinf(parts).any():
        parts = np.nan_to_num(parts, copy=False, nan=np.nan, neginf=below, posinf=above)
    with np.errstate(over="ignore"):
        parts = (parts - center) / unit
    places = np.flatnonzero(abs(parts) > tail)
    far = np.nan_to_num(parts.flat[places])  # What overflowed is the largest float.
    parts.flat[places] = np.sign(far) * (tail + np.log1p(abs(far) - tail))
    return parts
