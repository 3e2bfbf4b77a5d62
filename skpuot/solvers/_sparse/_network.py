"""Partial transport on some of the edges, as a network simplex that stays warm.

Rows send their weight to columns, or to the root (the dummy column), where it costs
them their `reward`. A dummy row fills the columns' spare capacity. Two artificial arcs
between each column and the root make any shortlist feasible, and hold the column's
potential within a box (the boxstep method of Marsten, Hogan and Blankenship, 1975).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from skpuot._utils import FloatArray, IndexArray
from skpuot.solvers._exact import ARC, NODE, NONE, Records, pivot_on, refresh
from skpuot.solvers._sparse._problem import Flows, Optimum, Weights
from skpuot.solvers._sparse._scan_kernels import derive_flows, gather_contested
from skpuot.solvers._sparse._shortlists import Shortlists

# Python sees Ctrl-C only between compiled calls.
_PIVOTS_PER_CALL = 20_000


class Basis(NamedTuple):
    """A forest of edges that carry all the mass; each side's dummy is numbered last."""

    rows: IndexArray
    columns: IndexArray
    flows: Flows
    costs: FloatArray


class Network(ABC):
    """A feasible basis, first with each row sent whole to its one of `choices`."""

    # Pivots are chosen among this many arcs.
    _block: int
    # Whether artificial arcs may enter the basis, to hold potentials in the box.
    _is_boxed = True
    reward: FloatArray

    def __init__(
        self,
        weights: Weights,
        choices: tuple[IndexArray, FloatArray],
        potentials: FloatArray,
        radius: float,
        column_reward: FloatArray | None = None,
    ) -> None:
        supplies, demands, spare, self._step, self._negligible_flow = weights
        self.root = root = len(demands)
        self.nodes = nodes = np.zeros(root + 1 + len(supplies) + 1, NODE)
        nodes["child"], nodes["points_up"] = NONE, True
        self.columns, self.rows = nodes[:root], nodes[root + 1 : -1]

        self.rows["parent"], self.rows["cost"] = choices
        self.rows["flow"] = supplies
        # The dummy row pays for what it keeps a column from earning.
        lost = np.zeros(root) if column_reward is None else column_reward
        nodes["parent"][-1] = dearest = (potentials - lost).argmax()
        nodes["flow"][-1], nodes["cost"][-1] = spare, lost[dearest]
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
        self._fixed_arcs["head"], self._fixed_arcs["cost"] = index, lost
        self._fixed_arcs["tail"] = len(nodes) - 1
        self._fixed_arcs["tail"][0] = root
        self._fixed_arcs["tail"][1], self._fixed_arcs["head"][1] = index, root
        self._arcs = np.empty(0, ARC)
        self.move_box(potentials, radius)

    @property
    def potentials(self) -> FloatArray:
        """The columns' potentials; the root's is zero."""
        return self.columns["potential"].copy()

    @property
    def row_duals(self) -> FloatArray:
        """What each row's present choice costs it, net of the potential."""
        return self.rows["cost"] - self.nodes["potential"][self.rows["parent"]]

    @property
    def n_held_back(self) -> int:
        """How many potentials the box holds back: their artificial arcs carry mass."""
        flows = self.columns["flow"][self.columns["parent"] == self.root]
        return int(np.count_nonzero(flows))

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

    def _refresh(self) -> None:
        first = self.nodes["child"][self.root]
        refresh(self.nodes, self._queue, first, np.uint32(NONE))

    def set_reward(self, reward: FloatArray) -> None:
        """Change what it costs each row to send its weight to the dummy column."""
        self.reward = reward
        np.copyto(self.rows["cost"], reward, where=self.rows["parent"] == self.root)
        self._refresh()

    def save_basis(self) -> Callable[[], None]:
        """Return a function that brings back the present basis."""
        return partial(np.copyto, self.nodes, self.nodes.copy())

    def basis(self) -> Basis:
        """Return the edges in use, once no artificial arc is."""
        nodes = np.flatnonzero(self.nodes["flow"])
        ends = nodes, self.nodes["parent"][nodes].astype(np.intp)
        rows, columns = np.maximum(*ends) - self.root - 1, np.minimum(*ends)
        return Basis(
            rows, columns, self.nodes["flow"][nodes], self.nodes["cost"][nodes]
        )

    def set_basis(self, basis: Basis, centre: FloatArray) -> None:
        """Start from these edges. Empty artificial arcs join the parts to the root."""
        nodes, root, rows = self.nodes, self.root, self.root + 1 + basis.rows

        def graph(tails: IndexArray, heads: IndexArray) -> sparse.csr_matrix:
            edges = np.ones(len(tails)), (tails, heads)
            return sparse.csr_matrix(edges, shape=(len(nodes), len(nodes)))

        parts = connected_components(graph(rows, basis.columns), directed=False)[1]
        tops = np.unique(parts[:root], return_index=True)[1]
        tops = tops[parts[tops] != parts[root]]
        tree = graph(np.append(rows, tops), np.append(basis.columns, 0 * tops + root))
        # A dummy row without mass hangs from the first column.
        parents = breadth_first_order(tree, root, directed=False)[1].clip(0)
        points_up = parents[rows] == basis.columns
        below = np.where(points_up, rows, basis.columns)
        nodes["parent"], nodes["flow"], nodes["points_up"] = parents, 0, True
        nodes["flow"][below], nodes["cost"][below] = basis.flows, basis.costs
        nodes["points_up"][below] = points_up

        is_linked = np.arange(len(nodes)) < root
        is_linked[parents], is_linked[root] = True, False
        linked = np.flatnonzero(is_linked)
        linked = linked[parents[linked].argsort()]
        is_first = np.diff(parents[linked], prepend=-1) > 0
        nodes["is_linked"], nodes["child"] = is_linked, NONE
        nodes["child"][parents[linked[is_first]]] = linked[is_first]
        nodes["previous"][linked] = np.where(is_first, NONE, np.roll(linked, 1))
        nodes["next"][linked] = np.roll(np.where(is_first, NONE, linked), -1)
        # A feasible start needs no artificial arc, and a box would only cut it up.
        self._is_boxed = False
        self.move_box(centre, self.radius)

    def optimise(self) -> None:
        """Pivot on the arcs that may help, and gather them anew until none does."""
        fixed = self._fixed_arcs[0 if self._is_boxed else 2 :].ravel()
        nodes, queue, n_fixed = self.nodes, self._queue, len(fixed)
        size = n_fixed + self._most_gathered() + 1
        if len(self._arcs) < size:
            self._arcs = np.empty(size, ARC)
        self._arcs[:n_fixed] = fixed
        n_pivots = 1
        while n_pivots:
            arcs = self._arcs[: n_fixed + self._gather(self._arcs[n_fixed:])]
            n_pivots = pivot_on(
                nodes, queue, self.root, arcs, self._block, _PIVOTS_PER_CALL
            )

    @abstractmethod
    def _most_gathered(self) -> int: ...

    @abstractmethod
    def _gather(self, out: Records) -> int:
        """Write arcs that include a helpful one, if there is any; return how many."""

    def optimum(self) -> Optimum:
        """Return the present plan."""
        nodes, rows, columns = self._tree_edges()
        flows, costs = self.nodes["flow"][nodes], self.nodes["cost"][nodes]
        kept = flows > self._negligible_flow
        masses = flows[kept] * self._step
        return Optimum(rows[kept], columns[kept], masses, costs[kept], self.potentials)

    def carry(self, a: FloatArray, b: FloatArray, mass: float) -> None:
        """Give the tree the flows of these very weights, without the perturbation."""
        a, b = np.minimum(a, 2 * mass), np.minimum(b, 2 * mass)
        parts = -b, [0], a, [-mass]
        excess = np.rint(np.concatenate(parts) / self._step).astype(np.int64)
        excess[-1] -= excess[: self.root].sum()
        # Leaves have no depth, and come first.
        depths = np.where(self.nodes["is_linked"], self.nodes["depth"], NONE)
        order = np.delete(np.arange(len(depths)), self.root)
        derive_flows(self.nodes, order[depths[order].argsort()[::-1]], excess)

    def _tree_edges(self) -> tuple[IndexArray, IndexArray, IndexArray]:
        """Return the nodes whose arc joins a row and a column, and these two."""
        root = self.root
        parents = self.nodes["parent"][:-1].astype(np.intp)
        is_real = (parents != root) & (parents != len(parents))
        is_real[root] = False
        nodes = np.flatnonzero(is_real)
        ends = nodes, parents[nodes]
        return nodes, np.maximum(*ends) - root - 1, np.minimum(*ends)


