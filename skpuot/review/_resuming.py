"""Whether a table holds the things that a journal speaks of, and how it has changed.

`places` gives each row of the log its position in X, or -1.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from skpuot._utils import BoolArray, IndexArray
from skpuot.review._log import NEVER, Event, Journal, Log, grown, new_event
from skpuot.review._rows import Pool, Prints, other_things, some_of, take_prints

_OTHER = "belongs to another search, or X and y are not as they were"


def check_missing_rows(
    log: Log, journal: Journal, pool: Pool, places: IndexArray, names: pd.Index
) -> None:
    """Refuse a table that has none of the rows, or is from before an addition."""
    roster = log.roster
    is_missing = (places < 0) & ~roster.has_left
    if (places < 0).all():
        raise journal.refusal(
            f"{_OTHER}: X lacks the rows {some_of(names)}",
            "Give the rows the names that they had, or choose another journal.",
        )
    if is_missing.any() and np.sum(places >= 0) == len(pool.names):
        is_later = roster.added_in >= roster.added_in[is_missing].min()
        if np.array_equal(is_missing, is_later & ~roster.has_left):
            raise lack_of_rows(names[is_missing])


def lack_of_rows(names: pd.Index) -> ValueError:
    """Return the error for a table that the search has outgrown."""
    return ValueError(
        f"The search has gained rows that X lacks: {some_of(names)}. Resume with the "
        "new rows too, or pass them to add."
    )


def check_same_things(
    log: Log, journal: Journal, pool: Pool, places: IndexArray, names: pd.Index
) -> None:
    """Refuse a table in which a name means something else than it did."""
    stored = _stored_prints(log)
    for event in map(log.events.__getitem__, log.numbers["add"]):
        rows, digest = places[event.rows], event.details.get("digest")
        if digest is None or np.isin(event.rows, stored.index).all():
            continue
        if (rows >= 0).any() and (rows.min() < 0 or digest != pool.digest(rows)):
            raise _unnamed_rows_differ(journal)
    if len(stored):
        _check_cells(log, journal, pool, places, names, stored)
    is_demoted = log.roster.is_known & (places >= 0) & ~pool.is_known[places]
    if is_demoted.any():
        raise journal.refusal(
            f"{_OTHER}: y moves the rows {some_of(names[is_demoted])} from P to U",
            "Keep them in P, or record labels_ in a new Review.",
        )
    has_new_rows = np.sum(places >= 0) < len(pool.names)
    if has_new_rows and pool.keys is None and log.roster.keys.any():
        raise journal.refusal(
            "holds a search with duplicates, and X has new rows without a key",
            "Pass duplicates as the search began with.",
        )


def _check_cells(
    log: Log,
    journal: Journal,
    pool: Pool,
    places: IndexArray,
    names: pd.Index,
    stored: Prints,
) -> None:
    prints = take_prints(pool.X, stored.columns)
    rows_of_x = log.n_rows + np.arange(len(prints))
    rows_of_x[places[places >= 0]] = np.flatnonzero(places >= 0)
    # With keys, a row may well leave and its copy come in under another name.
    may_have_moved = ~log.roster.has_left & (log.roster.keys == 0)
    stored = stored.loc[((places >= 0) | may_have_moved)[stored.index], prints.columns]
    is_moved, is_unlike = other_things(stored, prints.set_axis(rows_of_x))
    if not pool.has_names and (prints.empty or is_moved.any() or is_unlike.any()):
        raise _unnamed_rows_differ(journal)
    has_a_past = log.is_known | (log.opinions.n_readers() > 0) | (log.shown_in != NEVER)
    is_unlike &= has_a_past[log.roster.things[stored.index]]
    if len(rows := stored.index[is_moved | is_unlike]):
        raise journal.refusal(
            f"{_OTHER}: the names {some_of(names[rows])} meant other rows before",
            "Name each row by an identifier that never changes, and not by its line. "
            "If the names are right and the cells were rewritten, give the columns new "
            'names, as X.add_suffix("_2") does.',
        )


def _unnamed_rows_differ(journal: Journal) -> ValueError:
    return journal.refusal(
        f"{_OTHER}: the rows have no names, and differ in cells or order",
        "Pass them as they were, with any new rows after them.",
    )


def _stored_prints(log: Log) -> Prints:
    """Return the latest prints of each row, in the columns that were last chosen."""
    events = [log.events[number] for number in log.numbers["cells"]]
    if not events:
        return pd.DataFrame()
    columns = events[-1].details["columns"]
    prints = pd.concat(
        pd.DataFrame(e.values.view("<u4").reshape(len(columns), -1).T, e.rows, columns)
        for e in events
        if e.details["columns"] == columns
    )
    return prints[~prints.index.duplicated(keep="last")]


def new_prints(
    log: Log, pool: Pool, places: IndexArray, is_told: BoolArray
) -> Iterator[Event]:
    """Yield the prints of those of the rows `is_told` that are new or edited."""
    if not isinstance(pool.X, pd.DataFrame | pd.Series):
        return
    stored, rows = _stored_prints(log), np.flatnonzero(is_told & (places >= 0))
    prints = take_prints(pool.X, stored.columns)
    if stored.empty or prints.shape[1] < stored.shape[1]:
        prints, rows = take_prints(pool.X), np.flatnonzero(places >= 0)
    prints = prints.iloc[places[rows]].set_axis(rows)
    if prints.columns.equals(stored.columns):
        is_edited = (prints != stored.reindex(rows, fill_value=0)).any(axis=1)
        prints = prints[is_edited | ~prints.index.isin(stored.index)]
    if not prints.empty:
        values = prints.to_numpy("<u4").T.ravel().view(np.int8)
        yield new_event("cells", prints.index, values, columns=list(prints))


def new_standings(
    log: Log, pool: Pool, places: IndexArray, is_told: BoolArray, is_blank: BoolArray
) -> Iterator[Event]:
    """Yield what is new about the rows `is_told`, which may go beyond the log's."""
    roster, n_rows, is_here = log.roster, len(places), is_told & (places >= 0)
    if pool.keys is not None:
        keys = pool.keys[places]
        rows = np.flatnonzero(is_here & (keys != grown(roster.keys, n_rows, 0)))
        if len(rows):
            yield new_event("key", rows, keys[rows].astype("<i8").view(np.int8))
    is_marked = pool.is_known[places] & ~grown(roster.is_known, n_rows, True)
    for kind, flags, is_seen in [
        ("leave", places < 0, is_told),
        ("blank", is_blank[places], is_here),
        ("mark", is_marked, is_here),
    ]:
        before = grown(roster.flags(kind), n_rows, False)
        if len(rows := np.flatnonzero(is_seen & (flags != before))):
            yield new_event(kind, rows, flags[rows])
