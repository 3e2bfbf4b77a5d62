"""Principal geodesic analysis of histograms."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import FloatArray, Seed, check_choice, check_integer, check_real
from skpuot.decomposition._base import HistogramDecomposition
from skpuot.decomposition._geodesics import curve_scores, principal_curves
from skpuot.solvers._measures import SupportLike, check_support, validate_histograms

_POINTS_ON_LINE = 4096
_POINTS_IN_SPACE = 200


class WassersteinPCA(HistogramDecomposition):
    """Principal generalised geodesics through the 2-Wasserstein barycenter.

    A component is a way of moving mass: a velocity at each point of the barycenter.
    Where ordinary PCA fades one shape out and another in, this slides, stretches and
    bends a single shape.

    Parameters
    ----------
    support : tuple of int, array-like of shape (n_bins, n_dims) or None, default=None
        A grid's shape, or the bins' coordinates. None is a line of unit steps.
    n_components : int, default=2
        Number of curves; less than the number of histograms.
    method : {"geodesic", "tangent"}, default="geodesic"
        "tangent" is PCA of the maps from the barycenter to the histograms. It is
        fast, but its curves need not be geodesics. "geodesic" starts there, then
        minimises the true distances to each curve while keeping it a generalised
        geodesic.
    n_points : int or "auto", default="auto"
        Number of points that carry the barycenter: 200 for "auto". On a line they
        are quantile levels, at most 4,096 for "auto", and only as many as the exact
        barycenter needs.
    max_iter : int, default=50
        Most passes over the data for the barycenter, for each component, and for
        each histogram in `transform`.
    tol : float, default=1e-3
        Stop when a pass gains less than this share of the total variance.
    on_empty : {"raise", "uniform"}, default="raise"
        Whether an all-zero row is an error or stands for the uniform histogram.
    n_jobs : int, default=None
        Number of jobs that solve transport problems.
    random_state : int, RandomState instance or None, default=None
        Seeds the barycenter and the eigensolver. With None, each fit draws anew.
    verbose : int, default=0
        Show progress if positive.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_points, n_dims)
        Velocity fields, orthonormal under `base_weights_`. A component is zero if
        the earlier ones leave nothing to explain.
    base_points_ : ndarray of shape (n_points, n_dims)
        The barycenter, as a cloud of points.
    base_weights_ : ndarray of shape (n_points,)
        Their masses.
    barycenter_ : ndarray of shape (n_bins,)
        The barycenter, as a histogram.
    score_range_ : ndarray of shape (n_components, 2)
        The scores at the two ends of each curve.
    total_variance_ : float
        Sum of the squared distances to the barycenter, divided by n_samples - 1.
    explained_variance_ : ndarray of shape (n_components,)
        How much of it each component removes, after the earlier ones.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        The same as a share of `total_variance_`.
    n_iter_ : int
        Passes taken by the slowest of the barycenter and the components.
    converged_ : bool
        Whether all of them met `tol`.
    n_features_in_ : int
        Number of bins.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Names of the bins, if X had column names.

    References
    ----------
    V. Seguy and M. Cuturi, "Principal Geodesic Analysis for Probability Measures
    under the Optimal Transport Metric", NeurIPS 2015.

    Examples
    --------
    One component describes a bump that moves, and its score is the distance moved.

    >>> import numpy as np
    >>> from skpuot.decomposition import WassersteinPCA
    >>> X = np.exp(-((np.arange(60) - np.array([[15], [25], [50]])) ** 2) / 4)
    >>> pca = WassersteinPCA((60,), n_components=1, random_state=0).fit(X)
    >>> pca.transform(X).round(2).ravel()
    array([-15.,  -5.,  20.])
    >>> int(pca.inverse_transform([[10.0]]).argmax())
    40
    """

    def __init__(
        self,
        support: SupportLike = None,
        *,
        n_components: int = 2,
        method: str = "geodesic",
        n_points: int | str = "auto",
        max_iter: int = 50,
        tol: float = 1e-3,
        on_empty: str = "raise",
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.support = support
        self.n_components = n_components
        self.method = method
        self.n_points = n_points
        self.max_iter = max_iter
        self.tol = tol
        self.on_empty = on_empty
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the barycenter and the principal curves.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_bins)
            One non-negative histogram a row, of any total.
        y : ignored

        Returns
        -------
        self
        """
        histograms = validate_histograms(self, X, reset=True)
        n_samples = histograms.shape[0]
        support = check_support(self.support, self.n_features_in_)
        n_components = check_integer(self.n_components, "n_components")
        if n_components >= n_samples:
            raise ValueError(
                f"n_components={n_components} needs at least {n_components + 1} "
                f"histograms; got n_samples={n_samples}."
            )
        method = check_choice(self.method, "method", ("geodesic", "tangent"))
        if self.n_points == "auto":
            n_points = _POINTS_ON_LINE if support.n_dims == 1 else _POINTS_IN_SPACE
        else:
            n_points = check_integer(self.n_points, 'n_points, if not "auto",')

        curves = principal_curves(
            histograms,
            support.points,
            n_components=n_components,
            n_points=n_points,
            geodesic=method == "geodesic",
            max_iter=check_integer(self.max_iter, "max_iter"),
            tol=check_real(self.tol, "tol", low=0),
            n_jobs=self.n_jobs,
            rng=check_random_state(self.random_state),
            verbose=self.verbose,
        )
        variances = curves.errors * n_samples / (n_samples - 1)
        self.components_ = curves.fields
        self.base_points_, self.base_weights_ = curves.base, curves.weights
        self.barycenter_ = self.inverse_transform(np.zeros((1, n_components)))[0]
        self.score_range_ = curves.ends
        self.total_variance_ = float(variances[0])
        self.explained_variance_ = (variances[:-1] - variances[1:]).clip(min=0)
        self.explained_variance_ratio_ = self.explained_variance_ / (variances[0] or 1)
        self.n_iter_, self.converged_ = curves.n_iter, curves.converged
        if not self.converged_:
            self._warn_unconverged("The fit")
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        """Return the scores whose reconstruction is nearest to each histogram.

        With ``method="tangent"``, nearest is judged in the tangent space. Scores are
        in the support's units of length, and may lie beyond `score_range_`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_bins)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        check_is_fitted(self)
        is_tangent = self.method == "tangent"
        scores, settled = curve_scores(
            validate_histograms(self, X, reset=False),
            check_support(self.support, self.n_features_in_).points,
            self.base_points_,
            self.base_weights_,
            self.components_,
            max_iter=self.max_iter,
            threshold=np.inf if is_tangent else self.tol * self.total_variance_,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        if not settled.all():
            self._warn_unconverged(f"The scores of {np.sum(~settled)} rows")
        return scores

    def inverse_transform(self, X: ArrayLike) -> FloatArray:
        """Move the barycenter by the given scores, and put its mass back in the bins.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)

        Returns
        -------
        ndarray of shape (n_samples, n_bins)
            Histograms that sum to one.
        """
        scores = self._check_coordinates(X)
        support = check_support(self.support, self.n_features_in_)
        if support.n_dims == 1:
            # Quantiles are dense enough for the nearest bin, which adds no blur.
            support = replace(support, axes=None)
        histograms = np.empty((len(scores), support.n_bins))
        for histogram, row in zip(histograms, scores, strict=True):
            points = self.base_points_ + np.tensordot(row, self.components_, axes=1)
            histogram[:] = support.deposit(points, self.base_weights_)
        return histograms

    def sample_component(self, component: int = 0, *, n_steps: int = 9) -> FloatArray:
        """Return histograms at even steps from one end of a curve to the other.

        Parameters
        ----------
        component : int, default=0
            Index of the curve.
        n_steps : int, default=9
            Number of histograms.

        Returns
        -------
        ndarray of shape (n_steps, n_bins)
        """
        check_is_fitted(self)
        n_components = len(self.components_)
        if check_integer(component, "component", low=0) >= n_components:
            raise ValueError(
                f"component must be below n_components={n_components}; got {component}."
            )
        scores = np.zeros((check_integer(n_steps, "n_steps", low=2), n_components))
        first, last = self.score_range_[component]
        scores[:, component] = np.linspace(first, last, n_steps)
        return self.inverse_transform(scores)
