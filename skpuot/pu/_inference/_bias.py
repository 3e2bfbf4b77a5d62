"""Find where P cannot be a random sample of the positives in U.

If it is one, a region that holds some share of P holds about that share of the hidden
positives too, so at least that many rows of U. Far fewer contradict it. The regions
tried are the intervals between P's deciles in each column, and the top of the ranking.
"""

import warnings
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse
from scipy.stats import hypergeom
from sklearn.utils.sparsefuncs import mean_variance_axis

from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    Partitions,
    PUData,
    load_rows,
)
from skpuot.pu._inference._evidence import Evidence
from skpuot.pu._warnings import BiasedPositivesWarning

_N_TESTED, _N_NAMED = 16, 5
_N_COMPARED, _N_SCREENED, _N_COUNTED = 200, 1_000, 200_000
_LOW, _HIGH = np.array(list(combinations_with_replacement(range(11), 2))).T
_MIN_SHARE, _P_VALUE = 0.2, 1e-5
# How many times too few rows of U it takes: a given prior may be a rough guess, and an
# estimated one is pulled down by the very fault that is sought.
_GIVEN_DEFICIT, _ESTIMATED_DEFICIT = 4, 20
# A pool that is worth a search is taken to hide this many positives.
_USUAL_HIDDEN = 30


def warn_if_biased(
    data: PUData,
    positives: IndexArray,
    evidence: Evidence,
    prior: float,
    *,
    is_given: bool,
    trust_ranks: bool = True,
) -> None:
    """Warn and name the columns at fault; `positives` are independent rows of P."""
    n_pool = np.count_nonzero(~data.is_labeled & (data.weights > 0))
    if isinstance(data.X, Partitions):
        positives, data = data.X.held_rows.searchsorted(positives), data.held_part()
    pool = np.flatnonzero(~data.is_labeled & (data.weights > 0))
    columns = _most_different(data.X, positives, pool)
    deficit, priors = _GIVEN_DEFICIT, np.full(2, prior)
    if not is_given:
        deficit = _ESTIMATED_DEFICIT
        # Unless a region holds nearly all of P, the ranks of the rest set a limit.
        is_above = evidence.labeled.cumsum() > 0.05 * evidence.labeled.sum()
        limit = evidence.unlabeled[is_above].sum() / evidence.unlabeled.sum()
        usual = min(_USUAL_HIDDEN / n_pool, 0.5)
        priors = np.maximum(prior, [min(usual, limit), usual])

    suspects = columns
    for size in _N_SCREENED, _N_COUNTED:
        rows = _spaced(pool, size)
        in_p, in_u = _count_intervals(data, positives, rows, suspects)
        hidden = len(rows) * priors[(in_p >= 0.9 * len(positives)).astype(int)]
        counts = in_p, len(positives), in_u, hidden
        is_short = _is_short(*counts, deficit, is_screen=size == _N_SCREENED)
        suspects = suspects[is_short.any(axis=1)]
        if not len(suspects):
            break

    if len(suspects):
        finding = (
            f"much of P has values of {_names(data, suspects)} that U all but lacks"
        )
    elif trust_ranks and _ranks_are_short(evidence, priors[1], deficit):
        wanted = f" for prior={prior:.2g}" if is_given else ""
        finding = (
            f"too few rows of U resemble it{wanted}. It differs most in "
            f"{_names(data, columns[:3])}"
        )
    else:
        return
    warnings.warn(
        f"P cannot be a random sample of the positives in U: {finding}. A column may "
        "leak the label, or have another unit or spelling in P. P may also come from "
        "another source or time, or U may hide far fewer positives than expected. Mend "
        "or drop such a column, or check some rows of U (see Review); counts and "
        "probabilities that rest on P alone are unsafe.",
        BiasedPositivesWarning,
        stacklevel=4,
    )


