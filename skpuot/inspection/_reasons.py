"""Why rows score high, in the user's own columns and words.

A reason is a cell that the score would miss if it were ordinary, or a word if it were
left out. Rows are altered as the user gave them and then go through the whole model, so
nothing needs to be known about a Pipeline's steps.
"""

import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import (
    FloatArray,
    IndexArray,
    check_integer,
    check_row_order,
    column_names,
    encode,
    gather,
    last_step,
    read_labels,
    take_rows,
)
from skpuot.inspection._candidates import Groups, find_candidates
from skpuot.inspection._occlusion import holds_rows, is_flat, make_sample, occlude
from skpuot.preprocessing import has_names, is_one_row
from skpuot.pu import BasePU

_N_POOL, _N_POSITIVES, _N_LISTED = 600, 200, 1000
# With fewer positives, the best tenth of a sample of U may stand in for the rest.
_MIN_POSITIVES, _N_SCORED = 100, 1000
_MIN_CANDIDATES, _MAX_SHOWN = 5, 8
# A reason must matter at least this share as much as the row's first one.
_MIN_SHARE = 0.15


def explain(
    model: BaseEstimator,
    rows: Any,
    X: Any,
    y: ArrayLike | None = None,
    *,
    reasons: int = 3,
) -> pd.DataFrame:
    """Say why a fitted model scores each row as high as it does.

    A reason is a cell that the row's score would miss if it were ordinary, or a word
    that it would miss if it were left out. These are the reasons of
    :meth:`Review.shortlist`, and each row's do not depend on the other `rows`.

    Parameters
    ----------
    model : PartialWPU, PartialGWPU, or a Pipeline or search that holds one
        A fitted model.
    rows : {dataframe, array-like, sparse matrix} of shape (n_rows, n_features)
        The rows to explain, new or not, with the columns of `X`. One row may be a dict.
    X : {dataframe, array-like, sparse matrix} of shape (n_samples, n_features)
        Rows that say what is usual, in the form that the model takes: its training
        rows, or a thousand or so drawn from them.
    y : array-like of shape (n_samples,), default=None
        The PU labels of `X`. Without them, the rows that score highest stand in for
        the positives.
    reasons : int, default=3
        The most reasons to give for a row.

    Returns
    -------
    DataFrame of shape (n_rows, reasons)
        The columns `reason_1` onwards, the weightiest first, and "" where nothing else
        matters. It has the index of `rows`, if they have one.

    Examples
    --------
    >>> from skpuot import explain, make_pu_pipeline
    >>> from skpuot.datasets import make_pu_table
    >>> X, y, _ = make_pu_table(60, 600, random_state=0)
    >>> X = X[["plan", "bill", "calls"]]
    >>> model = make_pu_pipeline(prior=0.05, random_state=0).fit(X, y)
    >>> explain(model, {"plan": "gold", "bill": 60, "calls": 8}, X, y, reasons=1)
                    reason_1
    0  calls = 8 (usually 1)
    """
    n_reasons = check_integer(reasons, "reasons", low=1)
    check_is_fitted(model)
    model = getattr(model, "best_estimator_", model)
    if not isinstance(estimator := last_step(model), BasePU):
        raise TypeError(
            "model must be a PartialWPU or a PartialGWPU, or end in one; got "
            f"{type(estimator).__name__}."
        )
    rows, X = gather(rows, "explain"), gather(X, "explain")
    rows, X = _as_rows([rows] if is_one_row(rows) else rows), _as_rows(X)
    is_positive = np.zeros(_count(X), bool)
    if y is not None:
        check_row_order(X, y=y)
        labels, classes = read_labels(y, len(is_positive))
        if not {*classes.tolist()} <= {*estimator.classes_.tolist()}:
            raise ValueError(
                f"y holds {classes.tolist()}, but the model's labels are "
                f"{estimator.classes_.tolist()}."
            )
        is_positive = labels == estimator.pos_label_
    if is_positive.all():
        raise ValueError("X has no unlabeled row to say what is usual.")
    pool, positives = np.flatnonzero(~is_positive), np.flatnonzero(is_positive)
    found = _explain_rows(model, rows, X, pool, positives, n_reasons)
    has_index = isinstance(rows, pd.DataFrame | pd.Series)
    return pd.DataFrame(found, index=rows.index if has_index else None)


