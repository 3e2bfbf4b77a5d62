"""Which rows were read down a list, and in what order.

Rows that were read in the order offered say something about the rows that are left.
Rows that users pick for reasons of their own say nothing but their own label.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skpuot._utils import BoolArray, FloatArray, IndexArray
from skpuot.review._log._events import (
    HANDED,
    NEVER,
    POSITIVE,
    SET_ASIDE,
    UNANSWERED,
    Strata,
)
from skpuot.review._log._state import Log

# How a row came to be read.
UNREAD, FIND, COUNT, PICKED = range(4)
_MIN_FOR_A_HABIT = 3


class Reading(NamedTuple):
    """The rows that were answered or passed over.

    `order` is that of the lists, and not of the answers, which may come sorted by their
    label. `line` is the same, but holds added rows where they would have come up had
    they been there all along. `between_hits` are the blanks in lists whose every
    answer is yes. The other fields have a value for each row of the log. A *skipped*
    row is one that a person left blank or set aside.
    """

    order: IndexArray
    line: IndexArray
    between_hits: IndexArray
    source: NDArray[np.int8]
    read_in: IndexArray
    is_skipped: BoolArray


def find_reading(log: Log) -> Reading:
    """Give each row its place in the first list in which the reader got to it."""
    has_answer = log.answers != UNANSWERED
    source = np.full(len(has_answer), UNREAD, dtype=np.int8)
    read_in = np.full(len(has_answer), NEVER)
    is_skipped = log.answers == SET_ASIDE
    parts, between_hits = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
    lists = np.union1d(log.shown_in[has_answer], log.suggested_in[has_answer])
    for number in lists[lists != NEVER]:
        event = log.events[number]
        is_new = (source[event.rows] == UNREAD) & log.in_u[event.rows]
        # A second reader's list also holds rows that were answered before it.
        is_new &= ~has_answer[event.rows] | (log.first_answered_in[event.rows] > number)
        rows = event.rows[is_new]
        # A look at a shortlist takes no answer away from a suggestion.
        is_own = (log.shown_in[rows] == number) | (log.suggested_in[rows] == number)
        is_own &= has_answer[rows]
        is_blank = ~has_answer[rows] & (event.values[is_new] == HANDED)
        gaps = rows[is_blank & (is_own.cumsum() < is_own.sum())]
        is_hit = log.answers[rows[is_own]] == POSITIVE
        if is_hit.all() and min(len(is_hit), len(gaps)) >= _MIN_FOR_A_HABIT:
            between_hits.append(gaps)
            continue
        parts.append(rows[: _n_read(is_own, is_blank)])
        source[parts[-1]] = COUNT if event.details["aim"] == "count" else FIND
        read_in[parts[-1]] = number
        is_skipped[parts[-1]] |= is_blank[: len(parts[-1])]

    is_picked = has_answer & (source == UNREAD)
    source[is_picked], read_in[is_picked] = PICKED, log.first_answered_in[is_picked]
    for number in np.unique(read_in[is_picked]):
        rows = log.events[number].rows
        parts.append(rows[read_in[rows] == number])
    order = pd.unique(np.concatenate([*parts, np.flatnonzero(is_picked)]))
    order = order[np.argsort(read_in[order], kind="stable")]
    line = _line_up(log, order, source, read_in)
    blanks = np.unique(np.concatenate(between_hits))
    return Reading(order, line, blanks, source, read_in, is_skipped)


def _n_read(is_answered: BoolArray, is_blank: BoolArray) -> int:
    """Return the length of a list's start in which answers lead blanks by the most."""
    lead = is_answered.cumsum() - is_blank.cumsum()
    ends = np.flatnonzero(is_answered & (lead == lead.max(initial=0)))
    return int(ends.max(initial=-1)) + 1


def _line_up(
    log: Log, order: IndexArray, source: NDArray[np.int8], read_in: IndexArray
) -> IndexArray:
    """Move up the added rows that rank within the share of U that had been read.

    Their `source` becomes FIND, so that they count as passed over until answered.
    """
    places = np.full(len(source), np.inf)
    places[order] = np.arange(len(order))
    is_passed = np.zeros(len(source), dtype=bool)
    for number in log.entries[1:]:
        is_passed |= (source == FIND) & (read_in < number)
        if (ranking := log.ranking_after(number)) == NEVER or not is_passed.any():
            continue
        rows, passed = log.events[ranking].rows, np.sort(places[is_passed])
        depths = _depths(log.strata(ranking), rows)
        is_own = (log.entered_in[rows] == number) & log.in_u[rows]
        n_before = np.sum((log.entered_in < number) & log.in_u)
        rows, ranks = rows[is_own], depths[is_own] * n_before
        is_late = ranks < len(passed)
        rows, ranks = rows[is_late], ranks[is_late]
        places[rows] = np.interp(ranks, np.arange(len(passed)), passed)
        source[rows], read_in[rows] = FIND, number
    line = np.flatnonzero(np.isfinite(places))
    return line[np.lexsort([log.tie_breakers[line], places[line]])]


def _depths(strata: Strata, rows: IndexArray) -> FloatArray:
    """Return the share of U above some ranked rows, spread evenly in each stratum."""
    sizes, own = np.bincount(strata[strata >= 0]), strata[rows]
    n_above = np.arange(len(rows)) - np.searchsorted(own, own)
    shares = (n_above + 0.5) / np.bincount(own)[own]
    return (sizes.cumsum()[own] - sizes[own] * (1 - shares)) / sizes.sum()
