"""What a search has handed out and been told, as a list of events that only grows.

An event's number is its place in the list. Its rows are positions in X.

========  ==========================  =====================  =========================
kind      rows                        values                 details
========  ==========================  =====================  =========================
add       the new rows                1 for P, 0 for U       seed, digest
baseline                              every row's stratum    prior, is_estimated, lift
ranking   the added ones, best first  every row's stratum    seen
offer     in their order              0 if another holds it  aim, reviewer
answer    as they came                the answers            reviewer
forget    the rows
========  ==========================  =====================  =========================

The baseline is the ranking of P and U before any review. A ranking is that of U by a
model that has seen the answers of the first `seen` events.

Journals and pickles hold these, so the meaning of a field must never change.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skpuot._utils import BoolArray, IndexArray

UNANSWERED, NEGATIVE, POSITIVE, SET_ASIDE = -1, 0, 1, 2
NEVER = -1
_FIRST_STRATUM, _GROWTH = 6, 1.35

# A ranking, coarse enough to keep: 0 for the best rows, and -1 for those it lacks.
Strata = NDArray[np.int8]


def strata_by_rank(ranks: IndexArray) -> Strata:
    """Number strata that each hold a fixed share more rows than the one before."""
    size = np.log1p(ranks * (_GROWTH - 1) / _FIRST_STRATUM)
    return (size / np.log(_GROWTH)).astype(np.int8)


class Event(NamedTuple):
    """One step of a search. `details` must be fit for JSON."""

    kind: str
    rows: IndexArray
    values: NDArray[np.int8]
    details: dict[str, Any]
    time: str | None


def new_event(
    kind: str, rows: ArrayLike = (), values: ArrayLike = (), **details: Any
) -> Event:
    """Make an event that happens now."""
    time = datetime.now(UTC).isoformat()
    return Event(
        kind, np.array(rows, np.intp), np.array(values, np.int8), details, time
    )


class Log:
    """The events, and what they add up to for each of `n_rows` rows.

    An array whose name ends in `_in` holds an event's number for each row, or NEVER.
    """

    def __init__(self, n_rows: int, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self.numbers: dict[str, list[int]] = defaultdict(list)  # By kind.
        self.is_known = np.zeros(n_rows, dtype=bool)
        # Ties go by these random numbers, as a table may be sorted by label.
        self.tie_breakers = np.zeros(n_rows)
        self.answers = np.full(n_rows, UNANSWERED, dtype=np.int8)
        # How many "no" and "yes" answers a second look has replaced.
        self.earlier_answers = np.zeros((2, n_rows), dtype=np.int16)
        (
            self.added_in,
            self.first_answered_in,
            self.last_answered_in,
            self.shown_in,  # The last list of open rows that showed the row.
            self.suggested_in,  # The last such list that was no shortlist.
            self.drawn_in,
            self.doubted_in,  # The last call for a second look.
            self.held_in,  # The last list for a named reviewer, until an answer.
        ) = np.full((8, n_rows), NEVER, dtype=np.int32)
        self.extend(events)

    def extend(self, events: Iterable[Event]) -> None:
        """Take more events."""
        effects = {"add": self._add, "offer": self._offer}
        effects |= {"answer": self._answer, "forget": self._forget}
        for event in events:
            number = len(self.events)
            self.events.append(event)
            self.numbers[event.kind].append(number)
            if event.kind in effects:
                effects[event.kind](event, number)

    def _add(self, event: Event, number: int) -> None:
        self.is_known[event.rows], self.added_in[event.rows] = event.values, number
        self.tie_breakers[event.rows] = self.rng("add").random_sample(len(event.rows))

    def _offer(self, event: Event, number: int) -> None:
        rows, aim = event.rows[event.values == 1], event.details["aim"]
        (self.doubted_in if aim == "verify" else self.shown_in)[rows] = number
        if aim in ("find", "count"):
            self.suggested_in[rows] = number
        if aim == "count":
            self.drawn_in[rows[self.drawn_in[rows] == NEVER]] = number
            self.numbers["draw"].append(number)
        if event.details["reviewer"] is not None:
            self.held_in[rows] = number

    def _answer(self, event: Event, number: int) -> None:
        rows = event.rows
        twice = rows[self.awaits_second_look(rows)]
        self.earlier_answers[self.answers[twice], twice] += 1
        self.first_answered_in[rows[self.answers[rows] == UNANSWERED]] = number
        self.answers[rows], self.last_answered_in[rows] = event.values, number
        self.held_in[rows] = NEVER

    def _forget(self, event: Event, number: int) -> None:
        rows = event.rows
        self.answers[rows], self.earlier_answers[:, rows] = UNANSWERED, 0
        self.first_answered_in[rows] = self.last_answered_in[rows] = NEVER
        self.doubted_in[rows] = self.held_in[rows] = NEVER

    @property
    def is_open(self) -> BoolArray:
        """The rows of U that have no answer, and are not set aside."""
        return ~self.is_known & (self.answers == UNANSWERED)

    @property
    def is_reviewed(self) -> BoolArray:
        """The rows whose answer is yes or no."""
        return (self.answers == POSITIVE) | (self.answers == NEGATIVE)

    @property
    def is_found(self) -> BoolArray:
        """The rows whose answer is yes."""
        return self.answers == POSITIVE

    def awaits_second_look(self, rows: IndexArray) -> BoolArray:
        """Mark the rows whose next answer is a new opinion, and no mere correction."""
        return self.doubted_in[rows] > self.last_answered_in[rows]

    def reviewers(self, numbers: NDArray[np.int32]) -> NDArray[np.object_]:
        """Return the reviewer of each of some events; None for NEVER."""
        distinct, codes = np.unique(numbers, return_inverse=True)
        names = [
            None if number == NEVER else self.events[number].details["reviewer"]
            for number in distinct
        ]
        return np.array(names, dtype=object)[codes]

    def answers_before(self, number: int) -> NDArray[np.int8]:
        """Return the answers as they stood before an event."""
        answers = np.full_like(self.answers, UNANSWERED)
        for event in self.events[:number]:
            if event.kind in ("answer", "forget"):
                answers[event.rows] = event.values if len(event.values) else UNANSWERED
        return answers

    def ranking_before(self, number: int) -> int:
        """Return the ranking that was in use at an event, or NEVER."""
        rankings = self.numbers["ranking"]
        return [NEVER, *rankings][bisect(rankings, number)]

    def ranking_after(self, number: int) -> int:
        """Return the first ranking after an event, or NEVER."""
        rankings = self.numbers["ranking"]
        return [*rankings, NEVER][bisect(rankings, number)]

    def strata(self, number: int) -> Strata:
        """Return a ranking's or a baseline's strata, with -1 for rows added since."""
        strata = self.events[number].values
        return np.pad(strata, (0, len(self.answers) - len(strata)), constant_values=-1)

    def rng(self, kind: str) -> np.random.RandomState:
        """Return random numbers that change with each "add", or with each "draw".

        RandomState gives the same numbers in every release of NumPy.
        """
        seed = self.events[0].details["seed"]
        return np.random.RandomState([seed, kind == "draw", len(self.numbers[kind])])
