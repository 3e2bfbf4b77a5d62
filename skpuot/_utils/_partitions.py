"""The rows of a Dask array or frame, worked on where they lie.

Dask is imported only once a user has passed one of its collections.
"""

import re
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from tqdm.auto import tqdm

from skpuot._utils._blocks import check_memory
from skpuot._utils._containers import stack_rows, take_rows
from skpuot._utils._parallel import allowing_large_tasks

Rows = NDArray[np.intp]
Convert = Callable[[Any], Any] | None
# The size of a sample: so many rows, or wide ones down to the fewer, to fit the bytes.
_SAMPLE_ROWS, _SAMPLE_BYTES = (5_000, 100_000), 2**27
_N_CHECKED = 32
# Dask's names for the tasks of a frame's merges and shuffles, which sorting uses too.
_REORDERING = re.compile(
    "blockwisemerge|broadcastjoin|hashjoinp2p|(disk|task|simple|p2p)shuffle"
)


def is_partitioned(X: object) -> bool:
    """Say whether X is a Dask array, frame or series."""
    return all(hasattr(type(X), name) for name in ("to_delayed", "ndim"))


def check_repeatable(collection: Any, name: str) -> None:
    """Refuse a collection whose rows may come in another order each time.

    Two readings could agree by chance, and yet differ from that of another column, for
    which Dask makes another plan. So the tasks are looked at, not their results.
    """
    from dask.core import get_dependencies
    from dask.utils import key_split

    graph = dict(collection.__dask_graph__())
    for key in graph:
        # A persisted result keeps its task's name, but needs no other kind of task.
        if _REORDERING.search(kind := key_split(key)) and any(
            key_split(needed) != kind for needed in get_dependencies(graph, key)
        ):
            raise ValueError(
                f"{name} comes from a merge, a sort or a shuffle, after which Dask may "
                "give the rows in another order each time. Call table = "
                "table.persist(), or write the table to Parquet and read it back, and "
                "only then take X and y from it."
            )


def gather(X: Any, user: str) -> Any:
    """Return X in memory, for a `user` that cannot work on partitions."""
    if not is_partitioned(X):
        return X
    advice = (
        f"{user} cannot work on partitions. Give it a sample of the rows, or call it "
        "on each partition. PartialWPU and make_pu_pipeline take a Dask collection."
    )
    table = Partitions(X)
    table.check_size(table.shape[0], advice)
    return table.map(take_rows, title="Gathering")


class _Survey(NamedTuple):
    n_rows: int
    n_bytes: int
    checksum: int
    header: Any


class Partitions:
    """A table that is read anew for each pass. `convert` checks each partition.

    Indexing by rows brings those into this process. Rows that are held are at hand,
    and cost no pass.
    """

    def __init__(
        self, collection: Any, convert: Convert = None, verbose: int = 0
    ) -> None:
        check_repeatable(collection, "X")
        self._parts = list(np.ravel(_whole_rows(collection).to_delayed()))
        self._convert, self._verbose = convert, verbose
        self.held_rows: Rows = np.empty(0, np.intp)
        self.held: Any = None

    @cached_property
    def _surveys(self) -> list[_Survey]:
        """Lengths are counted, since those that Dask states may be unknown or wrong."""
        tasks: Any = [(part,) for part in self._parts]
        surveys = self._run(partial(_survey, self._convert), tasks, "Reading")
        if not any(survey.n_rows for survey in surveys):
            raise ValueError("X has no rows: all its partitions are empty.")
        return surveys

    @cached_property
    def header(self) -> Any:
        """A table with the columns and no rows."""
        return stack_rows([survey.header for survey in self._surveys if survey.n_rows])

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The number of rows, and of columns."""
        return sum(survey.n_rows for survey in self._surveys), *self.header.shape[1:]

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of an array's numbers."""
        return self.header.dtype

    @property
    def row_bytes(self) -> float:
        """The size of an average row."""
        return sum(survey.n_bytes for survey in self._surveys) / self.shape[0]

    def draw(self, rows: Rows, rng: np.random.Generator) -> Rows:
        """Return a bounded random sample of some rows, however they are sorted."""
        size = int(np.clip(_SAMPLE_BYTES / max(self.row_bytes, 1), *_SAMPLE_ROWS))
        return rows if len(rows) <= size else rng.choice(rows, size, replace=False)

    def hold(self, rows: Rows) -> None:
        """Keep these rows at hand."""
        rows = np.unique(rows)
        self.held, self.held_rows = self[rows], rows

    def __getitem__(self, rows: Rows | slice) -> Any:
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(self.shape[0]))
        if not len(rows):
            return self.header
        if (places := self._places_among_held(rows)) is not None:
            return take_rows(self.held, places)
        self.check_size(len(rows), "Fit on a sample, and predict the rest.")
        return self.map(take_rows, rows, title="Gathering")

    def check_size(self, n_rows: int, advice: str) -> None:
        """Refuse to gather more rows than fit."""
        what = f"Gathering {n_rows:,} rows of a Dask collection"
        check_memory(2 * self.row_bytes * n_rows, what=what, advice=advice)

    def map(
        self, work: Callable[[Any, Rows], Any], rows: Rows | None = None, *, title: str
    ) -> Any:
        """Join ``work(table, its_rows)``, a result for each row, over the partitions.

        All rows take one pass. Some take the partitions that hold any, once surveyed.
        """
        visit = partial(_visit, self._convert, work)
        if rows is None:
            tasks: Any = [(part, None, None) for part in self._parts]
            found = [x for x in self._run(visit, tasks, title) if x is not None]
            return stack_rows(found) if found else self.header
        if (places := self._places_among_held(rows)) is not None:
            return work(self.held, places)
        if not np.all(rows[:-1] < rows[1:]):
            distinct, places = np.unique(rows, return_inverse=True)
            return take_rows(self.map(work, distinct, title=title), places)

        tasks, start = [], 0
        for part, survey in zip(self._parts, self._surveys, strict=True):
            own = rows[slice(*rows.searchsorted([start, start + survey.n_rows]))]
            if len(own):
                is_wanted = np.zeros(survey.n_rows, dtype=bool)
                is_wanted[own - start] = True
                tasks.append((part, np.packbits(is_wanted), survey.checksum))
            start += survey.n_rows
        return stack_rows(self._run(visit, tasks, title))

    def _places_among_held(self, rows: Rows) -> Rows | None:
        if not 0 < len(rows) <= len(self.held_rows):
            return None
        places = self.held_rows[:-1].searchsorted(rows)
        return places if np.array_equal(self.held_rows[places], rows) else None

    def _run(
        self, function: Callable[..., Any], tasks: list[tuple[Any, ...]], title: str
    ) -> list[Any]:
        """Let Dask's scheduler, whichever is active, call `function` for each task."""
        import dask
        from dask.callbacks import Callback

        # As data, the function is sent once, and not with each task.
        shared = dask.delayed(function, pure=False, traverse=False)
        calls = [dask.delayed(_call, pure=False)(shared, *task) for task in tasks]
        keys = {call.key for call in calls}
        with (
            tqdm(desc=title, total=len(calls), disable=not self._verbose) as bar,
            allowing_large_tasks(),
        ):
            # A local scheduler works now, and calls back. A cluster's only starts.
            with Callback(posttask=lambda key, *_: bar.update(key in keys)):
                started = dask.persist(*calls)
            # One by one, so that no worker has to hold all its results at once.
            results = []
            for call in started:
                results.append(call.compute())
                bar.update(max(len(results) - bar.n, 0))
        return results


