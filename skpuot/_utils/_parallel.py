"""Blockwise work through joblib, arranged so that a Dask cluster can lose a worker."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from functools import partial
from itertools import starmap
from typing import Any, Generic, TypeVar

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

Result = TypeVar("Result")
Tasks = Iterable[tuple[object, ...]]


class Workers(Generic[Result]):
    """Calls ``function(*task, **shared)``; a cluster receives `shared` only once.

    Nothing is scattered. Scattered data dies with its worker, and joblib then waits
    for ever, whereas the scheduler can restore what came with a task.
    """

    def __init__(
        self, function: Callable[..., Result], n_jobs: int | None, /, **shared: object
    ) -> None:
        self._function, self._n_jobs = partial(function, **shared), n_jobs
        self._on_cluster: Any = None

    def map(self, tasks: Tasks) -> Iterator[Result]:
        """Return the result of each task, in order."""
        if effective_n_jobs(self._n_jobs) == 1:
            return starmap(self._function, tasks)
        if client := getattr(get_active_backend()[0], "client", None):
            return self._map_on_cluster(client, tasks)
        return self._map(self._function, tasks)

    def _map_on_cluster(self, client: Any, tasks: Tasks) -> Iterator[Result]:
        with allowing_large_tasks():
            if self._on_cluster is None:
                self._on_cluster = client.submit(copy, self._function, pure=False)
            yield from self._map(self._on_cluster, tasks)

    def _map(self, function: Any, tasks: Tasks) -> Iterator[Result]:
        is_lazy = get_active_backend()[0].supports_return_generator
        parallel = Parallel(
            self._n_jobs, prefer="threads", return_as="generator" if is_lazy else "list"
        )
        # A task stays packed, because joblib would scatter a bare array.
        return iter(parallel(delayed(_call)(function, task) for task in tasks))


def allowing_large_tasks() -> AbstractContextManager[Any]:
    """Keep a cluster from warning of the data that tasks carry on purpose."""
    # Were it imported within the block, leaving that would erase all its settings.
    if "distributed" not in sys.modules:
        return nullcontext()
    import dask

    return dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"})


def _call(function: Any, task: tuple[object, ...]) -> Any:
    # With one worker left, joblib runs the task here, where no one resolves a future.
    return (function if callable(function) else function.result())(*task)
