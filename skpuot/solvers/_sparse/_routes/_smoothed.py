"""Clouds of like size: find nearly optimal potentials by Sinkhorn's iteration.

A sample of the rows says little about as many columns, and each pivot is dear. But a
sweep over each row's few cheapest edges is cheap. The simplex then only finishes.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skpuot._utils import FloatArray, Matrix
from skpuot.solvers._sparse._listed import ListedSolver
from skpuot.solvers._sparse._problem import Optimum, Sources

_N_SAMPLED, _N_HELD_OUT, _WIDTH = 128, 32, 24
# In units of the usual gap between a row's best edge and its fifth.
_SAMPLE_REG, _REGS, _REACH = 1.0, (0.5, 0.2, 0.07), 6
_MAX_REPEATS, _SWEEPS, _OVERSHOOT = 20, 40, 0.7
# In units of reg. Beyond this step, the edges that were not listed would matter.
_LONGEST_STEP = 5.0
_TINY = 1e-100


class _Smoothing(NamedTuple):
    """``exp((lowest + potentials - cost) / reg)``, on all edges or on a few a row."""

    matrix: Matrix
    lowest: FloatArray
    potentials: FloatArray
    reg: float

    def scale(
        self, a: FloatArray, b: FloatArray, mass: float, longest_step: float
    ) -> FloatArray:
        """Return the potentials after some sweeps, in which both dummies take part."""
        matrix, transposed, reg = self.matrix, self.matrix.T, self.reg
        share = min(mass / a.sum(), 1)

        def last_moved(values: FloatArray) -> float:
            return np.quantile(values, share, weights=a, method="inverted_cdf")

        unmoved, spare = max(a.sum() - mass, 0), max(b.sum() - mass, 0)
        staying = np.exp(((self.lowest - last_moved(self.lowest)) / reg).clip(-99, 99))
        filling = np.exp((self.potentials - self.potentials.max()) / reg)
        u, v, of_dummy = None, np.ones(len(b)), float(unmoved > 0)
        for _ in range(_SWEEPS):
            u = _relax(u, a / (matrix @ v + of_dummy * staying + _TINY))
            of_dummy = unmoved / (u @ staying)
            received = transposed @ u + spare / (filling @ v) * filling
            v = _relax(v, b / (received + _TINY * b))
            v = v.clip(np.exp(-longest_step), np.exp(longest_step))
        # At these potentials, the last row to move gains nothing.
        level = last_moved(self.lowest - reg * np.log(matrix @ v + _TINY))
        return self.potentials + reg * np.log(v) + level


def _relax(old: FloatArray | None, best: FloatArray) -> FloatArray:
    if old is None:
        return best
    return best * (1 + _OVERSHOOT * (best - old) / np.maximum(best, old))


def solve_from_smoothed(sources: Sources, b: FloatArray, mass: float) -> Optimum | None:
    """Return the optimum, unless the iteration fails to settle."""
    if min(len(sources.a), len(b)) < _N_HELD_OUT + _N_SAMPLED:
        return None
    if (start := _start(sources, b, mass)) is None:
        return None
    potentials, gap = start
    sources = sources.with_cost(sources.cost.tuned(sources.rows))
    regs = [gap * reg for reg in _REGS]
    longest, step = _LONGEST_STEP, np.zeros(len(b))
    for _ in range(len(regs) + _MAX_REPEATS):
        kernel = _listed_kernel(sources, potentials, regs[0], _REACH * gap)
        potentials = kernel.scale(sources.a, b, mass, longest)
        last, step = step, (potentials - kernel.potentials) / kernel.reg
        step -= step.mean()
        # A round in which many potentials went as far as they could is repeated.
        if np.ptp(np.quantile(step, [0.1, 0.9])) < 1.5 * longest:
            regs.pop(0)
            longest = _LONGEST_STEP
        elif step @ last < 0:  # They swing to and fro.
            longest /= 2
        if not regs:
            return ListedSolver(sources).solve_near(
                b, mass, potentials, gap, 2 * kernel.reg
            )
    return None


@np.errstate(over="ignore")  # Huge costs give entries of zero.
def _start(
    sources: Sources, b: FloatArray, mass: float
) -> tuple[FloatArray, float] | None:
    """Return rough potentials from all the edges of a few rows, and the usual gap."""
    block = sources.cost.exact_block(sources.rows[: _N_HELD_OUT + _N_SAMPLED])
    held_out, sample = block[:_N_HELD_OUT], block[_N_HELD_OUT:]

    def gap_at(potentials: FloatArray) -> float:
        cheapest = np.partition(held_out - potentials, 4)
        return float(np.median(cheapest[:, 4] - cheapest[:, :4].min(axis=1)))

    usual = np.median(held_out, axis=0)
    usual = usual.clip(max=np.quantile(usual, min(mass / b.sum(), 1) ** 2))
    if not (reg := _SAMPLE_REG * gap_at(usual)) > 0:
        return None
    sample -= usual
    lowest = sample.min(axis=1)
    kernel = _Smoothing(
        np.exp(((lowest[:, None] - sample) / reg).clip(min=-99)), lowest, usual, reg
    )
    a = sources.a[_N_HELD_OUT : len(block)]
    potentials = kernel.scale(a * (sources.a.sum() / a.sum()), b, mass, 50)
    return (potentials, gap) if (gap := gap_at(potentials)) > 0 else None


def _listed_kernel(
    sources: Sources, potentials: FloatArray, reg: float, reach: float
) -> _Smoothing:
    never = np.full(len(sources.a), np.inf)
    scan = sources.scanner.scan(sources.rows, never, potentials, reach, _WIDTH)
    lowest, columns = scan.lowest_listed, scan.edges["column"].astype(np.intp)
    excess = scan.edges["cost"] - potentials[columns] - lowest.repeat(scan.counts)
    entries = np.exp(-excess / reg), columns, np.append(0, scan.counts.cumsum())
    matrix = sparse.csr_array(entries, shape=(len(lowest), len(potentials)))
    return _Smoothing(matrix, lowest, potentials, reg)
