"""What the events of a search add up to."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from skpuot._utils import BoolArray, IndexArray
from skpuot.review._log._events import (
    DISPUTED,
    HANDED,
    NEGATIVE,
    NEVER,
    PASSED,
    POSITIVE,
    UNANSWERED,
    Event,
    Strata,
    grown,
)
from skpuot.review._log._opinions import Answers, Opinions
from skpuot.review._log._roster import Roster


class Log:
    """The events, and the state of each row that was ever added.

    Only the row by which a thing goes is `in_u` or `is_known`, and has an answer. A row
    that has left X, or has no value, stays in U only with a yes or a no. An array whose
    name ends in `_in` holds an event's number for each row, or NEVER.
    """

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self.numbers: dict[str, list[int]] = defaultdict(list)  # By kind.
        self.entries: list[int] = []  # The events at which rows came into the search.
        self.last_change = NEVER  # The last event that changed the roster.
        self.roster, self.opinions, self.readers = Roster(), Opinions(), 1
        self.is_known, self.in_u, self.is_at_hand, self.is_marked = np.empty(
            (4, 0), bool
        )
        # Ties go by these random numbers, as a table may be sorted by label.
        self.tie_breakers = np.empty(0)
        self.answers = np.empty(0, np.int8)
        self._verdicts: list[tuple[int, IndexArray, Answers]] = []
        self._moments = np.empty((7, 0), np.intp)
        self.extend(events)

    def extend(self, events: Iterable[Event]) -> None:
        """Take more events."""
        effects = {"add": self._add, "key": self._regroup, "settings": self._set}
        effects |= dict.fromkeys(["leave", "blank", "mark"], self._flag)
        effects |= {"offer": self._offer, "opinion": self._opinion}
        effects |= {"answer": self._overrule, "forget": self._forget}
        for event in events:
            number = len(self.events)
            self.events.append(event)
            self.numbers[event.kind].append(number)
            if event.kind in effects:
                effects[event.kind](event, number)

    def _add(self, event: Event, number: int) -> None:
        self.roster.add(event, number)
        n_rows = len(self.roster.things)
        self.opinions.grow(n_rows)
        ties = self.rng("add").random_sample(len(event.rows))
        self.tie_breakers = np.append(self.tie_breakers, ties)
        self.answers = grown(self.answers, n_rows, UNANSWERED)
        self.in_u = grown(self.in_u, n_rows, False)
        self._moments = grown(self._moments, n_rows, NEVER)
        (
            self.entered_in,
            self.first_answered_in,
            self.last_answered_in,
            self.shown_in,  # The last list of open rows that showed the row.
            self.suggested_in,  # The last such list that was no shortlist.
            self.drawn_in,
            self.doubted_in,  # The last call for a second look.
        ) = self._moments
        self.entered_in[event.rows] = number
        self.entries.append(number)
        self._take_stock(number)

    def _regroup(self, event: Event, number: int) -> None:
        has_answer, roster = self.opinions.n_readers() > 0, self.roster
        was_thing = roster.is_thing
        roster.regroup(event, has_answer)
        for row in np.flatnonzero(was_thing & ~roster.is_thing & has_answer).tolist():
            self.opinions.merge(row, roster.things[row])
        self._take_stock(number)

    def _flag(self, event: Event, number: int) -> None:
        self.roster.flags(event.kind)[event.rows] = event.values
        self._take_stock(number)

    def _take_stock(self, number: int) -> None:
        roster, was_in = self.roster, self.in_u | (self.entered_in == number)
        self.is_known = roster.is_known & roster.is_thing
        self.is_at_hand = roster.things_with(~roster.has_left & ~roster.is_blank)
        self.is_marked = roster.things_with(roster.is_known | roster.is_marked)
        self.is_marked &= ~self.is_known
        self._decide(np.arange(self.n_rows), number)
        if (is_back := self.in_u & ~was_in & ~self.is_reviewed).any():
            self.entered_in[is_back] = number
            self.entries = sorted({*self.entries, number})
        self.last_change = number

    def _set(self, event: Event, number: int) -> None:
        self.readers = event.details["readers"]
        self._decide(np.arange(self.n_rows), number)

    def _offer(self, event: Event, number: int) -> None:
        rows, aim = event.rows[event.values == HANDED], event.details["aim"]
        (self.doubted_in if aim == "verify" else self.shown_in)[rows] = number
        if aim in ("find", "count"):
            self.suggested_in[rows] = number
        if aim == "count":
            self.drawn_in[rows[self.drawn_in[rows] == NEVER]] = number
            self.numbers["draw"].append(number)
        if (reviewer := event.details["reviewer"]) is not None:
            self.opinions.hand(event.rows[event.values != PASSED], reviewer)

    def _opinion(self, event: Event, number: int) -> None:
        rows, opinions = event.rows, self.opinions
        looks = self.awaits_second_look(rows), self.answers[rows] == DISPUTED
        opinions.take(rows, event.values, event.details["reviewer"], *looks)
        opinions.holds[:, rows[opinions.n_readers(rows) >= self.readers]] = False
        self._decide(rows, number)
        self.last_answered_in[rows] = number

    def _overrule(self, event: Event, number: int) -> None:
        twice = event.rows[self.awaits_second_look(event.rows)]
        self.opinions.withdrawn[self.answers[twice], twice] += 1
        self.opinions.clear(event.rows)
        self._opinion(event, number)

    def _forget(self, event: Event, number: int) -> None:
        rows = event.rows
        self.opinions.clear(rows)
        self.opinions.withdrawn[:, rows] = 0
        self.last_answered_in[rows] = self.doubted_in[rows] = NEVER
        self._decide(rows, number)

    def _decide(self, rows: IndexArray, number: int) -> None:
        """Work out the answers of some rows anew, and whether those are in U."""
        answers = self.opinions.verdicts(rows, self.readers)
        answers[self.is_marked[rows]] = POSITIVE
        in_u = self.is_at_hand[rows] | (answers == POSITIVE) | (answers == NEGATIVE)
        in_u &= (self.roster.things[rows] == rows) & ~self.is_known[rows]
        answers[~in_u], self.in_u[rows] = UNANSWERED, in_u
        is_changed = answers != self.answers[rows]
        rows, answers = rows[is_changed], answers[is_changed]
        self.first_answered_in[rows[self.answers[rows] == UNANSWERED]] = number
        self.answers[rows] = answers
        self._verdicts.append((number, rows, answers))
        self.first_answered_in[rows[answers == UNANSWERED]] = NEVER

    @property
    def n_rows(self) -> int:
        """How many rows were ever added."""
        return len(self.answers)

    @property
    def is_open(self) -> BoolArray:
        """The rows of U that nobody has answered or set aside."""
        return self.in_u & (self.answers == UNANSWERED)

    @property
    def is_reviewed(self) -> BoolArray:
        """The rows whose answer is yes or no."""
        return (self.answers == POSITIVE) | (self.answers == NEGATIVE)

    @property
    def is_found(self) -> BoolArray:
        """The rows whose answer is yes."""
        return self.answers == POSITIVE

    @property
    def lacks_readers(self) -> BoolArray:
        """The rows of U that fewer reviewers have answered than should."""
        is_short = self.opinions.n_readers() < self.readers
        return is_short & self.in_u & self.is_at_hand & ~self.is_marked

    @property
    def is_ranked(self) -> bool:
        """Whether a ranking has been made since rows last came in."""
        return self.ranking_after(self.entries[-1]) != NEVER

    def awaits_second_look(self, rows: IndexArray) -> BoolArray:
        """Mark the rows whose next answer is a new opinion, and no mere correction."""
        return self.doubted_in[rows] > self.last_answered_in[rows]

    def answers_before(self, number: int) -> Answers:
        """Return the answers as they stood before an event."""
        answers = np.full_like(self.answers, UNANSWERED)
        for decided_in, rows, values in self._verdicts:
            if decided_in < number:
                answers[rows] = values
        return answers

    def notes(self) -> dict[tuple[str | None, int], str | None]:
        """Return the note that goes with each reviewer's opinion of a thing."""
        notes: dict[tuple[str | None, int], str | None] = {}
        for event in map(self.events.__getitem__, self.numbers["opinion"]):
            if notes or event.details["notes"]:
                texts = event.details["notes"] or [None] * len(event.rows)
                things = self.roster.things[event.rows].tolist()
                keys = [(event.details["reviewer"], thing) for thing in things]
                notes.update(zip(keys, texts, strict=True))
        return notes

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
        return grown(self.events[number].values, self.n_rows, -1)

    def rng(self, kind: str) -> np.random.RandomState:
        """Return random numbers that change with each "add", or with each "draw".

        RandomState gives the same numbers in every release of NumPy.
        """
        seed = self.events[0].details["seed"]
        return np.random.RandomState([seed, kind == "draw", len(self.numbers[kind])])
