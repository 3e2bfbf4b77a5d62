"""Averages whose points move: free-support barycenters and McCann's interpolation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.cluster import kmeans_plusplus
from sklearn.utils import check_array, check_random_state

from skpuot._storage import Stored
from skpuot._utils import (
    FloatArray,
    Seed,
    check_flag,
    check_floats,
    check_integer,
    check_real,
    check_weights,
    warn_unconverged,
)
from skpuot.solvers._barycenter._exact import best_masses, check_program_size
from skpuot.solvers._exact import exact_plan
from skpuot.solvers._measures import (
    SupportLike,
    check_histograms,
    check_support,
    ground_cost,
    nonzero_bins,
)

# Points of shape (n, d), and their positive masses of sum one.
Cloud = tuple[FloatArray, FloatArray]


@dataclass(frozen=True)
class FreeSupportResult(Stored):
    """A barycenter that is a weighted cloud of points.

    Attributes
    ----------
    points : ndarray of shape (n_points, d)
        Its locations.
    masses : ndarray of shape (n_points,)
        Their weights, which sum to one.
    cost : float
        Weighted mean of its squared 2-Wasserstein distances to the clouds.
    n_iter : int
        Iterations made.
    converged : bool
        Whether the cost had stopped falling. The minimum is a local one.

    Examples
    --------
    >>> from skpuot.solvers import free_support_barycenter
    >>> free_support_barycenter([[[0.0]], [[4.0]]], n_points=1).cost
    4.0
    """

    points: FloatArray
    masses: FloatArray
    cost: float
    n_iter: int
    converged: bool


def free_support_barycenter(
    clouds: Sequence[ArrayLike],
    masses: Sequence[ArrayLike] | None = None,
    *,
    n_points: int | None = None,
    weights: ArrayLike | None = None,
    init: ArrayLike | None = None,
    free_masses: bool = False,
    tol: float = 1e-5,
    max_iter: int = 300,
    random_state: Seed = None,
) -> FreeSupportResult:
    """Find the few points nearest to several clouds in 2-Wasserstein distance.

    Alternates exact plans with moving each point to the mean of what it receives
    (Cuturi and Doucet, 2014). For a single cloud this is quantisation: k-means with
    clusters of equal mass, or plain k-means with `free_masses`.

    Parameters
    ----------
    clouds : sequence of array-likes of shapes (n_i, d)
        The points of each measure.
    masses : sequence of array-likes of shapes (n_i,), default=None
        Their non-negative weights, which are normalised. `None` is uniform.
    n_points : int, default=None
        Size of the barycenter. `None` is that of `init`, or of the largest cloud.
    weights : array-like of shape (n_clouds,), default=None
        Non-negative weights of the clouds, which are normalised. `None` is uniform.
    init : array-like of shape (n_points, d), default=None
        Starting points. `None` draws them from the clouds by k-means++.
    free_masses : bool, default=False
        Optimise the barycenter's masses too, instead of keeping them equal. With
        several clouds each step is a linear program of at most 300,000 variables.
    tol : float, default=1e-5
        Stop when the cost falls by less than this share of itself.
    max_iter : int, default=300
        Most iterations.
    random_state : int or RandomState, default=None
        Seeds the start. With None, each call draws anew.

    Returns
    -------
    FreeSupportResult
        With `points`, `masses`, `cost`, `n_iter` and `converged`.

    Examples
    --------
    >>> from skpuot.solvers import free_support_barycenter
    >>> clouds = [[[0, 1], [0, 2]], [[4, 1], [4, 6]]]
    >>> free_support_barycenter(clouds, init=clouds[0]).points
    array([[2., 1.],
           [2., 4.]])
    """
    measures = _check_clouds(clouds, masses)
    weights = np.ones(len(measures)) if weights is None else weights
    shares = check_weights(weights, "weights", size=len(measures))
    measures = [measures[index] for index in np.flatnonzero(shares)]
    shares = shares[shares > 0] / shares.sum()
    tol, max_iter = check_real(tol, "tol", low=0), check_integer(max_iter, "max_iter")
    if n_points is not None:
        n_points = check_integer(n_points, "n_points")
    if init is None:
        n_points = n_points or max(len(points) for points, _ in measures)
        start = draw_points(measures, shares, n_points, random_state)
    else:
        shape = (n_points or np.shape(init)[0], measures[0][0].shape[1])
        start = check_floats(init, "init", shape).copy()
    if check_flag(free_masses, "free_masses") and len(measures) > 1:
        check_program_size(
            len(start) * sum(len(points) for points, _ in measures),
            advice="Use fewer points, or free_masses=False.",
        )
    result = move_points(measures, shares, start, free_masses, tol, max_iter)
    if not result.converged:
        warn_unconverged(
            f"The barycenter's cost was still falling after max_iter={max_iter} "
            "iterations. Raise max_iter or tol."
        )
    return result


def _check_clouds(
    clouds: Sequence[ArrayLike], masses: Sequence[ArrayLike] | None
) -> list[Cloud]:
    if not len(clouds) or any(np.ndim(cloud) != 2 for cloud in clouds):
        raise ValueError(
            "clouds must be a sequence of arrays of shape (n_i, d). For a single "
            "cloud, pass [cloud]."
        )
    if masses is not None and len(masses) != len(clouds):
        raise ValueError(f"There are {len(clouds)} clouds but {len(masses)} masses.")
    measures = []
    for index, cloud in enumerate(clouds):
        points = check_array(cloud, dtype=np.float64, input_name=f"clouds[{index}]")
        given = np.ones(len(points)) if masses is None else masses[index]
        mass = check_weights(given, f"masses[{index}]", size=len(points))
        measures.append((points[mass > 0], mass[mass > 0] / mass.sum()))
    n_dims = sorted({points.shape[1] for points, _ in measures})
    if len(n_dims) > 1:
        raise ValueError(f"The clouds must lie in one space; got dimensions {n_dims}.")
    return measures


def draw_points(
    measures: list[Cloud], shares: FloatArray, n_points: int, random_state: Seed
) -> FloatArray:
    """Draw well-spread points from the clouds, once these are moved to one mean."""
    means = np.array([masses @ points for points, masses in measures])
    pool = np.vstack([x - mean for (x, _), mean in zip(measures, means, strict=True)])
    chances = np.concatenate(
        [share * masses for share, (_, masses) in zip(shares, measures, strict=True)]
    )
    drawn, _ = kmeans_plusplus(
        pool,
        min(n_points, len(pool)),
        sample_weight=chances,
        random_state=check_random_state(random_state),
    )
    return np.resize(drawn, (n_points, pool.shape[1])) + shares @ means


def move_points(
    measures: list[Cloud],
    shares: FloatArray,
    points: FloatArray,
    free_masses: bool,
    tol: float,
    max_iter: int,
) -> FreeSupportResult:
    """Run `free_support_barycenter` on checked input; `points` is overwritten."""
    masses, previous = np.full(len(points), 1 / len(points)), np.inf
    for n_iter in range(1, max_iter + 1):
        if free_masses:
            masses = _best_masses(measures, shares, points)
        used = masses > 0
        cost, moves = 0.0, np.zeros_like(points[used])
        for share, target in zip(shares, measures, strict=True):
            shifts, squared_distance = displacement(
                (points[used], masses[used]), target
            )
            moves += share * shifts
            cost += share * squared_distance
        converged = cost >= previous * (1 - tol) or cost == 0
        if converged or n_iter == max_iter:
            break
        points[used] += moves
        previous = cost
    return FreeSupportResult(points, masses, float(cost), n_iter, bool(converged))


def _best_masses(
    measures: list[Cloud], shares: FloatArray, points: FloatArray
) -> FloatArray:
    sources, masses = zip(*measures, strict=True)
    owner = np.repeat(np.arange(len(masses)), [len(mass) for mass in masses])
    cost = shares[owner, None] * ground_cost(np.vstack(sources), points, 2)
    return best_masses(np.concatenate(masses), owner, cost)


def displacement(source: Cloud, target: Cloud) -> tuple[FloatArray, float]:
    """Return each source point's mean move under an optimal plan, and its cost."""
    (x, a), (y, b) = source, target
    # Moving both clouds to the origin leaves the plan as it is, and keeps precision.
    offset = b @ y - a @ x
    x, y = x - a @ x, y - b @ y
    cost = ground_cost(x, y, 2)
    plan = exact_plan(a, b, cost)
    sent = plan.sum(axis=1, keepdims=True)
    # A mass below the simplex's precision is not moved at all.
    moves = (plan @ y - sent * x) / np.where(sent > 0, sent, 1)
    return moves + offset, float(np.vdot(plan, cost) + offset @ offset)


