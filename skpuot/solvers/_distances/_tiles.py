"""Ways to solve one tile of a matrix of transport costs between histograms.

Each takes checked rows `X` and `Y` and the mask of the pairs that are `wanted`, and
returns their values and marginal errors.
"""

from dataclasses import dataclass

import numpy as np

from skpuot._utils import BoolArray, FloatArray, Matrix, row_blocks
from skpuot.solvers._entropic import solve_entropic
from skpuot.solvers._exact import exact_cost
from skpuot.solvers._measures import (
    Support,
    bin_counts,
    dense_rows,
    nonzero_bins,
    occupied_bins,
    sort_bins,
)

Tile = tuple[FloatArray, FloatArray]
# Sinkhorn's iteration holds about twenty vectors for each pair.
_BYTES_PER_BIN = 160


@dataclass(frozen=True)
class ExactTiles:
    """Exact costs, from one linear program a pair or from quantile functions."""

    support: Support
    p: float
    mass: float

    def by_simplex(self, X: Matrix, Y: Matrix, wanted: BoolArray) -> Tile:
        sources = [nonzero_bins(X, row) for row in range(X.shape[0])]
        targets = [nonzero_bins(Y, row) for row in range(Y.shape[0])]
        values = np.zeros(wanted.shape)
        for i, j in zip(*wanted.nonzero(), strict=True):
            (rows, a), (columns, b) = sources[i], targets[j]
            cost = self.support.cost(self.p, rows, columns)
            values[i, j] = exact_cost(a, b, cost, self.mass)
        return values, np.zeros_like(values)

    def on_line(self, X: Matrix, Y: Matrix, wanted: BoolArray) -> Tile:
        """Integrate the difference of the quantile functions, which are steps."""
        (levels_x, places_x), (levels_y, places_y) = map(self._quantiles, (X, Y))
        n_x, n_y = levels_x.shape[1], levels_y.shape[1]
        values, pairs = np.zeros(wanted.shape), np.argwhere(wanted)
        for block in row_blocks(len(pairs), 64 * (n_x + n_y), max_mib=2):
            i, j = pairs[block].T
            levels = np.hstack([levels_x[i], levels_y[j]])
            order = levels.argsort(axis=1, kind="stable")  # Merges two sorted runs.
            widths = np.diff(np.take_along_axis(levels, order, axis=1), prepend=0.0)
            is_x = order < n_x
            steps_x = is_x.cumsum(axis=1) - is_x
            steps_y = np.arange(n_x + n_y) - steps_x
            gaps = places_x[i[:, None], steps_x.clip(max=n_x - 1)]
            gaps -= places_y[j[:, None], steps_y.clip(max=n_y - 1)]
            values[i, j] = (widths * np.abs(gaps) ** self.p).sum(axis=1)
        return values, np.zeros_like(values)

    def _quantiles(self, X: Matrix) -> tuple[FloatArray, FloatArray]:
        """Return the top level and the place of each step, padded to one length."""
        table, order = sort_bins(X, self.support.points)
        line, counts = self.support.points[:, 0], bin_counts(table)
        is_step = np.arange(counts.max()) < counts[:, None]
        masses, places = np.zeros(is_step.shape), np.full(is_step.shape, line[0])
        masses[is_step], places[is_step] = table.data, line[order[table.indices]]
        levels = masses.cumsum(axis=1)
        return levels / levels[:, -1:], places


@dataclass(frozen=True)
class EntropicTiles:
    """Costs of entropic plans, or else their regularised objectives."""

    support: Support
    p: float
    mass: float
    reg: float
    tol: float
    max_iter: int
    wants_objective: bool

    def on_grid(self, X: Matrix, Y: Matrix, wanted: BoolArray) -> Tile:
        """Solve many pairs at once with the separable kernel."""
        factors = self.support.cost_factors(self.p)
        values, errors = np.zeros(wanted.shape), np.zeros(wanted.shape)
        pairs = np.argwhere(wanted)
        for block in row_blocks(len(pairs), _BYTES_PER_BIN * X.shape[1], max_mib=12):
            i, j = pairs[block].T
            a, b = dense_rows(X, i), dense_rows(Y, j)
            values[i, j], errors[i, j] = self._solve(a, b, factors)
        return values, errors

    def on_occupied_bins(self, X: Matrix, Y: Matrix, wanted: BoolArray) -> Tile:
        """Solve the rows of `X` together, against one row of `Y` at a time."""
        values, errors = np.zeros(wanted.shape), np.zeros(wanted.shape)
        for j in np.flatnonzero(wanted.any(axis=0)).tolist():
            i = np.flatnonzero(wanted[:, j])
            rows, (columns, b) = occupied_bins(X[i]), nonzero_bins(Y, j)
            a, b = dense_rows(X[i][:, rows]), np.tile(b, (len(i), 1))
            cost = self.support.cost(self.p, rows, columns)
            values[i, j], errors[i, j] = self._solve(a, b, (cost,))
        return values, errors

    def _solve(
        self, a: FloatArray, b: FloatArray, factors: tuple[FloatArray, ...]
    ) -> Tile:
        solution = solve_entropic(
            a / self.mass,
            b / self.mass,
            factors,
            reg=self.reg,
            is_partial=self.mass < 1,
            tol=self.tol,
            max_iter=self.max_iter,
        )
        if self.wants_objective:
            return self.reg * solution.objective(a, b), solution.error
        return self.mass * solution.cost, solution.error
