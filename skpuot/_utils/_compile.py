"""The one way to compile. numba is slow to import, so the first call loads it."""

import gc
from collections.abc import Callable, Iterator
from functools import partial
from pickle import UnpicklingError
from types import FunctionType
from typing import Any


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorate a kernel as ``numba.njit`` does; it is cached, and releases the GIL.

    A kernel calls only kernels of its own file, as the cache watches no other.
    """
    if function is None:
        return partial(compiled, **options)
    return _Kernel(function, {"nogil": True, "error_model": "numpy", **options})


class _Kernel:
    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        self._dispatchers: dict[bool, Any] = {}
        self._is_loaded, self._uses_cache = False, True

    def __call__(self, *args: Any) -> Any:
        try:
            return self._run_mending_cache(args)
        except OSError:  # The cache's disk is full, or its files are another user's.
            self._uses_cache = False
            return self._run(args)

    def _run_mending_cache(self, args: tuple[Any, ...]) -> Any:
        try:
            return self._run(args)
        except (EOFError, UnpicklingError):  # A crash cut the cache short.
            for kernel in self._with_callees():
                kernel._dispatcher(cache=True).recompile()  # It starts a fresh cache.
            return self._run(args)

    def _run(self, args: tuple[Any, ...]) -> Any:
        if self._is_loaded or not gc.isenabled():
            return self._dispatcher(self._uses_cache)(*args)
        # numba makes so many objects that collecting them takes a sixth of its time.
        gc.disable()
        try:
            return self._dispatcher(self._uses_cache)(*args)
        finally:
            self._is_loaded = True
            gc.enable()

    def _dispatcher(self, cache: bool) -> Any:
        if cache not in self._dispatchers:
            self._dispatchers[cache] = self._decorate(cache)
        return self._dispatchers[cache]

    def _decorate(self, cache: bool) -> Any:
        from numba import njit

        # numba finds the kernels that a function calls among its global names.
        callees = {name: x._dispatcher(cache) for name, x in self._callees().items()}
        own, names = self._function, self._function.__globals__ | callees
        function = FunctionType(
            own.__code__, names, None, own.__defaults__, own.__closure__
        )
        try:
            return njit(function, cache=cache, **self._options)
        except RuntimeError:  # No folder is writable, so each process compiles.
            return njit(function, **self._options)

    def _callees(self) -> dict[str, "_Kernel"]:
        names, used = self._function.__globals__, self._function.__code__.co_names
        return {x: names[x] for x in used if isinstance(names.get(x), _Kernel)}

    def _with_callees(self) -> Iterator["_Kernel"]:
        for callee in self._callees().values():
            yield from callee._with_callees()
        yield self