def map_partitions(function: Callable[[Any], Any], X: Any, empty: Any) -> Any:
    """Return a Dask collection of `function`'s tables; `empty` is one without rows."""
    if hasattr(X, "columns") and isinstance(empty, pd.DataFrame):
        from dask.dataframe.utils import make_meta

        meta = empty.set_axis(make_meta(X).index)
        each = partial(_transform, function, meta, True)
        return X.map_partitions(each, meta=meta, enforce_metadata=False)
    each = partial(_transform, function, empty, False)
    meta = np.empty(empty.shape, _values(empty).dtype)
    if hasattr(X, "columns"):
        return X.map_partitions(each, meta=meta, enforce_metadata=False)
    X = _whole_rows(X)
    return X.map_blocks(each, chunks=(X.chunks[0], empty.shape[1:]), meta=meta)


def _whole_rows(X: Any) -> Any:
    is_array = hasattr(type(X), "rechunk")
    return X.rechunk(dict.fromkeys(range(1, X.ndim), -1)) if is_array else X


def _call(function: Callable[..., Any], *task: Any) -> Any:
    return function(*task)


def _transform(
    function: Callable[[Any], Any], empty: Any, is_frame: bool, part: Any
) -> Any:
    table = function(part) if part.shape[0] else empty
    return table if is_frame else _values(table)


def _values(table: Any) -> Any:
    return table.to_numpy() if isinstance(table, pd.DataFrame) else table


def _survey(convert: Convert, part: Any) -> _Survey:
    if not part.shape[0]:
        return _Survey(0, 0, 0, None)
    table = part if convert is None else convert(part)
    if hasattr(table, "memory_usage"):
        n_bytes = np.sum(table.memory_usage(deep=True))
    else:
        n_bytes = 12 * table.nnz if sparse.issparse(table) else table.nbytes
    header = take_rows(table, np.empty(0, np.intp))
    return _Survey(table.shape[0], int(n_bytes), _checksum(table), header)


def _visit(
    convert: Convert,
    work: Callable[[Any, Rows], Any],
    part: Any,
    wanted: NDArray[np.uint8] | None,
    checksum: int | None,
) -> Any:
    table = convert(part) if convert and part.shape[0] else part
    if wanted is None:
        return work(table, np.arange(table.shape[0])) if table.shape[0] else None
    if _checksum(table) != checksum:
        raise ValueError(
            "A partition of X gave other rows, or another order, when it was read "
            "again, as a random step or a changing file does. Write the table to "
            "Parquet first, or call persist() on it."
        )
    return work(table, np.flatnonzero(np.unpackbits(wanted)))


def _checksum(table: Any) -> int:
    """Hash the length and a few rows, which tells whether a partition has changed."""
    n_rows = table.shape[0]
    few = take_rows(table, np.arange(0, n_rows, 1 + n_rows // _N_CHECKED))
    values = few.data if sparse.issparse(few) else np.asarray(few)
    is_plain = values.dtype != object
    content = values.tobytes() if is_plain else ascii(values.tolist()).encode()
    return crc32(content, n_rows)
