"""Partial transport under a stored cost matrix, or under one after another."""

import numpy as np

from skpuot._utils import FloatArray
from skpuot.solvers._exact import ARC, Records, rough_duals
from skpuot.solvers._sparse._network import Network
from skpuot.solvers._sparse._problem import Optimum, Sources, Weights
from skpuot.solvers._sparse._scan_kernels import gather_best

_N_NEAR, _NUDGE = 8, 1e-6
_NEARLY_ALL = 0.99
_BYTES = np.dtype(("V", ARC.itemsize))


class MatrixNetwork(Network):
    """A pass over the matrix is cheap, so every edge is priced and none is listed.

    The matrices are C-ordered float64. A basis stays feasible when the cost changes.
    """

    _block, _is_boxed = 64, False

    def __init__(
        self,
        a: FloatArray,
        b: FloatArray,
        mass: float,
        cost: FloatArray,
        reward: FloatArray | None = None,
        column_reward: FloatArray | None = None,
        weights: Weights | None = None,
    ) -> None:
        self.reward = np.zeros(len(a)) if reward is None else reward
        self._largest_reward = np.abs(self.reward).max()
        if column_reward is not None:
            self._largest_reward += np.abs(column_reward).max()
        self._n_moved = int(np.ceil(len(a) * mass / a.sum()))
        unmoved = np.full(len(a), len(b)), self.reward
        weights = weights or Weights.from_floats(a, b, mass)
        super().__init__(weights, unmoved, *self._store(cost), column_reward)

    def set_cost(self, cost: FloatArray) -> None:
        """Keep the basis, under another cost."""
        nodes, rows, columns = self._tree_edges()
        self.nodes["cost"][nodes] = cost[rows, columns]
        self.move_box(*self._store(cost))

    def _store(self, cost: FloatArray) -> tuple[FloatArray, float]:
        """Keep the cost, and return a box too wide to hold any potential back."""
        self._cost, self._least_costs = cost, cost.min(axis=1)
        largest = max(cost.max(), -self._least_costs.min()) + self._largest_reward
        return np.zeros(cost.shape[1]), 4 * float(largest or 1)

    def optimise(self) -> None:
        self._last_gathered, self._n_passes = np.empty(0, ARC), 0
        super().optimise()

    def _most_gathered(self) -> int:
        return 2 * (2 * len(self.rows) + self.root)

    def _gather(self, out: Records) -> int:
        if self._n_passes == 2 and self.n_held_back > self.root / 2:
            self._last_gathered = self._staircase()
        self._n_passes += 1
        costs = self._cost, self._least_costs, self.reward
        n_new = gather_best(self.nodes, *costs, out)
        # Last round's arcs often help again, which saves every other pass.
        # They are copied as bytes, since NumPy copies records one field at a time.
        arcs, last = out.view(_BYTES), self._last_gathered.view(_BYTES)
        size = n_new + len(last)
        arcs[n_new:size], self._last_gathered = last, arcs[:n_new].copy()
        return size

    def _staircase(self) -> Records:
        """Return arcs that match the cheapest rows with the columns in sorted order.

        If the cost is nearly a product of two vectors, all rows want the same columns,
        and a pass fills only a few. Sorting by those vectors nearly solves it.
        """
        rows = np.argsort(self._least_costs - self.reward)[: self._n_moved]
        # Which half of the columns a row prefers shows its place in one vector.
        trend = self._cost[rows[-1]] - self._cost[rows[0]]
        halves = np.sign(trend - np.median(trend))
        rows = rows[np.argsort(self._cost[rows] @ (halves - halves.mean()))]
        columns = np.argsort(self._cost[rows[0]] - self._cost[rows[-1]])
        steps = np.linspace(0, 1, len(rows) + len(columns), endpoint=False)
        i, j = (x[(steps * len(x)).astype(np.intp)] for x in (rows, columns))
        arcs = np.empty(len(steps), ARC)
        arcs["tail"], arcs["head"] = self.root + 1 + i, j
        arcs["cost"] = self._cost[i, j]
        return arcs


def solve_on_matrix(
    a: FloatArray, b: FloatArray, mass: float, cost: FloatArray
) -> Optimum:
    """Solve once, with no care for ties. Round weights give a plan of round masses."""
    (rows,) = np.nonzero(a)
    cost = cost if a.all() else cost[rows]
    network = MatrixNetwork(a[rows], b, mass, cost)
    if mass > _NEARLY_ALL * max(a.sum(), b.sum()):
        # The rewards and the box steer the first pivots, and are then taken away.
        radius = network.radius
        of_rows, of_columns = rough_duals(a[rows], b, cost, radius)
        network.move_box(of_columns, 2 * radius)
        network.set_reward(of_rows)
        network.optimise()
        network.move_box(np.zeros(len(b)), radius)
        network.set_reward(np.zeros(len(rows)))
    network.optimise()
    network.carry(a[rows], b, mass)
    return network.optimum().renumbered(rows)


class MatrixSolver:
    """Moves mass from the sources to columns, where their whole cost is small."""

    def __init__(self, sources: Sources) -> None:
        self.a, self.reward = sources.a, sources.reward
        cost = sources.scanner.matrix(sources.rows)
        self._isolation = _mean_of_nearest(cost)
        # A far column's costs would leave no digits to the potentials below it.
        self._offsets = cost.min(axis=0)
        self._cost = cost - self._offsets

    def solve(self, b: FloatArray, mass: float) -> Optimum:
        """Move `mass` to columns of capacity `b`.

        Of tied rows, those near several columns move, which are easier to move whole.
        A nudge finds them, and the simplex has no cause to leave them afterwards.
        """
        nudged = self.reward - _NUDGE * self._isolation
        costs = self._cost, nudged, -self._offsets
        self.network = MatrixNetwork(self.a, b, mass, *costs)
        self.network.optimise()
        self.network.set_reward(self.reward)
        return self.converge()

    def converge(self) -> Optimum:
        """Pivot until the network's plan is optimal, and return it."""
        self.network.optimise()
        found, offsets = self.network.optimum(), self._offsets
        return found._replace(
            costs=found.costs + offsets[found.columns],
            potentials=found.potentials + offsets,
        )

    def margins(self, potentials: FloatArray) -> FloatArray:
        """Return what each row gains by moving."""
        gains = potentials - self._offsets - self._cost
        return gains.max(axis=1) + self.reward


def _mean_of_nearest(cost: FloatArray) -> FloatArray:
    """Return about each row's mean cost to its few nearest columns, without a sort."""
    starts = np.unique(np.arange(_N_NEAR) * cost.shape[1] // _N_NEAR)
    return np.minimum.reduceat(cost, starts, axis=1).mean(axis=1)
