"""A bounded number of rows that stand for U and P, to place ties and probabilities."""

from dataclasses import dataclass

import numpy as np

from skpuot._utils import FloatArray, IndexArray
from skpuot.pu._w._selection import Selector
from skpuot.ranking import TrainingSet

TIE_SAMPLE = 1000
# Each is compared with all of P.
_MAX_POSITIVES = 500
# Enough rows of U are probed to hold about this many hidden positives.
_HIDDEN_POSITIVES = 400


@dataclass(frozen=True)
class Probes:
    """Rows of X that stand for U, and columns of the transport that stand for P.

    `pool` and `in_p` are their weights as observations, and `groups` are the latter's.
    A column with the group -1 is held out one count at a time.
    """

    unlabeled: IndexArray
    pool: FloatArray
    confirmed: FloatArray
    refuted: FloatArray
    n_unlabeled: float
    columns: IndexArray
    in_p: FloatArray
    groups: IndexArray
    row_of_column: IndexArray
    group_of_column: IndexArray


def random_probes(
    selector: Selector,
    positives: IndexArray,
    counts: FloatArray,
    groups: IndexArray | None,
    share: float,
) -> Probes:
    """Take some of the `positives` and of U, and all the reviewed rows."""
    drawn = selector.shuffled[: max(TIE_SAMPLE, int(_HIDDEN_POSITIVES / share))]
    reviewed = np.flatnonzero(selector.is_confirmed | selector.is_refuted)
    rows = np.append(drawn, reviewed)
    is_drawn = np.arange(len(rows)) < len(drawn)
    columns = np.arange(0, len(positives), 1 + len(positives) // _MAX_POSITIVES)
    of_columns = np.full(len(positives), -1)
    if groups is not None and np.ptp(groups[positives]):
        of_columns = groups[positives]
    return Probes(
        selector.unlabeled[rows],
        selector.counts[rows] * is_drawn,
        selector.counts[rows] * (selector.is_confirmed[rows] & ~is_drawn),
        selector.counts[rows] * (selector.is_refuted[rows] & ~is_drawn),
        selector.counts.sum(),
        columns,
        counts[columns],
        np.where(of_columns[columns] < 0, columns, of_columns[columns]),
        positives,
        of_columns,
    )


def learned_probes(training: TrainingSet, positives: IndexArray) -> Probes:
    """Take the learners' sample, in which copies and near copies have been found."""
    sample = training.sample
    of_u, of_p = np.flatnonzero(sample.pool), np.flatnonzero(sample.in_p)
    column_of = np.zeros(len(sample.distinct_of_row), np.intp)
    column_of[sample.distinct_of_row[positives]] = np.arange(len(positives))
    return Probes(
        sample.rows[of_u],
        sample.observed_pool[of_u],
        sample.counts[2, of_u],
        sample.counts[3, of_u],
        sample.pool.sum(),
        column_of[sample.distinct_of_row[sample.rows[of_p]]],
        sample.in_p[of_p],
        training.folds.groups[of_p],
        positives,
        sample.spread(training.folds.groups, fill=-1)[positives],
    )
