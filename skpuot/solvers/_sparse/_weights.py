"""The weights of a partial transport problem, as integers."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import FloatArray

Flows = NDArray[np.int64]
_PERTURBATION = 2.0**-48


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

    def transposed(self) -> Self:
        """Return the same problem with rows and columns exchanged."""
        unmoved = int(self.supplies.sum() - self.demands.sum()) + self.spare
        return self._replace(
            supplies=self.demands, demands=self.supplies, spare=unmoved
        )
