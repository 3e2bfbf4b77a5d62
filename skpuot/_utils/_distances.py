"""Distances under any metric of scikit-learn, between rows in any container."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import normalize

from skpuot._utils._blocks import row_blocks
from skpuot._utils._rows import column_quantiles, dense_block
from skpuot._utils._validation import FloatArray, Matrix, narrow_indices

_SPARSE_METRICS = "cityblock", "cosine", "euclidean", "l1", "l2", "manhattan"
_BOOLEAN_METRICS = {"dice", "jaccard", "rogerstanimoto", "russellrao", "yule"}
_BOOLEAN_METRICS |= {"sokalmichener", "sokalsneath"}


def metric_distances(
    A: Matrix, B: Matrix, metric: Any, params: dict[str, Any]
) -> FloatArray:
    """Return the distances between rows; `params` come from `fit_metric_params`.

    Sparse rows are made dense only if the metric needs it, and then a tile at a time.
    """
    is_sparse = sparse.issparse(A) or sparse.issparse(B)
    if is_sparse and (callable(metric) or metric in _SPARSE_METRICS):
        return _distances(_as_csr(A), _as_csr(B), metric, params)
    distances = np.empty((A.shape[0], B.shape[0]))
    for rows in row_blocks(A.shape[0], 8 * A.shape[1]):
        block = dense_block(A, rows)
        for columns in row_blocks(B.shape[0], 8 * B.shape[1]):
            others = dense_block(B, columns)
            distances[rows, columns] = _distances(block, others, metric, params)
    return distances


def _as_csr(rows: Matrix) -> Matrix:
    return narrow_indices(sparse.csr_matrix(rows, dtype=np.float64).sorted_indices())


def _distances(A: Matrix, B: Matrix, metric: Any, params: dict[str, Any]) -> FloatArray:
    if metric == "nan_euclidean":
        return _with_gaps(A, B, **params)
    if metric == "mahalanobis" and "whitening" in params:
        return cdist(*(rows @ params["whitening"] for rows in _centred(A, B)))
    if metric == "minkowski":
        # A high power of a small or large number would leave float64.
        A, B = _centred(A, B)
        sizes = np.abs(B if B.any() else A).max(axis=1)
        unit = np.median(sizes[sizes > 0]) if sizes.any() else 1.0
        return unit * pairwise_distances(A / unit, B / unit, metric=metric, **params)
    if metric in ("cosine", "correlation"):
        # A short row would be taken for zero: by scikit-learn, from 2e-15 down.
        A, B = (_largest_to_one(rows) for rows in (A, B))
    elif metric in ("euclidean", "l2") and not sparse.issparse(A):
        A, B = _centred(A, B)
    elif isinstance(metric, str) and metric in _BOOLEAN_METRICS:
        # Other values stay, so that scikit-learn warns as it converts them.
        A, B = (x != 0 if (x == (x != 0)).all() else x for x in (A, B))
    return pairwise_distances(A, B, metric=metric, **params)


def _with_gaps(
    A: FloatArray,
    B: FloatArray,
    no_overlap: float = np.nan,
    missing_values: float = np.nan,
    **params: Any,
) -> FloatArray:
    """Rows with no observed column in common are `no_overlap` apart."""
    A, B = _centred(*(np.where(x == missing_values, np.nan, x) for x in (A, B)))
    distances = pairwise_distances(A, B, metric="nan_euclidean", **params)
    is_apart = np.isnan(distances)
    if is_apart.any():  # An overflow gives NaN too, and must stay in sight.
        in_a, in_b = ((~np.isnan(x)).astype(np.float32) for x in (A, B))
        is_apart &= in_a @ in_b.T == 0
        distances[is_apart] = no_overlap ** (2 if params.get("squared") else 1)
    return distances


def _centred(A: FloatArray, B: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Move both near zero, since matrix products lose all precision far from it."""
    centre = column_quantiles(B[:: 1 + len(B) // 64], 0.5)
    return A - centre, B - centre


def _largest_to_one(rows: Matrix) -> Matrix:
    if sparse.issparse(rows):
        return normalize(rows, "max")
    largest = np.abs(rows).max(axis=1, keepdims=True)
    return rows / np.where(largest > 0, largest, 1)
