"""Each row's few candidate edges, with a bound that can rule out all the others."""

import numpy as np

from skpuot._validation import FloatArray, IndexArray
from skpuot.solvers._scan import Scan
from skpuot.solvers._tree_kernels import EDGE


class Shortlists:
    """Row i's candidates are ``edges[spans[i, 0]:spans[i, 1]]``."""

    def __init__(self, n_rows: int) -> None:
        self.spans = np.zeros((n_rows, 2), dtype=np.intp)
        self.edges = np.empty(0, EDGE)
        self.n_stored = 0
        self._bounds = np.full(n_rows, -np.inf)
        self._scan_of_row = np.zeros(n_rows, dtype=np.intp)
        self._potentials_of_scan: list[FloatArray] = []

    def replace(self, rows: IndexArray, scan: Scan, potentials: FloatArray) -> None:
        """Take the result of scanning `rows` under `potentials`."""
        self.spans[rows] = 0
        if self.n_stored + len(scan.edges) > len(self.edges):
            self._make_room(len(scan.edges))
        stops = self.n_stored + np.cumsum(scan.counts)
        self.edges[self.n_stored : stops[-1]] = scan.edges
        self.spans[rows] = np.column_stack([stops - scan.counts, stops])
        self.n_stored = int(stops[-1])
        self._bounds[rows] = scan.bound_on_others
        self._scan_of_row[rows] = len(self._potentials_of_scan)
        self._potentials_of_scan.append(potentials)

    def _make_room(self, n_new: int) -> None:
        slots, counts = _expand(self.spans)
        self.n_stored, stops = len(slots), np.cumsum(counts)
        edges = np.empty(2 * (self.n_stored + n_new), EDGE)
        self.edges.take(slots, out=edges[: self.n_stored], mode="clip")
        self.edges, self.spans = edges, np.column_stack([stops - counts, stops])

    def margins(self, rows: IndexArray, potentials: FloatArray) -> FloatArray:
        """Return each row's largest ``potential - cost`` over its listed edges."""
        slots, counts = _expand(self.spans[rows])
        edges, margins = self.edges.take(slots), np.full(len(rows), -np.inf)
        owners = np.repeat(np.arange(len(rows)), counts)
        np.maximum.at(margins, owners, potentials[edges["column"]] - edges["cost"])
        return margins

    def doubtful_rows(self, potentials: FloatArray, paid: FloatArray) -> IndexArray:
        """Return the rows for which an unlisted edge might cost less than they pay.

        Since a row's scan, ``cost - potential`` fell by at most the largest rise of a
        potential. With no change at all, the scan itself is the proof.
        """
        change = potentials - np.array(self._potentials_of_scan)
        rise = np.where(change.any(axis=1), change.max(axis=1), -np.inf)
        rows = slice(len(paid))
        return np.flatnonzero(self._bounds[rows] < paid + rise[self._scan_of_row[rows]])


def _expand(spans: IndexArray) -> tuple[IndexArray, IndexArray]:
    """Return all the indices within the spans, and the spans' lengths."""
    counts = spans[:, 1] - spans[:, 0]
    shifts = np.repeat(spans[:, 1] - np.cumsum(counts), counts)
    return shifts + np.arange(len(shifts)), counts
