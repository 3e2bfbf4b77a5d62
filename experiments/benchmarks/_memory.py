"""Run a measurement in a process of its own, to learn its peak memory."""

import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from threadpoolctl import threadpool_info, threadpool_limits


def with_peak_memory(measure: Callable[..., dict], *arguments: object) -> dict:
    """The figures of ``measure(*arguments)``, and the whole process's "peak_gb"."""
    n_threads = max(pool["num_threads"] for pool in threadpool_info())
    # A spawned process would inherit this one's peak.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_run, n_threads, measure, *arguments).result()


def _run(n_threads: int, measure: Callable[..., dict], *arguments: object) -> dict:
    with threadpool_limits(n_threads):
        figures = measure(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return figures | {"peak_gb": peak * (1 if sys.platform == "darwin" else 1024) / 1e9}
