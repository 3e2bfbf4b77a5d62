"""Where the bins of a histogram lie, and the ground cost between them."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.utils import check_array

from skpuot._utils import FloatArray, IndexArray, check_real
from skpuot.solvers._measures._euclidean import ground_cost

SupportLike = tuple[int, ...] | ArrayLike | None


@dataclass(frozen=True)
class Support:
    """The bins' `points`, and the coordinates along each axis if they form a grid."""

    points: FloatArray
    axes: tuple[FloatArray, ...] | None

    @property
    def n_bins(self) -> int:
        return self.points.shape[0]

    @property
    def n_dims(self) -> int:
        return self.points.shape[1]

    def is_separable(self, p: float) -> bool:
        """Tell whether the cost is a sum of several costs, one for each axis."""
        return p == 2 and self.axes is not None and len(self.axes) > 1

    def cost(
        self,
        p: float,
        rows: IndexArray | None = None,
        columns: IndexArray | None = None,
    ) -> FloatArray:
        """Return distance ** p between the given bins; all of them by default."""
        return ground_cost(
            self.points if rows is None else self.points[rows],
            self.points if columns is None else self.points[columns],
            p,
        )

    def check_power(self, p: object) -> float:
        """Return `p` if it is at least one and the costs stay within float64."""
        p = check_real(p, "p", low=1)
        extent = math.hypot(*np.ptp(self.points, axis=0))
        if extent and abs(math.log10(extent)) * max(p, 2) > 250:
            raise ValueError(
                f"The bins span {extent:g}, so with p={p:g} the costs overflow or "
                "underflow. Rescale support, or lower p."
            )
        return p

    def cost_factors(self, p: float) -> tuple[FloatArray, ...]:
        """Return the cost as one matrix for each axis, or else as a single matrix."""
        if self.axes is None or not self.is_separable(p):
            return (self.cost(p),)
        return tuple(ground_cost(axis[:, None], axis[:, None], p) for axis in self.axes)

    def spacing(self) -> float:
        """Return the median distance from a bin to the nearest other one."""
        distinct = np.unique(self.points, axis=0)
        if len(distinct) == 1:
            return 1.0
        sample = distinct[:: math.ceil(len(distinct) / 1000)]
        return float(np.median(KDTree(distinct).query(sample, k=2)[0][:, 1]))

    def deposit(self, points: FloatArray, weights: FloatArray) -> FloatArray:
        """Turn a weighted cloud into a histogram.

        On a grid a point is shared among the corners of its cell, which keeps the
        mean. Elsewhere it goes to the nearest bin.
        """
        if self.axes is None:
            bins = KDTree(self.points).query(points)[1]
            return np.bincount(bins, weights, self.n_bins).astype(np.float64)
        bins, shares = np.zeros((1, len(points)), dtype=np.intp), weights[None, :]
        for axis, coordinates in zip(self.axes, points.T, strict=True):
            position = np.interp(coordinates, axis, np.arange(len(axis)))
            below = position.astype(np.intp)
            above, fraction = np.minimum(below + 1, len(axis) - 1), position - below
            bins = np.vstack([bins * len(axis) + below, bins * len(axis) + above])
            shares = np.vstack([shares * (1 - fraction), shares * fraction])
        return np.bincount(bins.ravel(), shares.ravel(), self.n_bins).astype(np.float64)


def check_support(support: SupportLike, n_bins: int) -> Support:
    """Read a grid's shape or the bins' coordinates; `None` is a line of unit steps."""
    if support is None:
        support = (n_bins,)
    if isinstance(support, tuple):
        return _grid(support, n_bins)
    if np.ndim(support) == 0:
        raise ValueError(
            "support must be a tuple that gives a grid's shape, or an array of "
            f"coordinates; got {support!r}."
        )
    points = check_array(
        support, ensure_2d=False, dtype=np.float64, order="C", input_name="support"
    )
    if len(points) != n_bins:
        raise ValueError(
            f"support gives the coordinates of {len(points)} bins, but the histograms "
            f"have {n_bins} features. For a grid, pass its shape as a tuple."
        )
    points = points.reshape(n_bins, -1)
    return Support(points, _find_axes(points))


def _grid(shape: tuple[object, ...], n_bins: int) -> Support:
    sizes = [int(size) for size in shape if isinstance(size, Integral)]
    if not sizes or len(sizes) < len(shape) or min(sizes) < 1:
        raise ValueError(
            "A tuple for support is a grid's shape and must hold positive integers; "
            f"got {shape!r}. Pass coordinates as an array."
        )
    if math.prod(sizes) != n_bins:
        raise ValueError(
            f"support={shape} is a grid of {math.prod(sizes)} bins, but the histograms "
            f"have {n_bins} features."
        )
    axes = tuple(np.arange(size, dtype=np.float64) for size in sizes)
    return Support(_grid_points(axes), axes)


def _grid_points(axes: tuple[FloatArray, ...]) -> FloatArray:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def _find_axes(points: FloatArray) -> tuple[FloatArray, ...] | None:
    """Recognise coordinates that list a grid row by row, at any spacing."""
    if points.shape[1] > 3:
        return None
    axes = tuple(np.unique(column) for column in points.T)
    if math.prod(map(len, axes)) != len(points):
        return None
    return axes if np.array_equal(_grid_points(axes), points) else None
