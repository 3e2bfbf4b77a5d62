"""A batch beside the mix of positives and negatives that should explain it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skpuot._storage import Stored
from skpuot.plot._axes import axes_or_new
from skpuot.pu import ScoredBatch

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TOPS = np.array([0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01])


class BatchDisplay(Stored):
    """Draw a batch's rows along the ranking, beside those that its share implies.

    The bars are the fitted positives and negatives, mixed at the share that
    :func:`skpuot.quantify` estimates. Points that miss the bars by more than their
    errors show drift. Create it with `from_estimator`.

    Parameters
    ----------
    tops : array-like of shape (n_bins - 1,)
        Where the bins meet, as falling shares of the fitted pool that rank higher.
    observed : array-like of shape (n_bins,)
        The batch's rows in each bin, from the lowest scores up.
    positives, negatives : array-like of shape (n_bins,)
        The rows of each class that are expected there.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure drawn on.
    ax_ : matplotlib Axes
        The axes drawn on.
    line_ : matplotlib Line2D
        The batch's points.

    Examples
    --------
    >>> from skpuot import PartialWPU
    >>> from skpuot.datasets import make_pu_blobs
    >>> from skpuot.plot import BatchDisplay
    >>> X, y, _ = make_pu_blobs(60, 900, prior=0.1, random_state=0)
    >>> model = PartialWPU(0.1).fit(X[:600], y[:600])
    >>> int(BatchDisplay.from_estimator(model, X[600:]).observed.sum())
    360
    """

    def __init__(
        self,
        *,
        tops: ArrayLike,
        observed: ArrayLike,
        positives: ArrayLike,
        negatives: ArrayLike,
    ) -> None:
        self.tops = tops
        self.observed = observed
        self.positives = positives
        self.negatives = negatives

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, **settings: Any) -> Self:
        """Draw a batch, also one that `quantify` refuses.

        Parameters
        ----------
        estimator : PartialWPU, or a Pipeline or search that ends in one
            A fitted model.
        X : {array-like, sparse matrix, frame} of shape (n_samples, n_features)
            Rows that the model has not seen.
        **settings
            Arguments of `plot`.

        Returns
        -------
        BatchDisplay
        """
        observed, positives, negatives = ScoredBatch(estimator, X).histograms(_TOPS)
        return cls(
            tops=_TOPS.copy(),
            observed=observed,
            positives=positives,
            negatives=negatives,
        ).plot(**settings)

    def plot(self, ax: Axes | None = None, **style: Any) -> Self:
        """Draw the bars and the points.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; a new figure by default.
        **style
            Passed to matplotlib's `errorbar`, for the points.

        Returns
        -------
        self
        """
        self.ax_ = axes_or_new(ax)
        self.figure_ = self.ax_.figure
        observed = np.asarray(self.observed)
        edges = np.arange(len(observed) + 1)
        bars: dict[str, Any] = {"x": edges[:-1] + 0.5, "width": 0.95, "alpha": 0.7}
        self.ax_.bar(height=self.negatives, label="Expected negatives", **bars)
        self.ax_.bar(
            height=self.positives,
            bottom=self.negatives,
            label="Expected positives",
            **bars,
        )
        style = {"fmt": "ko", "label": "Batch", **style}
        errors = 2 * np.sqrt(observed)
        self.line_ = self.ax_.errorbar(bars["x"], observed, errors, **style).lines[0]
        tops = np.r_[1, self.tops, 0]
        self.ax_.set_xticks(edges, [f"{100 * top:g}%" for top in tops])
        self.ax_.set(xlabel="Share of the fitted pool that ranks higher", ylabel="Rows")
        self.ax_.use_sticky_edges = False  # Or the top would stick to a stacked bar.
        self.ax_.set_ylim(bottom=0)
        self.ax_.legend()
        return self
