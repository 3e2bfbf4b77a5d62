"""Whether all the optimal plans of a problem pick the same rows.

Optimal plans use tight edges only, those of zero reduced cost, and only a row that
gains nothing by moving can move in part. If each connected set of tight edges holds
just one such row, the balance of that set fixes how much the row moves.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skpuot._utils import BoolArray, FloatArray, IndexArray
from skpuot.solvers._sparse._listed import ListedSolver
from skpuot.solvers._sparse._problem import Optimum, Sources
from skpuot.solvers._sparse._rounding import rank_rows
from skpuot.solvers._sparse._routes._copies import share_of_copies
from skpuot.solvers._sparse._scan import Scanner

# Ten times the simplex's own tolerance, which is relative to three such terms.
_TOLERANCE = 3e-11


class Ties(NamedTuple):
    """The graph of tight edges, whose nodes are the rows and then the columns.

    Marked are the rows that gain nothing, and the columns that may keep spare room.
    """

    tails: IndexArray
    heads: IndexArray
    is_indifferent: BoolArray
    has_room: BoolArray


class Found(NamedTuple):
    """An optimum, and a way to get its `Ties` if they can be known."""

    optimum: Optimum
    ties: Callable[[], Ties | None] = lambda: None


def share_tied(sources: Sources) -> float:
    """Return the share of copies among the rows, or that of ties among near columns."""
    cost, rows = sources.cost, sources.rows
    sample = rows[: np.clip(2**23 // (cost.n_columns * (1 + cost.n_features)), 32, 512)]
    gains = Scanner(cost).best_columns(sample, np.zeros(cost.n_columns), 16)[0]
    is_tied = np.isclose(gains[:, 1:], gains[:, :-1], rtol=_TOLERANCE, atol=0)
    if is_tied.any():
        return float(is_tied.mean())
    return share_of_copies(cost.equal_rows(rows))


def find_ties(solver: ListedSolver, *, is_transposed: bool = False) -> Ties | None:
    """Return the ties at the solver's optimum, unless they outnumber its lists."""
    potentials, duals = solver.potentials, solver.row_duals
    tolerance = _TOLERANCE * max(np.abs(potentials).max(), np.abs(duals).max())
    if (edges := solver.tight_edges(tolerance)) is None:
        return None
    rows, columns = edges
    may_stay = duals >= solver.reward - tolerance
    has_room = potentials >= potentials.max() - tolerance
    if is_transposed:
        return Ties(columns, len(potentials) + rows, has_room, may_stay)
    return Ties(rows, len(duals) + columns, may_stay, has_room & solver.has_spare)


def decides_rows(found: Found, a: FloatArray, mass: float) -> bool:
    """Say whether any other optimum would be rounded to the same rows."""
    if (ties := found.ties()) is None:
        return False
    dummy = len(a) + len(ties.has_room)
    with_room = len(a) + np.flatnonzero(ties.has_room)
    tails = np.append(ties.tails, with_room)
    heads = np.append(ties.heads, np.full(len(with_room), dummy))
    graph = sparse.coo_array((np.ones(len(tails)), (tails, heads)), (dummy + 1,) * 2)
    n_parts, parts = connected_components(graph, directed=False)
    counts = np.bincount(parts[: len(a)][ties.is_indifferent & (a > 0)])
    if counts.max(initial=0) > 1:
        return False
    if len(tails) == dummy + 1 - n_parts:
        return True  # A forest has one plan, down to its last bit.

    # Rounding errors differ from plan to plan, so they must not decide the last row.
    moved = found.optimum.moved(len(a))
    ranking, last = rank_rows(moved, a, mass)
    is_split = a[ranking[: last + 1]].sum() > mass * (1 + 1e-12)
    near = ranking[max(last - is_split, 0) : last + 2]
    return bool(np.all(np.diff(moved[near] / a[near].clip(1e-300)) < -_TOLERANCE))