class ListedNetwork(Network):
    """The edges are shortlisted; pivots look only at the nearly tight ones."""

    def __init__(
        self,
        weights: Weights,
        reward: FloatArray,
        shortlists: Shortlists,
        potentials: FloatArray,
        radius: float,
        column_reward: FloatArray | None,
    ) -> None:
        self.shortlists, self.reward = shortlists, reward
        _, slots = shortlists.best_choices(slice(len(reward)), reward, potentials)
        chosen = shortlists.edges.take(slots[slots >= 0])
        parents, costs = np.full(len(reward), len(potentials)), reward.copy()
        parents[slots >= 0], costs[slots >= 0] = chosen["column"], chosen["cost"]
        super().__init__(weights, (parents, costs), potentials, radius, column_reward)
        # A pivot costs more with more columns, so it pays to choose it among more arcs.
        self._reach, self._block = radius / 6, 32 + self.root // 12

    def set_reward(self, reward: FloatArray) -> None:
        super().set_reward(reward)
        self.shortlists.doubt_all()

    def _most_gathered(self) -> int:
        return len(self.rows) + self.shortlists.n_stored

    def _gather(self, out: Records) -> int:
        lists = self.shortlists.spans, self.shortlists.edges
        return gather_contested(
            self.nodes, *lists, self.reward, self.potentials, self._reach, out
        )
