"""Dictionary learning under an entropic loss (Rolet, Cuturi and Peyré, 2016).

A row is rebuilt as ``code @ atoms``. The best codes for given atoms solve a convex
problem, and so do the best atoms for given codes. Each is solved in its dual, over one
potential g a row. There the loss appears only through its Legendre transform, so no
transport problem is ever solved, and an entropy term makes the primal a softmax of g.

That entropy is relative to the previous iterate, so it vanishes at the solution. The
debiasing term of the Sinkhorn divergence is concave: it is replaced by its tangent,
which only shifts g. Costs and potentials are in units of `reg` throughout.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.special import softmax
from tqdm.auto import tqdm

from skpuot._utils import BoolArray, FloatArray, Matrix, Workers, row_blocks
from skpuot.solvers._entropic import GibbsKernel, conjugate, safe_log
from skpuot.solvers._measures import dense_rows

# The data, four arrays of state for each of two starts, and scikit-learn's NMF.
DICTIONARY_BYTES_PER_ENTRY = 100
# An entry at exactly zero could never grow again.
_ATOM_FLOOR = 1e-20
_CODE_FLOOR = 1e-9
_TINY = 1e-300
# Each dual starts from the last, so a few steps usually do. Leaving it rougher than
# this L1 residual makes the alternation oscillate.
_ROUGH_RESIDUAL = 0.01
_STEPS_PER_CHECK = 4
_MAX_CHECKS = 25
_SELF_SWEEPS = 20
_TRIAL_ITERATIONS = 10
_PATIENCE = 3
# Losses below this share of reg count as a perfect fit.
_SMALL_LOSS = 0.01


@dataclass
class DualRows:
    """A block of histograms, with their codes and the state of their dual descent."""

    data: FloatArray
    codes: FloatArray
    potential: FloatArray
    momentum: FloatArray
    momentum_age: FloatArray
    self_potential: FloatArray
    data_bias: FloatArray
    loss: FloatArray
    residual: FloatArray

    @classmethod
    def start(
        cls, data: FloatArray, atoms: FloatArray, kernel: GibbsKernel, debias: bool
    ) -> Self:
        codes = np.full((len(data), len(atoms)), 1 / len(atoms))
        potential = np.log(codes @ atoms) / 2
        return cls(
            data=data,
            codes=codes,
            potential=potential,
            momentum=np.zeros_like(data),
            momentum_age=np.zeros((len(data), 1)),
            self_potential=potential * debias,
            data_bias=_half_self_cost(data, kernel) if debias else np.zeros(len(data)),
            loss=np.full(len(data), np.inf),
            residual=np.full(len(data), np.inf),
        )

    def keep(self, rows: BoolArray) -> "DualRows":
        return DualRows(*(getattr(self, field.name)[rows] for field in fields(self)))

    def put(self, rows: BoolArray, source: "DualRows") -> None:
        for field in fields(self):
            if field.name != "data":
                getattr(self, field.name)[rows] = getattr(source, field.name)

    def slope(self) -> FloatArray:
        """Return the loss's gradient in the reconstruction, as the dual now has it."""
        return self.potential + self.momentum - self.self_potential

    def renew_tangent(self, atoms: FloatArray, kernel: GibbsKernel) -> None:
        target = np.log(self.codes @ atoms)
        self.self_potential = _self_sweep(self.self_potential, target, kernel)

    def descend(self, atoms: FloatArray, kernel: GibbsKernel) -> None:
        """Take one step of Nesterov's method, with a restart for each row.

        The dual's gradient is `marginal - rebuilt`. Its curvature is at most about
        twice their size, so half their log-ratio is a safe, well-scaled step.
        """
        rebuilt = self.codes @ atoms
        value, marginal = conjugate(kernel, self.potential + self.momentum, self.data)
        gradient = marginal - rebuilt
        self.loss = np.vecdot(self.slope(), rebuilt) - value - self.data_bias
        self.residual = np.abs(gradient).sum(axis=1)
        self.momentum -= np.log(marginal / rebuilt + _TINY) / 2
        self.potential += self.momentum
        self.momentum_age += 1
        self.momentum_age[np.vecdot(gradient, self.momentum) > 0] = 0
        self.momentum *= self.momentum_age / (self.momentum_age + 3)


def _self_sweep(f: FloatArray, log_a: FloatArray, kernel: GibbsKernel) -> FloatArray:
    """Improve the potential of the plan from each histogram to itself."""
    return (f + log_a - kernel.log_apply(f)) / 2


def _half_self_cost(data: FloatArray, kernel: GibbsKernel) -> FloatArray:
    log_data = safe_log(data)
    potential = log_data / 2
    for _ in range(_SELF_SWEEPS):
        potential = _self_sweep(potential, log_data, kernel)
    return np.vecdot(data, np.where(data > 0, potential, 0))


def improve_codes(rows: DualRows, atoms: FloatArray, kernel: GibbsKernel) -> None:
    """Move the codes to the least loss plus KL divergence from where they are."""
    centre = np.log(rows.codes + _CODE_FLOOR)
    some, is_rough = rows, np.ones(len(centre), dtype=bool)
    for _ in range(_MAX_CHECKS):
        for _ in range(_STEPS_PER_CHECK):
            some.codes = softmax(centre[is_rough] - some.slope() @ atoms.T, axis=1)
            some.descend(atoms, kernel)
        if some is not rows:
            rows.put(is_rough, some)
        is_rough = rows.residual > _ROUGH_RESIDUAL
        if not is_rough.any():
            break
        some = rows.keep(is_rough)


