"""The log in an SQLite file, with one line of one table for each event.

The file numbers rows in the order in which they were added, and keeps their names. The
log numbers them as X has them now. This module is all that knows of the difference.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skpuot._utils import IndexArray
from skpuot.review._log._events import Event, Log
from skpuot.review._names import names_as_text, some_of
from skpuot.review._pool import Pool

_APPLICATION_ID, FORMAT = 0x736B7075, 1  # "skpu"
_TABLE = """CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    kind TEXT NOT NULL,
    details TEXT NOT NULL, -- JSON
    row_list BLOB NOT NULL, -- zlib; new names as JSON, or else little-endian int32
    value_list BLOB NOT NULL, -- zlib; int8
    checksum INTEGER NOT NULL -- CRC-32 of the other columns
)"""
_SECONDS_TO_WAIT = 60
_RANKINGS = "baseline", "ranking"


class Journal:
    """The file of a search of `pool`. It is open only during a transaction."""

    def __init__(self, path: str | os.PathLike[str], pool: Pool) -> None:
        self.path, self._pool = Path(path).resolve(), pool
        self._names = names_as_text(pool.names)
        self._positions = np.empty(0, np.intp)  # In X, of the file's rows.
        self._numbers = np.empty(0, np.intp)  # In the file, of X's rows.

    def read(self, log: Log) -> None:
        """Bring `log` up to date."""
        with self.transaction(log, writes=False):
            pass

    @contextmanager
    def transaction(self, log: Log, *, writes: bool = True) -> Iterator[list[Event]]:
        """Bring `log` up to date, and save the events put in the list: all or none."""
        uri = f"{self.path.as_uri()}?mode={'rw' if log.events else 'rwc'}"
        try:
            file = sqlite3.connect(uri, timeout=_SECONDS_TO_WAIT, uri=True)
            with closing(file), file:
                # A writer locks at once, so that it acts on the latest events.
                file.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                is_empty = self._check_format(file)
                self._read([] if is_empty else self._last_lines(file, log), log)
                events: list[Event] = []
                yield events
                if events and is_empty:
                    file.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    file.execute(f"PRAGMA user_version = {FORMAT}")
                    file.execute(_TABLE)
                for number, event in enumerate(events, len(log.events)):
                    line = number, *self._encode(event, log)
                    insert = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)"
                    file.execute(insert, (*line, _checksum(line)))
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
                raise self._refusal(f"is damaged, or is no journal ({error})") from None
            raise OSError(
                f"The journal {self.path} could not be used: {error}. This call has "
                "changed nothing, so make it again once that is mended."
            ) from error

    def _refusal(self, cause: str, advice: str = "") -> ValueError:
        message = f"The file {self.path} {cause}. It was left as it is. {advice}"
        return ValueError(message.strip())

    def _check_format(self, file: sqlite3.Connection) -> bool:
        """Refuse a file that this release must not read. Return whether it is empty."""
        owner, version, n_changes = (
            file.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "schema_version")
        )
        if n_changes and owner != _APPLICATION_ID:
            raise self._refusal("is a database, but no journal of a search")
        if version > FORMAT:
            raise self._refusal(
                f"comes from a newer release: its format is {version}, not {FORMAT}",
                "Upgrade skpuot to go on with it.",
            )
        return not n_changes

    @staticmethod
    def _last_lines(file: sqlite3.Connection, log: Log) -> list[tuple[Any, ...]]:
        query = "SELECT * FROM events WHERE number >= ? ORDER BY number"
        return file.execute(query, [len(log.events) - 1]).fetchall()

    def _read(self, lines: list[tuple[Any, ...]], log: Log) -> None:
        """Take the file's lines from the last one that `log` has."""
        if log.events and (not lines or lines.pop(0)[1] != log.events[-1].time):
            raise self._refusal(
                "has been replaced since this search last used it",
                "Make a new Review to go on with the search that it holds now.",
            )
        for *line, checksum in lines:
            if line[0] != len(log.events) or _checksum(line) != checksum:
                raise self._refusal(f"is damaged at event {len(log.events)}")
            log.extend([self._decode(line, log)])

    def _encode(self, event: Event, log: Log) -> tuple[Any, ...]:
        self._number_rows(log)
        details, values = event.details, event.values
        if event.kind == "add":
            rows = json.dumps(self._names[event.rows].tolist()).encode()
            if not self._pool.has_names:
                details = details | {"digest": self._pool.digest(event.rows)}
        else:
            rows = self._numbers[event.rows].astype("<i4").tobytes()
        if event.kind in _RANKINGS:
            values = values[self._positions]
        # Strata hold no repeats to look for, and looking takes ten times as long.
        packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
        packed = packer.compress(values.tobytes()) + packer.flush()
        return event.time, event.kind, json.dumps(details), zlib.compress(rows), packed

    def _decode(self, line: list[Any], log: Log) -> Event:
        _, time, kind, text, listed, packed = line
        self._number_rows(log)
        details, listed = json.loads(text), zlib.decompress(listed)
        values = np.frombuffer(zlib.decompress(packed), np.int8)
        if kind == "add":
            names = pd.Index(json.loads(listed), dtype=object)
            rows = self._find_rows(names, values, details.get("digest"))
        else:
            rows = self._positions[np.frombuffer(listed, "<i4")]
        if kind in _RANKINGS:
            values, stored = np.full(len(self._names), -1, np.int8), values
            values[self._positions] = stored
        return Event(kind, rows, values, details, time)

    def _number_rows(self, log: Log) -> None:
        additions = [log.events[number].rows for number in log.numbers["add"]]
        if sum(map(len, additions)) != len(self._positions):
            self._positions = np.concatenate(additions)
            self._numbers = np.full(len(self._names), -1)
            self._numbers[self._positions] = np.arange(len(self._positions))

    def _find_rows(
        self, names: pd.Index, is_known: np.ndarray, digest: str | None
    ) -> IndexArray:
        """Return where X has some rows of the file, if they are still the same."""
        rows = self._names.get_indexer(names)
        cause = "belongs to another search, or X and y are not as they were"
        if (rows < 0).any():
            raise self._refusal(
                f"{cause}: X lacks the rows {some_of(names[rows < 0])}",
                "Pass all the rows of its search, those added later too.",
            )
        if digest is not None and digest != self._pool.digest(rows):
            raise self._refusal(
                f"{cause}: the rows have no names, and differ in cells or order",
                "Pass them as they were, with any new rows after them.",
            )
        if len(moved := names[self._pool.is_known[rows] != is_known]):
            raise self._refusal(
                f"{cause}: y moves the rows {some_of(moved)} between P and U",
                "Keep y as it was at the start; answers belong in record.",
            )
        return rows


def _checksum(line: Any) -> int:
    checksum = 0
    for value in line:
        data = value if isinstance(value, bytes) else str(value).encode()
        checksum = zlib.crc32(data, checksum)
    return checksum
