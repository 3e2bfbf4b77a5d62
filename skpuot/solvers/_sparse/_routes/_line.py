"""Points on a line, where most pairs of edges tie and the simplex crawls.

The cost is the sum over the gaps between neighbours of the gap's length times the mass
that crosses it. The least cost up to a gap is a convex, piecewise linear function of
that mass, so one sweep that keeps its slopes in two heaps finds the optimum.
"""

import heapq
from typing import NamedTuple

import numpy as np

from skpuot._utils import BoolArray, FloatArray, IndexArray, compiled
from skpuot.solvers._sparse._problem import Flows, Optimum, Sources, Weights

_MAX_PRICES = 100
_TOLERANCE = 1e-12


class _Line(NamedTuple):
    """Points from left to right; each offers mass at a price, and needs some."""

    gaps: FloatArray
    offers: Flows
    needs: Flows
    prices: FloatArray
    is_column: BoolArray

    def crossing(self, taken: Flows) -> Flows:
        return (taken - self.needs).cumsum()[:-1]

    def cost(self, taken: Flows) -> float:
        return float(self.gaps @ np.abs(self.crossing(taken)) + self.prices @ taken)


def solve_on_line(sources: Sources, b: FloatArray, mass: float) -> Optimum | None:
    """Return the optimum, if the points lie on a line and the duals prove it."""
    if (positions := sources.cost.positions(sources.rows)) is None:
        return None
    n, weights = len(sources.a), Weights.from_floats(sources.a, b, mass)
    order = positions.argsort(kind="stable")
    # A column may stay empty: it then takes the dummy row's mass, on the spot.
    line = _Line(
        np.diff(positions[order]),
        np.append(weights.supplies, weights.demands * (weights.spare > 0))[order],
        np.append(0 * weights.supplies, weights.demands)[order],
        np.append(-sources.reward, 0 * b)[order],
        order >= n,
    )
    taken = _take_spare(line, weights.spare) if weights.spare else _take(line, 0.0)
    if (levels := _prove(line, taken)) is None:
        return None

    of_row, of_column = ~line.is_column, line.is_column
    i, j, flows = _couple(taken[of_row], (line.needs - taken)[of_column])
    kept = flows > weights.negligible
    rows, columns = order[of_row][i[kept]], order[of_column][j[kept]]
    costs = np.abs(positions[rows] - positions[columns])
    level_of = np.empty(len(order))
    level_of[order] = levels
    masses = flows[kept] * np.float64(weights.step)
    return Optimum(rows, columns - n, masses, costs, level_of[n:])


def _take(line: _Line, price: float) -> Flows:
    """Return how much of each offer is taken, with the dummy's at `price`."""
    prices = np.where(line.is_column, price, line.prices)
    return _sweep(line.gaps, line.offers, line.needs, prices)


def _take_spare(line: _Line, spare: int) -> Flows:
    """Find the price at which `spare` is taken of the dummy, by cutting planes."""
    limit = 2 * (line.gaps.sum() + np.abs(line.prices).max()) + 1
    more, less = _take(line, -limit), _take(line, limit)
    for _ in range(_MAX_PRICES):
        most, least = (int(taken[line.is_column].sum()) for taken in (more, less))
        taken = _take(line, (line.cost(less) - line.cost(more)) / (most - least))
        used = int(taken[line.is_column].sum())
        if not least < used < most:
            break
        more, less = (taken, less) if used > spare else (more, taken)

    # Both ends are optimal at that price, and so is the mix that takes just enough.
    taken = less.copy()
    for side, sign in (line.is_column, 1), (~line.is_column, -1):
        change = (more - less)[side]
        part = np.round(change * ((spare - least) / (most - least))).astype(np.int64)
        part[np.abs(change).argmax()] += sign * (spare - least) - part.sum()
        taken[side] += part
    return taken


def _prove(line: _Line, taken: Flows) -> FloatArray | None:
    """Return the lowest potentials along the line, unless they fail to be a proof."""
    crossing, is_column = line.crossing(taken), line.is_column
    levels = np.where((taken > 0) & ~is_column, line.prices, -np.inf)
    _raise_levels(levels, line.gaps, crossing)
    highest = levels[is_column].max()
    levels[(taken > 0) & is_column] = highest
    _raise_levels(levels, line.gaps, crossing)

    has_rest = taken < line.offers
    excess = (levels - np.where(is_column, highest, line.prices))[has_rest]
    is_feasible = taken.min() >= 0 and np.all(taken <= line.offers)
    tolerance = _TOLERANCE * np.abs(levels[is_column]).max()
    return levels if is_feasible and np.all(excess <= tolerance) else None


def _couple(given: Flows, received: Flows) -> tuple[IndexArray, IndexArray, Flows]:
    """Match two lists of equal total in their order."""
    stops = given.cumsum(), received.cumsum()
    cuts = np.unique(np.concatenate([[0], *stops]))
    return (
        stops[0].searchsorted(cuts[1:]),
        stops[1].searchsorted(cuts[1:]),
        np.diff(cuts),
    )


@compiled
def _sweep(gaps: FloatArray, offers: Flows, needs: Flows, prices: FloatArray) -> Flows:
    """Return how much of each offer an optimum takes.

    A piece of an offer is in `used` if it serves a need so far, and else in `free`.
    Passing a gap makes the former cheaper to keep, and the latter dearer to fetch.
    """
    used, free = [(0.0, 0, 0)][:0], [(0.0, 0, 0)][:0]
    position, unmet = 0.0, 0
    for point in range(len(offers)):
        price, rest = prices[point], max(offers[point] - unmet, 0)
        unmet -= offers[point] - rest
        while rest and used and -used[0][0] - position > price:
            key, owner, size = heapq.heappop(used)
            part = min(size, rest)
            rest -= part
            heapq.heappush(free, (-key - 2 * position, owner, part))
            if size > part:
                heapq.heappush(used, (key, owner, size - part))
        if rest < offers[point]:
            heapq.heappush(used, (-price - position, point, offers[point] - rest))
        if rest:
            heapq.heappush(free, (price - position, point, rest))

        unmet += needs[point]
        while unmet and free:
            key, owner, size = heapq.heappop(free)
            part = min(size, unmet)
            unmet -= part
            heapq.heappush(used, (-key - 2 * position, owner, part))
            if size > part:
                heapq.heappush(free, (key, owner, size - part))
        if point < len(gaps):
            position += gaps[point]
    taken = np.zeros(len(offers), np.int64)
    for _, owner, size in used:
        taken[owner] += size
    return taken


@compiled
def _raise_levels(levels: FloatArray, gaps: FloatArray, crossing: Flows) -> None:
    """Potentials rise by a gap's length along the flow, and fall by no more."""
    for gap in range(len(gaps)):
        step = gaps[gap] if crossing[gap] > 0 else -gaps[gap]
        levels[gap + 1] = max(levels[gap + 1], levels[gap] + step)
    for gap in range(len(gaps) - 1, -1, -1):
        step = gaps[gap] if crossing[gap] < 0 else -gaps[gap]
        levels[gap] = max(levels[gap], levels[gap + 1] + step)
