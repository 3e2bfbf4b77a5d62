"""The rows of a search, as the user gave them."""

import hashlib
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils.validation import has_fit_parameter

from skpuot._utils import (
    BoolArray,
    IndexArray,
    gather,
    load_rows,
    read_labels,
    stack_rows,
    take_rows,
)
from skpuot.preprocessing import as_table, has_names
from skpuot.pu import BasePU
from skpuot.review._rows._names import as_text, row_names, some_of


@dataclass(frozen=True)
class Pool:
    """P and U together. `fit_params` holds `groups` and `pairs`, where given.

    `keys` are checksums of the user's `duplicates`, with 0 for a gap.
    """

    X: Any
    names: pd.Index
    classes: NDArray[Any]
    pos_label: Any
    is_known: BoolArray
    fit_params: dict[str, Any]
    keys: NDArray[np.int64] | None

    @classmethod
    def read(
        cls, estimator: BasePU, X: Any, y: Any, duplicates: Any, **fit_params: Any
    ) -> Self:
        """Check what a search starts from."""
        X = _own_rows(X)
        names = row_names(X)
        try:
            labels = estimator._read_labels(y, len(names))
        except ValueError as error:
            if np.ndim(y) == 1 and len(pd.unique(np.asarray(y, object))) > 2:
                raise ValueError(
                    f"{error} If y holds the decisions of a screening so far, pass "
                    "y == 1, and then record the rejected rows: "
                    "review.record(y[y == 0]), where y is a Series with X's index."
                ) from None
            raise
        fit_params = {k: deepcopy(v) for k, v in fit_params.items() if v is not None}
        for name, values in fit_params.items():
            if not has_fit_parameter(estimator, name):
                raise ValueError(f"{type(estimator).__name__} takes no {name}.")
            _check_length(values, name, len(names))
        keys = None if duplicates is None else _read_keys(duplicates, len(names))
        return cls(X, names, *labels, fit_params, keys)

    @property
    def has_names(self) -> bool:
        """Whether the names say more than the rows' positions."""
        return _are_names(self.names)

    def targets(self, is_found: BoolArray) -> NDArray[Any]:
        """Return `y` as the estimators take it."""
        is_second = (self.is_known | is_found) == (self.classes[1] == self.pos_label)
        return self.classes[is_second.astype(np.intp)]

    def extended(
        self, X: Any, y: ArrayLike | None, groups: ArrayLike | None, duplicates: Any
    ) -> Self:
        """Return the pool with more rows at its end."""
        X = _own_rows(X)
        names = self._new_names(X)
        if not len(names):
            return self
        if (groups is None) == ("groups" in self.fit_params):
            raise ValueError("Pass groups for new rows if, and only if, X had them.")
        if (duplicates is None) != ((keys := self.keys) is None):
            raise ValueError(
                "Pass duplicates for new rows if, and only if, X had them."
            )
        if keys is not None:
            keys = np.append(keys, _read_keys(duplicates, len(names)))
        fit_params = {}
        if groups is not None:
            _check_length(groups, "groups", len(names))
            parts = self.fit_params["groups"], groups
            fit_params["groups"] = np.hstack(
                [np.ravel(np.array(x, object)) for x in parts]
            )
        if "pairs" in self.fit_params:
            fit_params["pairs"] = np.append(self.fit_params["pairs"], [-1] * len(names))
        is_known = np.append(self.is_known, self._new_positives(y, len(names)))
        X = stack_rows([self.X, _in_form_of(self.X, X)])
        names = self.names.append(names)
        if isinstance(X, pd.DataFrame | pd.Series):
            X.index = names
        return replace(
            self, X=X, names=names, is_known=is_known, fit_params=fit_params, keys=keys
        )

    def _new_names(self, X: Any) -> pd.Index:
        names = row_names(X)
        is_frame = isinstance(self.X, pd.DataFrame | pd.Series)
        if not is_frame or not (self.has_names or _are_names(names)):
            return pd.RangeIndex(len(self.names), len(self.names) + len(names))
        if not isinstance(X, pd.DataFrame | pd.Series):
            raise TypeError("X's index names the rows, so new rows need an index too.")
        if len(taken := names[names.isin(self.names)]):
            raise ValueError(
                f"The search already has rows named {some_of(taken)}. Pass only the "
                "new rows, each with a name of its own."
            )
        return names

    def _new_positives(self, y: ArrayLike | None, n_rows: int) -> BoolArray:
        if y is None:
            return np.zeros(n_rows, dtype=bool)
        labels, classes = read_labels(y, n_rows)
        if not set(classes.tolist()) <= set(self.classes.tolist()):
            raise ValueError(
                f"y holds {classes.tolist()}, but the labels of this search are "
                f"{self.classes.tolist()}."
            )
        is_known = labels == self.pos_label
        if is_known.any() and not self.is_known.any():
            raise ValueError(
                "This model keeps P apart from X, so only rows of U can be added. Add "
                'them without y, and record a "yes" for those known to be positive.'
            )
        return is_known

    def digest(self, rows: IndexArray) -> str:
        """Return a checksum of some rows that a change of dtype leaves as it is."""
        digest = hashlib.sha256()
        for part in _contents(self.X, rows):
            digest.update(part)
        return digest.hexdigest()


