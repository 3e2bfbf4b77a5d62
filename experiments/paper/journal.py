"""Open ``fits.jsonl``, in which a folder of results may hold single fits.

It has a JSON object on each line, with ``format`` and `FIELDS`, or `GW_FIELDS` for GW.
Nothing writes it, so its fits are stale.
"""

import json
import math
import warnings
from collections import defaultdict
from itertools import chain
from pathlib import Path

from experiments.common import Record
from experiments.paper.fits import CELL, PARTIAL_GW, summarize
from experiments.tasks import TASKS

FORMAT = 1
KEY = {"task": str, "method": str, "prior_factor": float, "seed": int}
FIELDS = KEY | {"accuracy": float, "f1": float, "seconds": float, "warnings": list}
GW_FIELDS = FIELDS | {"hindsight_accuracy": float, "hindsight_f1": float}


def complete_rows(rows: list[Record], folder: Path) -> list[Record]:
    """The rows that have a draw, and the journal's cells that they lack."""
    fits, cells = defaultdict(list), {}
    for (*cell, _), record in read(folder / "fits.jsonl").items():
        fits[tuple(cell)].append(record)
    summaries = (summarize(TASKS[x], *cell, own) for (x, *cell), own in fits.items())
    for row in chain(*summaries, rows):
        if row.get("draws") != 0:
            cells[tuple(row[name] for name in CELL)] = row
    return list(cells.values())


def read(path: Path) -> dict[tuple[object, ...], Record]:
    """The latest record of each fit. A line that cannot be used costs only its fit."""
    lines = path.read_bytes().splitlines() if path.exists() else []
    records, skipped = {}, []
    for number, line in enumerate(lines, start=1):
        if record := _parse(line):
            records[tuple(record[name] for name in KEY)] = record
        elif line.strip():
            skipped.append(number)
    if skipped:
        warnings.warn(
            f"Skipped {len(skipped)} damaged or newer line(s) of {path}, the first "
            f"being line {skipped[0]}. A fit with no other record runs again.",
            stacklevel=2,
        )
    return records


def _parse(line: bytes) -> Record | None:
    try:
        record = json.loads(line)
    except ValueError:
        return None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        return None
    fields = GW_FIELDS if str(record.get("method")) in PARTIAL_GW else FIELDS
    is_complete = all(isinstance(record.get(x), kind) for x, kind in fields.items())
    is_finite = all(math.isfinite(x) for x in record.values() if isinstance(x, float))
    return record if is_complete and is_finite and record["task"] in TASKS else None
