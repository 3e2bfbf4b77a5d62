"""A Wasserstein barycenter beside the Euclidean mean of the same histograms."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skpuot._storage import Stored
from skpuot._utils import FloatArray, check_weights
from skpuot.plot._axes import Axes, pyplot
from skpuot.solvers._barycenter import barycenter
from skpuot.solvers._measures import (
    Support,
    SupportLike,
    check_histograms,
    check_support,
)


class BarycenterDisplay(Stored):
    """Draw the Euclidean mean of some histograms beside their barycenter.

    Bins on a line are drawn as curves, a grid as images, and other points of the
    plane as dots. Create it with `from_histograms`.

    Parameters
    ----------
    mean : array-like of shape (n_bins,)
        The Euclidean mean.
    barycenter : array-like of shape (n_bins,)
        The Wasserstein barycenter.
    support : tuple of int, or array-like of shape (n_bins, d)
        The shape of a grid, or the bins' coordinates, in one or two dimensions.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure drawn on.
    axes_ : ndarray of shape (2,)
        The axes of the mean and of the barycenter.
    artists_ : list of two matplotlib Artists
        What was drawn on each.

    Examples
    --------
    >>> from skpuot.plot import BarycenterDisplay
    >>> X = [[1, 0, 0], [0, 0, 1]]
    >>> display = BarycenterDisplay.from_histograms(X, support=(3,))
    >>> display.mean, display.barycenter
    (array([0.5, 0. , 0.5]), array([0., 1., 0.]))
    """

    def __init__(
        self, *, mean: ArrayLike, barycenter: ArrayLike, support: SupportLike
    ) -> None:
        self.mean = mean
        self.barycenter = barycenter
        self.support = support

    @classmethod
    def from_histograms(
        cls,
        X: ArrayLike,
        *,
        support: SupportLike,
        weights: ArrayLike | None = None,
        axes: Sequence[Axes] | None = None,
        **settings: Any,
    ) -> Self:
        """Average the rows of `X` in both ways, and draw the results.

        Parameters
        ----------
        X, support, weights
            As in :func:`skpuot.solvers.barycenter`.
        axes : pair of matplotlib Axes, default=None
            Where to draw; a new figure by default.
        **settings
            Other arguments of :func:`skpuot.solvers.barycenter`, such as `reg`.

        Returns
        -------
        BarycenterDisplay
        """
        rows = check_histograms(X)
        _check_drawable(support, rows.shape[1])
        weights = np.ones(rows.shape[0]) if weights is None else weights
        shares = check_weights(weights, "weights", size=rows.shape[0])
        center = barycenter(rows, support=support, weights=shares, **settings).histogram
        mean = shares @ rows / shares.sum()
        return cls(mean=mean, barycenter=center, support=support).plot(axes)

    def plot(self, axes: Sequence[Axes] | None = None, **style: Any) -> Self:
        """Draw both histograms on one scale.

        Parameters
        ----------
        axes : pair of matplotlib Axes, default=None
            Where to draw; a new figure by default.
        **style
            Passed to matplotlib's `plot`, `pcolormesh` or `scatter`.

        Returns
        -------
        self
        """
        mean = check_weights(self.mean, "mean")
        center = check_weights(self.barycenter, "barycenter", size=len(mean))
        bins = _check_drawable(self.support, len(mean))
        if axes is None:
            axes = pyplot().subplots(1, 2, figsize=(6, 3), layout="constrained")[1]
        self.axes_ = np.ravel(np.asarray(axes, dtype=object))
        if len(self.axes_) != 2:
            raise ValueError(f"axes must be a pair of Axes; got {len(self.axes_)}.")
        self.figure_, self.artists_ = self.axes_[0].figure, []
        peak = max(mean.max(), center.max())
        panels = {"Euclidean mean": mean, "Wasserstein barycenter": center}
        for ax, (title, histogram) in zip(self.axes_, panels.items(), strict=True):
            self.artists_.append(_draw(ax, histogram, bins, peak, style))
            ax.set_title(title)
        return self


def _check_drawable(support: SupportLike, n_bins: int) -> Support:
    bins = check_support(support, n_bins)
    if bins.n_dims > 2:
        raise ValueError(
            f"Only one or two dimensions can be drawn; support has {bins.n_dims}."
        )
    return bins


def _draw(
    ax: Axes, histogram: FloatArray, bins: Support, peak: float, style: dict[str, Any]
) -> Any:
    if bins.n_dims == 1:
        order = bins.points[:, 0].argsort()
        ax.set_ylim(0, 1.05 * peak)
        return ax.plot(bins.points[order, 0], histogram[order], **style)[0]
    style = {"cmap": "gray_r", "vmin": 0, "vmax": peak, **style}
    ax.set_aspect("equal")
    if bins.axes is None:
        return ax.scatter(bins.points[:, 0], bins.points[:, 1], c=histogram, **style)
    down, across = bins.axes
    image = histogram.reshape(len(down), len(across))
    mesh = ax.pcolormesh(across, down, image, **style)
    ax.yaxis.set_inverted(True)
    ax.set(xticks=[], yticks=[])
    return mesh