def _own_rows(X: Any) -> Any:
    X = gather(X, "Review")
    if has_names(X) and isinstance(X, Mapping | np.ndarray):
        return pd.DataFrame(X)  # Named columns, whose rows are easier to take so.
    # People write their answers into the very frame that they search.
    is_read_only_file = isinstance(X, np.memmap) and X.mode == "r"
    return X if is_read_only_file else deepcopy(X)


def _are_names(names: pd.Index) -> bool:
    return names.name is not None or not names.equals(pd.RangeIndex(len(names)))


def _check_length(values: Any, name: str, n_rows: int) -> None:
    if np.shape(np.asarray(values, object))[:1] != (n_rows,):
        raise ValueError(f"{name} needs a value for each of X's {n_rows} rows.")


def _read_keys(duplicates: Any, n_rows: int) -> NDArray[np.int64]:
    if (
        isinstance(duplicates, pd.DataFrame)
        or np.ndim(np.array(duplicates, object)) != 1
    ):
        raise ValueError('duplicates needs one key for each row, such as X["doi"].')
    _check_length(duplicates, "duplicates", n_rows)
    keys = pd.Series(list(duplicates), dtype=object)
    if pd.api.types.infer_dtype(keys) == "boolean":
        raise ValueError(
            "duplicates holds true and false, which would leave two rows. Pass each "
            'row\'s key, such as X["doi"].'
        )
    texts = [
        as_text(key).encode(errors="replace") for key in keys.where(keys.notna(), "")
    ]
    sums = (hashlib.sha256(text).digest()[:8] if text else bytes(8) for text in texts)
    return np.frombuffer(b"".join(sums), "<i8")


def _in_form_of(X: Any, new: Any) -> Any:
    """Return new rows in the form of X, if they have its columns."""
    if isinstance(X, pd.DataFrame):
        new = pd.DataFrame(new)
        if len(odd := X.columns.symmetric_difference(new.columns, sort=False)):
            raise ValueError(f"Only X or the new rows have the columns {some_of(odd)}.")
    if isinstance(X, pd.Series):
        return pd.Series(new, name=X.name)
    is_matrix = isinstance(X, np.ndarray) or sparse.issparse(X)
    if is_matrix and np.shape(new)[1:] != X.shape[1:]:
        raise ValueError(f"X has shape {X.shape}, but the new rows {np.shape(new)}.")
    return new.toarray() if isinstance(X, np.ndarray) and sparse.issparse(new) else new


def _contents(X: Any, rows: IndexArray) -> Iterator[bytes]:
    if sparse.issparse(X):
        block = load_rows(take_rows(X, rows), slice(None))
        block.sum_duplicates()
        block.eliminate_zeros()
        yield from map(_number_bytes, (block.indptr, block.indices, block.data))
        return
    for _, column in as_table(X).items():
        cells = column.iloc[rows].infer_objects()
        is_missing = cells.isna().to_numpy()
        yield np.packbits(is_missing).tobytes()
        if cells.dtype.kind in "biuf":
            yield _number_bytes(cells[~is_missing])
        else:
            yield "\0".join(map(str, cells[~is_missing])).encode(errors="replace")


def _number_bytes(numbers: ArrayLike) -> bytes:
    """Single precision survives a CSV file, and another machine's rounding."""
    with np.errstate(over="ignore"):
        return np.asarray(numbers, dtype="<f4").tobytes()
