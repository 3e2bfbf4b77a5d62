"""Recognise the training rows among later ones, even after they were rounded."""

import hashlib

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from skpuot._utils._blocks import row_blocks
from skpuot._utils._rows import row_bytes
from skpuot._utils._validation import FloatArray, IndexArray, Matrix

_SKETCH_SIZE = 8
# A copy lies within this share of the way to the next training row.
_COPY = 0.05
# The search ends at this share of the rows' spread, which keeps it quick.
_HORIZON = 0.1


def recognise(
    rows: Matrix, known_digests: NDArray[np.uint64], known_sketches: FloatArray | None
) -> tuple[IndexArray, FloatArray]:
    """Return each row's nearest known row, and their likeness.

    The likeness is 1 for a copy, and falls to 0 before another known row is as near.
    """
    own = digests(rows)
    nearest = np.searchsorted(known_digests[:-1], own)
    likeness = (known_digests[nearest] == own).astype(np.float64)
    others = np.flatnonzero(likeness == 0)
    if known_sketches is None or not len(others):
        return nearest, likeness
    radii = np.abs(known_sketches - np.median(known_sketches, axis=0)).max(axis=1)
    horizon = _HORIZON * np.median(radii)
    distances, found = KDTree(known_sketches).query(
        sketches(rows)[others], k=2, distance_upper_bound=horizon
    )
    is_near = np.isfinite(distances[:, 0]) & (distances[:, 1] > 0)
    first, second = distances[is_near].clip(max=horizon).T
    nearest[others[is_near]] = found[is_near, 0]
    likeness[others[is_near]] = np.clip(2 - first / (_COPY * second), 0, 1)
    return nearest, likeness


def sketches(rows: Matrix) -> FloatArray:
    """Project the rows on a few fixed directions, which roughly keeps distances."""
    # Pickles hold the result, and only RandomState promises the same numbers for ever.
    directions = np.random.RandomState(0).normal(size=(rows.shape[1], _SKETCH_SIZE))
    projected = np.empty((rows.shape[0], _SKETCH_SIZE))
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
