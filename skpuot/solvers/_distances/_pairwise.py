"""Wasserstein distances between all the rows of two tables of histograms."""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import gen_batches

from skpuot._utils import (
    BoolArray,
    FloatArray,
    Matrix,
    Workers,
    check_flag,
    check_integer,
    check_memory,
    check_real,
)
from skpuot.solvers._distances._tiles import EntropicTiles, ExactTiles, Tile
from skpuot.solvers._entropic import warn_if_unconverged
from skpuot.solvers._measures import (
    Support,
    SupportLike,
    bin_counts,
    check_histograms,
    check_support,
)

TileSolver = Callable[[Matrix, Matrix, BoolArray], Tile]


def pairwise_wasserstein(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    *,
    support: SupportLike,
    p: float = 2,
    reg: float | None = None,
    mass: float = 1.0,
    debias: bool = False,
    tol: float = 1e-3,
    max_iter: int = 10_000,
    n_jobs: int | None = None,
) -> FloatArray:
    """Compute the Wasserstein distance from each row of `X` to each row of `Y`.

    A distance is ``sum(plan * cost) ** (1 / p)``. The pairs are solved in tiles of
    bounded size, which joblib spreads over its workers.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_X, n_bins)
        Non-negative rows, which are normalised.
    Y : {array-like, sparse matrix} of shape (n_Y, n_bins), default=None
        Likewise. `None` stands for `X`, and halves the work.
    support : tuple of int, or array-like of shape (n_bins, d)
        The shape of a grid with unit spacing, or the bins' coordinates.
    p : float, default=2
        The ground cost is the Euclidean distance ** p.
    reg : float, default=None
        Strength of the entropy, in the units of the cost. `None` is exact, and has a
        closed form on a line. `reg` is quickest on a grid with ``p=2``.
    mass : float, default=1.0
        Share of each histogram to move; the dearest part stays where it is.
    debias : bool, default=False
        With `reg`, return the Sinkhorn divergence ** (1 / p), which is zero between
        equal rows and closer to the exact distance. It needs ``mass=1``.
    tol : float, default=1e-3
        With `reg`, each pair stops at this L1 error of its plan's marginals.
    max_iter : int, default=10000
        With `reg`, the most sweeps for one pair.
    n_jobs : int, default=None
        Number of joblib workers.

    Returns
    -------
    ndarray of shape (n_X, n_Y)

    Examples
    --------
    >>> from skpuot.solvers import pairwise_wasserstein
    >>> X = [[1, 0, 0, 0], [0, 0, 0, 7], [1, 0, 0, 1]]
    >>> pairwise_wasserstein(X, X[:2], support=(4,), p=1)
    array([[0. , 3. ],
           [3. , 0. ],
           [1.5, 1.5]])
    """
    rows = check_histograms(X)
    columns = rows if Y is None else check_histograms(Y, name="Y")
    if rows.shape[1] != columns.shape[1]:
        raise ValueError(
            f"X has {rows.shape[1]} bins and Y has {columns.shape[1]}; they must share "
            "one support."
        )
    bins = check_support(support, rows.shape[1])
    solve, tile_shape = choose_solver(
        rows, columns, bins, p, reg, mass, debias, tol, max_iter
    )
    shape = rows.shape[0], columns.shape[0]
    check_memory(
        12 * shape[0] * shape[1],
        what=f"A matrix of {shape[0]:,} x {shape[1]:,} distances",
        advice="Compare with fewer rows, or pass X in parts.",
    )
    values, failures = np.zeros(shape), [np.empty(0)]
    tiles = [
        (i, j)
        for i, j in product(*map(gen_batches, shape, tile_shape))
        if Y is not None or i.start < j.stop
    ]
    workers = Workers(solve, n_jobs)
    results = workers.map(
        (rows[i], columns[j], _wanted(i, j, Y is None)) for i, j in tiles
    )
    for (tile, errors), place in zip(results, tiles, strict=True):
        values[place] = tile
        failures.append(errors[~(errors <= tol)])
    if Y is None:
        for row in range(1, shape[0]):
            values[row, :row] = values[:row, row]

    if debias and reg is not None:
        if Y is None:
            own_x = own_y = values.diagonal().copy()
        else:
            own_x, errors_x = _to_themselves(rows, workers)
            own_y, errors_y = _to_themselves(columns, workers)
            failures += [errors_x, errors_y]
        values -= own_x[:, None] / 2
        values -= own_y / 2
    warn_if_unconverged(np.concatenate(failures), tol, max_iter)
    np.maximum(values, 0, out=values)
    values **= 1 / p
    return values


def choose_solver(
    X: Matrix,
    Y: Matrix,
    bins: Support,
    p: float,
    reg: float | None,
    mass: float,
    debias: bool,
    tol: float,
    max_iter: int,
) -> tuple[TileSolver, tuple[int, int]]:
    """Check the settings; return the quickest solver for them, and its tiles' shape."""
    p = bins.check_power(p)
    mass = check_real(mass, "mass", low=0, high=1, closed="right")
    tol, max_iter = check_real(tol, "tol", low=0), check_integer(max_iter, "max_iter")
    debias = check_flag(debias, "debias")
    if reg is None:
        exact = ExactTiles(bins, p, mass)
        if bins.n_dims == 1 and mass == 1:
            return exact.on_line, (128, 128)
        return exact.by_simplex, (16, 8)

    reg = check_real(reg, "reg", low=0, closed="neither")
    if debias and mass < 1:
        raise ValueError(f"debias=True needs mass=1; got mass={mass:g}.")
    entropic = EntropicTiles(bins, p, mass, reg, tol, max_iter, debias)
    is_scattered = bin_counts(X).mean() * bin_counts(Y).mean() < bins.n_bins / 10
    if bins.is_separable(p) and not is_scattered:
        return entropic.on_grid, (30, 10)
    return entropic.on_occupied_bins, (64, 4)


def _wanted(rows: slice, columns: slice, is_symmetric: bool) -> BoolArray:
    i, j = np.ogrid[rows, columns]
    return (i <= j) | (not is_symmetric)


def _to_themselves(X: Matrix, workers: Workers[Tile]) -> Tile:
    """Solve each row against itself."""
    results = workers.map(
        (X[i], X[i], np.eye(i.stop - i.start, dtype=bool))
        for i in gen_batches(X.shape[0], 64)
    )
    values, errors = np.hstack(
        [np.diagonal(tile, axis1=1, axis2=2) for tile in results]
    )
    return values, errors
