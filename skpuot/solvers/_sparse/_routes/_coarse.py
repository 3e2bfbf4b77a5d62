"""Clouds in few dimensions, where much of the mass moves: solve from coarse to fine.

There, each potential depends on points far away, and a poor start takes long chains of
pivots to mend. So neighbours are merged in pairs, again and again (Mérigot, 2011).
Each optimum, shared out among the halves, is a feasible basis for the next problem.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from skpuot._utils import FloatArray, IndexArray
from skpuot.solvers._sparse._listed import ListedSolver
from skpuot.solvers._sparse._matrix import MatrixNetwork
from skpuot.solvers._sparse._network import Basis, Network
from skpuot.solvers._sparse._problem import Flows, Optimum, Sources, Weights
from skpuot.solvers._sparse._scan import Scanner

# Points are placed by their costs to a few of the other side, on some principal axes.
_N_LANDMARKS, _N_AXES = 24, 3
# The least that those axes must hold of the squared distances between neighbours.
_ON_AXES, _N_PROBES, _N_NEIGHBOURS = 0.65, 64, 5
# Points that differ by no more are tied, and merging them loses nothing.
_ROUNDING = 1e-24
_COARSEST_PAIRS = 2**15


class _Side(NamedTuple):
    """Points in an order in which each run of 2, 4, 8 ... is a compact group."""

    points: IndexArray
    places: FloatArray
    weights: Flows

    @classmethod
    def arranged(cls, places: FloatArray, weights: Flows) -> Self:
        """Sort all the points along their widest axis, then each half, and so on."""
        order = index = np.arange(len(places))
        for level in range((len(places) - 1).bit_length(), 1, -1):
            now, starts, groups = places[order], index[:: 2**level], index >> level
            widths = np.maximum.reduceat(now, starts) - np.minimum.reduceat(now, starts)
            order = order[np.lexsort((now[index, widths.argmax(1)[groups]], groups))]
        return cls(order, places[order], weights[order])

    def merged(self, level: int) -> Self:
        """Give each group's weight to the member that is nearest to its centre."""
        index, mass = np.arange(len(self.points)), self.weights[:, None] + 1.0
        starts, groups = index[:: 2**level], index >> level
        centres = np.add.reduceat(mass * self.places, starts)
        centres /= np.add.reduceat(mass, starts)
        offsets = np.square(self.places - centres[groups]).sum(axis=1)
        kept = np.lexsort((offsets, groups))[starts]
        weights = np.add.reduceat(self.weights, starts)
        return type(self)(self.points[kept], self.places[kept], weights)


def solve_coarse_to_fine(
    sources: Sources, b: FloatArray, mass: float
) -> Optimum | None:
    """Return the optimum, if the costs place the points in few dimensions."""
    n, m = len(sources.a), len(b)
    if (places := _place(sources)) is None:
        return None
    weights = Weights.from_floats(sources.a, b, mass)
    all_rows = _Side.arranged(places[0], weights.supplies)
    all_columns = _Side.arranged(places[1], weights.demands)
    sources = sources.with_cost(sources.cost.tuned(sources.rows))

    def pose(level: int) -> tuple[Sources, Weights]:
        rows, columns = all_rows.merged(level), all_columns.merged(level)
        totals = weights._replace(supplies=rows.weights, demands=columns.weights)
        merged = sources.take(rows.points, totals.as_floats()[0])
        return merged.with_cost(sources.cost.restrict(columns.points)), totals

    n_levels = max(math.ceil(math.log(n * m / _COARSEST_PAIRS, 4)), 0)
    coarse, totals = pose(n_levels)
    cost = coarse.cost.exact_block(coarse.rows)
    network: Network = MatrixNetwork(*totals.as_floats(), mass, cost, weights=totals)
    network.optimise()
    for level in reversed(range(n_levels)):
        fine, totals = pose(level)
        start = _refine(network, replace(fine, rows=coarse.rows), fine, totals)
        network, coarse = ListedSolver(fine).solve_from(totals, *start), fine

    found, order = network.optimum().renumbered(all_rows.points), all_columns.points
    return found._replace(
        columns=order[found.columns], potentials=found.potentials[order.argsort()]
    )


