"""Distances within one feature space, and the sample of it that the search works on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import euclidean_distances, pairwise_distances
from sklearn.utils import check_array

from skpuot._utils import FloatArray, IndexArray, Matrix, row_blocks, row_bytes

# A row this many times further out than the positives can be is beyond any match.
_FAR = 10
# Distances are rounded to this many digits of their typical size, so that ties stay
# ties whatever the data's unit, offset and format.
_DIGITS = 6
_N_STRATA = 32


@dataclass(frozen=True)
class Space:
    """Rows under a metric. If that is "precomputed", `X` holds their distances."""

    X: Matrix
    metric: Any
    params: dict[str, Any]

    def __post_init__(self) -> None:
        if self.metric != "precomputed":
            return
        if sparse.issparse(self.X):
            raise TypeError(
                "With metric='precomputed', the distances must be dense: the gaps of a "
                "sparse matrix would count as distances of zero."
            )
        if self.X.min() < 0:
            raise ValueError(
                "Negative values in data: precomputed distances cannot be."
            )

    def keep(self, rows: IndexArray) -> Matrix:
        """Return what `to_kept` needs to know about some rows."""
        return rows if self.metric == "precomputed" else self.X[rows].astype(np.float64)

    def to_kept(self, rows: IndexArray | slice, kept: Matrix) -> FloatArray:
        """Return the distances from some rows to kept ones, of this X or another."""
        if self.metric == "precomputed":
            return np.asarray(self.X[rows][:, kept], dtype=np.float64)
        block = self.X[rows].astype(np.float64)
        if sparse.issparse(kept):
            block = sparse.csr_array(block)
        elif sparse.issparse(block):
            block = block.toarray()
        with np.errstate(over="ignore", invalid="ignore"):
            if self.metric in ("euclidean", "l2", "sqeuclidean") and not self.params:
                is_squared = self.metric == "sqeuclidean"
                block, kept = _centre(block, kept)
                distances = euclidean_distances(block, kept, squared=is_squared)
            else:
                distances = pairwise_distances(block, kept, self.metric, **self.params)
        if not (distances < 1e150).all():
            raise ValueError(
                f"metric={self.metric!r} gives distances that are NaN, or too large to "
                "square. Rescale the data, or remove the rows on which it is undefined."
            )
        return distances

    def between(self, rows: IndexArray, columns: IndexArray) -> FloatArray:
        """Return the distances between two lists of rows."""
        if self.metric == "precomputed":
            return np.asarray(self.X[np.ix_(rows, columns)], dtype=np.float64)
        return self.to_kept(rows, self.keep(columns))

    def within(self, rows: IndexArray) -> FloatArray:
        """Return the symmetric distances among some rows."""
        distances = self.between(rows, rows)
        distances = (distances + distances.T) / 2
        distances[rows[:, None] == rows] = 0
        return distances


def _centre(block: Matrix, kept: Matrix) -> tuple[Matrix, Matrix]:
    """Move both near zero, since distances from products lose all precision far off."""
    few = kept[:: 1 + kept.shape[0] // 64]
    if not sparse.issparse(kept):
        centre = np.median(few, axis=0)
        return block - centre, kept - centre
    # Only a column that is mostly filled has a median, so the rows stay sparse.
    columns, counts = np.unique(few.indices, return_counts=True)
    columns = columns[2 * counts > few.shape[0]]
    medians = np.median(few[:, columns].toarray(), axis=0)
    centre = sparse.csr_array((medians, columns, [0, len(columns)]), (1, few.shape[1]))
    block, kept = (
        sparse.csr_array(rows) - centre[np.zeros(rows.shape[0], dtype=np.intp)]
        for rows in (block, kept)
    )
    return block, kept


def check_positives(positives: Any, metric: object) -> Matrix:
    """Validate P given in a space of its own."""
    try:
        P = check_array(positives, accept_sparse="csr", input_name="positives")
    except (ValueError, TypeError) as error:
        message = f"positives must be a table of finite numbers. {error}"
        raise ValueError(message) from error
    if metric == "precomputed" and P.shape[0] != P.shape[1]:
        raise ValueError(
            "With metric='precomputed', positives must be the square matrix of "
            f"their distances; got shape {P.shape}."
        )
    return P


def check_same_features(positives: Any, space: Space, names: Any) -> None:
    """Refuse positives that cannot be compared with the rows of `space`."""
    columns = getattr(positives, "columns", None)
    is_renamed = names is not None and columns is not None and [*columns] != [*names]
    is_resized = np.shape(positives)[1] != space.X.shape[1]
    if space.metric == "precomputed" or is_resized or is_renamed:
        raise ValueError(
            "fuse and init='partial_w' compare rows of X with rows of positives, so "
            "both need the same features in the same order. Or stack them in X."
        )


@dataclass(frozen=True)
class Group:
    """The `rows` of a space that make up P or U, their `counts`, and a sample of them.

    `sample` holds positions in `rows`, in a random order and of equal weight: a row
    that counts twice is listed twice. `distances` are the sample's, in `unit`s, cut off
    at `cap`. `n_drawn` includes the rows that were left out as too far.
    """

    space: Space
    rows: IndexArray
    counts: FloatArray
    sample: IndexArray
    distances: FloatArray
    unit: float
    cap: float
    n_drawn: int

    @property
    def is_complete(self) -> bool:
        """Whether each row with a weight was drawn, and once."""
        is_unweighted = np.isin(self.counts, (0, 1)).all()
        return bool(is_unweighted and self.n_drawn == self.counts.sum())

    def shares(self, selection: FloatArray) -> FloatArray:
        """Return the share of each row's copies in the sample that are selected."""
        copies = np.bincount(self.sample, minlength=len(self.rows))
        return np.bincount(self.sample, selection, len(self.rows)) / np.maximum(
            copies, 1
        )

    def to_sample(self, rows: IndexArray, part: IndexArray | slice) -> FloatArray:
        """Extend `distances` from some rows of the group to a part of the sample."""
        distances = self.space.between(self.rows[rows], self.rows[self.sample[part]])
        return np.minimum(distances, self.cap) / self.unit


