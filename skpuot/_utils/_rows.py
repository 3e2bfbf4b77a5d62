"""Rows of a dense or sparse table: reading some, ranking, finding equal ones."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skpuot._utils._blocks import row_blocks
from skpuot._utils._partitions import Partitions
from skpuot._utils._validation import FloatArray, IndexArray, Matrix


def load_rows(X: Matrix, rows: IndexArray | slice) -> Matrix:
    """Return some rows of X as float64: a C-ordered array or a CSR array."""
    if sparse.issparse(block := X[rows]):
        return sparse.csr_array(block, dtype=np.float64)
    return np.ascontiguousarray(block, dtype=np.float64)


def dense_block(X: Matrix, rows: IndexArray | slice) -> FloatArray:
    """Return some rows of X as a float64 array."""
    block = load_rows(X, rows)
    return block.toarray() if sparse.issparse(block) else block


def column_quantiles(block: FloatArray, share: float) -> FloatArray:
    """Return each column's lower quantile without its NaNs; zero if it has no other."""
    last = (~np.isnan(block)).sum(axis=0, keepdims=True).clip(min=1) - 1
    ranks = (share * last).astype(np.intp)
    return np.nan_to_num(np.take_along_axis(np.sort(block, axis=0), ranks, axis=0)[0])


def share_below(
    scores: FloatArray, reference: FloatArray, weights: FloatArray
) -> FloatArray:
    """Return the weighted share of `reference` below each score, with half of a tie."""
    order = np.argsort(reference)
    shares = np.append(0, weights[order].cumsum())
    shares /= shares[-1]
    below, up_to = (reference[order].searchsorted(scores, s) for s in ("left", "right"))
    return (shares[below] + shares[up_to]) / 2


def match_ranks(
    scores: FloatArray, reference: FloatArray, values: FloatArray, weights: FloatArray
) -> FloatArray:
    """Return the `values` that rank among the others as `scores` do in `reference`."""
    ranks = share_below(scores, reference, weights).clip(1e-12, 1)
    return np.quantile(values, ranks, weights=weights, method="inverted_cdf")


def row_bytes(X: Matrix) -> float:
    """Return the size of an average row as `load_rows` gives it."""
    if isinstance(X, Partitions):
        return X.row_bytes if sparse.issparse(X.header) else 8 * X.shape[1]
    return 12 * X.nnz / X.shape[0] if sparse.issparse(X) else 8 * X.shape[1]


def group_equal_rows(X: Matrix) -> tuple[IndexArray, IndexArray]:
    """Return one row of each group, and each row's group.

    Groups are numbered along a fixed direction, which survives a change of unit.
    """
    rng = np.random.default_rng(0)
    direction = rng.uniform(0.5, 1, X.shape[1])
    salts = rng.integers(2**63, size=X.shape[1], dtype=np.uint64) * 2 + 1
    hashes, positions = np.empty(X.shape[0], np.uint64), np.empty(X.shape[0])
    for rows in row_blocks(X.shape[0], 4 * row_bytes(X), max_mib=4):
        block = load_rows(X, rows)
        positions[rows] = block @ direction
        if np.isnan(positions[rows]).any():
            block = block.copy()
            values = block.data if sparse.issparse(block) else block
            is_missing = np.isnan(values)
            values[is_missing] = 0
            positions[rows] = block @ direction
            values[is_missing] = np.nan  # It has many spellings in bits.
        if sparse.issparse(block):
            running = np.zeros(block.nnz + 1, np.uint64)
            np.cumsum(_scramble(block.data, salts[block.indices]), out=running[1:])
            hashes[rows] = np.diff(running[block.indptr])
        else:
            hashes[rows] = _scramble(block, salts).sum(axis=1)
    _, first, groups = np.unique(hashes, return_index=True, return_inverse=True)
    order = np.argsort(positions[first], kind="stable")
    return first[order], np.argsort(order)[groups]


def _scramble(values: FloatArray, salts: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Hash each value with its column's salt; zero stays zero, as sparse rows need."""
    bits = (values + 0.0).view(np.uint64)  # Adding zero turns -0.0 into 0.0.
    for _ in range(2):
        bits ^= bits >> 32
        bits *= salts
    return bits
