"""Why rows score high, in the user's own columns and words.

A reason is a cell that the score would miss if it were ordinary, or a word if it were
left out. Rows are altered as the user gave them and then go through the whole model, so
nothing needs to be known about a Pipeline's steps.
"""

import re
import warnings
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from skpuot._utils import (
    FloatArray,
    IndexArray,
    column_names,
    encode,
    last_step,
    take_rows,
)
from skpuot.inspection._candidates import find_candidates
from skpuot.inspection._occlusion import holds_rows, is_flat, occlude
from skpuot.preprocessing import as_table

_N_POOL, _N_POSITIVES, _N_LISTED = 600, 200, 1000
_MIN_CANDIDATES = 5
# A reason must matter at least this share as much as the row's first one.
_MIN_SHARE = 0.15


def find_reasons(
    model: BaseEstimator,
    X: Any,
    rows: IndexArray,
    pool: IndexArray,
    positives: IndexArray,
    n_reasons: int,
) -> dict[str, list[str]]:
    """Return the columns `reason_1` onwards for `rows`, with "" for no further reason.

    `pool` and `positives` are the rows of U and the known positives, in random order.
    """
    if last_step(model).metric == "precomputed" and encode(model, X) is X:
        raise ValueError("With metric='precomputed', X has no columns to give reasons.")
    pool, reasons = pool[:_N_POOL], []
    for start in range(0, len(rows), _N_LISTED):
        listed = rows[start : start + _N_LISTED]
        # The best rows stand in for the positives, of which X may hold none.
        chosen = np.concatenate([pool, positives[:_N_POSITIVES], listed])
        # Fitting has said all there is to say about these cells.
        with warnings.catch_warnings(action="ignore"):
            own = take_rows(X, chosen)
            sample = _as_sample(own)
            n_each = max(_MIN_CANDIDATES, n_reasons + 3)
            candidates = find_candidates(sample, len(pool), len(listed), n_each)
            candidates["row"] += len(chosen) - len(listed)
            candidates["attribution"] = _attributions(model, own, sample, candidates)
        found = _best(candidates, sample, _column_names(X, sample), n_reasons)
        reasons += [found.get(row, []) for row in range(len(chosen))[-len(listed) :]]
    return {
        f"reason_{k + 1}": [row[k] if k < len(row) else "" for row in reasons]
        for k in range(n_reasons)
    }


def _as_sample(rows: Any) -> Any:
    if sparse.issparse(rows):
        return sparse.csr_array(rows, dtype=float)
    if holds_rows(rows):
        return as_table(list(rows))
    return as_table(pd.Series(list(rows)) if is_flat(rows) else rows)


def _attributions(
    model: BaseEstimator, own: Any, sample: Any, candidates: pd.DataFrame
) -> FloatArray:
    """Return how far each candidate's row falls without it."""
    if candidates.empty:
        return np.empty(0)
    whole, which = np.unique(candidates["row"], return_inverse=True)
    rows = np.append(candidates["row"], whole)
    occluded = encode(model, occlude(own, sample, rows, candidates))
    margins = last_step(model)._margin(occluded)
    return margins[len(candidates) :][which] - margins[: len(candidates)]


def _column_names(X: Any, sample: Any) -> list[str]:
    if is_flat(X):
        return [str(getattr(X, "name", None) or "text")]
    if holds_rows(X):
        return [f"x{name}" if name.isdecimal() else name for name in sample.columns]
    names = column_names(X, sample.shape[1])
    return [f"x{name}" if isinstance(name, Real) else str(name) for name in names]


def _best(
    candidates: pd.DataFrame, sample: Any, names: list[str], n_reasons: int
) -> dict[int, list[str]]:
    """Put each row's weightiest candidates into words."""
    largest = candidates.groupby("row")["attribution"].transform("max")
    attributed = candidates[
        candidates["attribution"] > _MIN_SHARE * largest.clip(lower=0)
    ]
    attributed = attributed.sort_values("attribution", ascending=False, kind="stable")
    cells = sample if sparse.issparse(sample) else sample.iat
    reasons: dict[int, list[str]] = {}
    for reason in attributed.groupby("row").head(n_reasons).itertuples():
        name = names[reason.column]
        # A spreadsheet would run a cell that starts like this as a formula.
        name = repr(name) if re.match(r"\s|[-=+@]", name) else name
        if reason.word:
            text = f'{name} has "{reason.word}"'
        else:
            value = _spell(cells[reason.row, reason.column])
            usual = _spell(
                cells[reason.usual, reason.column] if reason.usual >= 0 else 0
            )
            text = f"{name} = {value}" if value else f"{name} is missing"
            if usual != value:
                text += f" (usually {usual or 'missing'})"
        reasons.setdefault(reason.row, []).append(text)
    return reasons


def _spell(cell: Any) -> str:
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float | np.floating):
        if 100 <= abs(float(cell)) < 1e15:
            return f"{cell:.2f}".removesuffix(".00")
        return f"{cell + 0:.4g}"
    return " ".join(str(cell).split()).removesuffix(" 00:00:00")
