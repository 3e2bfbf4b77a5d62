"""Refuse a column that gives the label away.

Such a column marks much of P and no row of U, so the pool seems to hold no positives.
That is right only if the other columns, too, find nothing like P in it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.stats import hypergeom
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    Partitions,
    PUData,
    group_equal_rows,
    load_rows,
    row_blocks,
    row_bytes,
)
from skpuot.ranking._cross_fit import Effort
from skpuot.ranking._rows import draw_training_set
from skpuot.ranking._stack import fit_classifier

_N_SCREENED, _N_NAMED = 200, 10
# A pool that is worth a search hides this many positives, unless it is tiny. A mark is
# suspect if all of them would lack it, in any of the columns, with so small a chance.
_USUAL_HIDDEN, _P_VALUE = 30, 1e-4
# The share of P that must hold one value for that to be a mark, and no mere rounding.
_SHARED = 0.9
_MIN_LOOK_ALIKES = 3


@dataclass(frozen=True)
class _Marks:
    """A range for each probe. If it `is_usual`, the mark is to lie outside it."""

    probes: sparse.csc_array
    low: FloatArray
    high: FloatArray
    is_usual: BoolArray

    def __getitem__(self, kept: BoolArray) -> "_Marks":
        ranges = self.low[kept], self.high[kept], self.is_usual[kept]
        return _Marks(self.probes[:, kept], *ranges)

    def among(self, cells: FloatArray) -> BoolArray:
        return ((self.low <= cells) & (cells <= self.high)) != self.is_usual

    def find(self, X: Matrix, rows: IndexArray) -> BoolArray:
        blocks = row_blocks(len(rows), row_bytes(X))
        cells = (_cells(load_rows(X, rows[block]), self.probes) for block in blocks)
        return np.vstack([self.among(block) for block in cells])


def refuse_leaks(data: PUData) -> None:
    """Raise an error that names the columns whose values set P apart from all of U."""
    at_hand = data.held_part() if isinstance(data.X, Partitions) else data
    marks = _screen(at_hand)
    if not len(marks.low):
        return
    pool = np.flatnonzero(~data.is_labeled & (data.weights > 0))
    if isinstance(data.X, Partitions):
        is_marked = data.X.map(marks.find, pool, title="Checking")
    else:
        is_marked = marks.find(data.X, pool)
    marks = marks[~is_marked.any(axis=0)]
    leaks = np.unique(marks.probes.indices)
    # A column may well set real positives apart, but hardly by one exact value.
    is_exact = bool((marks.low == marks.high).any())
    if len(leaks) and _has_look_alikes(at_hand, leaks, even_by_chance=is_exact):
        raise ValueError(_describe(data, leaks))


def _probes(data: PUData) -> sparse.csc_array:
    """Return weights that pick each feature, and that mix those of each user's column.

    A note on each known positive marks all of P, though none of its words does.
    """
    features = np.arange(data.X.shape[1])
    probes = sparse.eye_array(len(features), format="csc")
    if data.source_names is None:
        return probes
    sources = np.unique(data.source_names, return_inverse=True)[1]
    mixes = sparse.csc_array((np.sqrt(2 + features), (features, sources)))
    return sparse.hstack([probes, mixes], format="csc")


def _screen(data: PUData) -> _Marks:
    """Return the marks that much of P has and a sample of U lacks."""
    positives, pool = (
        np.flatnonzero(side & (data.weights > 0))
        for side in (data.is_labeled, ~data.is_labeled)
    )
    if data.groups is not None:
        positives = positives[np.unique(data.groups[positives], return_index=True)[1]]
    of_p, of_u = (
        load_rows(data.X, rows[:: -(-len(rows) // _N_SCREENED)])
        for rows in (positives, pool)
    )
    # Copies of a positive add no evidence, unless U shows that rows repeat by chance.
    if len(group_equal_rows(of_u)[0]) > of_u.shape[0] / 2:
        of_p = of_p[group_equal_rows(of_p)[0]]
    probes = _probes(data)
    if sparse.issparse(of_p):  # Rare words can mark nothing, and are too many to test.
        filled = sum((x @ probes != 0).mean(axis=0) for x in (of_p, of_u))
        probes = probes[:, filled > 0.25]
    of_p, of_u = _cells(of_p, probes), _cells(of_u, probes)

    is_usual = (of_u == of_u[0]).all(axis=0)
    values = np.where(is_usual, of_u[0], np.sort(of_p, axis=0)[len(of_p) // 2])
    # In a table, P may come in another unit or from other years. The mark is then to
    # lie as far out as P's median. Unnamed columns, such as pixels, are spared.
    names = data.source_names or data.column_names
    may_be_apart = (
        isinstance(names[0], str)
        & ((of_p == values).mean(axis=0) <= _SHARED)
        & ~is_usual
    )
    is_below, is_above = may_be_apart & [values < of_u.min(0), values > of_u.max(0)]
    ends = np.where(is_below, -np.inf, values), np.where(is_above, np.inf, values)
    marks = _Marks(probes, *ends, is_usual)

    in_p, in_u = marks.among(of_p).sum(axis=0), marks.among(of_u).sum(axis=0)
    least = np.where(is_usual | is_below | is_above, 0, _SHARED * len(of_p))
    is_suspect = (in_u == 0) & (in_p > least)
    if is_suspect.any():
        n_hidden, n_marked = min(_USUAL_HIDDEN, len(pool) // 2), in_p[is_suspect]
        chances = hypergeom.pmf(0, len(of_p) + n_hidden, n_hidden, n_marked)
        is_suspect[is_suspect] = chances * data.X.shape[1] < _P_VALUE
    return marks[is_suspect]


def _cells(X: Matrix, probes: sparse.csc_array) -> FloatArray:
    """Return what the probes read, with a gap as a value like any other."""
    cells = X @ probes
    return np.fmin(cells.toarray() if sparse.issparse(cells) else cells, np.inf)


def _has_look_alikes(data: PUData, leaks: IndexArray, *, even_by_chance: bool) -> bool:
    """Say whether, without these columns, some rows of U outrank half of P.

    If the other columns tell nothing, half of U does so by chance.
    """
    others = np.delete(np.arange(data.X.shape[1]), leaks)
    if not len(others):
        return even_by_chance
    training = draw_training_set(replace(data, X=data.X[:, others]), seed=0)
    # Trees would find the fault again if it is noise that was added to all of P.
    linear = make_pipeline(
        SimpleImputer(keep_empty_features=True),
        "passthrough" if sparse.issparse(data.X) else StandardScaler(),
        RidgeClassifier(class_weight="balanced"),
    )
    scores = fit_classifier(training, linear, Effort(seed=0)).own_fold.round(6)
    sample = training.sample
    is_alike = scores >= np.median(scores[sample.in_p > 0])
    n_alike = sample.pool[is_alike].sum()
    is_telling = n_alike < sample.pool.sum() / 4
    return bool(n_alike >= _MIN_LOOK_ALIKES and (is_telling or even_by_chance))


def _describe(data: PUData, leaks: IndexArray) -> str:
    names = [data.column_names[column] for column in leaks[:_N_NAMED]]
    sources = data.source_names or data.column_names
    dropped = list(dict.fromkeys(sources[column] for column in leaks))
    if isinstance(dropped[0], str):
        line = f"X = X.drop(columns={dropped})"
    else:
        line = f"X = X[:, np.delete(np.arange(X.shape[1]), {dropped})]"
    return (
        f"The label shows in the columns {names}: known positives have values there "
        "that no unlabeled row has, although some look like them in all else. No "
        "hidden positive could be found. If they were entered because a row was "
        "labeled, or P has another unit or comes from another export, mend the column "
        f"or drop it with {line}."
    )
