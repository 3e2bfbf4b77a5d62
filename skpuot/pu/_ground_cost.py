"""From a user's `metric` to the cost between rows and the labeled positives."""

from typing import Any

import numpy as np
from scipy import sparse

from skpuot._utils import FloatArray, IndexArray, Matrix, row_blocks
from skpuot._utils import fit_metric_params as fit_metric_params
from skpuot.solvers._sparse import Cost, MatrixCost, make_cost


def check_metric(metric: object, X: Matrix) -> None:
    """Refuse a metric that cannot suit the training data `X`."""
    if not (isinstance(metric, str) or callable(metric)):
        raise ValueError(f"metric must be a name or a callable; got {metric!r}.")
    if metric == "precomputed" and X.shape[0] != X.shape[1]:
        raise ValueError(
            "With metric='precomputed', X must be the square matrix of distances "
            f"between all the training rows; got shape {X.shape}."
        )


def ground_cost(
    X: Matrix,
    positives: Matrix,
    positive_indices: IndexArray,
    metric: Any,
    params: dict[str, Any],
) -> Cost:
    """Return the cost from the rows of `X`; a precomputed `X` holds it already."""
    if metric != "precomputed":
        return make_cost(X, positives, metric, **params)
    if sparse.issparse(X):
        raise TypeError(
            "With metric='precomputed', X must be dense: the gaps of a sparse matrix "
            "would count as distances of zero."
        )
    if X.min() < 0:
        raise ValueError("Negative values in data: a precomputed X holds distances.")
    return MatrixCost(X, positive_indices)


def refuse_empty(X: Matrix, positives: Matrix, found: IndexArray) -> None:
    """Refuse rows of zeros that were found because P is mostly zeros, as texts are."""
    filled = np.ravel((positives != 0).sum(axis=1))
    if not filled.all() or filled.mean() > X.shape[1] / 10:
        return
    if len(empty := np.sort(found[np.ravel((X[found] != 0).sum(axis=1)) == 0])):
        raise ValueError(
            f"{len(empty)} of the rows found are empty (rows {empty[:5].tolist()} of X"
            f"{', and more' * (len(empty) > 5)}). A row of zeros, such as a document "
            "without a known word, lies nearer to every positive than most rows do. "
            'Use metric="cosine" or guide="auto", or drop such rows.'
        )


def cost_deviation(cost: Cost, rows: IndexArray) -> float:
    """Return the deviation of a few rows' costs, which a far row cannot inflate."""
    costs = all_costs(cost, rows)
    ceiling = np.quantile(costs, 0.95, method="lower")
    return float(costs.clip(max=ceiling).std() or costs.std() or 1.0)


def largest_costs(cost: Cost, rows: IndexArray) -> FloatArray:
    """Return each row's highest cost."""
    blocks = row_blocks(len(rows), 40 * cost.n_columns, max_mib=16)
    highest = (all_costs(cost, rows[block]).max(axis=1) for block in blocks)
    return np.concatenate([np.empty(0), *highest])


def all_costs(cost: Cost, rows: IndexArray) -> FloatArray:
    """Return the exact costs of a few rows."""
    i, j = np.indices((len(rows), cost.n_columns)).reshape(2, -1)
    return cost.evaluate(rows)[1](i, j).reshape(len(rows), -1)
