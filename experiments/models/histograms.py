"""Data and errors for the experiments on decompositions and generative models."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from skpuot.datasets import fetch_mnist
from skpuot.solvers import pairwise_wasserstein

Array = NDArray[np.float64]


def bumps(centres: Array, widths: Array | float, n_bins: int) -> Array:
    """Gaussian histograms on a line of unit steps, one for each centre."""
    offsets = np.arange(n_bins) - np.asarray(centres)[..., None]
    return softmax(-((offsets / np.asarray(widths)[..., None]) ** 2) / 2, axis=-1)


def moving_bumps(n_samples: int, shape: tuple[int, ...], seed: int) -> Array:
    """Round bumps that move along the first axis, and widen."""
    rng, size = np.random.default_rng(seed), shape[0]
    widths = rng.uniform(0.03, 0.08, n_samples) * size
    X = bumps(rng.uniform(0.25, 0.75, n_samples) * size, widths, size)
    for other in shape[1:]:
        across = bumps(np.full(n_samples, other / 2), widths, other)
        X = (X[:, :, None] * across[:, None, :]).reshape(n_samples, -1)
    return X


def jittered_mixtures(n_samples: int, jitter: float, seed: int) -> tuple[Array, Array]:
    """Random mixtures of three bumps on 100 bins, each shifted; and the three atoms."""
    rng, centres = np.random.default_rng(seed), np.array([25.0, 50.0, 75.0])
    shifted = bumps(rng.normal(centres, jitter, (n_samples, 3)), 3.0, 100)
    weights = rng.dirichlet(np.ones(3), n_samples)
    return np.einsum("ik,ikj->ij", weights, shifted), bumps(centres, 3.0, 100)


def digits_by_class(n_each: int) -> list[Array]:
    """The first images of each MNIST digit."""
    X, y = fetch_mnist(return_X_y=True)
    return [X[np.flatnonzero(y == digit)[:n_each]] for digit in range(10)]


def mean_distance(X: Array, rebuilt: Array, support: tuple[int, ...]) -> float:
    """Mean exact 2-Wasserstein distance between paired rows; negatives are cut off."""
    pairs = zip(X[:, None], rebuilt.clip(min=0)[:, None], strict=True)
    return float(
        np.mean([pairwise_wasserstein(*pair, support=support) for pair in pairs])
    )
