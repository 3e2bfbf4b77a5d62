"""The log as tables for people."""

from typing import Any

import numpy as np
import pandas as pd

from skpuot.review._log._events import (
    DISPUTED,
    NEGATIVE,
    PASSED,
    POSITIVE,
    SET_ASIDE,
    UNANSWERED,
)
from skpuot.review._log._reading import find_reading
from skpuot.review._log._state import Log

_WORDS = {"add": "added", "offer": "offered", "forget": "forgotten"}
_WORDS |= dict.fromkeys(["opinion", "answer"], "answered")
_FLAGS = {"leave": ("left", "returned"), "mark": ("known", "no longer known")}
_TYPES = {"round": int, "time": "datetime64[us, UTC]", "row": int, "event": "string"}
_TYPES |= {"aim": "string", "reviewer": "string", "answer": "boolean", "note": "string"}
_OPINIONS = {UNANSWERED: None, NEGATIVE: "no", POSITIVE: "yes", SET_ASIDE: "maybe"}


def history(log: Log, names: pd.Index) -> pd.DataFrame:
    """Return a line for each row of each event, but for the rows there at the start."""
    aims = np.full(len(names), None)  # Of the list that last showed each row.
    columns = {name: [np.empty(0, object)] for name in _TYPES}
    n_rounds = 0
    for event in log.events[1:]:
        word: Any = _WORDS.get(event.kind)
        rows, aim, answers = event.rows, None, None
        if event.kind in _FLAGS:
            word = np.where(event.values, *_FLAGS[event.kind])
        elif word == "offered":
            rows, n_rounds = rows[event.values != PASSED], n_rounds + 1
            aim = aims[rows] = event.details["aim"]
        elif word == "answered":
            is_aside, aim = event.values == SET_ASIDE, aims[rows]
            word = np.where(is_aside, "set aside", word)
            answers = np.where(is_aside, None, event.values == POSITIVE)
        elif word is None:
            continue
        reviewer, notes = event.details.get("reviewer"), event.details.get("notes")
        line = n_rounds, event.time, rows, word, aim, reviewer, answers, notes
        for parts, values in zip(columns.values(), line, strict=True):
            parts.append(np.broadcast_to(np.asarray(values, object), len(rows)))
    table = pd.DataFrame({name: np.hstack(parts) for name, parts in columns.items()})
    table["time"] = pd.to_datetime(table["time"], utc=True, format="ISO8601")
    table = table.astype(_TYPES)
    if table["note"].isna().all():
        del table["note"]
    return table.assign(row=names.to_flat_index()[table["row"]])


def labels_by_thing(log: Log) -> pd.Series:
    """Return whether each thing with a yes or a no is positive, as they were read."""
    order = find_reading(log).order
    rows = order[log.is_reviewed[order]]
    return pd.Series(log.is_found[rows], rows, name="positive")


def disputes(log: Log, names: pd.Index) -> pd.DataFrame:
    """Return each reviewer's opinion of the rows that are in dispute."""
    rows, opinions = np.flatnonzero(log.answers == DISPUTED), log.opinions
    columns = {
        reviewer: pd.Series(given[rows], names[rows]).map(_OPINIONS).astype("string")
        for reviewer, given in zip(opinions.reviewers, opinions.given, strict=True)
        if (given != UNANSWERED).any()
    }
    return pd.DataFrame(columns, names[rows])
