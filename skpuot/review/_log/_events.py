"""What a search has handed out and been told, as a list of events that only grows.

An event's number is its place in the list. Rows are numbered in the order in which they
were added.

========  ==========================  =====================  =========================
kind      rows                        values                 details
========  ==========================  =====================  =========================
add       the new rows                1 for P, 0 for U       seed, doubts_known,
                                                             names, digest
key       those with another key      the keys, as int64
leave     those that left or return   1 if X lacks it
blank     those that changed so       1 if it has no value
mark      rows that were added to U   1 if y now puts it in P
cells     the new and the edited      prints, as uint32      columns
settings                                                     readers, error_rate,
                                                             random_positives
baseline                              every row's stratum    prior, is_estimated, lift
ranking   the added ones, best first  every row's stratum    seen
offer     in their order              how each is handed     aim, reviewer
opinion   as they came                the answers            reviewer, notes
answer    as they came                the answers            reviewer
forget    the rows
========  ==========================  =====================  =========================

The baseline is the ranking of P and U before any review. A ranking is that of U by a
model that has seen the answers of the first `seen` events. An opinion replaces only its
reviewer's own. An answer, which only a journal of format 1 holds, replaces everyone's.

Journals and pickles hold these, so the meaning of a field must never change.
"""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skpuot._utils import IndexArray

UNANSWERED, NEGATIVE, POSITIVE, SET_ASIDE, DISPUTED = -1, 0, 1, 2, 3
# An offer passes over a row that others hold, or hands it to a first or further reader.
PASSED, HANDED, HANDED_AGAIN = range(3)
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


def grown(values: NDArray[Any], n_rows: int, fill: object) -> NDArray[Any]:
    """Return an array whose last axis is filled up to `n_rows`."""
    more = np.full((*values.shape[:-1], n_rows - values.shape[-1]), fill, values.dtype)
    return np.concatenate([values, more], axis=-1)