def mccann_interpolation(
    a: ArrayLike, b: ArrayLike, *, support: SupportLike, t: ArrayLike
) -> FloatArray:
    """Return the histograms along the 2-Wasserstein geodesic from `a` to `b`.

    Each piece of mass travels in a straight line, as the exact plan says (McCann,
    1997). On a grid it is then shared among the corners of its cell, which keeps the
    mean; elsewhere it goes to the nearest bin.

    Parameters
    ----------
    a, b : array-like of shape (n_bins,)
        Non-negative weights, which are normalised.
    support : tuple of int, or array-like of shape (n_bins, d)
        The shape of a grid with unit spacing, or the bins' coordinates.
    t : float or array-like of shape (n_times,)
        Times between 0, which gives `a`, and 1, which gives `b`.

    Returns
    -------
    ndarray of shape (n_bins,) or (n_times, n_bins)

    Examples
    --------
    >>> from skpuot.solvers import mccann_interpolation
    >>> mccann_interpolation([1, 0, 0], [0, 0, 1], support=(3,), t=[0.25, 0.5])
    array([[0.5, 0.5, 0. ],
           [0. , 1. , 0. ]])
    """
    first = check_weights(a, "a")
    ends = check_histograms([first, check_weights(b, "b", size=len(first))])
    bins = check_support(support, len(first))
    times = [check_real(time, "t", low=0, high=1) for time in np.ravel(t).tolist()]
    (rows, a), (columns, b) = nonzero_bins(ends, 0), nonzero_bins(ends, 1)
    plan = exact_plan(a, b, bins.cost(bins.check_power(2), rows, columns))
    i, j = plan.nonzero()
    x, y = bins.points[rows[i]], bins.points[columns[j]]
    path = [bins.deposit((1 - time) * x + time * y, plan[i, j]) for time in times]
    return np.reshape(path, (*np.shape(t), bins.n_bins))
