"""The time, the memory and the warnings of a call."""

import os
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from multiprocessing import get_context
from operator import itemgetter
from time import perf_counter, process_time
from typing import Any, TypeVar

import psutil
from threadpoolctl import threadpool_info, threadpool_limits

Result = TypeVar("Result")
# A process can touch only about 10 MB of new memory between two readings.
SECONDS_BETWEEN_READINGS = 0.005


def timed(
    function: Callable[[], Result], *, repeats: int = 1, wall_clock: bool = False
) -> tuple[Result, float]:
    """The last result of some calls, and the CPU seconds of the fastest."""
    clock, times = perf_counter if wall_clock else process_time, []
    for _ in range(repeats):
        start = clock()
        result = function()
        times.append(clock() - start)
    return result, min(times)


def timed_in_turns(
    *functions: Callable[[], Any], repeats: int
) -> list[tuple[Any, float]]:
    """Each function's fastest call. They take turns, so that a slow spell hits all."""
    turns = [[timed(function) for function in functions] for _ in range(repeats)]
    return [min(calls, key=itemgetter(1)) for calls in zip(*turns, strict=True)]


def with_warnings(
    function: Callable[..., Result], *arguments: object
) -> tuple[Result, list[str]]:
    """The result of a call, and the names of the kinds of warnings that it gave."""
    with warnings.catch_warnings(record=True, action="always") as raised:
        result = function(*arguments)
    return result, sorted({warning.category.__name__ for warning in raised})


def with_peak_memory(measure: Callable[..., dict], *arguments: object) -> dict:
    """The figures of ``measure(*arguments)`` in a new process, and its "peak_gb".

    Resident memory is read from outside, which works alike on every system.
    """
    n_threads = max((pool["num_threads"] for pool in threadpool_info()), default=None)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        worker, peak = psutil.Process(pool.submit(os.getpid).result()), 0
        figures = pool.submit(_on_threads, n_threads, measure, *arguments)
        while True:
            peak = max(peak, worker.memory_info().rss)
            if wait([figures], SECONDS_BETWEEN_READINGS).done:
                return figures.result() | {"peak_gb": peak / 1e9}


def _on_threads(
    n_threads: int | None, measure: Callable[..., dict], *arguments: object
) -> dict:
    with threadpool_limits(n_threads), warnings.catch_warnings(action="ignore"):
        return measure(*arguments)
