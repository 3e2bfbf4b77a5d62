"""A first guess at the potentials, from a few entropic steps on a sample of rows."""

import numpy as np
from numpy.typing import NDArray

from skpuot._validation import FloatArray

_MAX_STAGES, _STEPS_PER_STAGE, _COOLING = 6, 20, 3.0
# Floors that keep every float32 product clear of underflow.
_LOWEST_EXPONENT, _TINY = -25, np.float32(1e-12)


def guess_potentials(
    cost: FloatArray, a: FloatArray, b: FloatArray, mass: float
) -> FloatArray:
    """Return finite potentials for the columns. They only save time, right or wrong."""
    nearest = cost.min(axis=1)
    level = np.quantile(nearest, min(mass / a.sum(), 1), method="lower")
    # Each column must reach at least one row, at that row's price.
    potentials = (cost - np.minimum(nearest - level, 0)[:, None]).min(axis=0)

    gap, sample = typical_gap(cost, potentials), cost[:8] - potentials
    spread = np.median(np.abs(sample - np.median(sample)))
    n_stages = int(min(np.log(spread / gap + 1) / np.log(_COOLING) + 1, _MAX_STAGES))
    weights, capacities = (a / mass).astype(np.float32), (b / mass).astype(np.float32)
    spare = np.float32(max(b.sum() / mass - 1, 0))
    for reg in 0.3 * gap * _COOLING ** np.arange(n_stages)[::-1]:
        gains = potentials - cost
        best = np.maximum(gains.max(axis=1), 0)
        gains -= best[:, None]
        kernel, stays = _gibbs(gains, reg), _gibbs(-best, reg)
        dummy_row = _gibbs(potentials - potentials.max(), reg)
        scaling = np.ones(len(b), np.float32)
        for _ in range(_STEPS_PER_STAGE):
            received = (weights / (kernel @ scaling + stays)) @ kernel
            received += spare / (dummy_row @ scaling) * dummy_row + _TINY
            scaling = np.minimum(capacities / received + _TINY, 1 / _TINY)
        potentials = potentials + reg * np.log(scaling, dtype=np.float64)
    return potentials


def typical_gap(cost: FloatArray, potentials: FloatArray) -> float:
    """Return how much more than its best edge a row's next few cost; never zero."""
    values = np.sort(cost[:32] - potentials, axis=1)
    gaps = values[:, :8] - values[:, :1]
    size = float(np.median(np.abs(potentials)))
    gaps = gaps[gaps > 1e-12 * size]
    return float(np.median(gaps)) if len(gaps) else size or 1.0


def _gibbs(gains: FloatArray, reg: float) -> NDArray[np.float32]:
    """Return ``exp(gains / reg)``, overwriting `gains`."""
    np.maximum(gains, _LOWEST_EXPONENT * reg, out=gains)
    gains /= reg
    return np.exp(gains, dtype=np.float32)
