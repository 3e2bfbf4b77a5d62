"""ott-jax as a peer: compiled beforehand, on its separable grid, in scaling mode.

That mode is its fastest, and needs float64 at these values of `reg`.
"""

from collections.abc import Callable

import numpy as np

THRESHOLD = 1e-3


def _grid(shape: tuple[int, ...], reg: float):
    import jax
    from ott.geometry.grid import Grid

    jax.config.update("jax_enable_x64", True)
    return Grid([jax.numpy.arange(float(size)) for size in shape], epsilon=reg)


def _warmed_up(function: Callable, *arrays: np.ndarray) -> Callable[[], np.ndarray]:
    import jax

    compiled = jax.jit(function).lower(*arrays).compile()
    return lambda: np.asarray(compiled(*arrays))


def distances(
    X: np.ndarray, Y: np.ndarray, shape: tuple[int, ...], reg: float
) -> Callable[[], np.ndarray]:
    """A call that returns the root of each pair's transport cost."""
    import jax
    from ott.solvers.linear import solve

    grid = _grid(shape, reg)
    gaps = [np.subtract.outer(*[np.arange(size)] * 2) ** 2 for size in shape]
    down, across = (np.exp(-gap / reg) for gap in gaps)

    def distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        found = solve(grid, a, b, lse_mode=False, threshold=THRESHOLD)
        u, v = (scaling.reshape(shape) for scaling in found.scalings)
        moves = (gaps[0] * down) @ v @ across + down @ v @ (gaps[1] * across)
        return (u * moves).sum() ** 0.5

    def row(a: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return jax.lax.map(lambda b: distance(a, b), Y)

    # One pair after another: in a batch, each would wait for the slowest.
    return _warmed_up(lambda X, Y: jax.lax.map(lambda a: row(a, Y), X), X, Y)


def barycenter(
    X: np.ndarray, shape: tuple[int, ...], reg: float, debias: bool
) -> Callable[[], np.ndarray]:
    """A call that returns the barycenter's histogram."""
    from ott.problems.linear.barycenter_problem import FixedBarycenterProblem
    from ott.solvers.linear.discrete_barycenter import FixedBarycenter

    grid = _grid(shape, reg)
    solver = FixedBarycenter(THRESHOLD, lse_mode=False, debiased=debias)
    return _warmed_up(lambda X: solver(FixedBarycenterProblem(grid, X)).histogram, X)
