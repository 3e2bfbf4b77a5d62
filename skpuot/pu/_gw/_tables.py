"""From the user's tables to numbers: each side's own columns, and the shared ones."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import Bunch, check_array

from skpuot._utils import IndexArray, Matrix
from skpuot.preprocessing import as_table, has_names

_ABOUT_TEXT_OR_GAPS = r"(?<!\by )contains NaN|must hold numbers|convert str|NAType"


class Parts(NamedTuple):
    """A table as numbers. If it has no columns of its own, the shared ones serve."""

    own: Matrix
    shared: Matrix | None = None


def fit_columns(model: Any, X: Any) -> Bunch | None:
    """Return how to `encode` the `pool` and the `known` side, if there is need."""
    if model.source is model.shared is model.encoder is None:
        return None
    shared = _check_shared(model.shared, X=X, positives=model.positives)

    def fit(tables: list[Any], select: Any, what: str) -> Any:
        if model.encoder is None:
            return None
        try:
            return clone(model.encoder).fit(_stack([select(t) for t in tables]))
        except ValueError as error:
            raise ValueError(f"encoder failed on {what}. {error}") from error

    def fit_side(tables: list[Any], name: str) -> Bunch:
        if shared and as_table(tables[0]).shape[1] == len(shared):
            return Bunch(shared=shared, of_shared=of_shared, has_own=False)
        of_own = fit(tables, lambda t: _own(t, shared), f"the own columns of {name}")
        return Bunch(shared=shared, of_shared=of_shared, has_own=True, of_own=of_own)

    known = [model.positives]
    if model.source is not None:
        known.append(read_source(model.source, model.positives))
    of_shared = shared and fit(
        [X, *known], lambda table: as_table(table)[shared], "the shared columns"
    )
    of_pool = fit_side([X], "X")
    of_known = None if model.positives is None else fit_side(known, "positives")
    return Bunch(pool=of_pool, known=of_known)


def encode(columns: Bunch, table: Any, name: str) -> Parts:
    """Turn a table into finite numbers."""

    def to_numbers(rows: Any, encoder: Any) -> Matrix:
        if encoder is not None:
            return check_array(encoder.transform(rows), "csr", input_name=name)
        return check_numbers(rows, name)

    shared = None
    if columns.shared:
        shared = to_numbers(as_table(table)[columns.shared], columns.of_shared)
    if not columns.has_own:
        return Parts(shared, shared)
    return Parts(to_numbers(_own(table, columns.shared), columns.of_own), shared)


def shared_names(columns: Bunch) -> list[str] | None:
    """Name the encoded shared columns, unless their encoder cannot."""
    if not columns.of_shared:
        return columns.shared
    with suppress(AttributeError):
        return list(columns.of_shared.get_feature_names_out())
    return None


def check_numbers(table: Any, name: str, **options: Any) -> Matrix:
    """Validate a table that no encoder reads."""
    with naming_the_encoder():
        try:
            return check_array(table, "csr", input_name=name, **options)
        except (ValueError, TypeError) as error:
            message = f"{name} must be a table of finite numbers. {error}"
            raise ValueError(message) from error


@contextmanager
def naming_the_encoder() -> Iterator[None]:
    """Add to an error about text or gaps the way to take them."""
    try:
        yield
    except ValueError as error:
        if not re.search(_ABOUT_TEXT_OR_GAPS, str(error)):
            raise
        advice = "To take text and gaps as they are, set encoder=TableEncoder()."
        raise ValueError(f"{error} {advice}") from error


def read_source(source: Any, positives: Any) -> Any:
    """Return `source` with the columns of `positives`, in their order."""
    if has_names(source) and has_names(positives):
        source, names = as_table(source), as_table(positives).columns
        if len(odd := names.symmetric_difference(source.columns)):
            raise ValueError(
                "source must have the columns of positives, but only one of them has "
                f"{odd.tolist()}."
            )
        return source[names]
    shapes = np.shape(source), np.shape(positives)
    if has_names(source) or has_names(positives) or shapes[0][1:] != shapes[1][1:]:
        raise ValueError(
            "source must have the columns of positives, named in both or in neither; "
            f"got the shapes {shapes[0]} and {shapes[1]}."
        )
    return source


def check_pairs(pairs: Any, n_rows: int, n_source: int | None) -> IndexArray:
    """Return for each row of X its position in the source, or -1."""
    if pairs is None:
        return np.full(n_rows, -1)
    if n_source is None:
        raise ValueError("pairs holds positions in source, but source is None.")
    values = np.asarray(pairs)
    meaning = "pairs must hold, for each row of X, a position in source or -1"
    if values.shape != (n_rows,):
        raise ValueError(
            f"{meaning}: {n_rows} values, as source.index.get_indexer(X.index) gives. "
            f"Got the shape {values.shape}."
        )
    if values.dtype.kind not in "iuf":
        raise ValueError(f"{meaning}; got values of the type {values.dtype}.")
    if len(bad := np.flatnonzero(~np.isin(values, np.arange(-1, n_source)))):
        raise ValueError(
            f"{meaning}. source has {n_source} rows, but pairs is "
            f"{values[bad[:5]].tolist()} in the rows {bad[:5].tolist()}."
        )
    return values.astype(np.intp)


def _check_shared(shared: Any, **tables: Any) -> list[str]:
    if shared is None:
        return []
    names = list(dict.fromkeys(map(str, [shared] if np.isscalar(shared) else shared)))
    for side, table in tables.items():
        if names and sparse.issparse(table):
            raise ValueError(f"shared names columns, so {side} cannot be sparse.")
        columns = as_table(table).columns if names else []
        if unknown := [name for name in names if name not in columns]:
            raise ValueError(
                f"shared names the columns {unknown}, which {side} does not have. Its "
                f"columns are {list(columns[:30])}."
            )
    return names


def _own(table: Any, shared: list[str]) -> Any:
    if shared or has_names(table):
        return as_table(table).drop(columns=shared)
    return table


def _stack(tables: list[Any]) -> Any:
    if len(tables) == 1:
        return tables[0]
    if has_names(tables[0]):
        return pd.concat(tables, ignore_index=True)
    return stack_rows(tables)


def stack_rows(blocks: list[Matrix]) -> Matrix:
    """Put dense or sparse rows below each other."""
    if any(map(sparse.issparse, blocks)):
        return sparse.vstack([sparse.csr_array(rows) for rows in blocks], format="csr")
    return np.vstack(blocks)