def improve_atoms(
    blocks: list[DualRows], atoms: FloatArray, kernel: GibbsKernel
) -> FloatArray:
    """Do the same for the atoms; each one's divergence is weighted by its total use."""
    centre = np.log(atoms)
    use = np.sum([rows.codes.sum(axis=0) for rows in blocks], axis=0) + _TINY
    for _ in range(_MAX_CHECKS):
        for _ in range(_STEPS_PER_CHECK):
            slope = sum(rows.codes.T @ rows.slope() for rows in blocks) / use[:, None]
            atoms = softmax(centre - slope, axis=1) + _ATOM_FLOOR
            for rows in blocks:
                rows.descend(atoms, kernel)
        if np.hstack([rows.residual for rows in blocks]).mean() <= _ROUGH_RESIDUAL:
            break
    return atoms


def _is_calm(
    loss: FloatArray, previous: FloatArray, residual: FloatArray, tol: float
) -> BoolArray:
    """Tell where the loss has stopped moving, and the dual is solved well enough."""
    is_still = np.abs(loss - previous) <= tol * (np.abs(loss) + _SMALL_LOSS)
    return is_still & (residual <= 10 * tol)


@dataclass(frozen=True)
class DictionarySolver:
    """The settings of the alternation; `kernel` has its cost in units of `reg`."""

    kernel: GibbsKernel
    reg: float
    debias: bool
    max_iter: int
    tol: float
    verbose: int

    def learn_atoms(
        self, X: Matrix, starts: Sequence[FloatArray]
    ) -> tuple[FloatArray, FloatArray, bool]:
        """Try each start briefly, finish the best; return atoms, losses, success."""
        data = [dense_rows(X, rows) for rows in _blocks(X)]
        runs = [_Run(self, data, atoms + _ATOM_FLOOR) for atoms in starts]
        with tqdm(desc="Dictionary", disable=not self.verbose) as progress:
            for run in runs:
                run.advance(min(_TRIAL_ITERATIONS, self.max_iter), progress)
            best = min(runs, key=lambda run: run.losses[-1])
            best.advance(self.max_iter, progress)
        return best.atoms, np.multiply(best.losses, self.reg), best.n_calm == _PATIENCE

    def find_codes(
        self, X: Matrix, atoms: FloatArray, n_jobs: int | None
    ) -> tuple[FloatArray, BoolArray]:
        """Return each row's code, and whether it converged; each stops on its own."""
        blocks, workers = _blocks(X), Workers(self._block_codes, n_jobs)
        tasks = workers.map((dense_rows(X, at), atoms + _ATOM_FLOOR) for at in blocks)
        results = tqdm(tasks, "Coding", len(blocks), disable=not self.verbose)
        codes, converged = zip(*results, strict=True)
        return np.concatenate(codes), np.concatenate(converged)

    def _block_codes(
        self, data: FloatArray, atoms: FloatArray
    ) -> tuple[FloatArray, BoolArray]:
        rows = DualRows.start(data, atoms, self.kernel, self.debias)
        codes, n_calm = rows.codes.copy(), np.zeros(len(data), dtype=np.intp)
        for _ in range(self.max_iter):
            active, previous = n_calm < _PATIENCE, rows.loss
            if not active.any():
                break
            if self.debias:
                rows.renew_tangent(atoms, self.kernel)
            improve_codes(rows, atoms, self.kernel)
            codes[active] = rows.codes
            is_calm = _is_calm(rows.loss, previous, rows.residual, self.tol)
            n_calm[active] = (n_calm[active] + 1) * is_calm
            rows = rows.keep(n_calm[active] < _PATIENCE)
        return codes, n_calm == _PATIENCE


class _Run:
    """The alternation from one start."""

    def __init__(
        self, solver: DictionarySolver, data: list[FloatArray], atoms: FloatArray
    ) -> None:
        self.solver, self.atoms, self.kernel = solver, atoms, solver.kernel
        self.blocks = [
            DualRows.start(x, atoms, self.kernel, solver.debias) for x in data
        ]
        self.losses: list[float] = []
        self.n_calm = 0

    def advance(self, max_iter: int, progress: tqdm) -> None:
        while len(self.losses) < max_iter and self.n_calm < _PATIENCE:
            self._renew_tangents()
            for rows in self.blocks:
                improve_codes(rows, self.atoms, self.kernel)
            self._renew_tangents()
            self.atoms = improve_atoms(self.blocks, self.atoms, self.kernel)
            by_row = np.hstack([(rows.loss, rows.residual) for rows in self.blocks])
            loss, residual = by_row.mean(axis=1)
            previous = np.array(self.losses[-1] if self.losses else np.inf)
            is_calm = _is_calm(loss, previous, residual, self.solver.tol)
            self.n_calm = self.n_calm + 1 if is_calm else 0
            self.losses.append(loss)
            progress.set_postfix(loss=loss * self.solver.reg, refresh=False)
            progress.update()

    def _renew_tangents(self) -> None:
        if self.solver.debias:
            for rows in self.blocks:
                rows.renew_tangent(self.atoms, self.kernel)


def _blocks(X: Matrix) -> list[slice]:
    # A step makes many passes over about twelve arrays, which should stay in cache.
    return row_blocks(X.shape[0], 12 * 8 * X.shape[1], max_mib=4)
