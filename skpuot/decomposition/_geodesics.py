"""Principal generalised geodesics (Seguy and Cuturi, 2015).

The method is majorisation-minimisation. With the plans fixed, the squared distance
from ``(id + u) # base`` to a histogram is at most a quadratic in u that is exact at
the u the plans were solved for. So each round improves the curve on that quadratic,
then solves the plans again from each histogram's place on the new curve.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from tqdm.auto import tqdm

from skpuot._utils import BoolArray, FloatArray, Matrix, Workers, check_memory
from skpuot.decomposition._base_maps import (
    CloudMaps,
    QuantileMaps,
    clouds,
    quantile_weights,
    task_blocks,
)
from skpuot.decomposition._monotone import project_velocity, reject, squared_norm
from skpuot.solvers._barycenter import displacement
from skpuot.solvers._exact import SIMPLEX_BYTES_PER_PAIR
from skpuot.solvers._measures import sort_bins

# Squared lengths below this are rounding error, once the data have unit spread.
_NEGLIGIBLE = 1e-13
_SHORTENING = 0.8
_JITTER = 0.01


@dataclass(frozen=True)
class PrincipalCurves:
    """Curves ``base + t * fields[j]``, for t in ``ends[j]``, and what they explain.

    `errors` holds the mean squared distance to the data with 0, 1, ... curves.
    """

    base: FloatArray
    weights: FloatArray
    fields: FloatArray
    ends: FloatArray
    errors: FloatArray
    n_iter: int
    converged: bool


class TangentSpace:
    """The histograms as displacements of a base measure, under the current plans."""

    def __init__(
        self,
        plans: QuantileMaps | CloudMaps,
        base: FloatArray,
        weights: FloatArray,
        second_moment: float,
    ) -> None:
        self.plans, self.base, self.weights = plans, base, weights
        self.n_samples = plans.maps.shape[0]
        self._second_moment = second_moment

    def scores(self, field: FloatArray) -> FloatArray:
        """Return the inner product of each displacement with `field`."""
        weighted = self.weights[:, None] * field
        return self.plans.maps @ weighted.ravel() - np.vdot(weighted, self.base)

    def combine(self, scores: FloatArray) -> FloatArray:
        """Return the sum of the displacements, weighted by `scores`."""
        destinations = (self.plans.maps.T @ scores).reshape(self.base.shape)
        return destinations - scores.sum() * self.base

    def gain(self, field: FloatArray, ends: FloatArray) -> float:
        """Return how far the curve along a unit `field` lowers the mean cost."""
        scores = self.scores(field)
        times = scores.clip(*ends)
        return float(np.mean(times * (2 * scores - times)))

    def error(self, fields: FloatArray, ends: FloatArray) -> float:
        """Return the mean cost of the plans from each histogram's reconstruction."""
        at_base = self._second_moment - squared_norm(self.base, self.weights)
        at_base -= 2 * self.scores(self.base).mean()
        return at_base - sum(map(self.gain, fields, ends))

    def rematch(self, fields: FloatArray, ends: FloatArray) -> None:
        """Solve the plans again, from each histogram's reconstruction."""
        times = np.empty((self.n_samples, len(fields)))
        for index, field in enumerate(fields):
            times[:, index] = self.scores(field).clip(*ends[index])
        self.plans.match(self.base, times, fields)


