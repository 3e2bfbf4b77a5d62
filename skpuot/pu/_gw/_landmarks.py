"""The sample of P or U that the search works on."""

from dataclasses import dataclass

import numpy as np

from skpuot._utils import FloatArray, IndexArray, row_blocks, row_bytes
from skpuot.pu._gw._space import MetricSpace

# A row this many times further out than the positives can be is beyond any match.
_FAR = 10
# Distances are rounded to this many digits of their typical size, so that ties stay
# ties whatever the data's unit, offset and format.
DIGITS = 6
_N_STRATA = 32


@dataclass(frozen=True)
class Landmarks:
    """The `rows` of a space that make up P or U, their `counts`, and a sample of them.

    `sample` holds positions in `rows`, in a random order and of equal weight: a row
    that counts twice is listed twice. `distances` are the sample's, in `unit`s, cut off
    at `cap`. `n_drawn` includes the rows that were left out as too far.
    """

    space: MetricSpace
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
        return np.bincount(self.sample, selection, len(self.rows)) / copies.clip(1)

    def to_sample(self, rows: IndexArray, part: IndexArray | slice) -> FloatArray:
        """Extend `distances` from some rows of the group to a part of the sample."""
        distances = self.space.between(self.rows[rows], self.rows[self.sample[part]])
        return np.minimum(distances, self.cap) / self.unit


def draw_landmarks(
    space: MetricSpace,
    rows: IndexArray,
    counts: FloatArray,
    share: float,
    max_samples: int,
    seed: int,
) -> Landmarks:
    """Sample weighted rows, of which at least `share` are positives."""
    # Separate streams, so that one step's number of rows does not change the next.
    drawing, tying, ordering = np.random.default_rng(seed).spawn(3)
    drawn = resample(counts, max_samples, drawing, space, rows)
    distances = space.within(rows[drawn])

    radii = np.quantile(distances, 0.5, axis=1, method="higher")
    radius = np.quantile(radii, 1 - min(share, 0.2) / 2, method="lower")
    reach = _FAR * (radius or _median_above(distances, 0))
    near = np.flatnonzero(radii <= reach)
    if len(near) < round(share * len(drawn)):
        near = np.arange(len(drawn))
    distances = np.minimum(distances[np.ix_(near, near)], 2 * reach)
    unit = _median_above(distances, 10**-DIGITS * distances.max())
    steps = np.rint(distances * (10**DIGITS / unit))

    # An order that owes nothing to the order of X, unless rows are alike.
    canonical = np.lexsort((tying.random(len(near)), steps.sum(axis=1)))
    order = canonical[ordering.permutation(len(near))]
    distances = steps[np.ix_(order, order)] / 10**DIGITS
    sample, cap = drawn[near][order], 2 * reach
    return Landmarks(space, rows, counts, sample, distances, unit, cap, len(drawn))


def _median_above(distances: FloatArray, floor: float) -> float:
    apart = distances[distances > floor]
    return float(np.median(apart)) if len(apart) else 1.0


def resample(
    counts: FloatArray,
    max_samples: int,
    rng: np.random.Generator,
    space: MetricSpace | None = None,
    rows: IndexArray | None = None,
) -> IndexArray:
    """Repeat rows by their counts, or draw them in proportion, evenly over `space`."""
    total = counts.sum()
    if total <= max_samples and np.array_equal(counts, counts.round()):
        return np.repeat(np.arange(len(counts)), counts.astype(np.intp))
    size = min(max_samples, max(1, round(total)))
    order = rng.permutation(np.flatnonzero(counts))
    if space is not None and rows is not None:
        order = order[np.argsort(_strata(space, rows[order]), kind="stable")]
    marks = (np.arange(size) + 0.5) * (total / size)
    return order[np.searchsorted(counts[order].cumsum(), marks)]


def _strata(space: MetricSpace, shuffled: IndexArray) -> IndexArray:
    """Assign rows to their nearest among the first few.

    A sample that gives each its due holds very nearly the prior's share of positives.
    """
    pivots = space.keep(shuffled[:_N_STRATA])
    blocks = row_blocks(len(shuffled), 8 * _N_STRATA + 2 * row_bytes(space.X))
    distances = (space.to_kept(shuffled[block], pivots) for block in blocks)
    return np.concatenate([block.argmin(axis=1) for block in distances])
