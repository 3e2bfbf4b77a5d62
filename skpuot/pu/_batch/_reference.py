"""The summaries against which a batch is read."""

from dataclasses import dataclass
from typing import Self

from skpuot._storage import stored
from skpuot._utils import FloatArray, Matrix
from skpuot.pu._batch._columns import ColumnSummary
from skpuot.pu._batch._scores import ScoreSummary
from skpuot.pu._inference import log_odds_of
from skpuot.pu._w import Extension


@stored("Reference")
@dataclass(frozen=True)
class Reference:
    """How the scores and the columns are distributed in P and in U."""

    scores: ScoreSummary
    columns: ColumnSummary

    @classmethod
    def of(
        cls, X: Matrix, extension: Extension, cut: float, calibration: FloatArray
    ) -> Self:
        """Summarise the rows that a fit has probed."""
        of_u, of_p = extension.observations()
        scores = ScoreSummary(
            log_odds_of(of_u.margins - cut, calibration),
            of_u.weights,
            log_odds_of(of_p.margins - cut, calibration),
            of_p.weights,
        )
        return cls(scores, ColumnSummary.of(X, of_u, of_p))
