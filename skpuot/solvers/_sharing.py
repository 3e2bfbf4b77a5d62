"""Rounds of joblib tasks on one large object, which a Dask cluster receives once."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

Result = TypeVar("Result")
_MAX_LOSSES = 3
_ON_CLUSTER: WeakKeyDictionary[object, Any] = WeakKeyDictionary()


def map_with_shared(
    function: Callable[..., Result],
    shared: object,
    tasks: Sequence[object],
    settings: tuple[object, ...],
    n_jobs: int | None,
) -> list[Result]:
    """Return ``function(shared, task, settings)`` for each task.

    `settings` is a tuple because joblib would put a bare array on a single worker.
    """

    def run(target: Callable[..., Result], *leading: object) -> list[Result]:
        jobs = (delayed(target)(*leading, task, settings) for task in tasks)
        return Parallel(n_jobs, prefer="threads")(jobs)

    client, n_losses = getattr(get_active_backend()[0], "client", None), 0
    if client is None:
        return run(function, shared)
    while True:
        # Left to itself, joblib would send the object anew in every round.
        if shared not in _ON_CLUSTER or _ON_CLUSTER[shared].status != "finished":
            _ON_CLUSTER[shared] = client.scatter(shared, broadcast=True, hash=False)
        try:
            return run(_call_on_future, function, type(shared), _ON_CLUSTER[shared])
        except CancelledError:
            # Dask drops spare copies, so a lost worker can take the last one with it.
            del _ON_CLUSTER[shared]
            if (n_losses := n_losses + 1) > _MAX_LOSSES:
                raise


def _call_on_future(
    function: Callable[..., Result], kind: type, shared: Any, *arguments: object
) -> Result:
    # With one worker left, joblib runs the task here, where no one resolves the future.
    return function(shared if isinstance(shared, kind) else shared.result(), *arguments)
