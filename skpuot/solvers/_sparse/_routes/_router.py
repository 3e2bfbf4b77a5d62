"""Choose the route to a problem's optimum."""

from functools import cached_property

from skpuot._utils import FloatArray
from skpuot.solvers._sparse._listed import ListedSolver
from skpuot.solvers._sparse._problem import Optimum, Sources
from skpuot.solvers._sparse._rounding import is_whole, rank_rows, round_in_place
from skpuot.solvers._sparse._routes._copies import Copies
from skpuot.solvers._sparse._routes._line import solve_on_line
from skpuot.solvers._sparse._routes._transposed import solve_transposed

# A smaller problem is soon over, and only the general solver rounds with exchanges.
_MIN_PAIRS = 1_000_000


class Router:
    """Solves by a shortcut where there is one, and by `ListedSolver` otherwise.

    Which of several optimal plans is found depends on the route.
    """

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._is_large = len(sources.a) * sources.cost.n_columns > _MIN_PAIRS

    def solve(self, b: FloatArray, mass: float) -> Optimum:
        """Move `mass` to columns of capacity `b`."""
        self._b, self._mass = b, mass
        found = self._take_shortcut(b, mass) if self._is_large else None
        self._took_shortcut = found is not None
        self._optimum = self._general.solve(b, mass) if found is None else found
        return self._optimum

    def round(self) -> Optimum:
        """Return the cheapest plan found that moves whole rows only."""
        a = self._sources.a
        moved = self._optimum.moved(len(a))
        if is_whole(moved, a):
            return self._optimum
        if not self._took_shortcut:
            return round_in_place(self._general, moved)
        ranking, last = rank_rows(moved, a, self._mass)
        rows = ranking[: last + 1]
        weights = a[rows]
        weights[-1] = min(weights[-1], self._mass - weights[:-1].sum())
        order = rows.argsort()
        chosen = self._sources.take(rows[order], weights[order])
        optimum = Router(chosen).solve(self._b, self._mass)
        return optimum._replace(rows=rows[order][optimum.rows])

    def _take_shortcut(self, b: FloatArray, mass: float) -> Optimum | None:
        if self._copies is not None:
            copies, between_groups = self._copies
            return copies.solve(b, mass, between_groups.solve)
        if (optimum := solve_on_line(self._sources, b, mass)) is not None:
            return optimum
        if len(b) > 2 * len(self._sources.a):
            return solve_transposed(self._sources, b, mass)
        return None

    @cached_property
    def _copies(self) -> tuple[Copies, "Router"] | None:
        copies = Copies.find(self._sources)
        return None if copies is None else (copies, Router(copies.merged()))

    @cached_property
    def _general(self) -> ListedSolver:
        sources = self._sources
        return ListedSolver(sources.with_cost(sources.cost.tuned(sources.rows)))