def principal_curves(
    X: Matrix,
    points: FloatArray,
    *,
    n_components: int,
    n_points: int,
    geodesic: bool,
    max_iter: int,
    tol: float,
    n_jobs: int | None,
    rng: np.random.RandomState,
    verbose: int,
) -> PrincipalCurves:
    """Fit curves through the barycenter of the rows of X, one after another."""
    X, order = sort_bins(X, points)
    points, mean = points[order], X.mean(axis=0)
    centre = mean @ points
    spread = squared_norm(points - centre, mean)
    unit = np.sqrt(spread) or 1.0
    points = (points - centre) / unit

    plans: QuantileMaps | CloudMaps
    if points.shape[1] == 1:
        weights = quantile_weights(X, n_points)
        base = np.zeros((len(weights), 1))
        plans = QuantileMaps(X, points, weights)
    else:
        _check_cloud_memory(X, n_points, points.shape[1])
        weights = np.full(n_points, 1 / n_points)
        base = points[np.searchsorted(mean.cumsum(), weights.cumsum() - weights / 2)]
        # Points that start in one bin must break their ties alike for every row.
        base = base + rng.normal(scale=_JITTER, size=base.shape)
        plans = CloudMaps(X, points, weights, n_jobs)
    space = TangentSpace(plans, base, weights, spread / unit**2)

    fields, ends = np.zeros((n_components, *base.shape)), np.zeros((n_components, 2))
    with tqdm(desc="Barycenter", unit="pass", disable=not verbose) as progress:
        stages = [_move_to_barycenter(space, max_iter, tol, progress)]
        errors = [space.error(fields, ends)]
        for index in range(n_components):
            progress.set_description(f"Component {index}")
            fields[index] = _leading_field(space, fields[:index], rng)
            ends[index] = _span(space.scores(fields[index]))
            if geodesic and fields[index].any():
                curves = fields[: index + 1], ends[: index + 1]
                threshold = tol * errors[0]
                stages.append(_refine(space, *curves, max_iter, threshold, progress))
            errors.append(space.error(fields, ends))

    return PrincipalCurves(
        base=space.base * unit + centre,
        weights=weights,
        fields=fields,
        ends=ends * unit,
        errors=np.where(np.less(errors, _NEGLIGIBLE), 0, errors) * unit**2,
        n_iter=max(n_iter for n_iter, _ in stages),
        converged=all(converged for _, converged in stages),
    )


def _check_cloud_memory(X: sparse.csr_array, n_points: int, n_dims: int) -> None:
    largest = max(n_points, int(np.diff(X.indptr).max()))
    check_memory(
        n_points * (8 * X.shape[0] * n_dims + SIMPLEX_BYTES_PER_PAIR * largest),
        what=f"Matching {X.shape[0]:,} histograms to {n_points:,} points",
        advice="Lower n_points, or use fewer histograms.",
    )


def _move_to_barycenter(
    space: TangentSpace, max_iter: int, tol: float, progress: tqdm
) -> tuple[int, bool]:
    """Move each point of the base to its mean destination, until it stays there."""
    no_curves = np.empty((0, *space.base.shape)), np.empty((0, 2))
    for n_iter in range(1, max_iter + 1):
        space.rematch(*no_curves)
        step = space.combine(np.full(space.n_samples, 1 / space.n_samples))
        space.base = space.base + step
        progress.update()
        threshold = tol * space.error(*no_curves) + _NEGLIGIBLE
        if squared_norm(step, space.weights) <= threshold:
            return n_iter, True
    return max_iter, False


def _leading_field(
    space: TangentSpace, others: FloatArray, rng: np.random.RandomState
) -> FloatArray:
    """Return the next component of tangent PCA, or zeros if no variance is left."""

    def field_of(scores: FloatArray) -> FloatArray:
        return reject(space.combine(scores.ravel()), others, space.weights)

    n_samples = space.n_samples
    start = rng.standard_normal(n_samples)
    if squared_norm(field_of(start), space.weights) <= _NEGLIGIBLE * (start @ start):
        return np.zeros_like(space.base)
    gram = LinearOperator(
        (n_samples, n_samples),
        matvec=lambda scores: space.scores(field_of(scores)),
        dtype=np.float64,
    )
    scores = eigsh(gram, k=1, v0=start)[1][:, 0]
    field = field_of(scores * np.sign(scores[np.abs(scores).argmax()]))
    return field / np.sqrt(squared_norm(field, space.weights))


