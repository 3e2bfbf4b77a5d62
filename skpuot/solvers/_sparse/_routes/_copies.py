"""Equal rows tie with each other, which no shortlist can hold: merge them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from skpuot._utils import FloatArray, IndexArray
from skpuot.solvers._sparse._problem import Optimum, Sources

# Merging starts where this share of the rows, or of the columns, are copies.
_MIN_COPIES = 0.3
# In roots of the number of rows.
_SAMPLE = 12


@dataclass(frozen=True)
class Copies:
    """The group of each row and column, numbered by their first members."""

    sources: Sources
    of_row: IndexArray
    of_column: IndexArray

    @classmethod
    def find(cls, sources: Sources) -> Self | None:
        """Return the groups, if there are enough copies to gain by them."""
        cost, rewards = sources.cost, sources.reward

        def equal_rows(index: IndexArray) -> IndexArray:
            equal = cost.equal_rows(sources.rows[index])
            return _renumber(rewards[index]) * (equal.max() + 1) + equal

        of_row = _group(len(rewards), equal_rows)
        of_column = _group(cost.n_columns, cost.equal_columns)
        if max(map(_share_of_copies, (of_row, of_column))) > _MIN_COPIES:
            return cls(sources, of_row, of_column)
        return None

    def merged(self) -> Sources:
        """Return the problem between the groups."""
        rows, columns = (
            np.unique(groups, return_index=True)[1]
            for groups in (self.of_row, self.of_column)
        )
        merged = self.sources.take(rows, _totals(self.of_row, self.sources.a))
        return merged.with_cost(self.sources.cost.restrict(columns))

    def solve(
        self, b: FloatArray, mass: float, solve: Callable[[FloatArray, float], Optimum]
    ) -> Optimum:
        """`solve` between the groups, and fill the members of each in turn."""
        sources, found = self.sources, solve(_totals(self.of_column, b), mass)
        edges, columns, masses = _share_out(
            found.columns, found.masses, self.of_column, b
        )
        parts, rows, masses = _share_out(
            found.rows[edges], masses, self.of_row, sources.a
        )
        costs, potentials = found.costs[edges[parts]], found.potentials[self.of_column]
        return Optimum(rows, columns[parts], masses, costs, potentials)


def _group(size: int, equal: Callable[[IndexArray], IndexArray]) -> IndexArray:
    """Return the groups that `equal` finds, unless a sample shows few copies."""
    n_drawn = min(size, int(_SAMPLE * np.sqrt(size)))
    sample = np.random.default_rng(0).choice(size, n_drawn, replace=False)
    # A sample has the fewest copies if they come in pairs: a share in proportion.
    if _share_of_copies(_renumber(equal(sample))) < _MIN_COPIES * n_drawn / size / 2:
        return np.arange(size)
    return _renumber(equal(np.arange(size)))


def _share_of_copies(groups: IndexArray) -> float:
    """Return the share of rows that are not the first of their group."""
    return 1 - np.count_nonzero(np.bincount(groups)) / len(groups)


def _totals(groups: IndexArray, weights: FloatArray) -> FloatArray:
    return np.bincount(groups, weights).astype(np.float64)


def _renumber(keys: FloatArray | IndexArray) -> IndexArray:
    _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
    return first.argsort().argsort()[groups]


def _share_out(
    ends: IndexArray, masses: FloatArray, groups: IndexArray, weights: FloatArray
) -> tuple[IndexArray, IndexArray, FloatArray]:
    """Cut edges that end at groups into pieces that end at their members.

    Return each piece's edge, member and mass.
    """
    # Integers, so that one running total serves all the groups without loss.
    weights = np.minimum(weights, 2 * masses.sum())
    step = 2.0 ** (np.ceil(np.log2(weights.sum())) - 61)
    members, edges = groups.argsort(kind="stable"), ends.argsort(kind="stable")
    member_stops = np.ceil(weights[members] / step).astype(np.int64).cumsum()
    group_stops = member_stops[np.bincount(groups).cumsum() - 1]
    group_starts = np.append(0, group_stops[:-1])

    ends, flows = ends[edges], (masses[edges] / step).astype(np.int64)
    starts = flows.cumsum() - flows
    starts += group_starts[ends] - starts[ends.searchsorted(ends)]
    starts, stops = (np.minimum(x, group_stops[ends]) for x in (starts, starts + flows))

    cuts = np.unique(np.concatenate([starts, stops, member_stops]))
    edge = starts.searchsorted(cuts[:-1], side="right") - 1
    sizes = np.diff(cuts) * step
    is_piece = (edge >= 0) & (cuts[:-1] < stops[edge]) & (sizes > 1e-14 * masses.sum())
    member = member_stops.searchsorted(cuts[:-1][is_piece], side="right")
    return edges[edge[is_piece]], members[member], sizes[is_piece]
