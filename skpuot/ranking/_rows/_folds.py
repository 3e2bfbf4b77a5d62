"""Folds that keep a group, and near copies of a positive, together."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import euclidean_distances, pairwise_distances_argmin_min

from skpuot._utils import BoolArray, IndexArray, Matrix
from skpuot.ranking._rows._sample import Sample

_N_FOLDS = 4
# A near copy lies within these shares of the usual distance between positives, and of
# the distance to the nearest row of U.
_NEAR_POSITIVES, _NEAR_POOL = 0.2, 0.5
_MAX_NEIGHBORS = 5_000


@dataclass(frozen=True)
class Folds:
    """For each row of a sample: its group, and its fold, or -1 if it has none.

    A row `is_alone` if no other row is in its group or equal to it.
    """

    groups: IndexArray
    of_row: IndexArray
    is_alone: BoolArray
    n_folds: int

    def is_unseen(self, train: IndexArray) -> BoolArray:
        """Say which rows share no group with the training rows."""
        is_seen = np.zeros(len(self.groups), dtype=bool)
        is_seen[self.groups[train]] = True
        return ~is_seen[self.groups]


def make_folds(sample: Sample, points: Matrix, groups: IndexArray | None) -> Folds:
    """Deal the groups into folds, with as many positives in each as can be."""
    n_rows = len(sample.rows)
    links = [np.vstack([np.arange(n_rows), _near_copies(sample, points)])]
    if groups is not None:
        links.append(_group_links(sample, groups))
    ends = np.hstack(links)
    graph = sparse.coo_array(
        (np.ones(ends.shape[1]), ends), shape=(ends.max() + 1,) * 2
    )
    joined = connected_components(graph, directed=False)[1][:n_rows].astype(np.intp)

    n_folds = min(_N_FOLDS, len(np.unique(joined[sample.positive > 0])))
    if n_folds < 2:
        # A lone group of positives cannot be held out, so only the other rows are.
        joined, n_folds = np.arange(n_rows), _N_FOLDS
        of_row = np.where(sample.positive > 0, -1, joined % n_folds)
    else:
        of_group, dealt = np.full(joined.max() + 1, -1), 0
        for side in sample.in_p, sample.confirmed, sample.negative:
            new = np.unique(joined[(side > 0) & (of_group[joined] < 0)])
            of_group[new] = (dealt + np.arange(len(new))) % n_folds
            dealt += len(new)
        of_row = of_group[joined]
    sizes = np.bincount(joined)[joined] * np.bincount(sample.rows)[sample.rows]
    return Folds(joined, of_row, sizes == 1, n_folds)


def _group_links(sample: Sample, groups: IndexArray) -> IndexArray:
    """Link each row to a node for its group; nodes are numbered after the rows.

    A row that occurs in several groups joins none, or a common row would join them all.
    """
    distinct, size = sample.distinct_of_row, sample.distinct_of_row.max() + 1
    lowest, highest = np.full(size, groups.max()), np.zeros(size, np.intp)
    np.minimum.at(lowest, distinct, groups)
    np.maximum.at(highest, distinct, groups)
    rows = np.flatnonzero((lowest == highest)[distinct[sample.rows]])
    return np.vstack([rows, len(sample.rows) + groups[sample.rows[rows]]])


def _near_copies(sample: Sample, points: Matrix) -> IndexArray:
    """Return for each row the first positive of which it is a near copy, or itself.

    A copy cannot be copied in turn, so that a dense cloud does not chain into one.
    """
    originals = np.arange(points.shape[0])
    # A row that U holds too has no distance to U, and so no near copy.
    rows = np.flatnonzero((sample.positive > 0) & (sample.negative == 0))
    others = np.flatnonzero(sample.negative)[:_MAX_NEIGHBORS]
    if len(rows) < 2 or not len(others):
        return originals
    distances = euclidean_distances(points[rows])
    is_near = distances < _NEAR_POSITIVES * np.quantile(distances, 0.75)
    candidates = np.flatnonzero(is_near.sum(axis=1) > 1)
    if not len(candidates):
        return originals
    to_pool = pairwise_distances_argmin_min(points[rows[candidates]], points[others])[1]
    is_free = np.ones(len(rows), dtype=bool)
    for candidate, reach in zip(candidates, _NEAR_POOL * to_pool, strict=True):
        if is_free[candidate]:
            copies = is_free & is_near[candidate] & (distances[candidate] < reach)
            originals[rows[copies]] = rows[candidate]
            is_free[copies] = is_free[candidate] = False
    return originals
