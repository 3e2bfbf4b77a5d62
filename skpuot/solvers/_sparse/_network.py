"""Partial transport on the shortlisted edges, as a network simplex that stays warm.

Rows send their weight to columns, or to the root (the dummy column), where it costs
them their `reward`. A dummy row fills the columns' spare capacity. Two artificial arcs
between each column and the root make any shortlist feasible, and hold the column's
potential within a box (the boxstep method of Marsten, Hogan and Blankenship, 1975).
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import FloatArray, IndexArray
from skpuot.solvers._exact import ARC, NODE, NONE, pivot_on, refresh
from skpuot.solvers._sparse._scan_kernels import gather_contested
from skpuot.solvers._sparse._shortlists import Shortlists

# Python sees Ctrl-C only between compiled calls.
_PIVOTS_PER_CALL = 20_000
_PERTURBATION = 2.0**-48


class Network:
    """A feasible basis, first with each row at its best choice under `potentials`."""

    def __init__(
        self,
        a: FloatArray,
        b: FloatArray,
        mass: float,
        reward: FloatArray,
        shortlists: Shortlists,
        potentials: FloatArray,
        radius: float,
    ) -> None:
        self.shortlists, self.reward = shortlists, reward
        self.root = root = len(b)
        supplies, demands, spare = self._to_integers(a, b, mass)
        self.nodes = nodes = np.zeros(root + 1 + len(a) + 1, NODE)
        nodes["child"], nodes["points_up"] = NONE, True
        self.columns, self.rows = nodes[:root], nodes[root + 1 : -1]

        _, slots = shortlists.best_choices(slice(len(a)), reward, potentials)
        chosen = shortlists.edges[slots[slots >= 0]]
        self.rows["parent"], self.rows["cost"] = root, reward
        self.rows["parent"][slots >= 0] = chosen["column"]
        self.rows["cost"][slots >= 0] = chosen["cost"]
        self.rows["flow"] = supplies
        nodes["parent"][-1], nodes["flow"][-1] = potentials.argmax(), spare
        excess = np.append(-demands, 0)
        np.add.at(excess, nodes["parent"][root + 1 :], nodes["flow"][root + 1 :])
        index = np.arange(root)
        self.columns["flow"] = abs(excess[:-1])
        self.columns["points_up"] = excess[:-1] >= 0
        self.columns["parent"], self.columns["is_linked"] = root, True
        self.columns["previous"], self.columns["next"] = index - 1, index + 1
        self.columns["previous"][0] = self.columns["next"][-1] = NONE
        nodes["child"][root] = 0
        self._queue = np.empty(len(nodes) + 2, np.uint32)

        self._fixed_arcs = np.zeros((3 if spare else 2, root), ARC)
        self._fixed_arcs["head"] = index
        self._fixed_arcs["tail"] = len(nodes) - 1
        self._fixed_arcs["tail"][0] = root
        self._fixed_arcs["tail"][1], self._fixed_arcs["head"][1] = index, root
        self._arcs = np.empty(0, ARC)
        # A pivot costs more with more columns, so it pays to choose it among more arcs.
        self._reach, self._block = radius / 6, 32 + root // 6
        self.move_box(potentials, radius)

    def _to_integers(
        self, a: FloatArray, b: FloatArray, mass: float
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], int]:
        """Round the weights, each column's down by a perturbation.

        That keeps the problem feasible whatever the floats' rounding, and of all the
        optimal potentials it singles out the lowest, whatever the order of the rows.
        """
        a, b = np.minimum(a, 2 * mass), np.minimum(b, 2 * mass)
        self._step = 2.0 ** (np.ceil(np.log2(a.sum() + 2 * b.sum())) - 61)
        supplies = np.ceil(a / self._step).astype(np.int64)
        demands = (b / self._step * (1 - _PERTURBATION)).astype(np.int64)
        demands = np.maximum(demands - 1, 0)
        spare = float(b.sum()) - mass
        spare = int(spare / self._step) if spare > 1e-15 * mass else 0
        spare = max(spare, int(demands.sum() - supplies.sum()) + 1)
        self._negligible_flow = (
            len(a) + 2 * len(b) + 4 * _PERTURBATION * b.sum() / self._step
        )
        return supplies, demands, spare

    @property
    def potentials(self) -> FloatArray:
        """The columns' potentials; the root's is zero."""
        return self.columns["potential"].copy()

    @property
    def row_duals(self) -> FloatArray:
        """What each row's present choice costs it, net of the potential."""
        return self.rows["cost"] - self.nodes["potential"][self.rows["parent"]]

    @property
    def uses_artificial_arcs(self) -> bool:
        """Whether artificial arcs carry mass: then the box holds a potential back."""
        return bool(self.columns["flow"][self.columns["parent"] == self.root].any())

    def move_box(self, centre: FloatArray, radius: float) -> None:
        """Let each potential move up to `radius` from `centre`."""
        self.radius = radius
        margin = radius + 1e-9 * np.abs(centre)
        ceiling, floor = centre + margin, centre - margin
        self._fixed_arcs["cost"][:2] = ceiling, -floor
        costs = np.where(self.columns["points_up"], -floor, ceiling)
        np.copyto(
            self.columns["cost"], costs, where=self.columns["parent"] == self.root
        )
        self._refresh()

    def set_reward(self, reward: FloatArray) -> None:
        """Change what it costs each row to send its weight to the dummy column."""
        self.reward = reward
        self.shortlists.doubt_all()
        np.copyto(self.rows["cost"], reward, where=self.rows["parent"] == self.root)
        self._refresh()

    def _refresh(self) -> None:
        first = self.nodes["child"][self.root]
        refresh(self.nodes, self._queue, first, np.uint32(NONE))

    def save_basis(self) -> Callable[[], None]:
        """Return a function that brings back the present basis."""
        return partial(np.copyto, self.nodes, self.nodes.copy())

    def optimise(self) -> None:
        """Pivot until no listed arc helps.

        Pivots look only at the nearly tight arcs, which are gathered anew as needed.
        """
        lists, n_fixed = self.shortlists, self._fixed_arcs.size
        size = n_fixed + len(self.rows) + lists.n_stored + 1
        if len(self._arcs) < size:
            self._arcs = np.empty(size, ARC)
        self._arcs[:n_fixed] = self._fixed_arcs.ravel()
        while True:
            n_arcs = n_fixed + gather_contested(
                self.nodes,
                lists.spans,
                lists.edges,
                self.reward,
                self.potentials,
                self._reach,
                self._arcs[n_fixed:],
            )
            arcs = self._arcs[:n_arcs]
            if not pivot_on(
                self.nodes, self._queue, self.root, arcs, self._block, _PIVOTS_PER_CALL
            ):
                return

    def edges(self) -> tuple[IndexArray, IndexArray, FloatArray, FloatArray]:
        """Return the plan's rows, columns, masses and costs."""
        root, parents = self.root, self.nodes["parent"].astype(np.intp)
        index = np.arange(len(parents))
        rows = np.maximum(index, parents) - root - 1
        columns = np.minimum(index, parents)
        is_real = (columns < root) & (rows >= 0) & (rows < len(self.rows))
        kept = np.flatnonzero(is_real & (self.nodes["flow"] > self._negligible_flow))
        masses = self.nodes["flow"][kept] * self._step
        return rows[kept], columns[kept], masses, self.nodes["cost"][kept]
