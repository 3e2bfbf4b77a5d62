"""Many searches on the scores of one fit, since a fit costs more than a search."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from experiments.field.suites import Draw
from skpuot import PartialWPU, Review, make_pu_pipeline

SCORES = "margins", "own_fold", "probabilities"


class Replay(PartialWPU):
    """A model that never learns. X holds the scores that another model gave its rows.

    It overrides the private methods by which `Review` fits and reads a model.
    """

    def __init__(self, estimate: float) -> None:
        super().__init__(guide=None)
        self.estimate = estimate

    def _refit(self, X: pd.DataFrame, y: np.ndarray, **params: object) -> "Replay":
        self.prior_ = self.estimate
        return self

    def _training_scores(self, X: pd.DataFrame, is_labeled: np.ndarray) -> tuple:
        return tuple(X[name].to_numpy() for name in SCORES)

    def _partners(self, X: pd.DataFrame, rows: np.ndarray, _: np.ndarray) -> np.ndarray:
        return np.full(len(rows), -1)


@dataclass(frozen=True)
class FixedRanking:
    """A draw, with the scores of a guided fit on it in the place of its X."""

    model: Replay
    scores: pd.DataFrame
    y: np.ndarray
    y_true: np.ndarray

    @classmethod
    def of(cls, draw: Draw) -> "FixedRanking":
        pipeline = make_pu_pipeline()
        rows = pipeline[:-1].fit_transform(draw.X, draw.y)
        model = pipeline[-1].fit(rows, draw.y)
        scores = model._training_scores(rows, draw.y == 1)
        table = pd.DataFrame(scores._asdict()).rename_axis("row")
        return cls(Replay(model.prior_), table, draw.y, draw.y_true)

    def start(self, seed: int, n_rows: int | None = None, **settings: object) -> Review:
        """A search of P and of U's first `n_rows`."""
        is_in = (self.y == 1) | (np.cumsum(self.y == 0) <= (n_rows or len(self.y)))
        X, y = self.scores[is_in], self.y[is_in]
        return Review(self.model, X, y, random_state=seed, **settings)
