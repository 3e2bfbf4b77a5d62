"""Each row's few candidate edges, with a bound that can rule out all the others."""

import numpy as np

from skpuot._utils import FloatArray, IndexArray
from skpuot.solvers._exact import Records
from skpuot.solvers._sparse._block_scan import Scan
from skpuot.solvers._sparse._scan_kernels import (
    EDGE,
    drop_dear_edges,
    find_best_choices,
    merge_edges,
)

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
            limits = self.best_choices(slice(None), reward, potentials)[0] + reach
            scans = np.array(self._potentials_of_scan), self._scan_of_row
            drop_dear_edges(
                self.spans, self.edges, potentials, limits, *scans, self._bounds
            )
            # Forget the scans that no row rests on any more.
            is_used = np.bincount(self._scan_of_row, minlength=len(scans[0])) > 0
            self._scan_of_row = (is_used.cumsum() - 1)[self._scan_of_row]
            self._potentials_of_scan = list(scans[0][is_used])
            self.doubt_all()
        self._first_fresh_scan = len(self._is_full_scan)

    def doubt_all(self) -> None:
        """Trust past scans for their bounds only, as the dummy's costs have changed."""
        self._is_full_scan = [False] * len(self._potentials_of_scan)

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

        # Stored in the rows' order, in which the simplex reads them again and again.
        order = np.flatnonzero(scan.counts)
        order = order[rows[order].argsort()]
        n_needed = len(scan.edges) + _count(self.spans[rows[order]]) + 1
        if self.n_stored + n_needed > len(self.edges):
            self._make_room(n_needed, len(potentials))
        new = scan.spans[order], scan.edges
        self._append(rows[order], *new, self.edges, len(potentials))

    def _make_room(self, n_new: int, n_columns: int) -> None:
        rows = np.flatnonzero(self.spans[:, 1])
        old, size = self.edges, 2 * (_count(self.spans) + n_new)
        self.edges, self.n_stored = np.empty(size, EDGE), 0
        self._append(rows, np.zeros((len(rows), 2), np.intp), old, old, n_columns)

    def _append(
        self,
        rows: IndexArray,
        new_spans: IndexArray,
        new: Records,
        old: Records,
        n_columns: int,
    ) -> None:
        seen_by = np.full(n_columns, -1)
        self.n_stored = merge_edges(
            rows, new_spans, new, self.spans, old, seen_by, self.edges, self.n_stored
        )

    def best_choices(
        self, rows: IndexArray | slice, reward: FloatArray, potentials: FloatArray
    ) -> tuple[FloatArray, IndexArray]:
        """Return each row's least ``cost - potential`` and the slot of that edge.

        If no listed edge beats the row's `reward`, they are the reward and -1.
        """
        values, slots = reward.copy(), np.empty(len(reward), np.intp)
        find_best_choices(self.spans[rows], self.edges, potentials, values, slots)
        return values, slots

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


def _count(spans: IndexArray) -> int:
    return int(spans[:, 1].sum() - spans[:, 0].sum())