def _span(scores: FloatArray) -> FloatArray:
    return np.array([scores.min(initial=0), scores.max(initial=0)])


def _refine(
    space: TangentSpace,
    fields: FloatArray,
    ends: FloatArray,
    max_iter: int,
    threshold: float,
    progress: tqdm,
) -> tuple[int, bool]:
    """Make the last curve a principal geodesic, in place."""
    error = np.inf
    for n_iter in range(1, max_iter + 1):
        candidate = _better_geodesic(space, fields[-1], fields[:-1])
        # The start need not be a geodesic, so it cannot compete.
        if n_iter == 1 or space.gain(*candidate) > space.gain(fields[-1], ends[-1]):
            fields[-1], ends[-1] = candidate
        space.rematch(fields, ends)
        previous, error = error, space.error(fields, ends)
        progress.update()
        if previous - error <= threshold:
            return n_iter, True
    return max_iter, False


def _better_geodesic(
    space: TangentSpace, field: FloatArray, others: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Take a projected least-squares step from `field`; return it with its ends.

    A shorter curve is less constrained but stops before the extreme histograms, so
    each end is drawn in for as long as that pays.
    """
    scores = space.scores(field)

    def step(ends: FloatArray) -> tuple[FloatArray, FloatArray]:
        times = scores.clip(*ends)
        free = space.combine(times) / (times @ times or 1)
        new = project_velocity(
            free, space.base, space.weights, ends=ends, others=others
        )
        length = np.sqrt(squared_norm(new, space.weights))
        if length**2 <= _NEGLIGIBLE:
            return np.zeros_like(new), np.zeros(2)
        return new / length, ends * length

    ends = _span(scores)
    best = step(ends)
    for factors in ([_SHORTENING, 1], [1, _SHORTENING]):
        while space.gain(*(trial := step(ends * factors))) > space.gain(*best):
            best, ends = trial, ends * factors
    return best


def curve_scores(
    X: Matrix,
    points: FloatArray,
    base: FloatArray,
    weights: FloatArray,
    fields: FloatArray,
    *,
    max_iter: int,
    threshold: float,
    n_jobs: int | None,
    verbose: int,
) -> tuple[FloatArray, BoolArray]:
    """Return each row's coordinates along the curves, and whether they settled.

    The first round gives the tangent scores. A row stops once its scores move by a
    squared length of at most `threshold`.
    """
    X, order = sort_bins(X, points)
    centre = weights @ base
    points, base = points[order] - centre, base - centre
    if points.shape[1] == 1:
        space = TangentSpace(QuantileMaps(X, points, weights), base, weights, np.nan)
        scores = np.column_stack([space.scores(field) for field in fields])
        return scores, np.ones(len(scores), dtype=bool)

    _check_cloud_memory(X, *base.shape)
    blocks = task_blocks(X.shape[0])
    tasks = Workers(_cloud_scores, n_jobs).map(
        (X[rows], points, base, weights, fields, max_iter, threshold) for rows in blocks
    )
    results = tqdm(tasks, desc="Projecting", total=len(blocks), disable=not verbose)
    block_scores, settled = zip(*results, strict=True)
    return np.concatenate(block_scores), np.concatenate(settled)


def _cloud_scores(
    X: sparse.csr_array,
    points: FloatArray,
    base: FloatArray,
    weights: FloatArray,
    fields: FloatArray,
    max_iter: int,
    threshold: float,
) -> tuple[FloatArray, BoolArray]:
    scores = np.zeros((X.shape[0], len(fields)))
    settled = np.zeros(X.shape[0], dtype=bool)
    for row, cloud in enumerate(clouds(X, points)):
        for _ in range(max_iter):
            image = base + np.tensordot(scores[row], fields, axes=1)
            moves = displacement((image, weights), cloud)[0]
            step = np.tensordot(fields, weights[:, None] * moves)
            scores[row] += step
            settled[row] = step @ step <= threshold
            if settled[row]:
                break
    return scores, settled
