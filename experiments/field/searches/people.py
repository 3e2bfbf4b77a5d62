"""Simulated people. Each knows the hidden labels, and has one habit."""

import numpy as np
import pandas as pd

from experiments.field.searches.replay import FixedRanking

ERROR_RATE, BLANK_RATE, HARD_RATE = 0.05, 0.2, 0.5
N_DELIVERIES = 10


class Careful:
    """Answers every row at once, and rightly."""

    error_rate = 0.0

    def __init__(self, task: FixedRanking, seed: int) -> None:
        self.task, self.rng = task, np.random.default_rng([seed, len(task.y)])
        self.n_rows = self.first_rows(int(np.sum(task.y == 0)))
        self.review = task.start(seed, self.n_rows, error_rate=self.error_rate)

    def first_rows(self, n_rows: int) -> int:
        """How many rows of U are there at the start."""
        return n_rows

    @property
    def n_hidden(self) -> int:
        return int(self.task.y_true[self.task.y == 0][: self.n_rows].sum())

    @property
    def recall(self) -> float:
        labels = self.review.labels_
        return self.task.y_true[labels.index[labels]].sum() / max(self.n_hidden, 1)

    def answers(self, rows: pd.Index) -> pd.Series:
        return pd.Series(self.task.y_true[rows], rows)

    def read(self, n: int, aim: str = "find") -> int:
        """Work through one round, and return how many rows it had."""
        rows = self.review.suggest(n, aim=aim)
        self.review.record(self.answers(rows))
        return len(rows)

    def catch_up(self) -> None:
        """Do what is left undone, as `can_stop` says that it stands in the way."""


class SkipsAtRandom(Careful):
    """Leaves some rows of each round blank, and may answer them when they come back."""

    def answers(self, rows: pd.Index) -> pd.Series:
        return super().answers(rows).mask(self.rng.random(len(rows)) < BLANK_RATE)

    def catch_up(self) -> None:
        offered = pd.Index(self.review.history_["row"].unique())
        self.review.record(Careful.answers(self, offered))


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
    """Gives a wrong answer now and then, and says how often."""

    error_rate = ERROR_RATE

    def answers(self, rows: pd.Index) -> pd.Series:
        return super().answers(rows) ^ (self.rng.random(len(rows)) < ERROR_RATE)


class TwoWhoShare(Careful):
    """One of them takes the better half of each round, and answers a round late."""

    held = pd.Index([], dtype=int)

    def catch_up(self) -> None:
        self.review.record(self.answers(self.held), reviewer="slow")

    def read(self, n: int, aim: str = "find") -> int:
        self.catch_up()
        self.held = self.review.suggest(n // 2, aim=aim, reviewer="slow")
        rows = self.review.suggest(n - n // 2, aim=aim, reviewer="quick")
        self.review.record(self.answers(rows), reviewer="quick")
        return len(self.held) + len(rows)


class GrowingPool(Careful):
    """Starts with half of U, and gets some of the rest after each round."""

    def first_rows(self, n_rows: int) -> int:
        self.delivery = -(-n_rows // (2 * N_DELIVERIES))
        return n_rows // 2

    def read(self, n: int, aim: str = "find") -> int:
        n_read = super().read(n, aim)
        new = self.task.scores[self.task.y == 0][self.n_rows :][: self.delivery]
        self.review.add(new)
        self.n_rows += len(new)
        return n_read + len(new)


PEOPLE = {
    "Careful": Careful,
    "Skips at random": SkipsAtRandom,
    "Skips the hard rows": SkipsHardRows,
    "Notes only the hits": NotesOnlyHits,
    "Errs": Errs,
    "Two who share": TwoWhoShare,
    "A pool that grows": GrowingPool,
}
