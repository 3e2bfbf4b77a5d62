"""Parametric families of histograms: the built-in Gaussian, and checks of a user's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from skpuot._utils import FloatArray, check_floats, check_weights
from skpuot.solvers._measures import Support

FamilyFunction = Callable[[FloatArray, FloatArray], ArrayLike]
_RELATIVE_STEP = 1e-6


class InvalidParameters(ValueError):
    """The family has no member with these parameters."""


def gaussian(params: FloatArray, points: FloatArray) -> FloatArray:
    """Return a normal density; `params` holds the means, then the deviations."""
    mean, deviation = np.split(params, 2)
    return softmax(-np.square((points - mean) / deviation).sum(axis=1) / 2)


@dataclass(frozen=True)
class Family:
    """A function of parameters that gives weights on `points`, with its domain."""

    function: FamilyFunction
    points: FloatArray
    start: FloatArray
    low: FloatArray
    high: FloatArray
    typical_size: FloatArray

    def histogram(self, params: FloatArray) -> FloatArray:
        """Return the family's member, checked and normalised."""
        weights = self.function(params.copy(), self.points)
        try:
            weights = check_weights(weights, "its result", size=len(self.points))
        except ValueError as error:
            raise InvalidParameters(
                f"family gave no histogram for the parameters {params}: {error} "
                "Use init and bounds to keep the parameters valid."
            ) from error
        return weights / weights.sum()

    def jacobian(self, params: FloatArray) -> FloatArray:
        """Differentiate `histogram` by central differences, within the bounds."""
        steps = _RELATIVE_STEP * self.typical_size + 1e-12 * np.abs(params)
        rows = np.zeros((len(params), len(self.points)))
        for index, step in enumerate(np.diag(steps)):
            above = np.minimum(params + step, self.high)
            below = np.maximum(params - step, self.low)
            if width := above[index] - below[index]:
                rows[index] = (self.histogram(above) - self.histogram(below)) / width
        return rows


def check_family(
    family: object,
    init: ArrayLike | None,
    bounds: ArrayLike | None,
    support: Support,
    data: FloatArray,
) -> Family:
    """Read an estimator's `family`, `init` and `bounds`."""
    points = support.points
    if isinstance(family, str) and family == "gaussian":
        return _gaussian_family(init, bounds, support, data)
    if not callable(family):
        raise ValueError(
            'family must be "gaussian" or a function of (params, points); '
            f"got {family!r}."
        )
    if init is None:
        raise ValueError("A family of your own needs init, its first parameters.")
    start = _check_start(init)
    low, high = _check_bounds(bounds, start)
    return Family(family, points, start, low, high, np.where(start, abs(start), 1.0))


def _gaussian_family(
    init: ArrayLike | None, bounds: ArrayLike | None, support: Support, data: FloatArray
) -> Family:
    points, spacing, n_dims = support.points, support.spacing(), support.n_dims
    if init is None:
        mean = data @ points
        deviation = np.sqrt(data @ np.square(points - mean))
        start = np.append(mean, deviation.clip(min=spacing / 2))
    else:
        start = _check_start(init)
        if len(start) != 2 * n_dims or start[n_dims:].min() <= 0:
            raise ValueError(
                f"init must hold {n_dims} mean(s), then {n_dims} positive standard "
                f"deviation(s); got {start}."
            )
    low, high = _check_bounds(bounds, start, must_hold=init is not None)
    if bounds is None:
        low[:n_dims], high[:n_dims] = points.min(axis=0), points.max(axis=0)
    # A narrower bump fills one bin and no longer responds to its parameters.
    narrowest = np.minimum(spacing / 4, np.minimum(start, high)[n_dims:])
    low[n_dims:] = np.maximum(low[n_dims:], narrowest)
    size = np.full(len(start), spacing)
    return Family(gaussian, points, start.clip(low, high), low, high, size)


def _check_start(init: ArrayLike) -> FloatArray:
    return check_floats(np.atleast_1d(init), "init", (np.size(init),))


def _check_bounds(
    bounds: ArrayLike | None, start: FloatArray, *, must_hold: bool = True
) -> tuple[FloatArray, FloatArray]:
    # None becomes NaN, which stands for no bound.
    pairs = np.array([(None, None)] * len(start) if bounds is None else bounds, float)
    if pairs.shape != (len(start), 2) or np.any(pairs[:, 0] > pairs[:, 1]):
        raise ValueError(
            f"bounds must hold a (low, high) pair for each of the {len(start)} "
            f"parameters; got {bounds!r}."
        )
    low, high = np.where(np.isnan(pairs), [-np.inf, np.inf], pairs).T
    if must_hold and np.any((start < low) | (start > high)):
        raise ValueError(f"init={start} lies outside bounds={bounds!r}.")
    return low, high
