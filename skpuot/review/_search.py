"""A log, its journal, and the table and the model that this process has for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from skpuot._utils import BoolArray, IndexArray
from skpuot.review import _resuming
from skpuot.review._log import Event, Journal, Log, grown, new_event
from skpuot.review._model import Ranker
from skpuot.review._rows import Pool, joined_names, locate, named_rows, names_as_text


@dataclass
class Search:
    """`places` gives each row of the log its position in X, or -1.

    It is replaced, and never edited. `absent` names the rows without a place, as text.
    """

    ranker: Ranker
    journal: Journal | None
    log: Log = field(default_factory=Log)
    places: IndexArray = field(default_factory=lambda: np.empty(0, np.intp))
    absent: list[str] = field(default_factory=list)
    _named: tuple[IndexArray, pd.Index] | None = field(default=None, init=False)

    @property
    def pool(self) -> Pool:
        """The table."""
        return self.ranker.pool

    @property
    def names(self) -> pd.Index:
        """The name of each row of the log."""
        # An index keeps its hash table, which takes long to build for a large pool.
        if self._named is None or self._named[0] is not self.places:
            self._named = self.places, self._find_names()
        return self._named[1]

    def _find_names(self) -> pd.Index:
        if not self.absent:
            return self.pool.names[self.places]
        names = joined_names(self.pool.names, pd.Index(self.absent, dtype=object))
        at_end = len(self.pool.names) + np.cumsum(self.places < 0) - 1
        return names[np.where(self.places < 0, at_end, self.places)]

    @property
    def names_of_things(self) -> pd.Index:
        """The same, but a thing whose own row has left X is named as its copy."""
        if not self.log.roster.keys.any():
            return self.names
        faces = self.log.roster.faces(self.places >= 0)
        return self.names[np.where(faces < 0, np.arange(len(faces)), faces)]

    def things(self, rows: Any) -> BoolArray:
        """Mark the things of some row names, a frame of rows, or a mask over X."""
        named = named_rows(rows, self.pool.names)
        return self.log.roster.things_with(locate(named, self.names))

    def begin(self, settings: dict[str, Any], seed: int) -> None:
        """Start or resume with X as the whole table."""
        self._enter(settings=settings, seed=seed, doubts_known=True)

    def extended(self, ranker: Ranker) -> Self:
        """Return the search on a table that has more rows at its end."""
        search = replace(self, ranker=ranker)
        search._enter(n_old=len(self.pool.names))
        return search

    def _enter(
        self, n_old: int = 0, settings: dict[str, Any] | None = None, **details: Any
    ) -> None:
        """Log what X says from its row `n_old` on, and any other settings."""
        self.latest()
        self._place_absent_rows()
        events, places = self._news(n_old, settings, details)
        n_events = len(self.log.events)
        # To read a finished search takes no right to write.
        is_minor = all(event.kind in ("cells", "settings") for event in events)
        if not events or (is_minor and self.journal and self.journal.is_read_only):
            return
        with self.transaction() as saved:
            if len(self.log.events) > n_events:  # Another process came between.
                events, places = self._news(n_old, settings, details)
            saved += events
        self.places = places

    def _news(
        self, n_old: int, settings: dict[str, Any] | None, details: dict[str, Any]
    ) -> tuple[list[Event], IndexArray]:
        """Return the events that bring the log in line with X, and the new places."""
        log, pool, journal = self.log, self.pool, self.journal
        if journal and log.events:
            if not n_old:
                _resuming.check_missing_rows(
                    log, journal, pool, self.places, self.names
                )
            _resuming.check_same_things(log, journal, pool, self.places, self.names)
        is_new = np.ones(len(pool.names), dtype=bool)
        is_new[self.places[self.places >= 0]] = False
        new = np.flatnonzero(is_new)
        events = (
            [self._addition(new, {} if log.events else details)] if len(new) else []
        )
        places = np.append(self.places, new)
        is_told = (places >= n_old) | (n_old == 0)
        is_blank = self.ranker.blank_rows()
        events += _resuming.new_standings(log, pool, places, is_told, is_blank)
        if journal:
            events += _resuming.new_prints(log, pool, places, is_told)
        if settings is not None:
            settings = settings | {"readers": max(settings["readers"], log.readers)}
            if settings not in [
                log.events[k].details for k in log.numbers["settings"][-1:]
            ]:
                events.append(new_event("settings", **settings))
        return events, places

    def _addition(self, new: IndexArray, details: dict[str, Any]) -> Event:
        pool = self.pool
        if self.journal:
            details = details | {"names": names_as_text(pool.names)[new].tolist()}
            if not isinstance(pool.X, pd.DataFrame | pd.Series):
                details["digest"] = pool.digest(new)
        rows = self.log.n_rows + np.arange(len(new))
        return new_event("add", rows, pool.is_known[new], **details)

    def latest(self) -> Log:
        """Return the log, with all that other processes have written."""
        if self.journal:
            self.journal.read(self.log)
            self._take_added_rows()
        return self.log

    @contextmanager
    def transaction(self) -> Iterator[list[Event]]:
        """Yield a list for new events. They reach the log once the journal has them."""
        events: list[Event] = []
        if self.journal is None:
            yield events
        else:
            with self.journal.transaction(self.log) as events:
                self._take_added_rows()
                yield events
        self.log.extend(events)

    def _take_added_rows(self) -> None:
        """Find in X the rows that were added elsewhere."""
        additions = map(self.log.events.__getitem__, self.log.numbers["add"])
        if new := [event for event in additions if event.rows[0] >= len(self.places)]:
            self.absent = self.absent + [x for e in new for x in e.details["names"]]
            self.places = grown(self.places, self.log.n_rows, -1)
            self._place_absent_rows()

    def _place_absent_rows(self) -> None:
        if self.absent:
            absent = pd.Index(self.absent, dtype=object)
            found = names_as_text(self.pool.names).get_indexer(absent)
            places = self.places.copy()
            places[places < 0] = found
            self.places, self.absent = places, absent[found < 0].tolist()

    def catch_up(self, *, on_any_news: bool = False) -> list[Event]:
        """Fit the model if that is due. Return the events that the log then lacks."""
        self._check_has_rows()
        return self.ranker.catch_up(self.log, self.places, on_any_news=on_any_news)

    def prepare_count(self) -> None:
        """See to what counting needs: a baseline, and a rank for every open row."""
        if not self.log.numbers["baseline"] or not self.log.is_ranked:
            self._check_has_rows()
            self.save_fit(self.ranker.prepare_count(self.log, self.places))

    def save_fit(self, fitted: list[Event]) -> None:
        """Log a fit's events, if there are any."""
        if fitted:
            with self.after_fit([]) as events:
                events += fitted

    @contextmanager
    def after_fit(self, fitted: list[Event]) -> Iterator[list[Event]]:
        """Begin a transaction with a fit's events. A fit is too slow to lock for."""
        with self.transaction() as events:
            self._check_has_rows()
            events += fitted
            yield events

    def _check_has_rows(self) -> None:
        if self.absent:
            has_row = self.log.roster.things_with(self.places >= 0)
            if (is_lacking := self.log.lacks_readers & ~has_row).any():
                raise _resuming.lack_of_rows(self.names[is_lacking])
