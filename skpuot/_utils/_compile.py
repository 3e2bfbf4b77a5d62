"""The one way to compile. numba is slow to import, so the first call loads it."""

import gc
from collections.abc import Callable
from functools import cached_property, partial
from pickle import UnpicklingError
from typing import Any


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorate a kernel as ``numba.njit`` does; it is cached, and releases the GIL.

    A kernel calls only kernels of its own file, as the cache watches no other.
    """
    if function is None:
        return partial(compiled, **options)
    return _Kernel(function, {"nogil": True, "error_model": "numpy", **options})


class _Kernel:
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        self._is_loaded = False

    def __call__(self, *args: Any) -> Any:
        try:
            return self._run(*args)
        except (
            EOFError,
            UnpicklingError,
        ):  # A full disk or a crash cut the cache short.
            for kernel in self._dispatcher, *self._function.__globals__.values():
                if isinstance(kernel, type(self._dispatcher)):
                    kernel.recompile()  # It starts the kernel's cache afresh.
            return self._run(*args)

    def _run(self, *args: Any) -> Any:
        if self._is_loaded or not gc.isenabled():
            return self._dispatcher(*args)
        # numba makes so many objects that collecting them takes a sixth of its time.
        gc.disable()
        try:
            return self._dispatcher(*args)
        finally:
            self._is_loaded = True
            gc.enable()

    @cached_property
    def _dispatcher(self) -> Any:
        from numba import njit

        # numba finds the kernels that this one calls among the module's names.
        names = self._function.__globals__
        for name in self._function.__code__.co_names:
            if isinstance(callee := names.get(name), _Kernel):
                names[name] = callee._dispatcher
        try:
            return njit(self._function, cache=True, **self._options)
        except RuntimeError:  # No folder is writable, so each process compiles.
            return njit(self._function, **self._options)
