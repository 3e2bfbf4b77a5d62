"""What each reviewer holds and has said, and the answer that their opinions give."""

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import BoolArray, IndexArray
from skpuot.review._log._events import (
    DISPUTED,
    NEGATIVE,
    POSITIVE,
    SET_ASIDE,
    UNANSWERED,
    grown,
)

Answers = NDArray[np.int8]


class Opinions:
    """Tables with a line for each of the `reviewers`, and a column for each row.

    `given` are the latest opinions, and `independent` those from before any dispute.
    `withdrawn` counts each row's "no" and "yes" that a second look has replaced.
    """

    def __init__(self) -> None:
        self.reviewers: list[str | None] = []
        self.given, self.independent = np.empty((2, 0, 0), np.int8)
        self.holds = np.empty((0, 0), bool)
        self.withdrawn = np.empty((2, 0), np.int16)

    def grow(self, n_rows: int) -> None:
        """Make room for more rows."""
        self.given = grown(self.given, n_rows, UNANSWERED)
        self.independent = grown(self.independent, n_rows, UNANSWERED)
        self.holds = grown(self.holds, n_rows, False)
        self.withdrawn = grown(self.withdrawn, n_rows, 0)

    def _line(self, reviewer: str | None) -> int:
        if reviewer not in self.reviewers:
            self.reviewers.append(reviewer)
            nothing = np.full(self.given.shape[1], UNANSWERED, np.int8)
            self.given = np.vstack([self.given, nothing])
            self.independent = np.vstack([self.independent, nothing])
            self.holds = np.vstack([self.holds, np.zeros(len(nothing), bool)])
        return self.reviewers.index(reviewer)

    def _is_other(self, reviewer: str | None) -> BoolArray:
        return np.array([name != reviewer for name in self.reviewers], dtype=bool)

    def hand(self, rows: IndexArray, reviewer: str) -> None:
        """Let a reviewer hold some rows."""
        line = self._line(reviewer)
        self.holds[line, rows] = True

    def take(
        self,
        rows: IndexArray,
        answers: Answers,
        reviewer: str | None,
        is_second_look: BoolArray,
        is_disputed: BoolArray,
    ) -> None:
        """Replace a reviewer's opinions. Unless read anew, they were mere slips."""
        line = self._line(reviewer)
        own = self.given[line, rows]
        is_anew = is_second_look | (is_disputed & (own != answers))
        is_anew &= (own == NEGATIVE) | (own == POSITIVE)
        self.withdrawn[own[is_anew], rows[is_anew]] += 1
        is_alone = (self.given[:, rows] != UNANSWERED).sum(axis=0) == 1
        is_free = ~is_disputed & ((own == UNANSWERED) | (is_alone & ~is_anew))
        self.independent[line, rows[is_free]] = answers[is_free]
        self.given[line, rows], self.holds[line, rows] = answers, False

    def clear(self, rows: IndexArray) -> None:
        """Take everyone's opinions off some rows, and free those."""
        self.given[:, rows] = self.independent[:, rows] = UNANSWERED
        self.holds[:, rows] = False

    def merge(self, row: int, thing: int) -> None:
        """Pass a row's opinions to its thing. Who said both yes and no is unsure."""
        for table in self.given, self.independent:
            said = np.sort(table[:, [row, thing]], axis=1)
            is_torn = (said == [NEGATIVE, POSITIVE]).all(axis=1)
            is_decided = np.isin(said[:, 0], [NEGATIVE, POSITIVE])
            table[:, thing] = np.select(
                [is_torn, is_decided], [SET_ASIDE, said[:, 0]], said[:, 1]
            )

    def of(self, reviewer: str | None) -> Answers:
        """Return one reviewer's opinions."""
        return self.given[~self._is_other(reviewer)].max(axis=0, initial=UNANSWERED)

    def held_by_others(self, reviewer: str | None) -> BoolArray:
        """Mark the rows that another reviewer was given, and has yet to answer."""
        return self.holds[self._is_other(reviewer)].sum(axis=0) > 0

    def n_others(self, reviewer: str | None) -> IndexArray:
        """Count the other reviewers who hold or have answered each row."""
        has_row = self.holds | (self.given != UNANSWERED)
        return has_row[self._is_other(reviewer)].sum(axis=0)

    def n_readers(self, rows: IndexArray | slice = slice(None)) -> IndexArray:
        """Count the reviewers who have answered each row."""
        return (self.given[:, rows] != UNANSWERED).sum(axis=0)

    @property
    def votes(self) -> IndexArray:
        """How often each row was called negative, and how often positive."""
        said = [(self.given == answer).sum(axis=0) for answer in (NEGATIVE, POSITIVE)]
        return said + self.withdrawn

    def verdicts(self, rows: IndexArray, readers: int) -> Answers:
        """Return the majority's answers. A "maybe" leaves a reader's place open."""
        no, yes, maybe = (
            (self.given[:, rows] == answer).sum(axis=0)
            for answer in (NEGATIVE, POSITIVE, SET_ASIDE)
        )
        cases = {
            UNANSWERED: no + yes + maybe == 0,
            SET_ASIDE: no + yes == 0,
            DISPUTED: (no == yes) | ((maybe > 0) & (no + yes < readers)),
            POSITIVE: yes > no,
        }
        return np.select(list(cases.values()), list(cases), NEGATIVE).astype(np.int8)