def find_reasons(
    model: BaseEstimator,
    X: Any,
    rows: IndexArray,
    pool: IndexArray,
    positives: IndexArray,
    n_reasons: int,
) -> dict[str, list[str]]:
    """Return the columns `reason_1` onwards for the `rows` of X.

    `pool` and `positives` are its rows of U and its known positives.
    """
    return _explain_rows(model, take_rows(X, rows), X, pool, positives, n_reasons)


def _explain_rows(
    model: BaseEstimator,
    rows: Any,
    X: Any,
    pool: IndexArray,
    positives: IndexArray,
    n_reasons: int,
) -> dict[str, list[str]]:
    if last_step(model).metric == "precomputed" and encode(model, X) is X:
        raise ValueError("With metric='precomputed', X has no columns to give reasons.")
    known, groups = _take_known(model, X, pool, positives)
    places, reasons = np.arange(_count(rows)), []
    for start in range(0, len(places), _N_LISTED):
        listed = take_rows(rows, places[start : start + _N_LISTED])
        own, sample = make_sample(known, listed)
        candidates = find_candidates(
            sample, groups, max(_MIN_CANDIDATES, n_reasons + 3)
        )
        candidates["attribution"] = _attributions(model, own, sample, candidates)
        found = _best(candidates, sample, _column_names(X, sample), n_reasons)
        reasons += [
            found.get(row, []) for row in range(groups.n_known, sample.shape[0])
        ]
    return {
        f"reason_{k + 1}": [row[k] if k < len(row) else "" for row in reasons]
        for k in range(n_reasons)
    }


def _take_known(
    model: BaseEstimator, X: Any, pool: IndexArray, positives: IndexArray
) -> tuple[Any, Groups]:
    """Return a sample of U and then of the positives, which is the same every time."""
    rng = np.random.RandomState(0)
    pool, positives = (rng.permutation(np.sort(rows)) for rows in (pool, positives))
    if (n_lacking := _MIN_POSITIVES - len(positives)) > 0:
        scored = pool[:_N_SCORED]
        order = np.argsort(-_margins(model, take_rows(X, scored)), kind="stable")
        best = scored[order[: min(n_lacking, 1 + len(scored) // 10)]]
        positives = np.append(positives, best)
    pool, positives = pool[:_N_POOL], positives[:_N_POSITIVES]
    known = take_rows(X, np.append(pool, positives))
    return known, Groups(len(pool), len(pool) + len(positives))


def _as_rows(X: Any) -> Any:
    """Named columns become a frame, whose rows are easier to take."""
    return (
        pd.DataFrame(X) if isinstance(X, Mapping | np.ndarray) and has_names(X) else X
    )


def _count(rows: Any) -> int:
    return rows.shape[0] if hasattr(rows, "shape") else len(rows)


def _margins(model: BaseEstimator, rows: Any) -> FloatArray:
    return last_step(model)._margin(encode(model, rows))


def _attributions(
    model: BaseEstimator, own: Any, sample: Any, candidates: pd.DataFrame
) -> FloatArray:
    """Return how far each candidate's row falls without it."""
    if candidates.empty:
        return np.empty(0)
    whole, which = np.unique(candidates["row"], return_inverse=True)
    rows = np.append(candidates["row"], whole)
    margins = _margins(model, occlude(own, sample, rows, candidates))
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
    if isinstance(cell, list | np.ndarray) and len(cell) > _MAX_SHOWN:
        return f"[{', '.join(map(_spell, cell[:2]))}, ...]"
    if isinstance(cell, float | np.floating):
        if 100 <= abs(float(cell)) < 1e15:
            return f"{cell:.2f}".removesuffix(".00")
        return f"{cell + 0:.4g}"
    return " ".join(str(cell).split()).removesuffix(" 00:00:00")
