"""What is solved, and what a solve returns."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from skpuot._utils import FloatArray, IndexArray, Partitions
from skpuot.solvers._sparse._costs import Cost
from skpuot.solvers._sparse._scan import Scanner

Flows = NDArray[np.int64]
_PERTURBATION = 2.0**-48


@dataclass(frozen=True)
class Sources:
    """Rows of a cost, with their weights `a` and what each earns by moving.

    A `Router` gets them shuffled, so that any prefix is a fair sample and ties ignore
    the order in which they were given.
    """

    scanner: Scanner
    rows: IndexArray
    a: FloatArray
    reward: FloatArray
    verbose: int = 0
    is_one_off: bool = False

    @property
    def cost(self) -> Cost:
        """The cost that is scanned."""
        return self.scanner.cost

    def with_cost(self, cost: Cost) -> Self:
        """Return the same rows under a cost that may be another."""
        if cost is self.cost:
            return self
        return replace(self, scanner=Scanner(cost, self.scanner.n_jobs))

    def take(self, index: IndexArray, a: FloatArray) -> Self:
        """Return some of the rows, with new weights."""
        return replace(self, rows=self.rows[index], a=a, reward=self.reward[index])

    def gathered(self) -> Self:
        """Return the same rows, in this process's memory if they lay in partitions."""
        if not isinstance(X := self.cost.X, Partitions):
            return self
        local = self.with_cost(self.cost.over(X[self.rows]))
        return replace(local, rows=np.arange(len(self.rows)))

    def stratified_order(self) -> IndexArray:
        """Return an order in which each prefix covers the rows' space evenly.

        In few dimensions, a random sample has too much mass here and too little there,
        and mending that takes long chains of pivots. Every other row along a k-d tree
        has no such fault, nor has every fourth.
        """
        places = np.arange(len(self.a))
        if (sketch := self.cost.sketch(self.rows)) is None:
            return places
        tree = KDTree(sketch, leafsize=8, balanced_tree=False, compact_nodes=False)
        strides = np.empty_like(places)
        strides[tree.indices] = (places + 1) & -(places + 1)
        return np.argsort(-strides, kind="stable")


class Optimum(NamedTuple):
    """A plan's edges, with rows numbered as in `Sources`; the columns' potentials."""

    rows: IndexArray
    columns: IndexArray
    masses: FloatArray
    costs: FloatArray
    potentials: FloatArray

    def moved(self, n_rows: int) -> FloatArray:
        """Return the mass that each row moves."""
        return np.bincount(self.rows, self.masses, n_rows).astype(np.float64)

    def renumbered(self, rows: IndexArray) -> "Optimum":
        """Return the plan with ``rows[i]`` in place of row i."""
        return self._replace(rows=rows[self.rows])

    def objective(self, reward: FloatArray) -> float:
        """Return the plan's cost, less the rewards that it earns."""
        return float(self.masses @ (self.costs - reward[self.rows]))


class Weights(NamedTuple):
    """Rows supply and columns demand, in units of `step`; a dummy row gives `spare`."""

    supplies: Flows
    demands: Flows
    spare: int
    step: float
    negligible: float

    @classmethod
    def from_floats(cls, a: FloatArray, b: FloatArray, mass: float) -> Self:
        """Round the weights, each column's down by a perturbation.

        That keeps the problem feasible whatever the floats' rounding, and of all the
        optimal potentials it singles out the lowest, whatever the order of the rows.
        """
        a, b = np.minimum(a, 2 * mass), np.minimum(b, 2 * mass)
        step = 2.0 ** (np.ceil(np.log2(a.sum() + 2 * b.sum())) - 61)
        supplies = np.ceil(a / step).astype(np.int64)
        demands = (b / step * (1 - _PERTURBATION)).astype(np.int64)
        demands = np.maximum(demands - 1, 0)
        spare = float(b.sum()) - mass
        spare = int(spare / step) if spare > 1e-15 * mass else 0
        spare = max(spare, int(demands.sum() - supplies.sum()) + 1)
        negligible = len(a) + 2 * len(b) + 4 * _PERTURBATION * b.sum() / step
        return cls(supplies, demands, spare, step, negligible)

    def as_floats(self) -> tuple[FloatArray, FloatArray]:
        """Return the weights of the rows and of the columns."""
        step = np.float64(self.step)
        return self.supplies * step, self.demands * step

    def transposed(self) -> Self:
        """Return the same problem with rows and columns exchanged."""
        unmoved = int(self.supplies.sum() - self.demands.sum()) + self.spare
        return self._replace(
            supplies=self.demands, demands=self.supplies, spare=unmoved
        )
