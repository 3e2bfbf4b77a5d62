"""Recognise the training rows among later ones, even after they were rounded."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from skpuot._utils._blocks import row_blocks
from skpuot._utils._rows import row_bytes
from skpuot._utils._validation import BoolArray, FloatArray, IndexArray, Matrix

_SKETCH_SIZE = 8
# A copy lies within this share of the way to the next sketched row.
_COPY = 0.05
# The search ends at this share of the rows' spread, which keeps it quick.
_HORIZON = 0.1


@dataclass(frozen=True)
class Recogniser:
    """The sorted `digests` of some rows, and `sketches` that also find rounded copies.

    A sketch of a few columns gives its row away, so it may be NaN.
    """

    digests: NDArray[np.uint64]
    sketches: FloatArray
    copy_share: float
    horizon_share: float

    @classmethod
    def fit(cls, rows: Matrix, *, is_preferred: BoolArray) -> tuple[Self, IndexArray]:
        """Also return the row behind each digest: a preferred one, among equal rows."""
        order = np.argsort(~is_preferred, kind="stable")
        known, first = np.unique(digests(rows)[order], return_index=True)
        projected = sketches(rows, _SKETCH_SIZE)[order[first]]
        return cls(known, projected, _COPY, _HORIZON), order[first]

    def __call__(self, rows: Matrix) -> tuple[IndexArray, FloatArray]:
        """Return each row's nearest known row, and their likeness.

        The likeness is 1 for a copy, and falls to 0 before another row is as near.
        """
        own = digests(rows)
        nearest = np.searchsorted(self.digests[:-1], own)
        likeness = (self.digests[nearest] == own).astype(np.float64)
        others = np.flatnonzero(likeness == 0)
        sketched = np.flatnonzero(~np.isnan(self.sketches[:, 0]))
        if not len(sketched) or not len(others):
            return nearest, likeness
        known = self.sketches[sketched]
        radii = np.abs(known - np.median(known, axis=0)).max(axis=1)
        horizon = self.horizon_share * np.median(radii)
        distances, found = KDTree(known).query(
            sketches(rows, known.shape[1])[others], k=2, distance_upper_bound=horizon
        )
        is_near = np.isfinite(distances[:, 0]) & (distances[:, 1] > 0)
        first, second = distances[is_near].clip(max=horizon).T
        nearest[others[is_near]] = sketched[found[is_near, 0]]
        likeness[others[is_near]] = (2 - first / (self.copy_share * second)).clip(0, 1)
        return nearest, likeness


def sketches(rows: Matrix, size: int) -> FloatArray:
    """Project the rows on a few fixed directions, which roughly keeps distances."""
    # Pickles hold the result, and only RandomState promises the same numbers for ever.
    directions = np.random.RandomState(0).normal(size=(rows.shape[1], size))
    projected = np.empty((rows.shape[0], size))
    for block in row_blocks(rows.shape[0], row_bytes(rows)):
        table = rows[block].astype(np.float64)
        np.nan_to_num(table.data if sparse.issparse(table) else table, copy=False)
        projected[block] = table @ directions
    return projected


def digests(rows: Matrix) -> NDArray[np.uint64]:
    """Hash each row's values, whatever their container, to eleven digits.

    Pickles hold these hashes, so they cannot change as `group_equal_rows`'s may.
    """
    hashes = bytearray()
    for block in row_blocks(rows.shape[0], 8 * row_bytes(rows)):
        table = sparse.csr_array(rows[block].astype(np.float64))
        table.eliminate_zeros()
        fractions, exponents = np.frexp(table.data)
        rounded = np.ldexp(np.rint(fractions * 2.0**37), exponents - 37)
        rounded[np.isnan(rounded)] = np.nan  # It has many spellings in bits.
        entries = np.column_stack([table.indices, rounded]).astype("<f8")
        for row in np.split(entries, table.indptr[1:-1]):
            hashes += hashlib.blake2b(row.tobytes(), digest_size=8).digest()
    return np.frombuffer(hashes, dtype="<u8")
