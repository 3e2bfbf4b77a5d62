"""Which cells and words of a row might explain its score.

These are the ones commoner among the positives than in U. They are found on a sample,
whose rows are some of U, then some positives, and then the rows to be explained. Only
the first two groups are counted, so that a row's candidates depend on no other row.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from skpuot._utils import FloatArray, IndexArray, Matrix, stack_rows
from skpuot.preprocessing import Column, encode_column, fit_column

_EDGES = np.arange(1, 8) / 8
# A share that small is no evidence, however much smaller the other one is.
_RARE = 0.02
_DENSE = 0.25


class Groups(NamedTuple):
    """Where a sample's rows of U end, and where its positives do."""

    n_pool: int
    n_known: int


class Parts(NamedTuple):
    """The parts of a column, which are its words or else the cell as a whole.

    `lifts` holds, for each row to be explained, how much commoner its parts are among
    positives. `usual` is the sample's row with the typical cell, and `neutral` one
    whose cell does not speak for a positive.
    """

    lifts: Matrix
    columns: IndexArray
    words: list[str]
    usual: int = 0
    neutral: int = 0


def find_candidates(sample: Any, groups: Groups, n_each: int) -> pd.DataFrame:
    """Return the `n_each` likeliest parts of each of the sample's last rows.

    The columns are `row`, `column`, `word` ("" for a whole cell), and the sample's
    rows `usual` and `neutral` (-1 for a zero or a word left out).
    """
    n_listed = sample.shape[0] - groups.n_known
    find = _sparse_parts if sparse.issparse(sample) else _table_parts
    found = [Parts(sparse.coo_array((n_listed, 0)), np.empty(0, np.intp), [])]
    found += find(sample, groups)
    lifts = sparse.hstack([parts.lifts for parts in found], format="coo")
    order = np.lexsort([-lifts.data, lifts.row])
    rows, part = lifts.row[order], lifts.col[order]
    is_kept = np.arange(len(rows)) - np.searchsorted(rows, rows) < n_each
    sizes = [len(parts.columns) for parts in found]
    described = {
        "column": np.concatenate([parts.columns for parts in found]),
        "word": [word for parts in found for word in parts.words],
        "usual": np.repeat([parts.usual for parts in found], sizes),
        "neutral": np.repeat([parts.neutral for parts in found], sizes),
    }
    candidates = pd.DataFrame(described).iloc[part[is_kept]]
    return candidates.assign(row=groups.n_known + rows[is_kept]).reset_index(drop=True)


def _sparse_parts(sample: Matrix, groups: Groups) -> Iterator[Parts]:
    is_dense = (sample[: groups.n_pool] != 0).sum(axis=0) > _DENSE * groups.n_pool
    columns = np.flatnonzero(is_dense)
    dense = sample[:, columns].toarray()
    for column, values in zip(columns.tolist(), dense.T, strict=True):
        yield _cell(column, *_bin_numbers(values, groups), groups)
    columns = np.flatnonzero(~is_dense)
    lifts = _presence_lifts(sample[:, columns], groups)
    yield Parts(lifts, columns, [""] * len(columns), -1, -1)


def _table_parts(sample: pd.DataFrame, groups: Groups) -> Iterator[Parts]:
    for column, (_, cells) in enumerate(sample.items()):
        if cells.dtype.kind in "biuf":
            values = cells.to_numpy(float, na_value=np.nan)
            yield _cell(column, *_bin_numbers(values, groups), groups)
            continue
        fitted, known = fit_column(Column(cells.iloc[: groups.n_known]), keep=False)
        if not fitted.features:
            continue
        listed = encode_column(fitted, Column(cells.iloc[groups.n_known :]))
        features = stack_rows([known, listed])
        kinds, terms = zip(*fitted.features, strict=True)
        if fitted.kind == "text":
            words = [term for term in terms if " " not in term]  # Without the pairs.
            is_word = np.array([" " not in term for term in terms])
            lifts = _presence_lifts(sparse.csr_array(features)[:, is_word], groups)
            yield Parts(lifts, np.full(len(words), column), words, -1, -1)
        elif fitted.kind == "category":
            levels = (features @ np.arange(1, len(terms) + 1)).astype(np.intp)
            commonest = np.bincount(levels[: groups.n_pool]).argmax()
            yield _cell(column, levels, int(np.argmax(levels == commonest)), groups)
        elif fitted.kind in ("vector", "tags"):
            features = features.toarray() if sparse.issparse(features) else features
            pool, positives, _ = np.split(features, groups)
            values = features @ (positives.mean(axis=0) - pool.mean(axis=0))
            yield _cell(column, *_bin_numbers(values, groups), groups)
        else:
            is_gap = features[:, -1] * (kinds[-1] == "missing") > 0
            values = np.where(is_gap, np.nan, features[:, 0])
            yield _cell(column, *_bin_numbers(values, groups), groups)


def _bin_numbers(values: FloatArray, groups: Groups) -> tuple[IndexArray, int]:
    """Return each value's bin, and the row that holds U's median, or its usual gap."""
    is_gap, (n_pool, n_known) = np.isnan(values), groups
    ordered = np.sort(values[:n_known])
    edges = ordered[(_EDGES * (~is_gap[:n_known]).sum()).astype(np.intp)]
    # A value equal to an edge has a bin of its own, which keeps flags apart.
    bins = np.searchsorted(edges, values) + np.searchsorted(edges, values, "right")
    n_filled = int((~is_gap[:n_pool]).sum())
    middle = n_filled // 2 if 2 * n_filled >= n_pool else -1
    return np.where(is_gap, 0, bins + 1), int(np.argsort(values[:n_pool])[middle])


def _cell(column: int, bins: IndexArray, usual: int, groups: Groups) -> Parts:
    *known, listed = np.split(bins, groups)
    in_pool, in_positives = (
        np.bincount(part, minlength=bins.max() + 1) / len(part) for part in known
    )
    lifts, neutral = _lift(in_positives, in_pool), usual
    if in_positives[bins[usual]] > in_pool[bins[usual]]:
        neutral = int(np.argmax(bins == np.argmax(in_pool - in_positives)))
    lifts = sparse.coo_array(lifts[listed, None])
    return Parts(lifts, np.array([column]), [""], usual, neutral)


def _presence_lifts(features: Matrix, groups: Groups) -> Matrix:
    has, (n_pool, n_known) = (features != 0).astype(float), groups
    lifts = _lift(has[n_pool:n_known].mean(axis=0), has[:n_pool].mean(axis=0))
    return has[n_known:].multiply(lifts * (lifts > 1))


def _lift(in_positives: FloatArray, in_pool: FloatArray) -> FloatArray:
    return (in_positives + _RARE) / (in_pool + _RARE)
