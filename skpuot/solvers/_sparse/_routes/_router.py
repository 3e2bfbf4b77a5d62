"""Choose the route to a problem's optimum."""

from functools import cached_property

import numpy as np

from skpuot._utils import FloatArray
from skpuot.solvers._sparse._costs import MANY_FEATURES
from skpuot.solvers._sparse._listed import ListedSolver
from skpuot.solvers._sparse._problem import Optimum, Sources
from skpuot.solvers._sparse._rounding import (
    MAX_EXCHANGE_PAIRS,
    is_whole,
    rank_rows,
    round_in_place,
)
from skpuot.solvers._sparse._routes._copies import Copies, is_mostly_copies
from skpuot.solvers._sparse._routes._line import solve_on_line
from skpuot.solvers._sparse._routes._ties import (
    Found,
    decides_rows,
    find_ties,
    share_tied,
)
from skpuot.solvers._sparse._routes._transposed import solve_transposed

# A smaller problem is over before a shortcut pays.
_MIN_PAIRS = 100_000
# Past this, keeping the ties of copies or of a line would cost too much.
_MAX_TIED_PAIRS = 1_000_000
_FAR_COLUMN = 12


class Router:
    """Solves by a shortcut where there is one, and by `ListedSolver` otherwise.

    Which of several optimal plans is found depends on the route. With `keeps_ties`, a
    shortcut counts only if it proves that every route picks the same rows. Large
    problems on a line, or mostly of copies, are exempt.
    """

    def __init__(self, sources: Sources, *, keeps_ties: bool) -> None:
        n_pairs = len(sources.a) * sources.cost.n_columns
        if keeps_ties and n_pairs > _MAX_TIED_PAIRS:
            is_line = sources.cost.positions(sources.rows[:1]) is not None
            keeps_ties = not (is_line or is_mostly_copies(sources))
        self._sources, self._keeps_ties = sources, keeps_ties
        # Exchanges in rounding depend on the route too.
        limit = MAX_EXCHANGE_PAIRS if keeps_ties else _MIN_PAIRS
        self._tries_shortcuts = n_pairs > limit
        self._last_solver: ListedSolver | None = None

    def solve(self, b: FloatArray, mass: float) -> Optimum:
        """Move `mass` to columns of capacity `b`."""
        self._b, self._mass, self._last_solver = b, mass, None
        found = self._take_shortcut(b, mass) if self._tries_shortcuts else None
        if found is not None:
            if not self._keeps_ties or decides_rows(found, self._sources.a, mass):
                self._optimum = found.optimum
                return self._optimum
            self._tries_shortcuts = False
        self._last_solver = self._in_order if self._keeps_ties else self._quick
        self._optimum = self._last_solver.solve(b, mass)
        return self._optimum

    def round(self) -> Optimum:
        """Return the cheapest plan found that moves whole rows only."""
        a = self._sources.a
        moved = self._optimum.moved(len(a))
        if is_whole(moved, a):
            return self._optimum
        if self._last_solver is not None:
            return round_in_place(self._last_solver, moved)
        ranking, last = rank_rows(moved, a, self._mass)
        rows = ranking[: last + 1]
        weights = a[rows]
        weights[-1] = min(weights[-1], self._mass - weights[:-1].sum())
        order = rows.argsort()
        chosen = self._sources.take(rows[order], weights[order])
        optimum = Router(chosen, keeps_ties=False).solve(self._b, self._mass)
        return optimum._replace(rows=rows[order][optimum.rows])

    def _take_shortcut(self, b: FloatArray, mass: float) -> Found | None:
        sources = self._sources
        if not self._keeps_ties:
            if self._copies is not None:
                copies, between_groups = self._copies
                return Found(copies.solve(b, mass, between_groups.solve))
            if (optimum := solve_on_line(sources, b, mass)) is not None:
                return Found(optimum)
        if len(b) > 2 * len(sources.a):
            return solve_transposed(sources, b, mass)
        if not (self._keeps_ties and self._is_worth_a_try(b, mass)):
            return None
        solver = self._last_solver = self._quick
        return Found(solver.solve(b, mass), lambda: find_ties(solver))

    def _is_worth_a_try(self, b: FloatArray, mass: float) -> bool:
        """Weigh the quick solver's gain against the chance that ties waste its work."""
        cost = self._quick.scanner.cost
        if cost.is_sharpened or self._quick.moves_few(b, mass):
            return self._share_tied < 0.05
        gains = cost.n_features >= MANY_FEATURES or _has_far_columns(self._sources)
        return gains and self._share_tied == 0

    @cached_property
    def _share_tied(self) -> float:
        return share_tied(self._sources)

    @cached_property
    def _copies(self) -> tuple[Copies, "Router"] | None:
        copies = Copies.find(self._sources)
        if copies is None:
            return None
        return copies, Router(copies.merged(), keeps_ties=False)

    @cached_property
    def _in_order(self) -> ListedSolver:
        return ListedSolver(self._sources, keeps_ties=True)

    @cached_property
    def _quick(self) -> ListedSolver:
        sources = self._sources
        return ListedSolver(sources.with_cost(sources.cost.tuned(sources.rows)))


def _has_far_columns(sources: Sources) -> bool:
    """Heavy tails make potentials jump, and then lists of fixed order grow long."""
    usual = np.median(sources.cost.evaluate(sources.rows[:15])[0], axis=0)
    return bool(usual.max() > _FAR_COLUMN * np.median(usual))
