"""What a search has asked and been told.

A ledger is a Bunch of plain arrays, so that a pickled search outlives this code.

Rows that were read in the order offered say something about the rows that are left.
Rows that users pick for reasons of their own say nothing but their own label.
"""

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from skpuot._utils import BoolArray, IndexArray

UNANSWERED, NEGATIVE, POSITIVE = -1, 0, 1
# How a row came to be read.
UNREAD, FIND, COUNT, PICKED = range(4)


def new_ledger(is_known: BoolArray) -> Bunch:
    """Start the ledger of a search, given the mask of P."""
    return Bunch(
        is_known=is_known,
        answers=np.full(len(is_known), UNANSWERED, dtype=np.int8),
        # The reading up to the last offer: see `reading`.
        order=np.empty(0, dtype=np.intp),
        source=np.full(len(is_known), UNREAD, dtype=np.int8),
        # The last rows offered to FIND and to COUNT, the later offer first.
        offers={},
        # Each random draw's `rows`, in the order offered, and all rows' `strata`.
        draws=[],
        # The last ranking used, and the one in use when the last answers came.
        ranking=None,
        answered_ranking=None,
    )


def is_open(ledger: Bunch) -> BoolArray:
    """Mark the rows of U that have no answer."""
    return ~ledger.is_known & (ledger.answers == UNANSWERED)


def offer(ledger: Bunch, source: int, rows: IndexArray, ranking: IndexArray) -> None:
    """Note that `rows`, chosen by `ranking`, are to be read in this order."""
    ledger.order, ledger.source = reading(ledger)
    others = {key: old for key, old in ledger.offers.items() if key != source}
    ledger.offers, ledger.ranking = {source: rows} | others, ranking


def answer(ledger: Bunch, rows: IndexArray, is_positive: BoolArray) -> bool:
    """Note answers, and return whether any of them is news."""
    if np.array_equal(ledger.answers[rows], is_positive):
        return False
    ledger.answers[rows] = is_positive
    ledger.answered_ranking = ledger.ranking
    return True


def reading(ledger: Bunch) -> tuple[IndexArray, NDArray[np.int8]]:
    """Return the rows that were answered or skipped, in order, and each row's source.

    The order is that of the offers and not of the answers, which may come sorted by
    their label.
    """
    source, parts = ledger.source.copy(), []
    for kind, rows in ledger.offers.items():
        parts.append(read_part(ledger, rows[source[rows] == UNREAD]))
        source[parts[-1]] = kind
    picked = np.flatnonzero((source == UNREAD) & (ledger.answers != UNANSWERED))
    source[picked] = PICKED
    return np.concatenate([ledger.order, picked, *parts[::-1]]), source


def read_part(ledger: Bunch, rows: IndexArray) -> IndexArray:
    """Return the start of `rows` in which answers lead blanks by the most."""
    steps = np.where(ledger.answers[rows] == UNANSWERED, -1, 1)
    lead = np.append(0, steps.cumsum())
    return rows[: len(rows) - np.argmax(lead[::-1])]


def pending_draws(ledger: Bunch) -> IndexArray:
    """Return the rows that were drawn for counting and still have no answer."""
    rows = np.concatenate([ledger.order[:0], *(draw.rows for draw in ledger.draws)])
    return rows[ledger.answers[rows] == UNANSWERED]


def skipped_draws(ledger: Bunch) -> IndexArray:
    """Return those of them that were passed over, rather than not yet reached."""
    parts = (read_part(ledger, draw.rows) for draw in ledger.draws)
    rows = np.concatenate([ledger.order[:0], *parts])
    return rows[ledger.answers[rows] == UNANSWERED]
