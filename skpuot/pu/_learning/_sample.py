"""The sample that learners see: small, and the same however the rows are given.

Order does not matter, and a weight of 2 equals a repeat. Equal rows are merged, so
that a held-out row has no twin left among the training rows.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skpuot._utils import BoolArray, FloatArray, IndexArray, Matrix, row_blocks

MAX_POSITIVES, MAX_UNLABELED = 2_000, 6_000


@dataclass(frozen=True)
class Sample:
    """Rows with their weight in P and in U, where 1 is one independent observation.

    Its row j is row ``rows[j]`` of X; equal rows of X share a `group_of_row`.
    """

    X: Matrix
    in_p: FloatArray
    in_u: FloatArray
    rows: IndexArray
    group_of_row: IndexArray

    def spread(self, scores: FloatArray) -> FloatArray:
        """Give each row of X the mean score of its copies in the sample, or NaN."""
        groups, size = self.group_of_row[self.rows], self.group_of_row.max() + 1
        counts = np.bincount(groups, minlength=size)
        totals = np.bincount(groups, scores, minlength=size)
        return (totals / np.where(counts, counts, np.nan))[self.group_of_row]


def as_counts(weights: FloatArray) -> FloatArray:
    """Keep whole numbers; scale other weights so that a row counts once on average."""
    if np.all(weights == weights.round()):
        return weights
    return weights / weights[weights > 0].mean()


def sum_by(groups: IndexArray, values: FloatArray, size: int = 0) -> FloatArray:
    """Return the sum of the values in each group."""
    return np.bincount(groups, values, minlength=size).astype(np.float64)


def draw_sample(
    X: Matrix, is_labeled: BoolArray, weights: FloatArray, rng: np.random.RandomState
) -> Sample:
    """Merge equal rows, thin each side to its limit, and shuffle."""
    first, group_of_row = _group_equal_rows(X)
    in_p, in_u = (
        sum_by(group_of_row[side], as_counts(weights[side]), len(first))
        for side in (is_labeled, ~is_labeled)
    )
    offset = rng.uniform(0.1, 0.9)
    if in_p[(in_p >= 2) & (in_u > 0)].sum() > in_p.sum() / 2:
        # Few distinct rows: repeats are chance, and are all there is to learn from.
        of_p = draw_evenly(in_p, min(round(in_p.sum()), MAX_POSITIVES), offset)
        of_u = draw_evenly(in_u, min(round(in_u.sum()), MAX_UNLABELED), offset)
        groups = np.concatenate([of_p, of_u])
        in_p = np.repeat([1.0, 0.0], [len(of_p), len(of_u)])
        in_u = 1 - in_p
    else:
        in_p = _thin(in_p, MAX_POSITIVES, offset)
        in_u = _thin(in_u, MAX_UNLABELED, offset)
        groups = np.flatnonzero(in_p + in_u)
        in_p, in_u = in_p[groups], in_u[groups]
    order = rng.permutation(len(groups))
    rows = first[groups[order]]
    return Sample(load_rows(X, rows), in_p[order], in_u[order], rows, group_of_row)


def load_rows(X: Matrix, rows: IndexArray | slice) -> Matrix:
    """Return some rows of X as float64: a C-ordered array or a CSR array."""
    if sparse.issparse(X):
        return sparse.csr_array(X[rows], dtype=np.float64)
    return np.ascontiguousarray(X[rows], dtype=np.float64)


def row_bytes(X: Matrix) -> float:
    """Return the size of an average row as `load_rows` gives it."""
    return 12 * X.nnz / X.shape[0] if sparse.issparse(X) else 8 * X.shape[1]


def _group_equal_rows(X: Matrix) -> tuple[IndexArray, IndexArray]:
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


def draw_evenly(weights: FloatArray, size: int, offset: float) -> IndexArray:
    """Draw at even steps through the cumulated weights."""
    edges = weights.cumsum()
    return np.searchsorted(edges, (np.arange(size) + offset) * (edges[-1] / size))


def _thin(weights: FloatArray, limit: int, offset: float) -> FloatArray:
    """Keep at most `limit` rows, with weights that sum to their effective number."""
    if np.count_nonzero(weights) > limit:
        drawn = draw_evenly(weights, limit, offset)
        weights = sum_by(drawn, np.ones(limit), len(weights))
    return weights * (weights.sum() / (weights @ weights))
