"""Rows are matched by position, so what shows another order is refused."""

from typing import Any

import numpy as np
import pandas as pd

from skpuot._utils._partitions import check_repeatable, is_partitioned


def check_row_order(X: object = None, **columns: object) -> None:
    """Refuse a column that names the rows of X in another order.

    If X has no index, as after a scaler, the first column that has one stands in.
    """
    arguments = {"X": X, **columns}
    for name, values in arguments.items():
        if is_partitioned(values):
            check_repeatable(values, name)
    indexed = [name for name, values in arguments.items() if _has_index(values)]
    if len(indexed) < 2:
        return
    first, names = indexed[0], _index(arguments[indexed[0]])
    for name in indexed[1:]:
        if (
            _is_persisted_apart(arguments[name], arguments[first])
            and not names.is_unique
        ):
            raise ValueError(
                f"{name} was persisted apart from {first}, and their index repeats, so "
                "nothing shows that their rows come in the same order. After a merge "
                "they do not. Persist the whole table instead, and take both from it."
            )
        if _is_reordered(_index(arguments[name]), names):
            raise ValueError(
                f"{name} has the index of {first} in another order, but rows are "
                f"matched by position. Pass {name}.loc[{first}.index], or "
                f"{name}.to_numpy() if the positions are right."
            )


def _has_index(values: Any) -> bool:
    if is_partitioned(values):
        return hasattr(values, "index")
    return isinstance(values, pd.DataFrame | pd.Series)


def _index(values: Any) -> pd.Index:
    return values.index.compute() if is_partitioned(values) else values.index


def _is_persisted_apart(column: Any, table: Any) -> bool:
    if not (is_partitioned(column) and is_partitioned(table)) or column.known_divisions:
        return False
    from dask.utils import key_split

    keys = set(column.__dask_graph__())
    has_no_tasks = len(set(map(key_split, keys))) == 1
    return has_no_tasks and keys.isdisjoint(table.__dask_graph__())


def _is_reordered(own: pd.Index, names: pd.Index) -> bool:
    if (len(own), own.nlevels) != (len(names), names.nlevels) or own.equals(names):
        return False
    codes = own.append(names).factorize()[0].reshape(2, -1)
    if np.array_equal(*codes):
        return False
    if np.array_equal(*np.sort(codes)):
        return True
    # A fold of each shares only some rows. So do unrelated line numbers, by chance.
    if _are_line_numbers(own) or _are_line_numbers(names):
        return False
    first, second = pd.unique(codes[0]), pd.unique(codes[1])
    shared = first[np.isin(first, second)], second[np.isin(second, first)]
    return not np.array_equal(*shared)


def _are_line_numbers(index: pd.Index) -> bool:
    return index.name is None and pd.api.types.is_integer_dtype(index)