def _place(sources: Sources) -> list[FloatArray] | None:
    """Return a few coordinates for the rows and for the columns, if so few will do."""
    cost, rows = sources.cost, sources.rows
    columns = np.random.default_rng(0).permutation(cost.n_columns)[:_N_LANDMARKS]
    of_rows = Scanner(cost.restrict(columns)).matrix(rows)
    places = []
    for costs in of_rows, cost.exact_block(rows[:_N_LANDMARKS]).T:
        costs = costs / (np.abs(costs).max() or 1)
        # What a point adds to all its costs has no bearing on where it goes.
        costs -= costs.mean(axis=1, keepdims=True)
        costs -= costs.mean(axis=0)
        places.append(costs @ np.linalg.eigh(costs.T @ costs)[1][:, -_N_AXES:])
        if not _keeps_neighbours(places[-1], costs):
            return None
    return places


def _keeps_neighbours(places: FloatArray, whole: FloatArray) -> bool:
    """Say whether points that are placed side by side are truly so.

    A few axes can hold the spread between clusters, and none of that within them.
    """
    probes = np.arange(0, len(places), 1 + len(places) // _N_PROBES)
    near = KDTree(places).query(places[probes], min(_N_NEIGHBOURS, len(places)))[1]
    on_axes, total = (
        np.square(x[near.reshape(len(probes), -1)] - x[probes, None]).sum(axis=(1, 2))
        for x in (places, whole)
    )
    return bool(np.mean(on_axes + _ROUNDING > _ON_AXES * total) > 0.5)


def _refine(
    network: Network, between: Sources, fine: Sources, weights: Weights
) -> tuple[Basis, FloatArray]:
    """Split the columns of an optimum and then its rows; guess the new potentials.

    `between` has the cost from the coarse rows to the fine columns.
    """
    i, j, flows, _ = network.basis()
    j, i, flows = _split(
        j, i, flows, weights.demands, lambda j, i: _costs(between, i, j)
    )
    highest = network.potentials.max()
    row_duals = np.append(network.row_duals, -highest)
    potentials = np.full(len(weights.demands) + 1, highest if weights.spare else np.inf)
    np.minimum.at(potentials, j, _costs(between, i, j) - row_duals[i])
    potentials[np.isinf(potentials)] = highest
    i, j, flows = _split(i, j, flows, weights.supplies, lambda i, j: _costs(fine, i, j))
    return Basis(i, j, flows, _costs(fine, i, j)), potentials[:-1]


def _split(
    ends: IndexArray,
    others: IndexArray,
    flows: Flows,
    weights: Flows,
    costs: Callable[[IndexArray, IndexArray], FloatArray],
) -> tuple[IndexArray, IndexArray, Flows]:
    """Share the edges that end at each node k between its halves 2k and 2k + 1.

    The first fills up on the edges that suit it best. So at most one edge is cut in
    two, and a forest stays a forest. The dummy, which is numbered last, stays whole.
    """
    n_halves = len(weights)
    first = np.minimum(2 * ends, n_halves)
    second = np.where(first + 1 < n_halves, first + 1, first)
    order = np.lexsort((costs(first, others) - costs(second, others), first))
    first, second, others, flows = (x[order] for x in (first, second, others, flows))
    before = flows.cumsum() - flows
    before -= before[first.searchsorted(first)]
    taken = (np.append(weights, flows.sum())[first] - before).clip(0, flows)
    halves, flows = np.append(first, second), np.append(taken, flows - taken)
    return halves[flows > 0], np.tile(others, 2)[flows > 0], flows[flows > 0]


def _costs(sources: Sources, i: IndexArray, j: IndexArray) -> FloatArray:
    """Return the costs of some edges; those of a dummy are zero."""
    costs = np.zeros(len(i))
    (real,) = np.nonzero((i < len(sources.rows)) & (j < sources.cost.n_columns))
    real = real[i[real].argsort()]
    # Neighbouring rows have few columns between them.
    for part in np.array_split(real, 1 + len(real) // 512):
        rows, at_row = np.unique(i[part], return_inverse=True)
        columns, at_column = np.unique(j[part], return_inverse=True)
        if len(part):
            _, exact = sources.cost.restrict(columns).evaluate(sources.rows[rows])
            costs[part] = exact(at_row, at_column)
    return costs