def _most_different(X: Matrix, positives: IndexArray, pool: IndexArray) -> IndexArray:
    """Return the columns in which P's mean or spread is furthest from U's."""
    (mean_p, spread_p), (mean_u, spread_u) = (
        _moments(load_rows(X, _spaced(rows, _N_COMPARED))) for rows in (positives, pool)
    )
    gap = np.abs(mean_p - mean_u)
    # Spread counts for little, since any rare word has none in P.
    size = 2 * np.maximum(spread_p, spread_u)
    score = (gap + np.abs(spread_p - spread_u) / 8) / np.where(
        gap + size, gap + size, 1
    )
    return np.argsort(-score, kind="stable")[:_N_TESTED]


def _moments(block: Matrix) -> tuple[FloatArray, FloatArray]:
    if sparse.issparse(block):
        means, variances = mean_variance_axis(block, axis=0)
        return means, np.sqrt(variances)
    block = np.nan_to_num(block).clip(-1e100, 1e100)
    return block.mean(axis=0), block.std(axis=0)


def _count_intervals(
    data: PUData, positives: IndexArray, pool: IndexArray, columns: IndexArray
) -> tuple[FloatArray, FloatArray]:
    """Count the rows of P and of U between any two of P's deciles, in each column."""
    X, rows = data.X, np.append(positives, pool)
    values = (
        X[rows][:, columns].toarray()
        if sparse.issparse(X)
        else X[np.ix_(rows, columns)]
    )
    # A gap counts as a value above all others.
    of_p, of_u = np.hsplit(np.fmin(values.T, np.inf, order="C"), [len(positives)])
    places = np.linspace(0, len(positives) - 1, 11).round().astype(np.intp)
    deciles = np.sort(of_p).T[places, :, None]
    weights = data.weights[pool] / data.weights[pool].mean()
    in_p, in_u = (
        _weight_before(x > deciles, w)[:, _HIGH]
        - _weight_before(x >= deciles, w)[:, _LOW]
        for x, w in ((of_p, None), (of_u, weights))
    )
    return in_p, in_u


def _weight_before(is_past: BoolArray, weights: FloatArray | None) -> FloatArray:
    """For each column and decile, sum up the rows that are not past it."""
    n_passed = is_past.sum(axis=0, dtype=np.uint8)
    return np.cumsum(
        [np.bincount(x, weights, len(is_past) + 1) for x in n_passed], axis=1
    )


def _ranks_are_short(evidence: Evidence, prior: float, deficit: float) -> bool:
    in_p, in_u = evidence.labeled[::-1].cumsum(), evidence.unlabeled[::-1].cumsum()
    hidden = np.full(len(in_u), prior * in_u[-1])
    return bool(_is_short(in_p, in_p[-1], in_u, hidden, deficit).any())


def _is_short(
    in_p: FloatArray,
    n_p: float,
    in_u: FloatArray,
    hidden: FloatArray,
    deficit: float,
    *,
    is_screen: bool = False,
) -> BoolArray:
    """Say which regions hold too few rows of U, or may do so in a larger sample."""
    fewest = in_u - 2 * is_screen * np.sqrt(in_u)
    is_short = (in_p >= _MIN_SHARE * n_p) & (deficit * fewest <= in_p / n_p * hidden)
    if is_screen or not is_short.any():
        return is_short
    # Fisher's exact test, without the positive that marks the region's start.
    of_p, of_u, k = (np.round(x[is_short]) for x in (in_p - 1, in_u, hidden))
    n_p = round(n_p)
    is_short[is_short] = hypergeom.cdf(of_u, n_p + k, of_p + of_u, k) < _P_VALUE
    return is_short


def _spaced(rows: IndexArray, limit: int) -> IndexArray:
    return rows[:: -(-len(rows) // limit)]


def _names(data: PUData, columns: IndexArray) -> str:
    names = [data.column_names[int(column)] for column in columns[:_N_NAMED]]
    listed = ", ".join(repr(x) if isinstance(x, str) else f"column {x}" for x in names)
    return listed + " and more" * (len(columns) > _N_NAMED)
