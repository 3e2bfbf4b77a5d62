"""The one state of a search: its events, their file, and the reading they add up to."""

from skpuot.review._log._events import (
    DISPUTED,
    HANDED,
    HANDED_AGAIN,
    NEGATIVE,
    NEVER,
    PASSED,
    POSITIVE,
    SET_ASIDE,
    UNANSWERED,
    Event,
    Strata,
    grown,
    new_event,
    strata_by_rank,
)
from skpuot.review._log._history import disputes, history, labels_by_thing
from skpuot.review._log._journal import Journal
from skpuot.review._log._reading import COUNT, FIND, PICKED, Reading, find_reading
from skpuot.review._log._state import Log
