"""Simulated people. Each knows the hidden labels, and has one habit."""

import numpy as np
import pandas as pd

from experiments.field.searches.replay import FixedRanking

ERROR_RATE, BLANK_RATE, HARD_RATE = 0.04, 0.2, 0.5


class Careful:
    """Answers every row at once, and rightly."""

    def __init__(self, task: FixedRanking, seed: int, **settings: object) -> None:
        self.task, self.rng = task, np.random.default_rng([seed, len(task.y)])
        self.review = task.start(seed, **settings)

    @property
    def recall(self) -> float:
        labels = self.review.labels_
        return self.task.y_true[labels.index[labels]].sum() / self.task.n_hidden

    def answers(self, rows: pd.Index) -> pd.Series:
        return pd.Series(self.task.y_true[rows], rows)

    def read(self, n: int, aim: str = "find", reviewer: str | None = None) -> int:
        """Work through one round, and return how many rows it had."""
        rows = self.review.suggest(n, aim=aim, reviewer=reviewer)
        self.review.record(self.answers(rows), reviewer=reviewer)
        return len(rows)


class SkipsAtRandom(Careful):
    """Leaves some rows of each round blank, and may answer them when they come back."""

    def answers(self, rows: pd.Index) -> pd.Series:
        return super().answers(rows).mask(self.rng.random(len(rows)) < BLANK_RATE)


class SkipsHardRows(Careful):
    """Writes "maybe" for half the rows that score like the other class."""

    def answers(self, rows: pd.Index) -> pd.Series:
        margins, truth = self.task.scores["margins"].to_numpy(), self.task.y_true == 1
        is_high = margins[rows] > np.nanmedian(margins[truth & (self.task.y == 0)])
        is_hard = (is_high != truth[rows]) & (self.rng.random(len(rows)) < HARD_RATE)
        return super().answers(rows).astype(object).mask(is_hard, "maybe")


class NotesOnlyHits(Careful):
    def answers(self, rows: pd.Index) -> pd.Series:
        return super().answers(rows).loc[lambda answers: answers == 1]


class Errs(Careful):
    """Gives a wrong answer now and then."""

    def answers(self, rows: pd.Index) -> pd.Series:
        return super().answers(rows) ^ (self.rng.random(len(rows)) < ERROR_RATE)


class TwoWhoErr(Errs):
    """Both read each row, and nobody settles their disputes."""

    def read(self, n: int, aim: str = "find", reviewer: str | None = None) -> int:
        return max(Errs.read(self, n, aim, name) for name in ("first", "second"))


class TwoAndAThird(TwoWhoErr):
    """The third settles the disputes, and errs as often."""

    def read(self, n: int, aim: str = "find", reviewer: str | None = None) -> int:
        n_read = super().read(n, aim)
        self.review.record(self.answers(self.review.disputes_.index), reviewer="third")
        return n_read
