"""From the user's tables to numbers: each side's own columns, and the shared ones."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from skpuot._storage import stored
from skpuot._utils import BoolArray, Matrix, check_rows, gather, stack_rows
from skpuot._utils._row_notes import blank_rows
from skpuot.preprocessing import as_table, has_names

_ABOUT_TEXT_OR_GAPS = r"(?<!\by )contains NaN|must hold numbers|convert str|NAType"


class EncodedRows(NamedTuple):
    """A table as numbers. If it has no columns of its own, the shared ones serve."""

    own: Matrix
    shared: Matrix | None = None
    is_blank: BoolArray | bool = False


@stored("ColumnSplit")
@dataclass(frozen=True)
class ColumnSplit:
    """The names of one side's shared columns, and the encoders of its two parts."""

    shared: list[str]
    of_shared: BaseEstimator | None
    has_own: bool
    of_own: BaseEstimator | None = None

    def encode(self, table: Any, name: str) -> EncodedRows:
        """Turn a table into finite numbers."""
        if not self.shared:
            return _to_numbers(_own(table, []), self.of_own, name)
        own = shared = _to_numbers(as_table(table)[self.shared], self.of_shared, name)
        if self.has_own:
            own = _to_numbers(_own(table, self.shared), self.of_own, name)
        return EncodedRows(own.own, shared.own, own.is_blank & shared.is_blank)


def read_new_rows(
    model: BaseEstimator, columns: ColumnSplit | None, X: Any
) -> EncodedRows:
    """Read rows for a fitted model. If it encodes them, their columns go by name."""
    X = gather(X, "PartialGWPU")
    if columns is None:
        rows = check_rows(model, X, reset=False)
        return EncodedRows(rows, None, blank_rows(X, rows))
    if has_names(X) and hasattr(model, "feature_names_in_"):
        X = as_table(X).filter(model.feature_names_in_)
    validate_data(model, X, reset=False, skip_check_array=True)
    return columns.encode(X, "X")


def split_columns(
    encoder: BaseEstimator | None, shared: Any, sides: dict[str, list[Any]]
) -> list[ColumnSplit]:
    """Fit an encoder on all tables' shared columns, and one on each side's own."""
    names = _check_shared(shared, sides)

    def fit(tables: list[Any], what: str) -> BaseEstimator | None:
        if encoder is None:
            return None
        try:
            return clone(encoder).fit(stack_rows(tables))
        except ValueError as error:
            raise ValueError(f"encoder failed on {what}. {error}") from error

    def split(side: str, tables: list[Any]) -> ColumnSplit:
        own, what = [_own(t, names) for t in tables], f"the own columns of {side}"
        if not names:
            return ColumnSplit(names, None, True, fit(own, what))
        if own[0].empty:
            return ColumnSplit(names, of_shared, False)
        try:
            of_own = fit(own, what)
        except ValueError:
            # If it takes them beside the shared ones, they only had nothing to say.
            fit([as_table(table) for table in tables], what)
            return ColumnSplit(names, of_shared, False)
        rows = _to_numbers(stack_rows(own), of_own, side).own
        has_own = bool((rows.max(axis=0) != rows.min(axis=0)).sum())
        return ColumnSplit(names, of_shared, has_own, of_own)

    of_shared = None
    if names:
        parts = [as_table(t)[names] for tables in sides.values() for t in tables]
        of_shared = fit(parts, "the shared columns")
    return [split(side, tables) for side, tables in sides.items()]


def _to_numbers(table: Any, encoder: BaseEstimator | None, name: str) -> EncodedRows:
    if encoder is None:
        return EncodedRows(check_numbers(table, name))
    encoded = encoder.transform(table)
    rows = check_array(encoded, "csr", input_name=name)
    return EncodedRows(rows, None, blank_rows(encoded, rows))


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


def _check_shared(shared: Any, sides: dict[str, list[Any]]) -> list[str]:
    if shared is None:
        return []
    names = list(dict.fromkeys(map(str, [shared] if np.isscalar(shared) else shared)))
    for side, (table, *_) in sides.items():
        if names and sparse.issparse(table):
            raise ValueError(f"shared names columns, so {side} cannot be sparse.")
        columns = as_table(table).columns if names else []
        if unknown := [name for name in names if name not in columns]:
            raise ValueError(
                f"shared names the columns {unknown}, which {side} does not have. Its "
                f"columns are {list(columns[:30])}. In place of a Pipeline's earlier "
                "steps, which prepare X alone, use encoder."
            )
    return names


def _own(table: Any, shared: list[str]) -> Any:
    if shared or has_names(table):
        return as_table(table).drop(columns=shared)
    return table
