"""Raw tables as numbers."""

from collections.abc import Collection, Iterable
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skpuot._storage import Stored
from skpuot._utils import (
    BoolArray,
    FloatArray,
    Matrix,
    check_row_order,
    column_quantiles,
    is_partitioned,
    map_partitions,
)
from skpuot._utils._row_notes import add_notes, find_group_key, rarer_rows, read_key
from skpuot.preprocessing._cells import Rules
from skpuot.preprocessing._encodings import encode_columns, fit_columns
from skpuot.preprocessing._gaps import fill_gaps, fit_fillers
from skpuot.preprocessing._tables import (
    as_table,
    check_keys,
    check_layout,
    distinct_names,
    find_blank_rows,
    has_names,
    is_one_row,
    is_table,
    sample_partitions,
)

_MAX_DENSE_COLUMNS, _MAX_DENSE_CELLS = 500, 100_000_000
_N_ROWS_FOR_FILLS = 10_000
_NAMES = {
    "number": "{0}",
    "date": "{0}",
    "derived": "{0} ({1})",
    "missing": "{0} is missing",
    "level": "{0} = {1}",
    "word": "{0} has {1}",
}


class TableEncoder(TransformerMixin, Stored, BaseEstimator):
    """Turn a raw table into numbers: the first step of :func:`make_pu_pipeline`.

    Numbers and dates are standardised, categories are one-hot, free text becomes
    TF-IDF of words and word pairs, and identifiers are dropped. Arrays of numbers and
    sparse matrices only have their gaps filled.

    A Dask frame or array gives a Dask frame or array. Its encodings are learned from a
    random sample, with up to 100,000 rows of each label so that all of P is seen.

    Each column gets one kind and one format in `fit`. A stray cell that does not fit
    them is a gap. A column that cannot be read, then or later, is refused by name.

    Parameters
    ----------
    keep : list of str, default=None
        Names of columns that are not identifiers, whatever they look like.

    Attributes
    ----------
    column_kinds_ : dict
        What each column of a table was taken for: "number", "date", "category",
        "tags", "text", "vector" or "identifier". It is empty for an array.
    dropped_columns_ : list of str
        The columns that give no output: identifiers, and empty or constant ones.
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
        A dense array's least, median and greatest values, which bound infinities.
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
    1          0.0          1.0  0.5             1.0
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
            If given, a date's month, weekday and hour, and the flag for rare gaps, are
            kept only where the labels differ in them. No value depends on the labels.

        Returns
        -------
        self
        """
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
        rows, encoded, is_labeled = self._fit(X, y)
        key = find_group_key(rows, is_labeled) if self.encodings_ else None
        if is_partitioned(X):
            return self._transform(X, None if key is None else read_key(X, key))
        groups = None if key is None else read_key(rows, key).to_numpy()
        if encoded is None:
            return self._transform(X, groups)
        return self._finish(encoded, rows, self._find_blank_rows(rows), groups)

    def _fit(self, X: ArrayLike, y: Any) -> tuple[Any, Matrix, BoolArray | None]:
        """Return X as checked, its features if they are at hand, and the rarer rows."""
        check_row_order(X, y=y)  # The next step may get no index.
        if is_partitioned(X):
            X, y = sample_partitions(X, y)
        self.encodings_: list[Bunch] = []
        self.column_kinds_: dict[str, str] = {}
        self.dropped_columns_: list[str] = []
        self.fills_: FloatArray | None = None
        self._rules = Rules()
        if not is_table(X):
            self._fit_array(rows := self._check_array(X, reset=True))
            return rows, None, None
        table = as_table(X)
        self._check_width(X, table, reset=True)
        check_layout(table)
        is_labeled = rarer_rows(y, len(table))
        # A sheet's blank lines teach nothing. In a lone column they are plain gaps.
        is_blank = find_blank_rows(table, self._rules, range(table.shape[1]))
        if table.shape[1] == 1 or is_blank.all() or not is_blank.any():
            return table, self._fit_table(table, is_labeled), is_labeled
        of_filled = None if is_labeled is None else is_labeled[~is_blank]
        self._fit_table(table[~is_blank], of_filled)
        return table, None, is_labeled

    def _fit_table(self, table: pd.DataFrame, is_labeled: BoolArray | None) -> Matrix:
        fits = fit_columns(table, self._check_keep(table), self._rules, is_labeled)
        features = []
        for source, (name, (fitted, _)) in enumerate(zip(table, fits, strict=True)):
            self.encodings_.append(fitted)
            self.column_kinds_[name] = fitted.kind
            self.dropped_columns_ += [] if fitted.features else [name]
            features += [(source, kind, term) for kind, term in fitted.features]
        if not features:
            raise ValueError(
                f"Nothing tells the {len(table)} sample(s) of X apart: each column is "
                "empty, constant or an identifier."
            )
        self._describe(features)
        width, n_dense = len(features), sum(~np.isin(self.kinds_, ["level", "word"]))
        self.sparse_output_ = bool(width > 5 * max(table.shape[1], n_dense)) and (
            width > _MAX_DENSE_COLUMNS or width * len(table) > _MAX_DENSE_CELLS
        )
        rows = self._join((block for _, block in fits), len(table))
        are_values = np.isin(self.kinds_, ["number", "date"])
        self._fillers = fit_fillers(rows, np.flatnonzero(are_values))
        return rows

    def _fit_array(self, X: Matrix) -> None:
        self._describe([(source, "number", "") for source in range(X.shape[1])])
        self.sparse_output_, self._fillers = sparse.issparse(X), []
        if not self.sparse_output_:
            sample = X[:: 1 + len(X) // _N_ROWS_FOR_FILLS].astype(float)
            sample[np.isinf(sample)] = np.nan
            self.fills_ = np.array([column_quantiles(sample, q) for q in (0, 0.5, 1)])
            self._fillers = fit_fillers(sample, self.sources_)

    def _describe(self, features: list[tuple[int, str, str]]) -> None:
        sources, kinds, terms = zip(*features, strict=True)
        self.sources_ = np.array(sources)
        self.kinds_, self.terms_ = np.array(kinds, object), np.array(terms, object)

    def transform(self, X: ArrayLike) -> Matrix:
        """Encode each row, whatever the other rows are.

        Parameters
        ----------
        X : {dataframe, array-like, sparse matrix} of shape (n_samples, n_features)
            The columns seen in `fit`. If they have names, they may come in any order
            and among others. Their dtypes may differ. A dict or a Series may stand for
            a row, and a key that a dict lacks is a gap.

        Returns
        -------
        {dataframe, ndarray, sparse matrix} of shape (n_samples, n_features_out)
            For a table, float32 values under `get_feature_names_out`.
        """
        check_is_fitted(self)
        return self._transform(X)

    def _transform(self, X: Any, groups: Any = None) -> Matrix:
        if is_partitioned(X):
            rows = map_partitions(copy(self)._encode_partition, X, self._no_rows())
            no_mask = np.empty((0, 1), bool)
            is_blank = map_partitions(copy(self)._mask_partition, X, no_mask)
            return add_notes(rows, is_blank, groups, self._source_names())
        if getattr(X, "shape", [None])[0] == 0 and has_names(X):
            return self._no_rows()
        checked = self._check(X)
        is_blank = self._find_blank_rows(checked)
        if not self.encodings_:
            return add_notes(self._fill_array(checked), is_blank)
        n_filled = int(np.count_nonzero(~is_blank))
        blocks = encode_columns(self.encodings_, checked, self._rules, n_filled)
        return self._finish(self._join(blocks, len(checked)), checked, is_blank, groups)

    def _encode_partition(self, X: Any) -> Matrix:
        rows = self._transform(X)
        return rows.data if np.ma.isMaskedArray(rows) else rows

    def _mask_partition(self, X: Any) -> BoolArray:
        return self._find_blank_rows(self._check(X))[:, None]

    def _find_blank_rows(self, X: Matrix) -> BoolArray:
        if self.encodings_:
            return find_blank_rows(X, self._rules, np.unique(self.sources_))
        if sparse.issparse(X) or not np.isnan(X[:, 0]).any():
            return np.zeros(X.shape[0], bool)
        return np.isnan(X).all(axis=1)

    def _no_rows(self) -> Matrix:
        names = self.get_feature_names_out()
        rows = np.empty((0, len(names)), np.float32 if self.encodings_ else np.float64)
        if self.sparse_output_:
            return sparse.csr_array(rows)
        return pd.DataFrame(rows, columns=names) if self.encodings_ else rows

    def _join(self, blocks: Iterable[Matrix], n_rows: int) -> Matrix:
        if self.sparse_output_:
            parts = [sparse.csr_array(block, dtype=np.float32) for block in blocks]
            return sparse.hstack(parts, format="csr").sorted_indices()
        rows, end = np.empty((n_rows, len(self.sources_)), np.float32), 0
        for block in blocks:
            start, end = end, end + block.shape[1]
            rows[:, start:end] = block.toarray() if sparse.issparse(block) else block
        return rows

    def _finish(self, rows: Matrix, table: pd.DataFrame, *notes: Any) -> Matrix:
        names = self.get_feature_names_out()
        fill_gaps(rows, self._fillers, np.zeros(len(names)))
        notes = *notes, self._source_names()
        if self.sparse_output_:
            rows.columns = names  # So that the next step's messages can name them.
            return add_notes(rows, *notes)
        return add_notes(pd.DataFrame(rows, table.index, names, copy=False), *notes)

    def _source_names(self) -> list[Any]:
        columns = getattr(self, "feature_names_in_", np.arange(self.n_features_in_))
        return columns[self.sources_].tolist()

    def _fill_array(self, X: Matrix) -> Matrix:
        if sparse.issparse(X) and np.isnan(X.data).any():
            X = X.copy()
            X.data[np.isnan(X.data)] = 0
        if self.fills_ is None or sparse.issparse(X) or np.isfinite(X).all():
            return X
        low, median, high = self.fills_
        X = np.nan_to_num(X, nan=np.nan, neginf=low, posinf=high)
        fill_gaps(X, self._fillers, median)
        return X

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
        features = zip(columns[self.sources_], self.kinds_, self.terms_, strict=True)
        names = (_NAMES[kind].format(column, term) for column, kind, term in features)
        return np.array(distinct_names(names), object)

    def _check(self, X: Any) -> Matrix:
        """Return new rows as an array, or as a frame with the columns of `fit`."""
        if not self.encodings_:
            return self._check_array(X, reset=False)
        names = list(getattr(self, "feature_names_in_", []))
        if isinstance(X, pd.Series) and names and (len(names) > 1 or len(X) == 1):
            X = X.to_frame().T
        X = [X] if names and is_one_row(X) else X
        table = as_table(X)
        if not (names and has_names(X)):
            self._check_width(X, table, reset=False)
            return table
        if table.columns.tolist() == names:
            return table
        needed = {names[k]: self.encodings_[k].gap_share for k in set(self.sources_)}
        if isinstance(X, list | tuple):
            check_keys(table, needed, names)
        elif missing := sorted(needed.keys() - set(table)):
            raise ValueError(f"X lacks the columns {missing}, which it had in fit.")
        return table.reindex(columns=names)

    def _check_width(self, X: Any, table: pd.DataFrame, *, reset: bool) -> None:
        header = table if has_names(X) else np.empty((0, table.shape[1]))
        validate_data(self, header, reset=reset, skip_check_array=True)

    def _check_array(self, X: Any, *, reset: bool) -> Matrix:
        X = X.astype(float).filled(np.nan) if np.ma.is_masked(X) else X
        rows = validate_data(
            self, X, reset=reset, accept_sparse=["csr", "csc"], ensure_all_finite=False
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
