"""Distances from histograms to a few reference histograms."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import (
    FloatArray,
    Matrix,
    Seed,
    check_choice,
    check_integer,
    check_row_order,
)
from skpuot.features._base import BaseHistogramFeatures
from skpuot.features._references import class_groups, cluster_groups, group_barycenters
from skpuot.solvers._distances import choose_solver, pairwise_wasserstein
from skpuot.solvers._measures import (
    Support,
    SupportLike,
    check_histograms,
    check_support,
    validate_histograms,
)


class WassersteinFeatures(BaseHistogramFeatures):
    """Describe each histogram by its Wasserstein distances to reference histograms.

    Parameters
    ----------
    support : tuple of int, or array-like of shape (n_bins, d), default=None
        The shape of a grid with unit spacing, or the bins' coordinates. `None` puts
        the bins on a line, one unit apart.
    references : {"sample", "clusters", "classes"} or array-like, default="sample"
        Training rows drawn at random; the 2-Wasserstein barycenters of clusters of
        them; those of the classes in `y`, in sorted order; or histograms of shape
        (n_references, n_bins). A barycenter is that of at most 100 rows.
    n_references : int, default=10
        How many to draw, or the number of clusters. Too few rows give fewer.
    p : float, default=2
        The ground cost is the Euclidean distance ** p.
    reg : float, default=None
        Strength of the entropy, in the units of the cost. `None` is exact.
    mass : float, default=1.0
        Share of each histogram to move. Below one, clutter is left where it is.
    debias : bool, default=False
        With `reg`, use the Sinkhorn divergence, which is zero between equal rows.
    tol : float, default=1e-3
        With `reg`, each pair stops at this L1 error of its plan's marginals.
    on_empty : {"raise", "uniform"}, default="raise"
        Refuse an all-zero row, or spread its mass evenly.
    n_jobs : int, default=None
        Number of joblib workers.
    random_state : int or RandomState, default=None
        Seeds the choice of references. With None, each fit draws anew.

    Attributes
    ----------
    references_ : {ndarray, sparse matrix} of shape (n_references, n_bins)
        The references, each of sum one. They are sparse if taken from sparse rows.
    classes_ : ndarray of shape (n_references,)
        The class of each reference, with ``references="classes"``.
    n_features_in_ : int
        Number of bins.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Column names, if `X` had them.

    Examples
    --------
    >>> from skpuot.features import WassersteinFeatures
    >>> X = [[1, 0, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 0, 1]]
    >>> features = WassersteinFeatures((5,), references="classes")
    >>> features.fit_transform(X, ["left", "left", "right"])
    array([[1., 4.],
           [1., 2.],
           [3., 0.]])
    """

    def __init__(
        self,
        support: SupportLike = None,
        *,
        references: str | ArrayLike = "sample",
        n_references: int = 10,
        p: float = 2,
        reg: float | None = None,
        mass: float = 1.0,
        debias: bool = False,
        tol: float = 1e-3,
        on_empty: str = "raise",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.support = support
        self.references = references
        self.n_references = n_references
        self.p = p
        self.reg = reg
        self.mass = mass
        self.debias = debias
        self.tol = tol
        self.on_empty = on_empty
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Choose the references.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_bins)
            Non-negative rows, which are normalised.
        y : array-like of shape (n_samples,), default=None
            Classes, used only by ``references="classes"``.

        Returns
        -------
        self
        """
        rows = validate_histograms(self, X, reset=True)
        bins = check_support(self.support, rows.shape[1])
        # Bad settings should fail now, not at the first transform.
        choose_solver(rows, rows, bins, max_iter=1, **self._distance_settings())
        if isinstance(self.references, str):
            check_row_order(X, y=y if self.references == "classes" else None)
            self.references_ = self._find_references(rows, y, bins)
            return self
        given = check_histograms(self.references, name="references")
        if given.shape[1] != bins.n_bins:
            raise ValueError(
                f"references has {given.shape[1]} bins, but X has {bins.n_bins}."
            )
        self.references_ = given
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        """Measure each row's distances, whatever the other rows are.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_bins)
            Non-negative rows, which are normalised.

        Returns
        -------
        ndarray of shape (n_samples, n_references)
        """
        check_is_fitted(self)
        return pairwise_wasserstein(
            validate_histograms(self, X, reset=False),
            self.references_,
            support=self.support,
            n_jobs=self.n_jobs,
            **self._distance_settings(),
        )

    def _distance_settings(self) -> dict[str, Any]:
        names = "p", "reg", "mass", "debias", "tol"
        return {name: getattr(self, name) for name in names}

    def _find_references(
        self, rows: Matrix, y: ArrayLike | None, bins: Support
    ) -> Matrix:
        kinds = "sample", "clusters", "classes"
        kind = check_choice(self.references, "references", kinds)
        count = min(check_integer(self.n_references, "n_references"), rows.shape[0])
        rng = check_random_state(self.random_state)
        if kind == "sample":
            return rows[np.sort(rng.permutation(rows.shape[0])[:count])]
        if kind == "classes":
            self.classes_, groups = class_groups(y, rows, rng)
        else:
            groups = cluster_groups(rows, bins, count, rng, self.n_jobs)
        return group_barycenters(rows, groups, bins, self.n_jobs)

    @property
    def _n_features_out(self) -> int:
        return self.references_.shape[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        is_named = isinstance(self.references, str)
        tags.target_tags.required = is_named and self.references == "classes"
        return tags
