"""Many searches on the scores of one fit, since a fit costs more than a search."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from experiments.field.suites import Draw, Task
from skpuot import PartialWPU, Review, make_pu_pipeline

SCORES = "margins", "own_fold", "probabilities"
KNOWN_PAPERS = 10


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

    @classmethod
    def in_order(cls, labels: np.ndarray) -> "FixedRanking":
        """A ranking of rows with these hidden labels, after one known positive."""
        y_true = np.append(1, labels).astype(int)
        places = np.arange(len(y_true))
        table = pd.DataFrame(dict.fromkeys(SCORES, 1 / (1 + places)))
        return cls(Replay(0.01), table, 1 * (places == 0), y_true)

    @property
    def n_rows(self) -> int:
        """The size of U."""
        return int(np.sum(self.y == 0))

    @property
    def n_hidden(self) -> int:
        return int(self.y_true[self.y == 0].sum())

    def start(self, seed: int, **settings: object) -> Review:
        return Review(self.model, self.scores, self.y, random_state=seed, **settings)

    def check(self, review: Review, rows: pd.Index) -> None:
        """Record the true answers of some rows."""
        review.record(pd.Series(self.y_true[rows], rows))


def draw_of(task: Task, seed: int) -> Draw:
    """The task's draw; a screening keeps only the first of its known papers."""
    draw = task.draw(seed)
    if task.suite != "screening":
        return draw
    return replace(draw, y=draw.y * (draw.y.cumsum() <= KNOWN_PAPERS))


@cache
def fixed_ranking(task: Task, seed: int) -> FixedRanking:
    """One fit, which all parts that need no learning share."""
    return FixedRanking.of(draw_of(task, seed))
