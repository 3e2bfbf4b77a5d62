"""Choose the route to a problem's optimum."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from skpuot._utils import FloatArray, IndexArray
from skpuot.solvers._sparse._listed import ListedSolver
from skpuot.solvers._sparse._matrix import MatrixSolver
from skpuot.solvers._sparse._problem import Optimum, Sources
from skpuot.solvers._sparse._rounding import assign_roles, is_whole, round_in_place
from skpuot.solvers._sparse._routes._coarse import solve_coarse_to_fine
from skpuot.solvers._sparse._routes._copies import Copies
from skpuot.solvers._sparse._routes._line import solve_on_line
from skpuot.solvers._sparse._routes._smoothed import solve_from_smoothed
from skpuot.solvers._sparse._routes._transposed import solve_transposed

# Up to this size, the whole matrix is quicker than shortlists and shortcuts.
_MAX_MATRIX_PAIRS, _MAX_MATRIX_POINTS = 2**19, 2000
# Clouds are of like size up to these ratios; the second holds if this share moves.
_MAX_SIDE_RATIO, _MAX_SIDE_RATIO_IF_MOST, _MOST = 3, 8, 0.7
_Route = Callable[[Sources, FloatArray, float], Optimum | None]


def is_large(n_rows: int, n_columns: int) -> bool:
    """Say whether a problem is too large to be solved on its whole matrix."""
    n_pairs, n_points = n_rows * n_columns, n_rows + n_columns
    return n_pairs > _MAX_MATRIX_PAIRS or n_points > _MAX_MATRIX_POINTS


class Router:
    """Solves by a shortcut where there is one, and by `ListedSolver` otherwise.

    Which of several optimal plans is found depends on the route.
    """

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._is_large = is_large(len(sources.a), sources.cost.n_columns)

    def solve(self, b: FloatArray, mass: float) -> Optimum:
        """Move `mass` to columns of capacity `b`."""
        self._b, self._mass = b, mass
        found = self._take_shortcut(b, mass) if self._is_large else None
        self._took_shortcut = found is not None
        if found is None:
            order, solver = self._general
            found = solver.solve(b, mass).renumbered(order)
        self._optimum = found
        return found

    def round(self) -> Optimum:
        """Return the cheapest plan found that moves whole rows only."""
        a = self._sources.a
        moved = self._optimum.moved(len(a))
        if is_whole(moved, a):
            return self._optimum
        roles = assign_roles(moved, a, self._mass)
        if not self._took_shortcut:
            order, solver = self._general
            return round_in_place(solver, roles[order]).renumbered(order)
        rows = np.flatnonzero(roles >= 0)
        rest = self._mass - a[roles > 0].sum()
        weights = np.where(roles > 0, a, np.minimum(a, rest))[rows]
        chosen = Router(self._sources.take(rows, weights))
        return chosen.solve(self._b, self._mass).renumbered(rows)

    def _take_shortcut(self, b: FloatArray, mass: float) -> Optimum | None:
        if self._copies is not None:
            copies, between_groups = self._copies
            return copies.solve(b, mass, between_groups.solve)
        if (optimum := solve_on_line(self._sources, b, mass)) is not None:
            return optimum
        for route in self._routes_between_clouds(b, mass):
            if (optimum := route(self._sources, b, mass)) is not None:
                return optimum
        if len(b) > 2 * len(self._sources.a):
            return solve_transposed(self._sources, b, mass)
        return None

    def _routes_between_clouds(self, b: FloatArray, mass: float) -> list[_Route]:
        """Return the routes to try where samples of the rows would start badly."""
        a = self._sources.a
        moves_most = mass > _MOST * min(a.sum(), b.sum())
        ratio = _MAX_SIDE_RATIO_IF_MOST if moves_most else _MAX_SIDE_RATIO
        if not (self._sources.is_one_off and 1 / ratio <= len(a) / len(b) <= ratio):
            return []
        if moves_most:
            return [solve_coarse_to_fine, solve_from_smoothed]
        return [solve_from_smoothed, solve_coarse_to_fine]

    @cached_property
    def _copies(self) -> tuple[Copies, "Router"] | None:
        copies = Copies.find(self._sources)
        return None if copies is None else (copies, Router(copies.merged()))

    @cached_property
    def _general(self) -> tuple[IndexArray, ListedSolver | MatrixSolver]:
        """A solver, and the order in which it has the rows."""
        sources = self._sources
        if not self._is_large:
            return np.arange(len(sources.a)), MatrixSolver(sources)
        order = sources.stratified_order()
        sources = sources.take(order, sources.a[order])
        return order, ListedSolver(sources.with_cost(sources.cost.tuned(sources.rows)))
