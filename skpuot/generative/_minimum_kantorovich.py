"""Fit a parametric family by minimising a smoothed transport cost to the data."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import DensityMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from skpuot._utils import (
    FloatArray,
    Matrix,
    Seed,
    check_integer,
    check_real,
    check_row_order,
    check_sample_weight,
    warn_unconverged,
)
from skpuot.generative._families import FamilyFunction, check_family
from skpuot.generative._family_fit import FamilyLoss, minimise_loss
from skpuot.solvers._entropic import resolve_reg, sinkhorn_divergence
from skpuot.solvers._measures import (
    HistogramEstimator,
    SupportLike,
    check_support,
    validate_histograms,
)


class MinimumKantorovich(DensityMixin, HistogramEstimator):
    """The member of a parametric family that is nearest to the data in transport cost.

    Unlike the likelihood, the cost is finite and has a useful gradient when the model
    gives no mass to the data, so families of bounded support and far starts work. The
    cost is the Sinkhorn divergence, which is zero only where model and data are equal:
    its smoothing does not bias the parameters of a family that holds the truth.

    Parameters
    ----------
    support : tuple of int, array-like of shape (n_bins, n_dims) or None, default=None
        A grid's shape, or the bins' coordinates. None is a line of unit steps.
    family : "gaussian" or callable, default="gaussian"
        ``family(params, points)`` takes arrays of shapes (n_params,) and
        (n_bins, n_dims), and returns n_bins non-negative weights of any total. It must
        be continuous in `params`. The parameters of "gaussian" are the mean on each
        axis, then the standard deviation on each.
    init : array-like of shape (n_params,), default=None
        The first parameters. "gaussian" can do without, and starts at the moments.
    bounds : sequence of (low, high) pairs, default=None
        Limits of each parameter; None in a pair is no limit. Without `bounds`, the
        means of "gaussian" stay within the span of the bins.
    p : float, default=2
        The ground cost is the Euclidean distance ** p. 1 is more robust to outliers.
    reg : float or "auto", default="auto"
        Strength of the entropy, in the units of the cost. "auto" is 2% of the mean
        cost between two points of the data, and at least half the cost between
        neighbouring bins.
    max_iter : int, default=200
        Most iterations of L-BFGS.
    tol : float, default=1e-6
        Stop when a fresh run of L-BFGS lowers the loss by less than this share of
        the loss plus `reg`.
    on_empty : {"raise", "uniform"}, default="raise"
        Whether an all-zero row is an error or stands for the uniform histogram.
    random_state : int, RandomState instance or None, default=None
        Seeds `sample`; with None, each call draws anew. The fit is not random.
    verbose : int, default=0
        Show progress if positive.

    Attributes
    ----------
    params_ : ndarray of shape (n_params,)
        The fitted parameters.
    histogram_ : ndarray of shape (n_bins,)
        The fitted model; it sums to one.
    reg_ : float
        The strength of entropy used.
    loss_curve_ : ndarray of shape (n_iter_,)
        The divergence from the data after each iteration.
    loss_ : float
        The last of them.
    n_iter_ : int
        Iterations made.
    converged_ : bool
        Whether the fit met `tol`.
    n_features_in_ : int
        Number of bins.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Names of the bins, if X had column names.

    References
    ----------
    F. Bassetti, A. Bodini and E. Regazzini, "On minimum Kantorovich distance
    estimators", Statistics & Probability Letters, 2006.

    Examples
    --------
    A triangle is found from a start that shares no bin with it.

    >>> import numpy as np
    >>> from skpuot.generative import MinimumKantorovich
    >>> def triangle(params, points):
    ...     centre, width = params
    ...     return np.maximum(width - abs(points[:, 0] - centre), 0)
    >>> X = [triangle([40, 8], np.arange(60)[:, None])]
    >>> bounds = [(0, 59), (1, None)]
    >>> model = MinimumKantorovich((60,), family=triangle, init=[10, 4], bounds=bounds)
    >>> model.fit(X).params_.round(1)
    array([40.,  8.])
    """

    def __init__(
        self,
        support: SupportLike = None,
        *,
        family: str | FamilyFunction = "gaussian",
        init: ArrayLike | None = None,
        bounds: ArrayLike | None = None,
        p: float = 2,
        reg: float | str = "auto",
        max_iter: int = 200,
        tol: float = 1e-6,
        on_empty: str = "raise",
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.support = support
        self.family = family
        self.init = init
        self.bounds = bounds
        self.p = p
        self.reg = reg
        self.max_iter = max_iter
        self.tol = tol
        self.on_empty = on_empty
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit the family to the mean of the histograms.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_bins)
            One non-negative histogram a row, of any total: a single row of counts,
            several repeats of a measurement, or one one-hot row an observation.
        y : ignored
        sample_weight : array-like of shape (n_samples,), default=None
            Weights of the rows, after each is normalised.

        Returns
        -------
        self
        """
        check_row_order(X, sample_weight=sample_weight)
        data = _pool(validate_histograms(self, X, reset=True), sample_weight)
        support = check_support(self.support, self.n_features_in_)
        family = check_family(self.family, self.init, self.bounds, support, data)
        p, tol = check_real(self.p, "p", low=1), check_real(self.tol, "tol", low=0)
        max_iter = check_integer(self.max_iter, "max_iter")
        self.reg_ = resolve_reg(self.reg, data, support, p)
        loss = FamilyLoss(family, data, support.cost_factors(p), self.reg_)

        with tqdm(desc="Minimum Kantorovich", disable=not self.verbose) as progress:
            self.params_, losses, failure = minimise_loss(loss, max_iter, tol, progress)
        self.histogram_ = family.histogram(self.params_)
        self.loss_curve_ = np.array(losses)
        self.loss_, self.n_iter_ = losses[-1], len(losses)
        self.converged_ = failure is None
        if failure:
            warn_unconverged(f"The fit did not converge: {failure}")
        return self

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the divergence between the model and the mean of the rows.

        Scores compare families; they do not compare values of `p` or `reg`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_bins)
        y : ignored
        sample_weight : array-like of shape (n_samples,), default=None

        Returns
        -------
        float
        """
        check_is_fitted(self)
        check_row_order(X, sample_weight=sample_weight)
        data = _pool(validate_histograms(self, X, reset=False), sample_weight)
        cost = check_support(self.support, self.n_features_in_).cost_factors(self.p)
        result = sinkhorn_divergence(self.histogram_, data, cost, reg=self.reg_)
        return -float(result.divergence)

    def sample(self, n_samples: int = 1) -> FloatArray:
        """Draw locations from the fitted model.

        Parameters
        ----------
        n_samples : int, default=1

        Returns
        -------
        ndarray of shape (n_samples, n_dims)
            Coordinates of the bins drawn.
        """
        check_is_fitted(self)
        points = check_support(self.support, self.n_features_in_).points
        size = check_integer(n_samples, "n_samples")
        rng = check_random_state(self.random_state)
        return points[rng.choice(len(points), size, p=self.histogram_)]


def _pool(histograms: Matrix, sample_weight: ArrayLike | None) -> FloatArray:
    weights = check_sample_weight(sample_weight, histograms.shape[0])
    return weights @ histograms / weights.sum()
