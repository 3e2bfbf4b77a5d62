"""What P and U can say about the prior."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import norm

from skpuot._storage import Stored
from skpuot.plot._axes import Axes, axes_or_new
from skpuot.plot._held_out import read_scores, score_by_model
from skpuot.pu import PriorEstimate

_MAX_CUTS = 200


class PriorEvidenceDisplay(Stored):
    """Draw the upper bound on the prior that each cut of a ranking gives.

    Above any cut, U holds at least the prior times P's share. So U's share over P's
    bounds the prior, and equals it if every row above the cut is positive. A curve
    that levels off to the left thus pins the prior down. One that keeps falling only
    bounds it. Create it with `from_estimator` or `from_predictions`.

    Parameters
    ----------
    recalls : array-like of shape (n_cuts,)
        The share of P above each cut.
    bounds : array-like of shape (n_cuts,)
        The share of U above it, divided by that.
    low, high : array-like of shape (n_cuts,)
        The ends of a 90% interval for each bound.
    estimate : PriorEstimate, default=None
        An estimate to mark with its interval.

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
    >>> from skpuot.plot import PriorEvidenceDisplay
    >>> y, scores = [1, 1, 0, 0, 0, 0], [8, 4, 9, 5, 1, 0]
    >>> PriorEvidenceDisplay.from_predictions(y, scores).bounds
    array([0.5, 0.5])
    """

    def __init__(
        self,
        *,
        recalls: ArrayLike,
        bounds: ArrayLike,
        low: ArrayLike,
        high: ArrayLike,
        estimate: PriorEstimate | None = None,
    ) -> None:
        self.recalls = recalls
        self.bounds = bounds
        self.low = low
        self.high = high
        self.estimate = estimate

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike,
        *,
        reviewed: ArrayLike | None = None,
        **settings: Any,
    ) -> Self:
        """Draw the bounds from a fitted model's ranking, beside its prior.

        Parameters
        ----------
        estimator : PartialWPU, or a Pipeline that ends in one
            Already fitted.
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            New rows, or the training rows, whose positives are then scored as if held
            out.
        y : array-like of shape (n_samples,)
            Their PU labels.
        reviewed : array-like of bool of shape (n_samples,), default=None
            As in :meth:`skpuot.PartialWPU.fit`.
        **settings
            Arguments of `plot`.

        Returns
        -------
        PriorEvidenceDisplay
        """
        model, (is_labeled, margins, _) = score_by_model(estimator, X, y, reviewed)
        estimate = PriorEstimate(model.prior_, *model.prior_interval_)
        return cls.from_predictions(is_labeled, margins, estimate=estimate, **settings)

    @classmethod
    def from_predictions(
        cls,
        y: ArrayLike,
        y_score: ArrayLike,
        *,
        estimate: PriorEstimate | None = None,
        pos_label: object = None,
        **settings: Any,
    ) -> Self:
        """Draw the bounds from any model's scores.

        Parameters
        ----------
        y : array-like of shape (n_samples,)
            PU labels.
        y_score : array-like of shape (n_samples,)
            Higher for a positive, and from a model that has not seen the row.
        estimate : PriorEstimate, default=None
            An estimate to mark.
        pos_label : int, str or bool, default=None
            The label that marks P, where `y` does not make it plain.
        **settings
            Arguments of `plot`.

        Returns
        -------
        PriorEvidenceDisplay
        """
        is_labeled, scores = read_scores(y, y_score, pos_label)
        of_p, of_u = np.sort(scores[is_labeled]), np.sort(scores[~is_labeled])
        cuts = np.unique(of_p[:: -(-len(of_p) // _MAX_CUTS)])[::-1]
        in_p, in_u = (len(side) - side.searchsorted(cuts) for side in (of_p, of_u))
        recalls, shares = in_p / len(of_p), in_u / len(of_u)
        # Katz's interval for a ratio of shares, with half a row added to each count.
        above, sizes = (
            np.add([in_u, in_p], 0.5),
            np.add([[len(of_u)], [len(of_p)]], 0.5),
        )
        error = np.sqrt((1 / above - 1 / sizes).sum(axis=0))
        ratio = np.divide(*(above / sizes))
        low, high = ratio * np.exp(norm.ppf([[0.05], [0.95]]) * error)
        display = cls(
            recalls=recalls,
            bounds=shares / recalls,
            low=low,
            high=high,
            estimate=estimate,
        )
        return display.plot(**settings)

    def plot(self, ax: Axes | None = None, **style: Any) -> Self:
        """Draw the curve and its band, on a log scale.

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
        self.ax_ = axes_or_new(ax)
        self.figure_ = self.ax_.figure
        style = {"marker": ".", "label": "Upper bound, with 90% band", **style}
        (self.line_,) = self.ax_.plot(self.recalls, self.bounds, **style)
        color = self.line_.get_color()
        self.ax_.fill_between(self.recalls, self.low, self.high, color=color, alpha=0.2)
        self.ax_.set_yscale("log", nonpositive="mask")
        self.ax_.set(xlabel="Share of P above the cut", ylabel="Prior", xlim=(0, 1.02))
        if (estimate := self.estimate) is not None:
            self.ax_.axhline(estimate.prior, color="C1", label="Prior")
            if estimate.low < estimate.high:
                ends = estimate.low, estimate.high
                self.ax_.axhspan(*ends, color="C1", alpha=0.2, label="90% interval")
        self.ax_.legend(loc="best")
        return self
