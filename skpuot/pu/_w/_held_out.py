"""The scores that the training rows would have had, had the fit not seen them."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from skpuot._storage import stored
from skpuot._utils import (
    FloatArray,
    IndexArray,
    Matrix,
    Partitions,
    row_blocks,
    row_bytes,
    sketches,
)
from skpuot.pu._w._extension import Extension

_MAX_COPY_MIB = 256


@stored("HeldOut")
@dataclass(frozen=True)
class HeldOut:
    """A margin for each training row, and the means to recognise that table again.

    `independent_positives` has one row of each group of P. Only a guide has `own_fold`
    scores, which treat P and U alike.
    """

    margins: FloatArray
    independent_positives: IndexArray
    own_fold: FloatArray | None
    fingerprint: FloatArray

    def all_margins(self, score_rows: Callable[[], FloatArray] | None) -> FloatArray:
        """Return the margins. `score_rows` would score the table as if it were new."""
        return self.margins

    def is_of(self, X: Matrix) -> bool:
        """Say whether X is the training table, or a rounded copy."""
        tolerance = 1e-4 * self.fingerprint[-1]
        return X.shape[0] == len(self.margins) and np.allclose(
            fingerprint(X), self.fingerprint, atol=tolerance
        )


def fingerprint(X: Matrix) -> FloatArray:
    """Mix some rows into two numbers, which give none of them away."""
    projected = sketches(X[:: 1 + X.shape[0] // 16], 8).ravel()
    return np.array([projected @ np.cos(np.arange(len(projected))), projected.std()])


def keep_for_later(extension: Extension, X: Matrix) -> Extension | None:
    """Return the extension where no edit of X can reach it, unless that is too dear."""
    if isinstance(X, Partitions):
        return extension
    is_on_disk = isinstance(getattr(X, "base", None), np.memmap)
    blocks = row_blocks(X.shape[0], row_bytes(X), max_mib=_MAX_COPY_MIB)
    return None if is_on_disk or len(blocks) > 1 else deepcopy(extension)
