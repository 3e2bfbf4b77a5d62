"""PU learning in one feature space, by partial Wasserstein transport."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import Tags

from skpuot._labels import parse_labels
from skpuot._validation import (
    FloatArray,
    IndexArray,
    Matrix,
    Seed,
    check_flag,
    check_real,
    check_rows,
    check_sample_weight,
)
from skpuot.pu._base import BasePU, count_positives
from skpuot.pu._calibration import fit_calibration
from skpuot.pu._ground_cost import check_metric, fit_metric_params, ground_cost

if TYPE_CHECKING:
    from skpuot.solvers._costs import Cost

_THRESHOLD_SAMPLE = 1000
_MAX_PARTNERS = 32


class PartialWPU(BasePU):
    """Find the hidden positives by moving part of U onto the labeled positives.

    Of the unlabeled rows U, the ``k = round(prior * n_unlabeled)`` that are cheapest
    to transport onto the labeled positives P are called positive (Chapel, Alaya and
    Gasso, 2020). The transport is exact, and its cost matrix is never stored.

    Parameters
    ----------
    prior : float
        Share of positives among the unlabeled rows, in (0, 1].
    alpha : float, default=0.0
        Slack for wrong labels in P, in [0, 1]. Each positive may take a mass of up to
        ``(k / n_unlabeled + alpha) / n_positive``, so that some can stay unmatched.
    group_constraints : bool, default=True
        Move each unlabeled row whole or not at all. Otherwise `plan_` is the optimum
        of the linear program, and the k rows that move most are positive.
    metric : str or callable, default="euclidean"
        Any metric of :func:`sklearn.metrics.pairwise_distances`. With "precomputed",
        X holds the distances to all the training rows.
    metric_params : dict, default=None
        Keyword arguments of the metric.
    pos_label : int, str or bool, default=None
        The label that marks P in `y`. Usual spellings such as 1, True and "positive"
        are recognised without it.
    n_jobs : int, default=None
        Number of joblib workers that scan the costs.
    random_state : int or RandomState, default=None
        Decides between plans of equal cost. The default is a fixed seed.
    verbose : int, default=0
        Above zero, show a progress bar with the gap that remains to the optimum.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_samples,)
        A label for every training row: all of P and k rows of U are positive.
    prior_ : float
        The prior used.
    plan_ : scipy.sparse.csr_array of shape (n_unlabeled, n_positive)
        Mass moved from each row of U to each row of P, both in X's order. It sums to
        ``k / n_unlabeled``.
    cost_ : float
        The cost of `plan_`.
    relaxed_cost_ : float
        The optimum without group constraints, a lower bound on any `cost_`.
    positives_ : {ndarray, sparse matrix} of shape (n_matched, n_features)
        The rows of P whose weight is not zero.
    positive_indices_ : ndarray of shape (n_matched,)
        Their positions in X.
    potentials_ : ndarray of shape (n_matched,)
        Their dual potentials: how far each reaches out for unlabeled rows.
    capacities_ : ndarray of shape (n_matched,)
        How many unlabeled rows each may take.
    threshold_ : float
        The margin above which a new row is positive.
    effective_metric_params_ : dict
        `metric_params`, with what the metric estimates from the data.
    classes_ : ndarray of shape (2,)
        The sorted labels.
    pos_label_ : int, str or bool
        The positive label.
    n_features_in_ : int
        Number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had text column names.

    Examples
    --------
    >>> from skpuot import PartialWPU
    >>> X = [[0.0], [0.2], [0.1], [5.0], [0.3], [6.0]]
    >>> y = [1, 1, 0, 0, 0, 0]
    >>> model = PartialWPU(prior=0.5).fit(X, y)
    >>> model.transduction_
    array([1, 1, 1, 0, 1, 0])
    >>> model.predict([[0.05], [5.5]])
    array([1, 0])
    """

    def __init__(
        self,
        prior: float = 0.3,
        *,
        alpha: float = 0.0,
        group_constraints: bool = True,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        pos_label: object = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.prior = prior
        self.alpha = alpha
        self.group_constraints = group_constraints
        self.metric = metric
        self.metric_params = metric_params
        self.pos_label = pos_label
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Find the positives among the unlabeled rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            P and U together, in any order.
        y : array-like of shape (n_samples,)
            One label for the rows of P and another for those of U.
        sample_weight : array-like of shape (n_samples,), default=None
            Whole numbers count as repeats of a row. Other weights are relative.

        Returns
        -------
        self
        """
        from skpuot.solvers._rounding import move_whole_rows
        from skpuot.solvers._sparse_partial import SparsePartialSolver

        prior = check_real(self.prior, "prior", low=0, high=1, closed="right")
        alpha = check_real(self.alpha, "alpha", low=0, high=1)
        is_whole = check_flag(self.group_constraints, "group_constraints")
        X = check_rows(self, X, reset=True)
        weights = check_sample_weight(sample_weight, X.shape[0])
        self.classes_, self.pos_label_, is_labeled = parse_labels(
            y, self.pos_label, n_samples=X.shape[0], sample_weight=weights
        )
        check_metric(self.metric, X)
        self.effective_metric_params_ = fit_metric_params(
            self.metric, self.metric_params, X
        )
        self.prior_ = prior
        self.positive_indices_ = np.flatnonzero(is_labeled & (weights > 0))
        self.positives_ = X[self.positive_indices_]

        unlabeled = np.flatnonzero(~is_labeled)
        a = _as_counts(weights[unlabeled])
        total = float(a.sum())
        k = min(count_positives(prior, total), total)
        shares = weights[self.positive_indices_] / weights[is_labeled].sum()
        self.capacities_ = (k + alpha * total) * shares

        cost = self._cost(X)
        solver = SparsePartialSolver(
            cost,
            a,
            rows=unlabeled,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
            verbose=self.verbose,
        )
        relaxed = solver.solve(self.capacities_, k)
        solution = move_whole_rows(solver) if is_whole else relaxed
        self.potentials_ = relaxed.potentials
        self.relaxed_cost_, self.cost_ = relaxed.cost / total, solution.cost / total
        self.plan_ = _spread_columns(solution.plan / total, weights[is_labeled] > 0)

        sample = solver.order[a[solver.order] > 0][:_THRESHOLD_SAMPLE]
        margins = self._transport_margins(cost, unlabeled[sample])
        self.threshold_ = self._place_ties(margins, a[sample], k / total)
        self.calibration_ = fit_calibration(
            np.empty(0), margins - self.threshold_, prior, unlabeled_weights=a[sample]
        )

        is_positive = is_labeled.copy()
        is_positive[unlabeled[_most_moved(solution.plan, a, k, solver.order)]] = True
        weightless = unlabeled[a == 0]
        if len(weightless):
            margins = self._transport_margins(cost, weightless)
            is_positive[weightless] = margins > self.threshold_
        self.transduction_ = self._to_labels(is_positive)
        return self

    def _cost(self, X: Matrix) -> "Cost":
        params = self.effective_metric_params_
        return ground_cost(
            X, self.positives_, self.positive_indices_, self.metric, params
        )

    def _transport_margins(self, cost: "Cost", rows: IndexArray) -> FloatArray:
        """Return what a row would gain on the middle of its mass, if added to U.

        That is ``max(potentials - cost)`` unless a positive takes under half a row.
        """
        from skpuot.solvers._scan import Scanner

        half = 0.5 * (1 - 1e-9)
        n_partners = 1 + int(np.searchsorted(np.sort(self.capacities_).cumsum(), half))
        gains, columns = Scanner(cost, self.n_jobs).best_columns(
            rows, self.potentials_, min(n_partners, _MAX_PARTNERS)
        )
        middle = (self.capacities_[columns[:, :-1]].cumsum(axis=1) < half).sum(axis=1)
        return gains[np.arange(len(rows)), middle]

    def _place_ties(
        self, margins: FloatArray, weights: FloatArray, share: float
    ) -> float:
        """Return a threshold just to the side of zero that keeps closer to `share`.

        On discrete data a third of all rows can have a margin of exactly zero.
        """
        size = np.quantile(
            np.abs(self.potentials_),
            0.9,
            weights=self.capacities_,
            method="inverted_cdf",
        )
        tolerance = 1e-9 * float(size or 1)
        is_above = (margins > tolerance) / 2 + (margins > -tolerance) / 2
        is_short = np.average(is_above, weights=weights) < share - 1e-9
        return -tolerance if is_short else tolerance

    def _margin(self, X: ArrayLike) -> FloatArray:
        X = check_rows(self, X, reset=False)
        margins = self._transport_margins(self._cost(X), np.arange(X.shape[0]))
        margins -= self.threshold_
        return np.where(margins == 0, -abs(self.threshold_), margins)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        is_precomputed = self.metric == "precomputed"
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_precomputed
        tags.input_tags.sparse = not is_precomputed
        return tags


def _as_counts(weights: FloatArray) -> FloatArray:
    """Keep whole numbers, and scale other weights so that a row counts once on average."""
    if np.all(weights == weights.round()):
        return weights
    return weights / weights[weights > 0].mean()


def _spread_columns(plan: sparse.csr_array, is_used: Matrix) -> sparse.csr_array:
    """Put back the columns of the positives that have no weight."""
    columns = np.flatnonzero(is_used)[plan.indices]
    shape = plan.shape[0], len(is_used)
    return sparse.csr_array((plan.data, columns, plan.indptr), shape=shape)


def _most_moved(
    plan: sparse.csr_array, a: FloatArray, k: float, order: IndexArray
) -> IndexArray:
    """Return the rows that move the most of their weight, up to a weight of `k`."""
    rows = order[a[order] > 0]
    rows = rows[np.argsort(-plan.sum(axis=1)[rows] / a[rows], kind="stable")]
    return rows[: max(1, int(np.searchsorted(a[rows].cumsum() - a[rows] / 2, k)))]
