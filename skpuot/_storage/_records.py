"""Private objects as records: dicts of their fields, under a name that never changes.

A class can thus be renamed or moved. A change to its fields needs a migration.
"""

from collections.abc import Callable
from functools import cached_property
from operator import is_
from typing import Any, TypeVar

from sklearn.utils import Bunch

Fields = dict[str, Any]
Class = TypeVar("Class", bound=type)

NAME = "__record__"
_CLASSES: dict[str, type] = {}
_NAMES: dict[type, str] = {}


def stored(name: str) -> Callable[[Class], Class]:
    """Mark a dataclass or named tuple whose instances a fitted model may keep."""

    def register(cls: Class) -> Class:
        _CLASSES[name], _NAMES[cls] = cls, name
        return cls

    return register


def record(name: str, /, **fields: Any) -> Fields:
    """Make the record of the class that is `stored` under this name."""
    return {NAME: name, **fields}


def to_records(state: Fields, name_of: Callable[[type], Any] = _NAMES.get) -> Fields:
    """Replace each object that has a name by its record."""

    def convert(value: Any, visit: Callable[[Any], Any]) -> Any:
        if (name := name_of(type(value))) is None:
            return value
        return record(name, **{key: visit(x) for key, x in _fields(value).items()})

    return _rebuild(state, convert)


def from_records(state: Fields) -> Fields:
    """Replace each record by its object."""

    def build(fields: Fields) -> Any:
        return _CLASSES[fields.pop(NAME)](**fields)

    return map_records(state, build)


def map_records(state: Fields, function: Callable[[Fields], Any]) -> Any:
    """Replace each record, the innermost first, by `function` of a copy of it."""

    def convert(value: Any, visit: Callable[[Any], Any]) -> Any:
        is_record = type(value) is dict and NAME in value
        return function(dict(value)) if is_record else value

    return _rebuild(state, convert)


def _fields(instance: Any) -> Fields:
    """Return an object's attributes, but not what its properties have cached."""
    cls = type(instance)
    if issubclass(cls, tuple):
        return instance._asdict()
    return {
        key: value
        for key, value in vars(instance).items()
        if not isinstance(getattr(cls, key, None), cached_property)
    }


def _rebuild(root: Any, convert: Callable[[Any, Callable[[Any], Any]], Any]) -> Any:
    """Convert all values in nested containers. What was shared stays shared."""
    done: dict[int, Any] = {}

    def visit(value: Any) -> Any:
        if id(value) not in done:
            done[id(value)] = convert(_map_items(value, visit), visit)
        return done[id(value)]

    return visit(root)


def _map_items(container: Any, function: Callable[[Any], Any]) -> Any:
    """Return the container itself unless one of its items changes."""
    cls = type(container)
    if cls not in (dict, Bunch, list, tuple):
        return container
    old = container if cls in (list, tuple) else container.values()
    new = list(map(function, old))
    if all(map(is_, old, new)):
        return container
    if cls in (list, tuple):
        return cls(new)
    items = dict(zip(container, new, strict=True))
    return Bunch(**items) if cls is Bunch else items
