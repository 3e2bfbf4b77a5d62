"""The summaries against which a batch is read."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skpuot._storage import stored
from skpuot._utils import FloatArray, Matrix, load_rows, row_blocks, row_bytes
from skpuot.pu._batch._columns import ColumnSummary
from skpuot.pu._batch._scores import ScoreSummary
from skpuot.pu._inference import log_odds_of
from skpuot.pu._w import Extension

_MAX_UNLABELED, _MAX_POSITIVES = 4_000, 500


@stored("Reference")
@dataclass(frozen=True)
class Reference:
    """How the scores and the columns are distributed in P and in U."""

    scores: ScoreSummary
    columns: ColumnSummary


def prepare_reference(
    X: Matrix, extension: Extension, cut: float, calibration: FloatArray
) -> Callable[[], Reference]:
    """Copy some rows that a fit has probed, and return what will summarise them."""
    of_u, of_p = extension.observations()
    n_fitting = row_blocks(_MAX_UNLABELED, row_bytes(X), max_mib=128)[0].stop
    drawn = of_u.draw(max(n_fitting, _MAX_POSITIVES)), of_p.draw(_MAX_POSITIVES)
    rows, n_unlabeled = load_rows(X, np.concatenate(drawn)), len(drawn[0])

    def summarise() -> Reference:
        scores = ScoreSummary(
            log_odds_of(of_u.margins - cut, calibration),
            of_u.weights,
            log_odds_of(of_p.margins - cut, calibration),
            of_p.weights,
        )
        n_u, n_p = np.minimum(
            [*map(len, drawn)], [of_u.weights.sum(), of_p.weights.sum()]
        )
        columns = ColumnSummary.of(rows[:n_unlabeled], rows[n_unlabeled:], (n_u, n_p))
        return Reference(scores, columns)

    return summarise
