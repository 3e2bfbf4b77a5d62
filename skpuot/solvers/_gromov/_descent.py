"""Frank-Wolfe descent on the partial Gromov-Wasserstein loss, for checked input.

With marginals ``r`` and ``c`` of a plan ``T``, and a unit ``s`` for the first space,
the loss is ``s**2 r'(Ca**2)r + c'(Cb**2)c - 2 s <Ca T Cb', T>``. Its three
contractions are linear in ``T``, so each step needs them of the sparse vertex only.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import issymmetric

from skpuot._storage import Stored
from skpuot._utils import FloatArray, IndexArray, Matrix, compiled
from skpuot.solvers._gromov._linear_step import LinearStep

# The loss is a difference of large terms; below this share of them it is rounding.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class GromovResult(Stored):
    """A stationary point of the partial Gromov-Wasserstein loss.

    Attributes
    ----------
    plan : ndarray of shape (n, m)
        Mass matched between each pair of points.
    cost : float
        The loss of `plan`. The problem is not convex: another start may end lower.
    gap : float
        The Frank-Wolfe gap at the last linear step; zero at a stationary point.
    history : ndarray of shape (n_iter + 1,)
        The loss at the start and after each step. It never rises.
    n_iter : int
        The number of linear steps solved.
    converged : bool
        Whether the gap fell below the tolerance.
    scale : float
        The factor applied to ``Ca``; 1 unless ``rescale=True``.

    Examples
    --------
    >>> from skpuot.solvers import partial_gromov_wasserstein
    >>> pair = [[0, 1], [1, 0]]
    >>> result = partial_gromov_wasserstein(
    ...     [1, 1], [1, 1], pair, pair, mass=2, init=[[1, 0], [0, 1]]
    ... )
    >>> result.cost, result.n_iter, result.converged
    (0.0, 1, True)
    """

    plan: FloatArray
    cost: float
    gap: float
    history: FloatArray
    n_iter: int
    converged: bool
    scale: float = 1.0


class Contractions(NamedTuple):
    """The loss tensor applied to a plan, in three parts that the unit weighs."""

    rows: FloatArray
    columns: FloatArray
    cross: FloatArray


@dataclass(frozen=True)
class GromovProblem:
    """Minimise ``(1 - fuse) * GW(plan) + fuse * <cost, plan>`` at a given mass."""

    a: FloatArray
    b: FloatArray
    Ca: FloatArray
    Cb: FloatArray
    mass: float
    cost: FloatArray | None = None
    fuse: float = 0.0
    rescale: bool = False

    @cached_property
    def _is_symmetric(self) -> bool:
        # Distances from a product of matrices are symmetric only up to rounding.
        return all(
            issymmetric(C) or issymmetric(C, rtol=_ROUNDING) for C in (self.Ca, self.Cb)
        )

    @cached_property
    def _squares(self) -> tuple[FloatArray, FloatArray]:
        of_a, of_b = self.Ca**2, self.Cb**2
        if self._is_symmetric:
            return of_a, of_b
        return (of_a + of_a.T) / 2, (of_b + of_b.T) / 2

    def outer_product(self) -> FloatArray:
        """Return the plan that prefers no pair."""
        return np.outer(self.a * (self.mass / self.a.sum()), self.b / self.b.sum())

    def contract(self, plan: Matrix) -> Contractions:
        """Apply the symmetrised loss tensor to a dense or CSR plan."""
        row_mass, column_mass = _marginals(plan)
        cross = _sandwich(self.Ca, plan, self.Cb)
        if not self._is_symmetric:
            cross += _sandwich(self.Ca.T, plan, self.Cb.T)
            cross /= 2
        of_a, of_b = self._squares
        return Contractions(_weigh(row_mass, of_a), _weigh(column_mass, of_b), cross)

    def contract_from(
        self, plan: Matrix, parts: Contractions, vertex: Matrix
    ) -> Contractions:
        """Contract `vertex`; late steps change few edges of `plan`, so only those."""
        if not sparse.issparse(plan) or (change := vertex - plan).nnz > vertex.nnz:
            return self.contract(vertex)
        changes = self.contract(change)
        for total, old in zip(changes, parts, strict=True):
            total += old
        return changes

    def best_scale(self, plan: Matrix, parts: Contractions) -> float:
        """Return the unit of the first space that minimises the loss of `plan`."""
        if not self.rescale:
            return 1.0
        spread = _marginals(plan)[0] @ parts.rows
        return float(_inner(plan, parts.cross) / spread) if spread > 0 else 1.0

    def gradient(self, parts: Contractions, scale: float) -> FloatArray:
        """Return the gradient at the plan that gave `parts`."""
        weight = 2 * (1 - self.fuse)
        rows, columns = weight * scale**2 * parts.rows, weight * parts.columns
        gradient = np.empty(parts.cross.shape)
        _add_up(rows, columns, -2 * scale * weight, parts.cross, gradient)
        if self.cost is not None:
            gradient += self.fuse * self.cost
        return gradient

    def bilinear(self, plan: Matrix, parts: Contractions, scale: float) -> float:
        """Return the loss's bilinear form on `plan` and the plan of `parts`."""
        row_mass, column_mass = _marginals(plan)
        squares = scale**2 * (row_mass @ parts.rows) + column_mass @ parts.columns
        return float(
            (1 - self.fuse) * (squares - 2 * scale * _inner(plan, parts.cross))
        )

    def loss(self, plan: Matrix, parts: Contractions, scale: float) -> float:
        """Return the objective of `plan`, whose contractions are `parts`."""
        quadratic = max(self.bilinear(plan, parts, scale), 0.0)
        if self.cost is None:
            return quadratic
        return quadratic + self.fuse * _inner(plan, self.cost)

    def objective(self, plan: Matrix) -> float:
        """Return the objective of a dense or CSR plan."""
        parts = self.contract(plan)
        return self.loss(plan, parts, self.best_scale(plan, parts))


