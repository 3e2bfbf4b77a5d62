"""Draw from a posterior of a few dimensions, by tempered sequential Monte Carlo."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from skpuot._utils import FloatArray

_N_MOVES = 6
_STEPS = np.geomspace(1, 1e-7, 48)[:, None]


def sample_posterior(
    log_likelihood: Callable[[FloatArray], FloatArray],
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> FloatArray:
    """Return one draw a row, of parameters whose prior is standard normal."""
    points = rng.standard_normal(shape)
    fits, power = log_likelihood(points), 0.0
    while power < 1:
        # The longest step that leaves the weight of half the points.
        steps = (1 - power) * _STEPS
        weights = softmax(steps * fits, axis=1)
        best = min(np.sum((weights**2).sum(axis=1) > 2 / len(points)), len(steps) - 1)
        power = power + steps[best, 0] if best else 1.0
        marks = (rng.random() + np.arange(len(points))) / len(points)
        kept = np.searchsorted(weights[best].cumsum()[:-1], marks)
        points, fits = _move(points[kept], fits[kept], log_likelihood, power, rng)
    return points


def _move(
    points: FloatArray,
    fits: FloatArray,
    log_likelihood: Callable[[FloatArray], FloatArray],
    power: float,
    rng: np.random.Generator,
) -> tuple[FloatArray, FloatArray]:
    """Spread repeated points by Metropolis steps, shaped like the points' own cloud."""
    centre = points.mean(axis=0)
    root = np.linalg.cholesky(np.cov(points.T) + 1e-9 * np.eye(points.shape[1]))
    whitened = np.linalg.solve(root, (points - centre).T).T

    def log_ratio(whitened: FloatArray, fits: FloatArray) -> FloatArray:
        points = centre + whitened @ root.T
        return power * fits + (whitened**2 - points**2).sum(axis=1) / 2

    for _ in range(_N_MOVES):
        angle = np.exp(rng.uniform(-2, 0.3, (len(points), 1)))
        noise = rng.standard_normal(points.shape)
        proposed = np.cos(angle) * whitened + np.sin(angle) * noise
        new_fits = log_likelihood(centre + proposed @ root.T)
        gain = log_ratio(proposed, new_fits) - log_ratio(whitened, fits)
        is_taken = gain > -rng.exponential(size=len(points))
        whitened[is_taken], fits[is_taken] = proposed[is_taken], new_fits[is_taken]
    return centre + whitened @ root.T, fits
