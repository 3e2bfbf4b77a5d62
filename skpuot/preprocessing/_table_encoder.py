"""Raw tables as numbers."""

import warnings
from collections.abc import Callable, Collection, Iterable
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skpuot._storage import Stored
from skpuot._utils import (
    FloatArray,
    Matrix,
    check_row_order,
    is_partitioned,
    map_partitions,
    warn_caller,
)
from skpuot.preprocessing._encodings import (
    encode_columns,
    fit_columns,
    name_feature,
)
from skpuot.preprocessing._tables import (
    as_table,
    distinct_names,
    has_names,
    is_one_row,
    is_table,
    sample_partitions,
)

_MAX_DENSE_COLUMNS, _MAX_DENSE_CELLS = 500, 100_000_000
_N_ROWS_FOR_FILLS = 10_000
_FORMATS = ["csr", "csc"]
# An output column: its source, its kind and its term.
_Feature = tuple[int, str, str]


class IdentifierWarning(UserWarning):
    """A column that names rows, rather than describes them, was dropped.

    A table sorted by label leaks through such a column. To keep it for yourself, make
    it the frame's index.

    Examples
    --------
    >>> import warnings
    >>> from skpuot import IdentifierWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", IdentifierWarning)
    """


class TableEncoder(TransformerMixin, Stored, BaseEstimator):
    """Turn a raw table into numbers: the first step of :func:`make_pu_pipeline`.

    Numbers and dates are standardised, categories are one-hot, free text becomes
    TF-IDF of words and word pairs, and identifiers are dropped. No encoding depends on
    the labels. Arrays of numbers and sparse matrices only have their gaps filled.

    A Dask frame or array gives a Dask frame or array. Its encodings are learned from a
    random sample, with up to 100,000 rows of each label so that all of P is seen.

    Each column gets one kind and one format in `fit`. A cell that does not fit them
    counts as a gap, with a ``DataConversionWarning`` that shows it.

    Parameters
    ----------
    keep : list of str, default=None
        Names of columns that are not identifiers, whatever they look like.

    Attributes
    ----------
    column_kinds_ : dict
        What each column of a table was taken for: "number", "date", "category",
        "text", "vector" or "identifier". It is empty for an array.
    sources_ : ndarray of shape (n_features_out,)
        For each output column, the position of the input column behind it.
    kinds_ : ndarray of shape (n_features_out,)
        What each is: "number", "date", "level", "word", "missing" or "derived".
    terms_ : ndarray of shape (n_features_out,)
        The level, the word or pair, or the part of a date or vector; else "".
    sparse_output_ : bool
        Whether a table comes out as a CSR array, and not as a frame. Either has the
        attribute `columns`.
    encodings_ : list of Bunch
        A table's fitted columns. Their contents are not part of the API.
    fills_ : ndarray of shape (3, n_features_in_) or None
        What replaces minus infinity, NaN and infinity in a dense array.
    n_features_in_ : int
        Number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        A table's column names, as distinct strings.

    Examples
    --------
    >>> import pandas as pd
    >>> from skpuot import TableEncoder
    >>> X = pd.DataFrame({"plan": ["gold", "Gold ", "free"], "fee": ["$9", "", "$0"]})
    >>> TableEncoder().fit_transform(X)
       plan = free  plan = Gold  fee  fee is missing
    0          0.0          1.0  1.0             0.0
    1          0.0          1.0  0.0             1.0
    2          1.0          0.0  0.0             0.0
    """

    def __init__(self, keep: Collection[str] | None = None) -> None:
        self.keep = keep

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Recognise each column and learn its encoding.

        Parameters
        ----------
        X : {dataframe, array-like, sparse matrix} of shape (n_samples, n_features)
            A pandas or polars frame with columns of any type, or numbers.
        y : array-like of shape (n_samples,), default=None
            Only read to sample a Dask collection.

        Returns
        -------
        self
        """
        if is_partitioned(X):
            X, y = sample_partitions(X, y), None
        self._fit(X, y)
        return self

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Matrix:
        """Fit and encode, reading each cell once.

        Parameters
        ----------
        X, y
            As for `fit`.

        Returns
        -------
        {dataframe, ndarray, sparse matrix} of shape (n_samples, n_features_out)
            As for `transform`.
        """
        if is_partitioned(X):
            return self.fit(X, y).transform(X)
        rows, blocks = self._fit(X, y)
        return self._join(blocks, rows.index) if blocks else self._fill_gaps(rows)

    def _fit(self, X: ArrayLike, y: ArrayLike | None) -> tuple[Any, list[Matrix]]:
        """Return X as checked, and for a table the features of each column."""
        self.encodings_: list[Bunch] = []
        self.column_kinds_: dict[str, str] = {}
        self.fills_: FloatArray | None = None
        if is_table(X):
            rows = self._check_table(X, reset=True)
            blocks, features = self._fit_table(rows)
        else:
            rows = self._check_array(X, reset=True)
            blocks, features = [], self._fit_array(rows)
        if self.sparse_output_:
            check_row_order(X, y=y)  # The next step gets no index.
        sources, kinds, terms = zip(*features, strict=True)
        self.sources_ = np.array(sources)
        self.kinds_, self.terms_ = np.array(kinds, object), np.array(terms, object)
        return rows, blocks

    def _fit_table(self, table: pd.DataFrame) -> tuple[list[Matrix], list[_Feature]]:
        kept, blocks = self._check_keep(table), []
        _check_split(table)
        _check_empty_rows(table)
        for name, (fitted, block, notes) in zip(
            table, fit_columns(table, kept), strict=True
        ):
            self.encodings_.append(fitted)
            self.column_kinds_[name] = fitted.kind
            blocks.append(block)
            _warn(*notes)
        dropped = [c for c, kind in self.column_kinds_.items() if kind == "identifier"]
        if dropped:
            warnings.warn(
                f"Dropped the columns {dropped}, which look like identifiers: a table "
                "sorted by label leaks through one. To keep a measurement, call "
                f"set_params(encode__keep={dropped[:1]}) on the pipeline.",
                IdentifierWarning,
                stacklevel=4,
            )
        features = [
            (source, kind, term)
            for source, fitted in enumerate(self.encodings_)
            for kind, term in fitted.features
        ]
        if not features:
            raise ValueError(
                f"Nothing tells the {len(table)} sample(s) of X apart: each column is "
                "empty, constant or an identifier."
            )
        width = len(features)
        n_dense = sum(kind not in ("level", "word") for _, kind, _ in features)
        self.sparse_output_ = width > 5 * max(table.shape[1], n_dense) and (
            width > _MAX_DENSE_COLUMNS or width * len(table) > _MAX_DENSE_CELLS
        )
        return blocks, features

    def _fit_array(self, X: Matrix) -> list[_Feature]:
        self.sparse_output_ = sparse.issparse(X)
        if not self.sparse_output_:
            sample = X[:: 1 + len(X) // _N_ROWS_FOR_FILLS].astype(float)
            sample[~np.isfinite(sample)] = np.nan
            sample[0, np.isnan(sample).all(axis=0)] = 0
            self.fills_ = np.nanquantile(sample, [0, 0.5, 1], axis=0)
        return [(source, "number", "") for source in range(X.shape[1])]

    def transform(self, X: ArrayLike) -> Matrix:
        """Encode each row, whatever the other rows are.

        Parameters
        ----------
        X : {dataframe, array-like, sparse matrix} of shape (n_samples, n_features)
            The columns seen in `fit`, in any order if they have names. Their dtypes may
            differ. A dict may stand for a row, and a key that it lacks is a gap.

        Returns
        -------
        {dataframe, ndarray, sparse matrix} of shape (n_samples, n_features_out)
            For a table, float32 values under `get_feature_names_out`.
        """
        check_is_fitted(self)
        if is_partitioned(X):
            each = partial(copy(self)._transform, warn=_warn_from_task)
            return map_partitions(each, X, self._no_rows())
        return self._transform(X, _warn)

    def _transform(self, X: ArrayLike, warn: Callable[..., None]) -> Matrix:
        if not self.encodings_:
            return self._fill_gaps(self._check_array(X, reset=False))
        table = self._check_table(X, reset=False)
        return self._join(self._encode(table, warn), table.index)

    def _no_rows(self) -> Matrix:
        names = self.get_feature_names_out()
        rows = np.empty((0, len(names)), np.float32 if self.encodings_ else np.float64)
        if self.sparse_output_:
            return sparse.csr_array(rows)
        return pd.DataFrame(rows, columns=names) if self.encodings_ else rows

    def _encode(
        self, table: pd.DataFrame, warn: Callable[..., None]
    ) -> Iterable[Matrix]:
        for block, notes in encode_columns(self.encodings_, table):
            warn(*notes)
            yield block

    def _join(self, blocks: Iterable[Matrix], index: pd.Index) -> Matrix:
        names = self.get_feature_names_out()
        if self.sparse_output_:
            parts = [sparse.csr_array(block, dtype=np.float32) for block in blocks]
            rows = sparse.hstack(parts, format="csr")
            rows.sort_indices()
            rows.columns = names  # So that the next step's warnings can name them.
            return rows
        rows, end = np.empty((len(index), len(names)), np.float32), 0
        for block in blocks:
            start, end = end, end + block.shape[1]
            rows[:, start:end] = block.toarray() if sparse.issparse(block) else block
        return pd.DataFrame(rows, index, names, copy=False)

    def _fill_gaps(self, X: Matrix) -> Matrix:
        if sparse.issparse(X) and np.isnan(X.data).any():
            X = X.copy()
            X.data[np.isnan(X.data)] = 0
        if self.fills_ is None or sparse.issparse(X) or np.isfinite(X).all():
            return X
        low, median, high = self.fills_
        return np.nan_to_num(X, nan=median, neginf=low, posinf=high)

    def get_feature_names_out(
        self, input_features: Collection[str] | None = None
    ) -> NDArray[Any]:
        """Return names such as "calls", "plan = gold" and "notes has refund".

        Parameters
        ----------
        input_features : list of str, default=None
            Names for the input columns, in place of those seen in `fit`.

        Returns
        -------
        ndarray of shape (n_features_out,)
        """
        check_is_fitted(self)
        if input_features is None:
            numbered = [f"x{source}" for source in range(self.n_features_in_)]
            input_features = getattr(self, "feature_names_in_", numbered)
        if len(input_features) != self.n_features_in_:
            raise ValueError(
                "input_features should have length equal to the "
                f"{self.n_features_in_} columns seen in fit; got {len(input_features)}."
            )
        given = np.array(input_features, object)
        columns = given.copy()
        for source, fitted in enumerate(self.encodings_):
            if fitted["joined"]:
                columns[source] = " or ".join(given[sorted({source, *fitted.joined})])
        names = map(name_feature, columns[self.sources_], self.kinds_, self.terms_)
        return np.array(distinct_names(names), object)

    def _check_table(self, X: Any, *, reset: bool) -> pd.DataFrame:
        names = [] if reset else list(getattr(self, "feature_names_in_", []))
        X = [X] if names and is_one_row(X) else X
        table = as_table(X)
        if has_names(X) and table.columns.tolist() == names:
            return table
        is_records = isinstance(X, list | tuple) and has_names(X)
        # A record may leave out its gaps.
        if names and has_names(X) and (is_records or set(names) <= set(table)):
            table = table.reindex(columns=list(dict.fromkeys([*names, *table])))
        header = table if has_names(X) else np.empty((0, table.shape[1]))
        validate_data(self, header, reset=reset, skip_check_array=True)
        return table

    def _check_array(self, X: ArrayLike, *, reset: bool) -> Matrix:
        rows = validate_data(
            self, X, reset=reset, accept_sparse=_FORMATS, ensure_all_finite=False
        )
        return rows.astype(float) if rows.dtype == object else rows

    def _check_keep(self, table: pd.DataFrame) -> set[str]:
        names = () if self.keep is None else self.keep
        kept = {names} if isinstance(names, str) else set(map(str, names))
        if unknown := kept - set(table):
            raise ValueError(f"keep names columns that X lacks: {sorted(unknown)}.")
        return kept

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def _warn(*messages: str) -> None:
    for message in messages:
        warnings.warn(message, DataConversionWarning, stacklevel=5)


def _warn_from_task(*messages: str) -> None:
    for message in messages:
        warn_caller(message, DataConversionWarning)


def _check_split(table: pd.DataFrame) -> None:
    """Warn of a file that was read with the wrong separator."""
    header = table.columns[0]
    separator = max(";\t|,", key=header.count)
    if table.shape[1] == 1 and header.count(separator) > 1:
        _warn(
            f"X has one column, named {header[:60]!r}. If that is several, read the "
            f"file with sep={separator!r}."
        )


def _check_empty_rows(table: pd.DataFrame) -> None:
    """Warn of a spreadsheet's blank lines. With few columns, they may be real rows."""
    is_empty = table.isna().all(axis=1)
    if table.shape[1] > 2 and is_empty.any():
        _warn(
            f"{is_empty.sum()} of the rows of X have no value at all, and are ranked "
            "and counted like any other. If they are blank lines, drop them first with "
            "table.dropna(how='all')."
        )
