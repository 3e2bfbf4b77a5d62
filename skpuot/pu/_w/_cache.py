"""Keep what was learned on disk, as `Pipeline` keeps its transformers."""

from collections.abc import Callable
from importlib import import_module
from os import PathLike, fspath
from typing import Any, TypeVar

from joblib import Memory
from sklearn.utils.validation import check_memory

Result = TypeVar("Result")


def as_memory(memory: Any) -> Memory:
    """Check a `memory` parameter, which may also be a path object."""
    return check_memory(fspath(memory) if isinstance(memory, PathLike) else memory)


def call_cached(memory: Any, function: Callable[..., Result], *args: object) -> Result:
    """Return ``function(*args)``, from `memory` if these releases stored it there."""
    releases = [import_module(name).__version__ for name in ("skpuot", "sklearn")]
    return as_memory(memory).cache(_call)(function, args, releases)


def _call(function: Callable[..., Any], args: tuple[Any, ...], releases: object) -> Any:
    return function(*args)
