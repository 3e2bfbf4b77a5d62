"""PU labels: their values, which one marks P, and the rows that they belong to."""

from skpuot._utils._labels._reading import (
    PULabels,
    check_reviewed,
    parse_labels,
    read_labels,
    read_reviewed_labels,
    scored_positives,
)
from skpuot._utils._labels._roles import CLEAR_MAJORITY, spelling
from skpuot._utils._labels._row_order import check_row_order
