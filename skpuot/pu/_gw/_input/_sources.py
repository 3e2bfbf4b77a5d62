"""From the arguments of `fit` to the two sources, checked and sampled."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.stats import hypergeom
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from skpuot._utils import (
    IndexArray,
    Matrix,
    PUData,
    as_counts,
    check_row_order,
    fit_metric_params,
    gather,
    read_data,
)
from skpuot.pu._base import count_positives
from skpuot.pu._ground_cost import check_metric
from skpuot.pu._gw._input._settings import GWSettings, Mode
from skpuot.pu._gw._input._tables import (
    ColumnSplit,
    EncodedRows,
    check_numbers,
    naming_the_encoder,
    read_source,
    split_columns,
)
from skpuot.pu._gw._landmarks import Landmarks, draw_landmarks
from skpuot.pu._gw._space import MetricSpace
from skpuot.solvers._gromov import check_gromov_memory

# Until it is estimated, the prior is taken to be at least this.
_LOW_PRIOR = 0.02
# A range that holds half of P has this many times too few rows of U, and not by chance.
_DEFICIT, _P_VALUE = 20, 1e-4


@dataclass(frozen=True)
class TwoSources:
    """The checked input of one fit.

    `data` holds the own columns of X and `shared` the others, as `columns` made them.
    `known` and `source` are the tables of P's side, if it is given apart from X.
    """

    settings: GWSettings
    data: PUData
    columns: ColumnSplit | None
    unlabeled: Landmarks
    positives: Landmarks
    shared: Matrix | None
    known: EncodedRows | None
    source: EncodedRows | None
    pairs: IndexArray
    seed: int


def read_sources(
    model: BaseEstimator, settings: GWSettings, X: Any, pairs: Any, **labels: Any
) -> TwoSources:
    """Check the input. As in scikit-learn, `model` is told of X's columns."""
    X, holds_p = gather(X, "PartialGWPU"), settings.positives is None
    check_row_order(X, pairs=pairs, **labels)
    columns, pool, known, source = _encode(settings, X)
    with naming_the_encoder():
        labels |= {"pos_label": settings.pos_label, "holds_p": holds_p}
        data = read_data(model, pool.own, **labels)
    if columns:
        validate_data(model, X, skip_check_array=True)
        is_blank = data.is_blank | pool.is_blank
        data = replace(data, weights=data.weights * ~is_blank, is_blank=is_blank)
    if known and settings.mode is Mode.STACKED:
        _check_same_columns(settings, X)
    if known and columns and columns.shared:
        _check_overlap(known.shared, pool.shared, columns, settings.prior)
    pairs = _check_pairs(pairs, data.X.shape[0], source)
    seed = 0 if settings.random_state is None else settings.random_state
    of_u, of_p = map(int, check_random_state(seed).randint(2**31 - 1, size=2))
    U, P = _draw_samples(settings, data, known, of_u, of_p)
    return TwoSources(
        settings, data, columns, U, P, pool.shared, known, source, pairs, of_u
    )


def _encode(
    settings: GWSettings, X: Any
) -> tuple[ColumnSplit | None, EncodedRows, EncodedRows | None, EncodedRows | None]:
    """Return how X is encoded, and the numbers of X, `positives` and `source`."""
    P, source = settings.positives, settings.source
    if settings.mode is not Mode.BRIDGED and settings.encoder is None:
        known = None if P is None else EncodedRows(_check_positives(P, settings.metric))
        return None, EncodedRows(X), known, None
    if P is None:
        (columns,) = split_columns(settings.encoder, None, {"X": [X]})
        return columns, columns.encode(X, "X"), None, None
    tables = [P] if source is None else [P, read_source(source, P)]
    sides = {"X": [X], "positives": tables}
    columns, of_p = split_columns(settings.encoder, settings.shared, sides)
    pool, known = columns.encode(X, "X"), of_p.encode(P, "positives")
    if source is not None:
        source = of_p.encode(tables[1], "source")
    return columns, pool, known, source