def draw_group(
    space: Space,
    rows: IndexArray,
    counts: FloatArray,
    share: float,
    max_samples: int,
    rng: np.random.RandomState,
) -> Group:
    """Sample weighted rows, of which at least `share` are positives."""
    # Separate streams, so that one step's number of rows does not change the next.
    drawing, tying, ordering = np.random.default_rng(rng.randint(2**31 - 1)).spawn(3)
    drawn = resample(counts, max_samples, drawing, lambda at: _strata(space, rows[at]))
    distances = space.within(rows[drawn])

    radii = np.quantile(distances, 0.5, axis=1, method="higher")
    radius = np.quantile(radii, 1 - min(share, 0.2) / 2, method="lower")
    reach = _FAR * (radius or _median_above(distances, 0))
    near = np.flatnonzero(radii <= reach)
    if len(near) < round(share * len(drawn)):
        near = np.arange(len(drawn))
    distances = np.minimum(distances[np.ix_(near, near)], 2 * reach)
    unit = _median_above(distances, 10**-_DIGITS * distances.max())
    steps = np.rint(distances * (10**_DIGITS / unit))

    # An order that owes nothing to the order of X, unless rows are alike.
    canonical = np.lexsort((tying.random(len(near)), steps.sum(axis=1)))
    order = canonical[ordering.permutation(len(near))]
    distances = steps[np.ix_(order, order)] / 10**_DIGITS
    sample = drawn[near][order]
    return Group(space, rows, counts, sample, distances, unit, 2 * reach, len(drawn))


def in_unit(distances: FloatArray, unit: float) -> FloatArray:
    """Express distances in a sample's unit, rounded as its own are."""
    return np.round(distances / unit, _DIGITS)


def _median_above(distances: FloatArray, floor: float) -> float:
    apart = distances[distances > floor]
    return float(np.median(apart)) if len(apart) else 1.0


def resample(
    counts: FloatArray,
    max_samples: int,
    rng: np.random.Generator,
    stratify: Callable[[IndexArray], IndexArray] | None = None,
) -> IndexArray:
    """Repeat rows by their counts, or in proportion if that cannot be exact."""
    total = counts.sum()
    if total <= max_samples and np.array_equal(counts, counts.round()):
        return np.repeat(np.arange(len(counts)), counts.astype(np.intp))
    size = min(max_samples, max(1, round(total)))
    order = rng.permutation(np.flatnonzero(counts))
    if stratify is not None:
        order = order[np.argsort(stratify(order), kind="stable")]
    marks = (np.arange(size) + 0.5) * (total / size)
    return order[np.searchsorted(counts[order].cumsum(), marks)]


def _strata(space: Space, shuffled: IndexArray) -> IndexArray:
    """Assign rows to their nearest among the first few.

    A sample that gives each its due holds very nearly the prior's share of positives.
    """
    pivots = space.keep(shuffled[:_N_STRATA])
    blocks = row_blocks(len(shuffled), 8 * _N_STRATA + 2 * row_bytes(space.X))
    nearest = [
        space.to_kept(shuffled[block], pivots).argmin(axis=1) for block in blocks
    ]
    return np.concatenate(nearest)
