"""What a metric learns from the training rows: their spread or their covariance."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from skpuot._utils._blocks import check_memory, row_blocks
from skpuot._utils._rows import column_quantiles, dense_block
from skpuot._utils._validation import FloatArray, Matrix

# A row this many times further out than 99% of the others would hide their spread.
_FAR = 1e4
# Past this ratio of two spreads, an inverse covariance keeps too few digits.
_MAX_CONDITION = 1e5


def fit_metric_params(
    metric: object,
    given: dict[str, Any] | None,
    X: Matrix,
    weights: FloatArray | None = None,
) -> dict[str, Any]:
    """Fix now what SciPy would otherwise estimate anew from every block of rows."""
    if given is not None and not isinstance(given, dict):
        raise ValueError(f"metric_params must be a dict or None; got {given!r}.")
    params = dict(given or {})
    weights = np.ones(X.shape[0]) if weights is None else weights
    if metric == "nan_euclidean":
        gap = params.get("missing_values", np.nan)
        # The root mean square distance between two rows drawn at random.
        usual = np.sqrt(2 * _variances(X, weights, gap).sum())
        return {"no_overlap": float(usual), **params}
    if metric == "seuclidean" and params.get("V") is None:
        variances = _variances(X, weights)
        return {**params, "V": np.where(variances > 0, variances, 1)}
    if metric == "mahalanobis" and params.get("VI") is None:
        return {**params, **_inverse_covariance(X, weights)}
    return params


def _variances(X: Matrix, weights: FloatArray, gap: float = np.nan) -> FloatArray:
    totals, sums, squares = np.zeros((3, X.shape[1]))
    for block, w in _deviations(X, weights, gap):
        totals += w @ ~np.isnan(block)
        block = np.nan_to_num(block, copy=False)
        sums += w @ block
        squares += w @ block**2
    scatter = squares - sums**2 / np.where(totals > 0, totals, 1)
    return scatter.clip(min=0) / _degrees_of_freedom(totals, weights)


def _inverse_covariance(X: Matrix, weights: FloatArray) -> dict[str, Any]:
    """Invert the correlations, so that no column's unit decides what is rounding."""
    n_features = X.shape[1]
    check_memory(
        80 * n_features**2,
        what=f"The covariance of {n_features:,} columns",
        advice="Reduce them first, or use metric='seuclidean'.",
    )
    # A QR factor keeps twice the digits of a covariance. The column of ones centres it.
    factor, total = np.zeros((1, 1 + n_features)), np.zeros(1)
    for block, w in _deviations(X, weights):
        rows = np.sqrt(w)[:, None] * np.column_stack([np.ones(len(w)), block])
        factor = np.asarray(np.linalg.qr(np.vstack([factor, rows]), "r"))
        total += w.sum()
    factor = factor[1:, 1:] / np.sqrt(_degrees_of_freedom(total, weights))
    scales = np.linalg.norm(factor, axis=0)
    inverse_scales = np.divide(1, scales, out=np.zeros(n_features), where=scales > 0)
    _, spreads, axes = np.linalg.svd(factor * inverse_scales, full_matrices=False)

    sizes = 1 + np.abs(column_quantiles(_sample(X, weights), 0.5)) * inverse_scales
    eps = np.finfo(X.dtype if X.dtype.kind == "f" else np.float64).eps
    rounding = np.minimum(eps * (np.abs(axes) @ sizes) * 8, 1e-3) + 1e-13
    is_real = spreads > rounding
    whitening = inverse_scales[:, None] * axes[is_real].T / spreads[is_real]
    params = {"VI": whitening @ whitening.T}
    if (spreads[is_real] * _MAX_CONDITION < 1).any():
        params["whitening"] = whitening
    return params


def _degrees_of_freedom(totals: FloatArray, weights: FloatArray) -> FloatArray:
    """One row less, whether the weights count repeats or are relative."""
    one_row = min(weights[weights > 0].min(), 1)
    return np.maximum(totals - one_row, one_row)


def _sample(X: Matrix, weights: FloatArray) -> FloatArray:
    rows = np.flatnonzero(weights)
    size = np.clip(1_000_000 // X.shape[1], 10, 1000)
    return dense_block(X, rows[:: 1 + len(rows) // size])


def _deviations(
    X: Matrix, weights: FloatArray, gap: float = np.nan
) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Yield blocks of rows less the median, and their weights; far rows are dropped."""
    sample = _sample(X, weights)
    sample = np.where(sample == gap, np.nan, sample)
    centre = column_quantiles(sample, 0.5)
    reach = column_quantiles(np.abs(sample - centre), 0.99)
    if ((reach > 1e140) | (reach > 0) & (reach < 1e-140)).any():
        raise ValueError("The variances of the columns do not fit float64: rescale X.")
    limit = np.where(reach > 0, _FAR * reach, np.inf)
    for rows in row_blocks(X.shape[0], 8 * X.shape[1]):
        block = dense_block(X, rows)
        block = np.where(block == gap, np.nan, block - centre)
        is_near = ~(np.abs(block) > limit).any(axis=1)
        yield block[is_near], weights[rows][is_near]
