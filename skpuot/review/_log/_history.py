"""The log as a table for people."""

from typing import Any

import numpy as np
import pandas as pd

from skpuot.review._log._events import POSITIVE, SET_ASIDE, Log

_WORDS = {"add": "added", "offer": "offered", "answer": "answered"}
_WORDS |= {"forget": "forgotten"}
_TYPES = {"round": int, "time": "datetime64[us, UTC]", "row": int, "event": "string"}
_TYPES |= {"aim": "string", "reviewer": "string", "answer": "boolean"}


def history(log: Log, names: pd.Index) -> pd.DataFrame:
    """Return a line for each row of each event, but for the rows there at the start."""
    aims = np.full(len(names), None)  # Of the list that last showed each row.
    columns = {name: [np.empty(0, object)] for name in _TYPES}
    n_rounds = 0
    for event in log.events[1:]:
        if event.kind not in _WORDS:
            continue
        word: Any = _WORDS[event.kind]
        rows, answers = event.rows, None
        if event.kind == "offer":
            rows, n_rounds = rows[event.values == 1], n_rounds + 1
            aims[rows] = event.details["aim"]
        elif event.kind == "answer":
            word = np.where(event.values == SET_ASIDE, "set aside", word)
            answers = np.where(
                event.values == SET_ASIDE, None, event.values == POSITIVE
            )
        aim = aims[rows] if event.kind in ("offer", "answer") else None
        reviewer = event.details.get("reviewer")
        line = n_rounds, event.time, rows, word, aim, reviewer, answers
        for parts, values in zip(columns.values(), line, strict=True):
            parts.append(np.broadcast_to(np.asarray(values, object), len(rows)))
    table = pd.DataFrame({name: np.hstack(parts) for name, parts in columns.items()})
    table["time"] = pd.to_datetime(table["time"], utc=True, format="ISO8601")
    table = table.astype(_TYPES)
    return table.assign(row=names.to_flat_index()[table["row"]])
