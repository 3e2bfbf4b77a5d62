"""One migration from each format to the next, made of a step for each kind of record.

A public object counts as a record with the name of its class. Formats 1 to 3 are those
of releases 0.1 to 0.3, which stored no number.
"""

from collections import defaultdict
from collections.abc import Callable

from skpuot._storage._records import NAME, Fields, map_records

Step = Callable[[Fields], Fields]
Dating = Callable[[Fields], int]

_LAST_UNNUMBERED = 3
_STEPS: dict[int, dict[str, Step]] = defaultdict(dict)
_DATINGS: dict[str, Dating] = {}


def migrates(name: str, *, from_format: int) -> Callable[[Step], Step]:
    """Mark the function that takes the records of this name to the next format."""
    return lambda step: _STEPS[from_format].setdefault(name, step)


def dates(name: str) -> Callable[[Dating], Dating]:
    """Mark the function that tells the format of a state without a number."""
    return lambda dating: _DATINGS.setdefault(name, dating)


def unnumbered_format(name: str, state: Fields) -> int:
    """Return the format of a public object's state that has no number."""
    return _DATINGS[name](state) if name in _DATINGS else _LAST_UNNUMBERED


def migrate(name: str, state: Fields, from_format: int) -> Fields:
    """Return a public object's state in the next format."""
    steps = _STEPS[from_format]

    def step(fields: Fields) -> Fields:
        if (name := fields[NAME]) not in steps:
            return fields
        del fields[NAME]
        return {NAME: name} | steps[name](fields)

    state = map_records(state | {NAME: name}, step)
    del state[NAME]
    return state
