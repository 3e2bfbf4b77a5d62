"""Keep what was learned on disk, as `Pipeline` keeps its transformers."""

import io
import pickle
import sys
from collections.abc import Callable
from os import PathLike, fspath
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

from joblib import Memory
from sklearn.utils.validation import check_memory

Result = TypeVar("Result")


def as_memory(memory: Any) -> Memory:
    """Check a `memory` parameter, which may also be a path object."""
    return check_memory(fspath(memory) if isinstance(memory, PathLike) else memory)


def call_cached(
    memory: Any, function: Callable[..., Result], *args: object, runs: object = None
) -> Result:
    """Return ``function(*args)``, from `memory` if the same code stored it there.

    `runs` is the argument whose code the function runs. A cache knows code only by its
    name and version, so nothing is cached if some of that code has no version.
    """
    if memory is None or (versions := _versions(runs)) is None:
        return function(*args)
    return as_memory(memory).cache(_call)(function, args, versions)


def _call(function: Callable[..., Any], args: tuple[Any, ...], versions: object) -> Any:
    return function(*args)


class _PackageLister(pickle.Pickler):
    """Notes the package of each class and function in an object."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.packages = {"skpuot", "sklearn"}

    def persistent_id(self, obj: Any) -> str | None:
        if not isinstance(obj, type | FunctionType):
            return None
        self.packages.add(str(obj.__module__).partition(".")[0])
        return obj.__name__


def _versions(item: object) -> dict[str, str] | None:
    lister = _PackageLister()
    lister.dump(item)
    names = sorted(lister.packages - (sys.stdlib_module_names - {"__main__"}))
    if not all(name == "skpuot" or _is_installed(name) for name in names):
        return None
    return {name: sys.modules[name].__version__ for name in names}


def _is_installed(name: str) -> bool:
    """Say whether a package has a version, and lies where nobody edits it."""
    package = sys.modules.get(name)
    folders = Path(getattr(package, "__file__", None) or "").parents
    is_in_place = any(x.name in ("site-packages", "dist-packages") for x in folders)
    return is_in_place and hasattr(package, "__version__")
