"""How the cost of transport grows with the prior."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from skpuot._storage import Stored
from skpuot._utils import check_flag
from skpuot.plot._axes import Axes, axes_or_new
from skpuot.pu import PriorEstimate, PriorPath, prior_path


class PriorPathDisplay(Stored):
    """Draw the cost of transport against the prior.

    Past the true prior, negatives have to be moved, and the cost of each further row
    jumps. Create it with `from_estimator` or `from_path`.

    Parameters
    ----------
    priors : array-like of shape (n_priors,)
        The priors.
    costs : array-like of shape (n_priors,)
        The total cost for each.
    estimate : PriorEstimate, default=None
        A result of :func:`skpuot.estimate_prior`, to mark with its interval.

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
    >>> from skpuot import PartialWPU
    >>> from skpuot.plot import PriorPathDisplay
    >>> X, y = [[0], [1], [3]], [1, 0, 0]
    >>> display = PriorPathDisplay.from_estimator(PartialWPU(), X, y, priors=[0.5, 1])
    >>> display.line_.get_ydata()
    array([1., 3.])
    """

    def __init__(
        self,
        *,
        priors: ArrayLike,
        costs: ArrayLike,
        estimate: PriorEstimate | None = None,
    ) -> None:
        self.priors = priors
        self.costs = costs
        self.estimate = estimate

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        priors: ArrayLike | None = None,
        **settings: Any,
    ) -> Self:
        """Compute a :func:`skpuot.prior_path` and draw it.

        Parameters
        ----------
        estimator, X, y
            As in :func:`skpuot.prior_path`.
        priors : array-like of shape (n_priors,), default=None
            By default 0.05, 0.1, ..., 1.
        **settings
            Other arguments of `from_path`.

        Returns
        -------
        PriorPathDisplay
        """
        priors = np.arange(1, 21) / 20 if priors is None else priors
        return cls.from_path(prior_path(estimator, X, y, priors), **settings)

    @classmethod
    def from_path(
        cls, path: PriorPath, *, estimate: PriorEstimate | None = None, **settings: Any
    ) -> Self:
        """Draw a result of :func:`skpuot.prior_path`.

        Parameters
        ----------
        path : PriorPath
            The result.
        estimate : PriorEstimate, default=None
            An estimate to mark.
        **settings
            Arguments of `plot`.

        Returns
        -------
        PriorPathDisplay
        """
        display = cls(priors=path.priors, costs=path.costs, estimate=estimate)
        return display.plot(**settings)

    def plot(
        self, ax: Axes | None = None, *, marginal: bool = True, **style: Any
    ) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; a new figure by default.
        marginal : bool, default=True
            Draw the cost of each further row, midway between two priors. Otherwise
            draw the total cost.
        **style
            Passed to matplotlib's `plot`.

        Returns
        -------
        self
        """
        priors, costs = np.asarray(self.priors, float), np.asarray(self.costs, float)
        if priors.ndim != 1 or priors.shape != costs.shape:
            raise ValueError(
                "priors and costs must be lists of one length; got shapes "
                f"{priors.shape} and {costs.shape}."
            )
        priors, first = np.unique(priors, return_index=True)
        costs, label = costs[first], "Total cost"
        if check_flag(marginal, "marginal"):
            steps = np.diff(priors, prepend=0)
            priors, costs = priors - steps / 2, np.diff(costs, prepend=0) / steps
            label = "Cost of each further row"

        self.ax_ = axes_or_new(ax)
        self.figure_ = self.ax_.figure
        (self.line_,) = self.ax_.plot(priors, costs, **{"marker": ".", **style})
        self.ax_.set(xlabel="Prior", ylabel=label)
        if self.estimate is not None:
            low, high = self.estimate.low, self.estimate.high
            self.ax_.axvline(self.estimate.prior, color="C1", label="Estimated prior")
            self.ax_.axvspan(low, high, color="C1", alpha=0.2, label="90% interval")
            self.ax_.legend()
        return self