@compiled
def _add_up(
    rows: FloatArray,
    columns: FloatArray,
    factor: float,
    cross: FloatArray,
    out: FloatArray,
) -> None:
    """Write ``factor * cross + rows[:, None] + columns`` in one pass, not three."""
    for i in range(len(rows)):
        for j in range(len(columns)):
            out[i, j] = factor * cross[i, j] + rows[i] + columns[j]


def _weigh(masses: FloatArray, matrix: FloatArray) -> FloatArray:
    """Return ``masses @ matrix``; a late step changes the mass of few points."""
    used = np.flatnonzero(masses)
    return (
        masses[used] @ matrix[used] if 3 * len(used) < len(masses) else masses @ matrix
    )


def _edge_rows(plan: Matrix) -> IndexArray:
    return np.repeat(np.arange(plan.shape[0]), np.diff(plan.indptr))


def _marginals(plan: Matrix) -> tuple[FloatArray, FloatArray]:
    if not sparse.issparse(plan):
        return plan.sum(axis=1), plan.sum(axis=0)
    # SciPy's own sums would take a tenth of a descent's time.
    rows = np.bincount(_edge_rows(plan), plan.data, plan.shape[0])
    columns = np.bincount(plan.indices, plan.data, plan.shape[1])
    return rows.astype(np.float64), columns.astype(np.float64)


def _inner(plan: Matrix, matrix: FloatArray) -> float:
    if not sparse.issparse(plan):
        return float(np.einsum("ij,ij->", plan, matrix))
    return float(plan.data @ matrix[_edge_rows(plan), plan.indices])


def _sandwich(left: FloatArray, plan: Matrix, right: FloatArray) -> FloatArray:
    """Return ``left.T @ plan @ right``, through the plan's narrowest factors."""
    if not sparse.issparse(plan):
        row_mass, column_mass = _marginals(plan)
        shares = column_mass / row_mass.sum()
        error = np.outer(row_mass, shares)
        error -= plan
        if np.abs(error, out=error).sum() <= _ROUNDING * row_mass.sum():
            return np.outer(row_mass @ left, shares @ right)
        return (plan.T @ left).T @ right
    rows = np.flatnonzero(np.diff(plan.indptr))
    columns = np.flatnonzero(np.bincount(plan.indices))
    if len(rows) <= len(columns):
        return left[rows].T @ (_packed(plan) @ right)
    return (_packed(plan.T.tocsr()) @ left).T @ right[columns]


def _packed(plan: Matrix) -> Matrix:
    """Drop the empty rows of a CSR matrix, more quickly than by indexing."""
    starts = np.unique(plan.indptr)
    shape = len(starts) - 1, plan.shape[1]
    return sparse.csr_array((plan.data, plan.indices, starts), shape=shape)


def descend(
    problem: GromovProblem, start: Matrix, *, max_iter: int, tol: float
) -> GromovResult:
    """Run Frank-Wolfe from a feasible dense or CSR plan, until the gap is small."""
    linear_step = LinearStep(problem.a, problem.b, problem.mass)
    plan, parts = start, problem.contract(start)
    scale = problem.best_scale(plan, parts)
    history = [problem.loss(plan, parts, scale)]
    converged, gap = False, np.inf
    while not converged and len(history) <= max_iter:
        gradient = problem.gradient(parts, scale)
        vertex = linear_step(gradient)
        gap = max(_inner(plan, gradient) - _inner(vertex, gradient), 0.0)
        rounding = _ROUNDING * (_marginals(plan)[1] @ parts.columns)
        is_perfect = problem.cost is None and history[-1] <= rounding
        is_stationary = gap <= tol * abs(history[-1]) + rounding
        converged = bool(is_perfect or is_stationary)
        if not is_perfect:
            # A stationary point can be a saddle, as the outer product of a symmetric
            # shape is; the line search then still finds the way down.
            plan, parts, fall = _search_line(problem, plan, parts, vertex, gap, scale)
            converged &= bool(fall <= tol * abs(history[-1]) + rounding)
            scale = problem.best_scale(plan, parts)
        history.append(min(problem.loss(plan, parts, scale), history[-1]))
    dense = plan.toarray() if sparse.issparse(plan) else np.array(plan)
    return GromovResult(
        dense, history[-1], gap, np.array(history), len(history) - 1, converged, scale
    )


def _search_line(
    problem: GromovProblem,
    plan: Matrix,
    parts: Contractions,
    vertex: Matrix,
    gap: float,
    scale: float,
) -> tuple[Matrix, Contractions, float]:
    """Return the best plan towards `vertex`, its contractions, and the loss's fall."""
    target = problem.contract_from(plan, parts, vertex)
    curvature = (
        problem.bilinear(vertex, target, scale)
        - 2 * problem.bilinear(vertex, parts, scale)
        + problem.bilinear(plan, parts, scale)
    )
    # Along the line the loss changes by curvature * step**2 - gap * step.
    if 2 * curvature < gap:
        return vertex, target, gap - curvature
    if gap == 0:
        return plan, parts, 0.0
    step = gap / (2 * curvature)
    mixed = (old + step * (new - old) for old, new in zip(parts, target, strict=True))
    return plan * (1 - step) + vertex * step, Contractions(*mixed), gap * step / 2
