"""Checks of parameters and inputs, with messages that name the cause."""

import warnings
from collections.abc import Collection
from copy import copy
from functools import partial
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, get_tags
from sklearn.utils.validation import validate_data

from skpuot._utils._partitions import Partitions, gather, is_partitioned

FloatArray = NDArray[np.float64]
IndexArray = NDArray[np.intp]
BoolArray = NDArray[np.bool_]
# A NumPy array or a SciPy sparse matrix; SciPy ships no types for the latter.
# Where `read_rows` made it, it may also be `Partitions`.
Matrix = Any
Seed = int | np.random.RandomState | None


def check_real(
    value: object,
    name: str,
    *,
    low: float = -np.inf,
    high: float = np.inf,
    closed: Literal["both", "left", "right", "neither"] = "both",
) -> float:
    """Return `value` as a finite float in the range, or state the whole range."""
    with_low = closed in ("both", "left") and np.isfinite(low)
    with_high = closed in ("both", "right") and np.isfinite(high)
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        above = number >= low if with_low else number > low
        below = number <= high if with_high else number < high
        if above and below:
            return number
    interval = f"{'[' if with_low else '('}{low:g}, {high:g}{']' if with_high else ')'}"
    raise ValueError(f"{name} must be a number in {interval}; got {value!r}.")


def check_integer(value: object, name: str, *, low: int = 1) -> int:
    """Return `value` as an int of at least `low`."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= low:
            return number
    raise ValueError(f"{name} must be an integer of at least {low}; got {value!r}.")


def check_flag(value: object, name: str) -> bool:
    """Return `value` as a bool; the text "False" must not count as true."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise ValueError(f"{name} must be True or False; got {value!r}.")


def check_choice(value: object, name: str, choices: Collection[str]) -> str:
    """Return `value` if it is one of `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    raise ValueError(f"{name} must be one of {sorted(choices)}; got {value!r}.")


def check_rows(estimator: BaseEstimator, X: ArrayLike, *, reset: bool) -> Matrix:
    """Validate a table of numbers, as an array or CSR matrix of any numeric dtype.

    The dtype is kept so that a large or memory-mapped X is not copied: cast blocks.
    NaN passes if the estimator's `allow_nan` tag is set.
    """
    X = gather(X, type(estimator).__name__)
    if getattr(X, "ndim", 2) > 2:
        raise ValueError(
            f"X must have one sample a row, but has shape {np.shape(X)}. "
            "Flatten images with X.reshape(len(X), -1)."
        )
    finite = "allow-nan" if get_tags(estimator).input_tags.allow_nan else True
    checks = {"accept_sparse": "csr", "ensure_all_finite": finite}
    try:
        if _is_frame_of_floats(X):  # scikit-learn would go through each column's dtype.
            validate_data(estimator, X, reset=reset, skip_check_array=True)
            rows = check_array(
                np.asarray(X), input_name="X", estimator=estimator, **checks
            )
        else:
            rows = validate_data(estimator, X, reset=reset, **checks)
        if rows.dtype == object:  # scikit-learn 1.7, on nullable and object columns.
            rows = np.where(pd.isna(rows), np.nan, rows)
            rows = check_array(rows, input_name="X", ensure_all_finite=finite)
    except (ValueError, TypeError) as error:
        columns = _columns_without_numbers(X)
        if not columns:
            raise
        raise ValueError(
            f"X must hold numbers, but these columns do not: {columns}. "
            "Encode them first, for example with OneHotEncoder."
        ) from error
    if rows.dtype.kind not in "biuf":
        raise ValueError(f"X must hold numbers, but its dtype is {rows.dtype}.")
    if sparse.issparse(rows) and not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return narrow_indices(rows)


def read_rows(estimator: BaseEstimator, X: Any, *, reset: bool) -> Matrix:
    """As `check_rows`, but a Dask collection stays where it is, as `Partitions`."""
    if not is_partitioned(X) or X.ndim != 2 or get_tags(estimator).input_tags.pairwise:
        return check_rows(estimator, X, reset=reset)
    check = partial(check_rows, clone(estimator), reset=True)
    rows = Partitions(X, check, verbose=estimator.verbose)
    if hasattr(X, "columns"):
        header = pd.DataFrame(columns=X.columns)
    else:
        header = rows.header if np.isnan(X.shape[1]) else np.empty((0, X.shape[1]))
    validate_data(estimator, header, reset=reset, skip_check_array=True)
    return rows


def narrow_indices(rows: Matrix) -> Matrix:
    """Give CSR rows 32-bit indices if they fit, as much of scikit-learn needs."""
    if sparse.issparse(rows) and max(rows.nnz, *rows.shape) < 2**31:
        rows = copy(rows)
        rows.indices = rows.indices.astype(np.int32, copy=False)
        rows.indptr = rows.indptr.astype(np.int32, copy=False)
    return rows


def _is_frame_of_floats(X: object) -> bool:
    return isinstance(X, pd.DataFrame) and set(X.dtypes) == {np.dtype(np.float32)}


def _columns_without_numbers(X: object) -> list[object]:
    if not isinstance(X, pd.DataFrame):
        return []
    kinds = X.infer_objects().dtypes.items()
    return [name for name, kind in kinds if not pd.api.types.is_numeric_dtype(kind)]


def check_floats(values: ArrayLike, name: str, shape: tuple[int, ...]) -> FloatArray:
    """Return finite float64 values of the given shape, in C order."""
    array = check_array(
        values, ensure_2d=False, dtype=np.float64, order="C", input_name=name
    )
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}; got {array.shape}.")
    return np.asarray(array)


def check_weights(
    weights: ArrayLike, name: str, *, size: int | None = None
) -> FloatArray:
    """Return non-negative float weights that are not all zero."""
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name=name)
    weights = np.asarray(weights)
    if weights.ndim != 1 or size not in (None, len(weights)):
        wanted = "one dimension" if size is None else f"shape ({size},)"
        raise ValueError(f"{name} must have {wanted}; got shape {weights.shape}.")
    if weights.min() < 0:
        raise ValueError(f"{name} has a negative weight at index {weights.argmin()}.")
    if not weights.any():
        raise ValueError(f"Every weight in {name} is zero; one must be positive.")
    return weights


def check_sample_weight(sample_weight: ArrayLike | None, n_samples: int) -> FloatArray:
    """Return one weight a row: ones for `None`, and a scalar repeated."""
    if sample_weight is None:
        return np.ones(n_samples)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_samples, sample_weight)
    return check_weights(sample_weight, "sample_weight", size=n_samples)


def warn_unconverged(message: str, *, depth: int = 0) -> None:
    """Warn at the user's line; the caller is `depth` calls below the public one."""
    warnings.warn(message, ConvergenceWarning, stacklevel=3 + depth)