def _draw_samples(
    settings: GWSettings, data: PUData, known: EncodedRows | None, *seeds: int
) -> tuple[Landmarks, Landmarks]:
    """Return the samples of U and P."""
    metric, limit = settings.metric, settings.max_samples
    check_metric(metric, data.X)
    params = fit_metric_params(metric, settings.metric_params, data.X, data.weights)
    space = other = MetricSpace(data.X, metric, params)
    labeled, unlabeled = map(np.flatnonzero, (data.is_labeled, ~data.is_labeled))
    of_p, of_u = data.weights[labeled], as_counts(data.weights[unlabeled])
    if known:
        if settings.mode is not Mode.STACKED:
            params = fit_metric_params(metric, settings.metric_params, known.own)
        other = MetricSpace(known.own, metric, params)
        labeled, of_p = np.arange(known.own.shape[0]), np.ones(known.own.shape[0])
    of_p, total = as_counts(of_p), float(of_u.sum())
    sizes = (min(limit, round(size)) for size in (total, of_p.sum()))
    # The search holds about as much again as the solver.
    check_gromov_memory(*sizes, copies=2, advice="Lower max_samples.")
    share = min(count_positives(settings.prior or _LOW_PRIOR, total) / total, 1)
    U = draw_landmarks(space, unlabeled, of_u, share, limit, seeds[0])
    return U, draw_landmarks(other, labeled, of_p, 1.0, limit, seeds[1])


def _check_positives(positives: Any, metric: object) -> Matrix:
    finite = "allow-nan" if metric == "nan_euclidean" else True
    P = check_numbers(positives, "positives", ensure_all_finite=finite)
    if metric == "precomputed" and P.shape[0] != P.shape[1]:
        raise ValueError(
            "With metric='precomputed', positives must be the square matrix of "
            f"their distances; got shape {P.shape}."
        )
    return P


def _check_same_columns(settings: GWSettings, X: Any) -> None:
    tables = X, settings.positives
    names = {tuple(table.columns) for table in tables if hasattr(table, "columns")}
    widths = {np.shape(table)[1] for table in tables}
    if settings.metric == "precomputed" or len(names) > 1 or len(widths) > 1:
        raise ValueError(
            "fuse and init='partial_w' compare rows of X with rows of positives, so "
            "both need the same features in the same order. Or stack them in X."
        )


def _check_overlap(
    positives: Matrix, pool: Matrix, columns: ColumnSplit, prior: float | None
) -> None:
    """Refuse a shared column in which much of P lies where U all but lacks rows."""
    n_p, k = positives.shape[0], count_positives(prior or _LOW_PRIOR, pool.shape[0])
    # In a column that is mostly zero, half of P always has company.
    for j in np.flatnonzero(2 * (positives != 0).sum(axis=0) >= n_p):
        of_p, of_u = (sparse.csc_array(x[:, [j]]).toarray() for x in (positives, pool))
        ends = np.quantile(of_p, [[0, 0, 0.25, 0.5], [1, 0.5, 0.75, 1]])
        in_p, in_u = (np.sum((ends[0] <= x) & (x <= ends[1]), 0) for x in (of_p, of_u))
        is_short = _DEFICIT * in_u <= k * in_p / n_p
        if any(is_short & (hypergeom.cdf(in_u, n_p + k, in_p + in_u, k) < _P_VALUE)):
            names = None if columns.of_shared else columns.shared
            with suppress(AttributeError):
                names = columns.of_shared.get_feature_names_out()  # type: ignore[union-attr]
            raise ValueError(
                f"In the shared column {j if names is None else names[j]!r}, half of "
                "positives or more have values that X all but lacks. Give it one unit "
                "and spelling on both sides, or leave it out of shared. A Pipeline's "
                "earlier steps prepare X alone, so pass a scaler as encoder instead."
            )


def _check_pairs(pairs: Any, n_rows: int, source: EncodedRows | None) -> IndexArray:
    """Return for each row of X its position in the source, or -1."""
    if pairs is None:
        return np.full(n_rows, -1)
    if source is None:
        raise ValueError("pairs holds positions in source, but source is None.")
    values, n_source = np.asarray(pairs), source.own.shape[0]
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
