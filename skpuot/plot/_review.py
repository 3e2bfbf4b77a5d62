"""The course of a search."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skpuot._storage import Stored
from skpuot.plot._axes import axes_or_new
from skpuot.review import CountEstimate, Review

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ReviewDisplay(Stored):
    """Draw the positives found against the rows checked, under the estimated total.

    Create it with `from_review`.

    Parameters
    ----------
    labels : array-like of shape (n_checked,)
        Whether each checked row was positive, in the order of reading.
    estimate : CountEstimate, default=None
        A result of :meth:`skpuot.Review.estimate`, to mark with its interval.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure drawn on.
    ax_ : matplotlib Axes
        The axes drawn on.
    line_ : matplotlib Line2D
        The curve.

    Examples
    --------
    >>> from skpuot.plot import ReviewDisplay
    >>> display = ReviewDisplay(labels=[True, True, False, True]).plot()
    >>> display.line_.get_ydata()
    array([0, 1, 2, 2, 3])
    """

    def __init__(
        self, *, labels: ArrayLike, estimate: CountEstimate | None = None
    ) -> None:
        self.labels = labels
        self.estimate = estimate

    @classmethod
    def from_review(cls, review: Review, **settings: Any) -> Self:
        """Draw a search as it stands.

        Parameters
        ----------
        review : Review
            The search.
        **settings
            Arguments of `plot`.

        Returns
        -------
        ReviewDisplay
        """
        labels = review._labels_by_thing().to_numpy()  # Duplicates were read once.
        display = cls(labels=labels, estimate=review.estimate())
        return display.plot(**settings)

    def plot(self, ax: Axes | None = None, **style: Any) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; a new figure by default.
        **style
            Passed to matplotlib's `plot`.

        Returns
        -------
        self
        """
        labels = np.asarray(self.labels)
        if labels.ndim != 1 or not np.isin(labels, [0, 1]).all():
            raise ValueError("labels must be a list of true and false.")
        found = np.append(0, labels.astype(int).cumsum())

        self.ax_ = axes_or_new(ax)
        self.figure_ = self.ax_.figure
        (self.line_,) = self.ax_.plot(found, **{"label": "Found", **style})
        self.ax_.set(xlabel="Rows checked", ylabel="Positives")
        if self.estimate is not None:
            low, high = self.estimate.low, self.estimate.high
            self.ax_.axhline(self.estimate.count, color="C1", label="Estimated total")
            self.ax_.axhspan(low, high, color="C1", alpha=0.2, label="90% interval")
            self.ax_.legend(loc="lower right")
        return self
