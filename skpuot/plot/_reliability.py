"""Whether the probabilities can be believed, judged without negative labels."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import beta

from skpuot._storage import Stored
from skpuot._utils import check_choice, check_integer, check_real
from skpuot.plot._axes import Axes, axes_or_new
from skpuot.plot._held_out import read_scores, score_by_model

_N_EDGES = 25


class ReliabilityDisplay(Stored):
    """Draw the rate of positives against the predicted probability, from PU labels.

    If P is a random sample, the rate in a bin is the prior times the bin's share of P
    over its share of U. Both axes thus rest on the prior, and the diagram cannot check
    it. Create it with `from_estimator` or `from_predictions`.

    Parameters
    ----------
    predicted : array-like of shape (n_bins,)
        The mean probability in each bin.
    observed : array-like of shape (n_bins,)
        The estimated rate of positives there. It exceeds one by chance, or if the
        prior is too high.
    low, high : array-like of shape (n_bins,)
        The ends of its 90% interval.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure drawn on.
    ax_ : matplotlib Axes
        The axes drawn on.
    line_ : matplotlib Line2D
        The curve.

    See Also
    --------
    sklearn.calibration.CalibrationDisplay : The same diagram from true labels.

    Examples
    --------
    >>> from skpuot.plot import ReliabilityDisplay
    >>> y, chances = [1, 1, 0, 0, 0, 0], [0.2, 0.6, 0.2, 0.2, 0.2, 0.6]
    >>> display = ReliabilityDisplay.from_predictions(y, chances, prior=0.3, n_bins=2)
    >>> display.observed
    array([0.2, 0.6])
    """

    def __init__(
        self,
        *,
        predicted: ArrayLike,
        observed: ArrayLike,
        low: ArrayLike,
        high: ArrayLike,
    ) -> None:
        self.predicted = predicted
        self.observed = observed
        self.low = low
        self.high = high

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
        """Draw a fitted model's probabilities, under its own prior and population.

        Parameters
        ----------
        estimator : PartialWPU, or a Pipeline that ends in one
            Already fitted.
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            New rows, or the training rows, whose positives are then scored as if held
            out. New rows are the sterner test.
        y : array-like of shape (n_samples,)
            Their PU labels.
        reviewed : array-like of bool of shape (n_samples,), default=None
            As in :meth:`skpuot.PartialWPU.fit`.
        **settings
            `n_bins`, and arguments of `plot`.

        Returns
        -------
        ReliabilityDisplay
        """
        model, scores = score_by_model(estimator, X, y, reviewed)
        return cls.from_predictions(
            scores.is_labeled,
            scores.probabilities,
            prior=model.prior_,
            population=model.population,
            **settings,
        )

    @classmethod
    def from_predictions(
        cls,
        y: ArrayLike,
        y_prob: ArrayLike,
        *,
        prior: float,
        population: str = "unlabeled",
        n_bins: int = 5,
        pos_label: object = None,
        **settings: Any,
    ) -> Self:
        """Draw any model's probabilities.

        Parameters
        ----------
        y : array-like of shape (n_samples,)
            PU labels.
        y_prob : array-like of shape (n_samples,)
            Each row's chance of being positive, from a model that has not seen it.
        prior : float
            The share of positives in U.
        population : {"unlabeled", "all"}, default="unlabeled"
            Which rows the chances are meant for, as in :class:`skpuot.PartialWPU`.
        n_bins : int, default=5
            Each bin is predicted to hold about as many positives. Bins of nearly equal
            chances are merged.
        pos_label : int, str or bool, default=None
            The label that marks P, where `y` does not make it plain.
        **settings
            Arguments of `plot`.

        Returns
        -------
        ReliabilityDisplay
        """
        is_labeled, chances = read_scores(y, y_prob, pos_label)
        prior = check_real(prior, "prior", low=0, high=1, closed="right")
        check_choice(population, "population", ("unlabeled", "all"))
        n_bins = check_integer(n_bins, "n_bins", low=1)
        if chances.min() < 0 or chances.max() > 1:
            raise ValueError("y_prob must hold probabilities, from 0 to 1.")

        is_meant = ~is_labeled | (population == "all")
        meant = chances[is_meant]
        levels = np.arange(1, n_bins) / n_bins * (1 - 1e-9)
        tops = np.quantile(meant, levels, weights=meant + 1e-12, method="inverted_cdf")
        # Bins of nearly equal chances would differ by noise alone.
        tops = (np.ceil(np.sqrt(tops) * _N_EDGES) / _N_EDGES) ** 2
        bins = np.unique(tops[tops < meant.max()]).searchsorted(chances)
        sizes = np.bincount(bins[is_meant])
        in_p, in_u = (
            np.bincount(bins[side], minlength=len(sizes))
            for side in (is_labeled, ~is_labeled)
        )
        # The labeled share of each bin, and Jeffreys' interval for it.
        share = in_p / (in_p + in_u)
        low, high = beta.ppf([[0.05], [0.95]], in_p + 0.5, in_u + 0.5)
        shares = np.array([share, np.minimum(low, share), np.maximum(high, share)])
        hidden_per_labeled = prior * in_u.sum() / in_p.sum()
        if population == "all":
            observed, low, high = (1 + hidden_per_labeled) * shares
        else:
            observed, low, high = hidden_per_labeled * shares / (1 - shares)
        predicted = np.bincount(bins[is_meant], meant) / sizes
        display = cls(predicted=predicted, observed=observed, low=low, high=high)
        return display.plot(**settings)

    def plot(self, ax: Axes | None = None, **style: Any) -> Self:
        """Draw the curve, its intervals and the diagonal.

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
        style = {"marker": "o", "label": "Model, with 90% intervals", **style}
        (self.line_,) = self.ax_.plot(self.predicted, self.observed, **style)
        self.ax_.vlines(self.predicted, self.low, self.high, self.line_.get_color())
        self.ax_.axline((0, 0), slope=1, color="gray", ls=":", label="Calibrated")
        self.ax_.set(xlabel="Predicted probability", ylabel="Rate of positives")
        self.ax_.legend(loc="upper left")
        return self
