"""Each row's few candidate edges, with a bound that can rule out all the others."""

import numpy as np

from skpuot._utils import FloatArray, IndexArray
from skpuot.solvers._sparse._scan import Scan
from skpuot.solvers._sparse._scan_kernels import EDGE, drop_dear_edges, merge_edges

# Reading a row takes about as long as scanning it against this many columns.
_ROW_OVERHEAD = 100
_MIN_PAIRS_SAVED = 50_000


class Shortlists:
    """Row i's candidates are ``edges[spans[i, 0]:spans[i, 1]]``.

    A scan leaves a bound on ``cost - potential`` over the row's other edges. Later, the
    bound still holds if it is lowered by the largest rise of a potential since.
    """

    def __init__(self, n_rows: int) -> None:
        self.spans = np.zeros((n_rows, 2), dtype=np.intp)
        self.edges = np.empty(0, EDGE)
        self.n_stored = 0
        self._bounds = np.full(n_rows, -np.inf)
        self._scan_of_row = np.zeros(n_rows, dtype=np.intp)
        self._potentials_of_scan: list[FloatArray] = []
        self._is_full_scan: list[bool] = []
        self._first_fresh_scan = 0

    def prune(self, reward: FloatArray, potentials: FloatArray, reach: float) -> None:
        """Drop what an earlier problem needed and this one hardly will.

        Within one problem lists only grow, which is what makes its rounds end.
        """
        if self._potentials_of_scan:
            scans = np.array(self._potentials_of_scan), self._scan_of_row
            drop_dear_edges(
                self.spans, self.edges, reward, potentials, reach, scans, self._bounds
            )
            self.doubt_all()
        self._first_fresh_scan = len(self._is_full_scan)

    def doubt_all(self) -> None:
        """Trust past scans for their bounds only, as the dummy's costs have changed."""
        self._is_full_scan = [False] * len(self._is_full_scan)

    def add(
        self,
        rows: IndexArray,
        scan: Scan,
        potentials: FloatArray,
        columns: IndexArray | None = None,
    ) -> None:
        """Take the result of scanning `rows` against all or some `columns`."""
        bounds, scans = scan.bound_on_others, self._scan_of_row[rows]
        if columns is None:
            self.spans[rows[scans < self._first_fresh_scan]] = 0
        else:
            rise = np.delete(self._changes(potentials), columns, axis=1).max(axis=1)
            bounds = np.minimum(bounds, self._bounds[rows] - rise[scans])
        self._bounds[rows], self._scan_of_row[rows] = bounds, len(self._is_full_scan)
        self._potentials_of_scan.append(potentials)
        self._is_full_scan.append(columns is None)

        if columns is not None:
            rows, counts = rows[scan.counts > 0], scan.counts[scan.counts > 0]
        else:
            counts = scan.counts
        n_needed = len(scan.edges) + int(np.diff(self.spans[rows]).sum()) + 1
        if self.n_stored + n_needed > len(self.edges):
            self._make_room(n_needed)
        self.spans[rows] = spans = merge_edges(
            self.spans[rows],
            counts,
            scan.edges,
            len(potentials),
            self.edges,
            self.n_stored,
        )
        self.n_stored = int(spans[:, 1].max(initial=self.n_stored))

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

    def shortfalls(self, potentials: FloatArray, row_duals: FloatArray) -> FloatArray:
        """Return the most that an unlisted edge could save each of the first rows."""
        changes, rows = self._changes(potentials), slice(len(row_duals))
        rise = changes.max(axis=1)
        # A full scan under these very potentials has listed the best edge.
        rise[~changes.any(axis=1) & np.array(self._is_full_scan)] = -np.inf
        return np.maximum(
            row_duals + rise[self._scan_of_row[rows]] - self._bounds[rows], 0
        )

    def doubtful_rows(
        self, potentials: FloatArray, row_duals: FloatArray
    ) -> tuple[IndexArray, IndexArray, IndexArray]:
        """Find the rows for which an unlisted edge might cost less than they pay.

        Return those that need a full scan, those for which a few columns that rose
        most are the only doubt, and these columns.
        """
        rows = np.flatnonzero(self.shortfalls(potentials, row_duals))
        scans, slack = self._scan_of_row[rows], self._bounds[rows] - row_duals[rows]
        changes, n_columns = self._changes(potentials), len(potentials)
        choice, most_saved = (rows, rows[:0], rows[:0]), _MIN_PAIRS_SAVED
        if len(rows) * (n_columns - _ROW_OVERHEAD) <= most_saved:
            return choice

        sample = slice(None, None, 1 + len(rows) // 64)
        suspects = np.argsort(
            -(changes[scans[sample]] - slack[sample, None]).clip(0).sum(0)
        )
        for n_suspects in n_columns // np.array([64, 16, 8, 4]):
            is_cleared = slack >= changes[:, suspects[n_suspects:]].max(axis=1)[scans]
            saved = is_cleared.sum() * (n_columns - n_suspects - _ROW_OVERHEAD)
            if saved > most_saved:
                choice = rows[~is_cleared], rows[is_cleared], suspects[:n_suspects]
                most_saved = saved
        return choice

    def _changes(self, potentials: FloatArray) -> FloatArray:
        return potentials - np.array(self._potentials_of_scan)


def _expand(spans: IndexArray) -> tuple[IndexArray, IndexArray]:
    """Return all the indices within the spans, and the spans' lengths."""
    counts = spans[:, 1] - spans[:, 0]
    shifts = np.repeat(spans[:, 1] - np.cumsum(counts), counts)
    return shifts + np.arange(len(shifts)), counts
