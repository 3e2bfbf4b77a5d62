"""Input checks for the solvers that run on any array API library."""

import math
from typing import Any

import numpy as np
from array_api_compat import (
    array_namespace,
    device,
    is_array_api_obj,
    is_numpy_array,
    to_device,
)
from scipy import sparse

from skpuot.solvers._entropic._autodiff import detached
from skpuot.solvers._entropic._gibbs import Array


class Backend:
    """The library, device and precision that a solver's inputs ask for.

    NumPy works in float64. Other libraries stay in float32 if all their arrays are,
    or if they have no float64.
    """

    def __init__(self, *inputs: Any) -> None:
        leaves = [x for each in inputs for x in _factors_of(each)]
        foreign = [x for x in leaves if is_array_api_obj(x) and not is_numpy_array(x)]
        arrays = foreign or [np.empty(0)]
        self.xp = array_namespace(*arrays)
        self.device = device(detached(arrays[0]))
        offered = self.xp.__array_namespace_info__().dtypes(device=self.device)
        is_asked = all(x.dtype == self.xp.float32 for x in arrays)
        self.is_single = is_asked or "float64" not in offered

    def floats(self, x: Any) -> Array:
        """Convert `x`, without a copy if it is already right."""
        if sparse.issparse(x):
            x = x.toarray()
        dtype = self.xp.float32 if self.is_single else self.xp.float64
        if not is_array_api_obj(x) or is_numpy_array(x):
            x = np.asarray(x, dtype=np.float32 if self.is_single else np.float64)
            return self.xp.asarray(x, device=self.device)
        # Not by `asarray`, which in some releases of PyTorch stops a tensor's gradient.
        if device(detached(x)) != self.device:
            x = to_device(x, self.device)
        return self.xp.astype(x, dtype, copy=False)

    def finite(self, x: Any, name: str) -> Array:
        """Convert `x`, which must not be empty nor hold NaN or infinity."""
        x = self.floats(x)
        if 0 in x.shape:
            raise ValueError(f"{name} is empty: its shape is {tuple(x.shape)}.")
        if not self.xp.all(self.xp.isfinite(x)):
            raise ValueError(f"{name} contains NaN or infinity.")
        return x

    def factors(self, cost: Any, name: str = "cost") -> tuple[list[Array], float]:
        """Return a cost's factors, shifted to start at zero, and the total shift."""
        factors = [self.finite(factor, name) for factor in _factors_of(cost)]
        if any(factor.ndim != 2 for factor in factors):
            raise ValueError(
                f"{name} must be a matrix, or a tuple of one matrix for each axis of "
                f"a grid; got shapes {[tuple(factor.shape) for factor in factors]}."
            )
        lows = [float(self.xp.min(detached(factor))) for factor in factors]
        return [x - low for x, low in zip(factors, lows, strict=True)], sum(lows)

    def rows(self, x: Array, name: str, factors: list[Array], axis: int) -> Array:
        """Return one vector or several as rows that match an axis of the cost."""
        size = math.prod(factor.shape[axis] for factor in factors)
        if x.ndim not in (1, 2) or x.shape[-1] != size:
            raise ValueError(
                f"{name} must have shape ({size},) or (n_items, {size}) to match the "
                f"cost; got {tuple(x.shape)}."
            )
        return self.xp.reshape(x, (-1, size))

    def weights(self, x: Any, name: str) -> Array:
        """Convert histograms, none of which may be negative or all zero."""
        xp = self.xp
        x = self.finite(x, name)
        rows = xp.reshape(x, (-1, x.shape[-1] if x.ndim else 1))
        for is_bad, fault in (
            (xp.any(rows < 0, axis=1), "has a negative weight"),
            (xp.all(rows == 0, axis=1), "is all zero"),
        ):
            if xp.any(is_bad):
                row = int(xp.nonzero(is_bad)[0][0])
                where = f"row {row} of {name}" if x.ndim == 2 else name
                raise ValueError(f"Not a histogram: {where} {fault}.")
        return x

    def pair_up(self, first: Array, second: Array) -> tuple[Array, Array]:
        """Repeat a lone row, so that both sides have one row for each item."""
        counts = first.shape[0], second.shape[0]
        if counts[0] != counts[1] and 1 not in counts:
            raise ValueError(
                f"Rows are solved in pairs, but there are {counts[0]} and {counts[1]}. "
                "For every row against every other, use pairwise_wasserstein."
            )
        return (
            self.xp.broadcast_to(first, (max(counts), first.shape[1])),
            self.xp.broadcast_to(second, (max(counts), second.shape[1])),
        )


def _factors_of(cost: Any) -> tuple[Any, ...]:
    is_factored = isinstance(cost, tuple) and cost and np.ndim(cost[0]) == 2
    return cost if is_factored else (cost,)
