"""Non-negative factorisation of histograms under a Wasserstein loss."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import (
    FloatArray,
    Matrix,
    Seed,
    check_choice,
    check_flag,
    check_integer,
    check_memory,
    check_real,
)
from skpuot.decomposition._base import HistogramDecomposition
from skpuot.decomposition._dictionary_solver import (
    DICTIONARY_BYTES_PER_ENTRY,
    DictionarySolver,
)
from skpuot.solvers._entropic import GibbsKernel, resolve_reg
from skpuot.solvers._measures import (
    Support,
    SupportLike,
    check_histograms,
    check_support,
    dense_rows,
    validate_histograms,
)

_SHARE_OF_MEAN_IN_START = 0.01


class WassersteinDictionaryLearning(HistogramDecomposition):
    """Histograms as mixtures of a few atoms, fitted under a smoothed transport loss.

    This is NMF for data whose peaks shift: mass that is rebuilt a little to one side
    costs little, so atoms stay sharp where NMF smears or splits them.

    Parameters
    ----------
    support : tuple of int, array-like of shape (n_bins, n_dims) or None, default=None
        A grid's shape, or the bins' coordinates. None is a line of unit steps.
    n_components : int, default=2
        Number of atoms; at most the number of bins.
    p : float, default=2
        The ground cost is the Euclidean distance ** p.
    reg : float or "auto", default="auto"
        Strength of the entropy, in the units of the cost. "auto" is 2% of the mean
        cost between two points of the mean histogram, and at least half the cost
        between neighbouring bins.
    debias : bool, default=True
        Use the Sinkhorn divergence, which is zero for a perfect reconstruction. False
        is the paper's loss, the `objective` of `sinkhorn`, which blurs the atoms.
    init : {"auto", "nmf", "regions"} or array-like, default="auto"
        The first atoms: those of Kullback-Leibler NMF, the mean histogram cut into
        regions by k-means, or an array of shape (n_components, n_bins). "auto" runs
        ten iterations from each of the first two and keeps the lower loss.
    max_iter : int, default=300
        Most iterations, in `fit` and for each histogram in `transform`.
    tol : float, default=1e-3
        Stop after three iterations in a row that change the loss by less than this
        share and leave the dual's gradient under ``10 * tol`` in L1 norm.
    on_empty : {"raise", "uniform"}, default="raise"
        Whether an all-zero row is an error or stands for the uniform histogram.
    n_jobs : int, default=None
        Number of jobs in `transform`.
    random_state : int, RandomState instance or None, default=None
        Seeds the first atoms. With None, each fit draws anew.
    verbose : int, default=0
        Show progress if positive.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_bins)
        The atoms; each sums to one.
    reg_ : float
        The strength of entropy used.
    loss_curve_ : ndarray of shape (n_iter_,)
        The mean loss after each iteration, as estimated from the dual.
    loss_ : float
        The last of them.
    n_iter_ : int
        Iterations made from the start that was kept.
    converged_ : bool
        Whether the fit met `tol`.
    n_features_in_ : int
        Number of bins.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Names of the bins, if X had column names.

    References
    ----------
    A. Rolet, M. Cuturi and G. Peyré, "Fast Dictionary Learning with a Smoothed
    Wasserstein Loss", AISTATS 2016.

    Examples
    --------
    Two peaks, near bins 10 and 30, are found and weighed though they never stay put.

    >>> import numpy as np
    >>> from skpuot.decomposition import WassersteinDictionaryLearning
    >>> def peak(centre):
    ...     return np.exp(-((np.arange(40) - centre) ** 2) / 4)
    >>> X = [peak(9), peak(11), peak(29), peak(31), 3 * peak(10) + peak(30)]
    >>> model = WassersteinDictionaryLearning((40,), random_state=0).fit(X)
    >>> order = model.components_.argmax(axis=1).argsort()
    >>> model.components_[order].argmax(axis=1)
    array([10, 30])
    >>> model.transform([peak(8) + 4 * peak(32)])[0, order].round(1)
    array([0.2, 0.8])
    """

    def __init__(
        self,
        support: SupportLike = None,
        *,
        n_components: int = 2,
        p: float = 2,
        reg: float | str = "auto",
        debias: bool = True,
        init: str | ArrayLike = "auto",
        max_iter: int = 300,
        tol: float = 1e-3,
        on_empty: str = "raise",
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.support = support
        self.n_components = n_components
        self.p = p
        self.reg = reg
        self.debias = debias
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.on_empty = on_empty
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the atoms.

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
        n_samples, n_bins = histograms.shape
        support = check_support(self.support, n_bins)
        if check_integer(self.n_components, "n_components") > n_bins:
            raise ValueError(
                f"n_components={self.n_components} is more than the number of bins, "
                f"n_features={n_bins}."
            )
        p = check_real(self.p, "p", low=1)
        check_memory(
            DICTIONARY_BYTES_PER_ENTRY * n_samples * n_bins,
            what=f"A dictionary for {n_samples:,} histograms of {n_bins:,} bins",
            advice="Fit on a sample of them: transform works in blocks.",
        )
        self.reg_ = resolve_reg(self.reg, histograms.mean(axis=0), support, p)
        factors = support.cost_factors(p)
        solver = self._solver(factors)
        starts = self._starts(histograms, support, GibbsKernel(factors, self.reg_))
        fit = solver.learn_atoms(histograms, starts)
        self.components_, self.loss_curve_, self.converged_ = fit
        self.loss_, self.n_iter_ = float(self.loss_curve_[-1]), len(self.loss_curve_)
        if not self.converged_:
            self._warn_unconverged("The fit", remedy="max_iter, tol or reg")
        return self

    def _solver(self, factors: tuple[FloatArray, ...]) -> DictionarySolver:
        return DictionarySolver(
            GibbsKernel([factor / self.reg_ for factor in factors], 1.0),
            self.reg_,
            check_flag(self.debias, "debias"),
            check_integer(self.max_iter, "max_iter"),
            check_real(self.tol, "tol", low=0),
            self.verbose,
        )

    def _starts(
        self, histograms: Matrix, support: Support, kernel: GibbsKernel
    ) -> list[FloatArray]:
        if not isinstance(self.init, str):
            atoms = dense_rows(check_histograms(self.init, name="init"))
            if atoms.shape != (self.n_components, support.n_bins):
                raise ValueError(
                    f"init must have shape ({self.n_components}, {support.n_bins}), "
                    f"one atom a row; got {atoms.shape}."
                )
            return [atoms]

        init = check_choice(self.init, "init", ("auto", "nmf", "regions"))
        rng, mean = check_random_state(self.random_state), histograms.mean(axis=0)
        starts = []
        # A rough start will do.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if init != "regions":
                nmf = NMF(self.n_components, solver="mu", beta_loss=1, max_iter=100)
                nmf.set_params(tol=0, random_state=rng).fit(dense_rows(histograms))
                starts.append(nmf.components_)
            if init != "nmf":
                kmeans = KMeans(self.n_components, n_init=3, random_state=rng)
                # Faint weights on empty bins ensure enough points for the centres.
                kmeans.fit(support.points, sample_weight=mean + 1e-12)
                starts.append(np.eye(self.n_components)[kmeans.labels_].T * mean)
        # Updates multiply, so give each atom some mass wherever it may be needed.
        starts = [check_histograms(atoms, on_empty="uniform") for atoms in starts]
        return [
            check_histograms(kernel.apply(atoms + _SHARE_OF_MEAN_IN_START * mean))
            for atoms in starts
        ]

    def transform(self, X: ArrayLike) -> FloatArray:
        """Return the mixture of atoms with the least loss to each histogram.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_bins)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            Non-negative codes; each row sums to one.
        """
        check_is_fitted(self)
        histograms = validate_histograms(self, X, reset=False)
        support = check_support(self.support, self.n_features_in_)
        solver = self._solver(support.cost_factors(self.p))
        codes, converged = solver.find_codes(histograms, self.components_, self.n_jobs)
        if not converged.all():
            self._warn_unconverged(
                f"The codes of {np.sum(~converged)} rows", remedy="max_iter, tol or reg"
            )
        return codes

    def inverse_transform(self, X: ArrayLike) -> FloatArray:
        """Mix the atoms with the given codes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)

        Returns
        -------
        ndarray of shape (n_samples, n_bins)
            Histograms, each with the total of its code.
        """
        return self._check_coordinates(X) @ self.components_
