"""The one state of a search: its events, their file, and the reading they add up to."""

from skpuot.review._log._events import (
    NEGATIVE,
    NEVER,
    POSITIVE,
    SET_ASIDE,
    UNANSWERED,
    Event,
    Log,
    Strata,
    new_event,
    strata_by_rank,
)
from skpuot.review._log._history import history
from skpuot.review._log._journal import Journal
from skpuot.review._log._reading import COUNT, FIND, PICKED, Reading, find_reading
