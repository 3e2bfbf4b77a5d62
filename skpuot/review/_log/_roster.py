"""Which rows a search has had, and which of them are one thing."""

import numpy as np

from skpuot._utils import BoolArray, IndexArray
from skpuot.review._log._events import Event, grown


class Roster:
    """A value for each row. A *thing* is the rows that have one key.

    It goes by the number of one of them, which `things` gives for each row.
    """

    def __init__(self) -> None:
        self.added_in, self.things = np.empty((2, 0), np.intp)
        self.keys = np.empty(0, np.int64)
        self.is_known, self.has_left, self.is_blank, self.is_marked = np.empty(
            (4, 0), bool
        )

    def add(self, event: Event, number: int) -> None:
        """Take new rows, each a thing of its own."""
        n_rows = len(self.things) + len(event.rows)
        self.added_in = grown(self.added_in, n_rows, number)
        self.things = np.append(self.things, event.rows)
        self.keys = grown(self.keys, n_rows, 0)
        self.is_known = np.append(self.is_known, event.values == 1)
        self.has_left, self.is_blank, self.is_marked = (
            grown(flags, n_rows, False)
            for flags in (self.has_left, self.is_blank, self.is_marked)
        )

    def flags(self, kind: str) -> BoolArray:
        """Return the flags that the events of some kind set."""
        flags = {"leave": self.has_left, "blank": self.is_blank, "mark": self.is_marked}
        return flags[kind]

    def regroup(self, event: Event, has_answer: BoolArray) -> None:
        """Take new keys. A thing goes by its oldest row, and by one of P if it can."""
        self.keys[event.rows] = event.values.view("<i8")
        order = np.lexsort([~self.is_thing, ~has_answer, ~self.is_known, self.added_in])
        order = order[self.keys[order] != 0]
        _, firsts, codes = np.unique(
            self.keys[order], return_index=True, return_inverse=True
        )
        self.things = np.arange(len(self.keys))
        self.things[order] = order[firsts[codes]]

    @property
    def is_thing(self) -> BoolArray:
        """The rows by which things go."""
        return self.things == np.arange(len(self.things))

    def things_with(self, is_chosen: BoolArray | IndexArray) -> BoolArray:
        """Mark the things that have one of some rows."""
        has_one = np.zeros(len(self.things), dtype=bool)
        has_one[self.things[is_chosen]] = True
        return has_one

    def faces(self, is_at_hand: BoolArray) -> IndexArray:
        """Return the row that stands for each thing in lists and fits, or -1."""
        is_positive = self.is_known | self.is_marked
        order = np.lexsort([~self.is_thing, ~is_positive, self.is_blank])
        order = order[(is_at_hand & ~self.has_left)[order]]
        things, firsts = np.unique(self.things[order], return_index=True)
        faces = np.full(len(self.things), -1)
        faces[things] = order[firsts]
        return faces
