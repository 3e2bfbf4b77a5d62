"""The log in an SQLite file, with one line of one table for each event."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from skpuot.review._log._events import Event
from skpuot.review._log._state import Log

_APPLICATION_ID, FORMAT = 0x736B7075, 2  # "skpu"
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


class Journal:
    """The file of a search. It is open only during a transaction."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()

    @property
    def is_read_only(self) -> bool:
        """Whether the file is there, and may not be changed."""
        return self.path.exists() and not os.access(self.path, os.W_OK)

    def read(self, log: Log) -> None:
        """Bring `log` up to date."""
        with self.transaction(log, writes=False):
            pass

    @contextmanager
    def transaction(self, log: Log, *, writes: bool = True) -> Iterator[list[Event]]:
        """Bring `log` up to date, and save the events put in the list: all or none."""
        if log.events and not self.path.exists():
            raise self._failure("it is gone")
        try:
            file = sqlite3.connect(self.path, timeout=_SECONDS_TO_WAIT)
            with closing(file), file:
                # A writer locks at once, so that it acts on the latest events.
                file.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                is_empty = self._check_format(file)
                self._read([] if is_empty else self._last_lines(file, log), log)
                events: list[Event] = []
                yield events
                if events and is_empty:
                    file.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    file.execute(_TABLE)
                if events:
                    file.execute(f"PRAGMA user_version = {FORMAT}")
                for number, event in enumerate(events, len(log.events)):
                    line = number, *_encode(event)
                    insert = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)"
                    file.execute(insert, (*line, _checksum(line)))
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
                raise self.refusal(f"is damaged, or is no journal ({error})") from None
            raise self._failure(error) from error

    def _failure(self, cause: object) -> OSError:
        return OSError(
            f"The journal {self.path} could not be used: {cause}. This call has "
            "changed nothing, so make it again once that is mended."
        )

    def refusal(self, cause: str, advice: str = "") -> ValueError:
        """Return the error for a file that cannot be used as it is asked to."""
        message = f"The file {self.path} {cause}. It was left as it is. {advice}"
        return ValueError(message.strip())

    def _check_format(self, file: sqlite3.Connection) -> bool:
        """Refuse a file that this release must not read. Return whether it is empty."""
        owner, version, n_changes = (
            file.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "schema_version")
        )
        if n_changes and owner != _APPLICATION_ID:
            raise self.refusal("is a database, but no journal of a search")
        if not n_changes and self.path.stat().st_size:  # SQLite takes it for empty.
            raise self.refusal("is damaged, or is no journal")
        if version > FORMAT:
            raise self.refusal(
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
            raise self.refusal(
                "has been replaced since this search last used it",
                "Make a new Review to go on with the search that it holds now.",
            )
        for *line, checksum in lines:
            if line[0] != len(log.events) or _checksum(line) != checksum:
                raise self.refusal(f"is damaged at event {len(log.events)}")
            log.extend([_decode(line, log.n_rows)])


def _encode(event: Event) -> tuple[Any, ...]:
    details = dict(event.details)
    if event.kind == "add":
        rows = json.dumps(details.pop("names")).encode()
    else:
        rows = event.rows.astype("<i4").tobytes()
    # Strata hold no repeats to look for, and looking takes ten times as long.
    packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    packed = packer.compress(event.values.tobytes()) + packer.flush()
    return event.time, event.kind, json.dumps(details), zlib.compress(rows), packed


def _decode(line: list[Any], n_rows: int) -> Event:
    _, time, kind, text, listed, packed = line
    details, listed = json.loads(text), zlib.decompress(listed)
    values = np.frombuffer(zlib.decompress(packed), np.int8)
    if kind == "add":
        details["names"] = json.loads(listed)
        rows = n_rows + np.arange(len(values))
    else:
        rows = np.frombuffer(listed, "<i4").astype(np.intp)
    return Event(kind, rows, values, details, time)


def _checksum(line: Any) -> int:
    checksum = 0
    for value in line:
        data = value if isinstance(value, bytes) else str(value).encode()
        checksum = zlib.crc32(data, checksum)
    return checksum
