"""Finished fits on disk, so that an interrupted run resumes.

A journal is a file of JSON objects, one a line, that is only ever appended to. Each
holds ``format`` and `FIELDS`, or `GW_FIELDS` for GW. A later format may add fields;
one that changes the meaning of a field must take the next number.
"""

import hashlib
import json
import math
import warnings
from functools import cache
from pathlib import Path

import joblib

import skpuot
from experiments.paper.fits import PARTIAL_GW, Record
from experiments.tasks import Task, load

FORMAT = 1
KEY = {"task": str, "method": str, "prior_factor": float, "seed": int}
FIELDS = KEY | {
    "stamp": str,
    "accuracy": float,
    "f1": float,
    "seconds": float,
    "warnings": list,
}
GW_FIELDS = FIELDS | {"hindsight_accuracy": float, "hindsight_f1": float}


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


def append(path: Path, record: Record) -> None:
    """Add a record. The line break comes first, to close a line that was cut off."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" + json.dumps({"format": FORMAT, **record}))


def stamp(task: Task) -> str:
    """A digest of the code, settings and data behind a task's fits."""
    data = [load(source) for source in (task.positives_from, task.unlabeled_from)]
    return joblib.hash((_code_digest(), repr(task), data))


@cache
def _code_digest() -> str:
    here = Path(__file__).parent
    files = sorted(Path(skpuot.__file__).parent.rglob("*.py"))
    files += [here / "fits.py", here / "baselines.py", here.parent / "tasks.py"]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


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
    return record if is_complete and is_finite else None
