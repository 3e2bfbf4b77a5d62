"""PU learning in one feature space, by partial Wasserstein transport."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    Seed,
    check_flag,
    check_real,
    check_rows,
    check_sample_weight,
    parse_labels,
)
from skpuot.pu._base import BasePU
from skpuot.pu._ground_cost import (
    check_metric,
    cost_deviation,
    fit_metric_params,
    ground_cost,
)
from skpuot.pu._inference import fit_calibration, share_below
from skpuot.pu._learning import Learning, Sample, as_counts, check_guide, guide_scores
from skpuot.pu._prior import learn_prior
from skpuot.pu._w import Margins, Selection, Selector
from skpuot.solvers._sparse import Cost, Scanner

# Rows that place the ties and the probabilities, and that measure the cost's spread.
_UNLABELED_SAMPLE, _POSITIVE_SAMPLE, _DEVIATION_SAMPLE = 1000, 500, 64
# In larger problems, rounding keeps the rows that move most and changes no label.
_EXCHANGE_PAIRS = 4_000_000


class PartialWPU(BasePU):
    """Find the hidden positives by moving part of U onto the labeled positives.

    Of the unlabeled rows U, the ``k = round(prior * n_unlabeled)`` that are cheapest
    to transport onto the labeled positives P are called positive (Chapel, Alaya and
    Gasso, 2020). The transport is exact, and its cost matrix is never stored.

    Parameters
    ----------
    prior : float or "auto", default="auto"
        Share of positives among the unlabeled rows, in (0, 1]. "auto" takes it from
        :func:`estimate_prior`, and warns if the data cannot pin it down.
    alpha : float, default=0.0
        Slack for wrong labels in P, in [0, 1]. Each positive may take a mass of up to
        ``(k / n_unlabeled + alpha) / n_positive``, so that some can stay unmatched.
        A guide doubts the same share of P, ``alpha / (prior + alpha)``.
    group_constraints : bool, default=True
        Move each unlabeled row whole or not at all. Otherwise `plan_` is the optimum
        of the linear program, and the k rows that move most are positive.
    metric : str or callable, default="euclidean"
        Any metric of :func:`sklearn.metrics.pairwise_distances`. With "precomputed",
        X holds the distances to all the training rows.
    metric_params : dict, default=None
        Keyword arguments of the metric.
    guide : None, "auto" or classifier, default=None
        Learn the ground cost: a row's costs are lowered by a score of how positive it
        looks, from models fitted without that row. "auto" uses trees and kernel ridge
        regression, and is the most accurate. A scikit-learn classifier needs
        `predict_proba` or `decision_function`, and gets rows of X as float64 arrays or
        CSR arrays. None is the paper's method.
    guide_weight : float, default=5.0
        How much a standard deviation of the guide's score counts against one of the
        distances.
    pos_label : int, str or bool, default=None
        The label that marks P in `y`. Usual spellings such as 1, True and "positive"
        are recognised without it.
    n_jobs : int, default=None
        Number of joblib workers that scan the costs.
    random_state : int or RandomState, default=None
        Seeds the guide and the estimate of the prior, and decides between plans of
        equal cost. The default is a fixed seed.
    verbose : int, default=0
        Above zero, show a progress bar with the gap that remains to the optimum.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_samples,)
        A label for every training row: all of P and k rows of U are positive.
    prior_ : float
        The prior used, given or estimated.
    prior_interval_ : tuple of two floats
        A 90% interval for an estimated prior; a given prior twice.
    plan_ : scipy.sparse.csr_array of shape (n_unlabeled, n_positive)
        Mass moved from each row of U to each row of P, both in X's order. It sums to
        ``k / n_unlabeled``.
    cost_ : float
        The cost of `plan_`, less the rewards that it earns.
    relaxed_cost_ : float
        The optimum without group constraints, a lower bound on any `cost_`.
    reward_ : ndarray of shape (n_samples,) or None
        What the guide takes off each training row's costs.
    guide_ : Bunch or None
        The fitted guide. Its contents are not part of the API.
    positives_ : {ndarray, sparse matrix} of shape (n_matched, n_features)
        The rows of P whose weight is not zero.
    positive_indices_ : ndarray of shape (n_matched,)
        Their positions in X.
    potentials_ : ndarray of shape (n_matched,)
        Their dual potentials: how far each reaches out for unlabeled rows.
    capacities_ : ndarray of shape (n_matched,)
        How many unlabeled rows each may take.
    positive_counts_ : ndarray of shape (n_matched,)
        How many labeled rows each stands for.
    tie_threshold_ : float
        Decides the new rows whose margin is exactly zero, by their next best partners.
    calibration_ : ndarray of shape (2, n_knots)
        Margins, and the log-odds that `predict_proba` gives them.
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
        prior: float | str = "auto",
        *,
        alpha: float = 0.0,
        group_constraints: bool = True,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        guide: str | BaseEstimator | None = None,
        guide_weight: float = 5.0,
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
        self.guide = guide
        self.guide_weight = guide_weight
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
        prior = self._check_prior()
        X, is_labeled, weights = self._prepare(X, y, sample_weight)
        learning = Learning(X, is_labeled, weights, self.random_state)
        if prior is None:
            estimate = learn_prior(learning)
            self.prior_ = estimate.prior
            self.prior_interval_ = estimate.low, estimate.high
        else:
            self.prior_, self.prior_interval_ = prior, (prior, prior)

        selector, fair = self._fit_selector(self._cost(X), learning, self.prior_)
        selection = selector.select(self.prior_, self.alpha, self.group_constraints)
        self.plan_ = selection.plan
        self.cost_, self.relaxed_cost_ = selection.cost, selection.relaxed_cost
        self._fit_margins(selector, selection, fair)
        self.transduction_ = self._transduce(is_labeled, selector, selection)
        return self

    def _path(
        self,
        X: ArrayLike,
        y: Any,
        sample_weight: ArrayLike | None,
        priors: Iterable[float],
    ) -> Iterator[tuple[float, Any]]:
        """Yield the relaxed cost and the labels for each prior, sharing work."""
        X, is_labeled, weights = self._prepare(X, y, sample_weight)
        learning = Learning(X, is_labeled, weights, self.random_state)
        cost, selector = self._cost(X), None
        is_small = (~is_labeled).sum() * cost.n_columns <= _EXCHANGE_PAIRS
        is_whole = self.group_constraints and is_small
        for prior in priors:
            # A guide's second round depends on the prior, and so do the costs.
            if selector is None or self.guide is not None:
                selector, fair = self._fit_selector(cost, learning, prior)
            selection = selector.select(prior, self.alpha, is_whole)
            if not selector.counts.all():
                self._fit_margins(selector, selection, fair)
            labels = self._transduce(is_labeled, selector, selection)
            yield selection.relaxed_cost, labels

    def _check_prior(self) -> float | None:
        if isinstance(self.prior, str) and self.prior == "auto":
            return None
        name = 'prior, unless "auto",'
        return check_real(self.prior, name, low=0, high=1, closed="right")

    def _prepare(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Matrix, BoolArray, FloatArray]:
        """Check all input, and store the labels and the positives."""
        check_real(self.alpha, "alpha", low=0, high=1)
        check_flag(self.group_constraints, "group_constraints")
        check_guide(self.guide)
        check_real(self.guide_weight, "guide_weight", low=0, high=1e6)
        rows = check_rows(self, X, reset=True)
        weights = check_sample_weight(sample_weight, rows.shape[0])
        self.classes_, self.pos_label_, is_labeled = parse_labels(
            y, self.pos_label, n_samples=rows.shape[0], sample_weight=weights
        )
        check_metric(self.metric, rows)
        self.effective_metric_params_ = fit_metric_params(
            self.metric, self.metric_params, rows
        )
        self.positive_indices_ = np.flatnonzero(is_labeled & (weights > 0))
        self.positives_ = rows[self.positive_indices_]
        self.positive_counts_ = as_counts(weights[self.positive_indices_])
        return rows, is_labeled, weights

    def _fit_selector(
        self, cost: Cost, learning: Learning, prior: float
    ) -> tuple[Selector, FloatArray]:
        """Fit the guide; return the transport problem and the first round's rewards."""
        X, is_labeled, weights = learning.data
        self.guide_: Any = None
        self.reward_, fair = None, np.zeros(len(weights))
        if self.guide is not None:
            # The share of P that the slack lets transport leave unmatched.
            wrong = self.alpha / (prior + self.alpha)
            self.guide_, scores, first = learning.fit_guide(
                self.guide, prior, wrong, self.n_jobs
            )
            self.guide_.unit = self.guide_weight * self._deviation(X, learning.sample)
            self.reward_, fair = self.guide_.unit * scores, self.guide_.unit * first
        selector = Selector(
            cost,
            is_labeled,
            weights,
            self.reward_,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
            verbose=self.verbose,
        )
        return selector, fair

    def _deviation(self, X: Matrix, sample: Sample) -> float:
        of_p, of_u = (
            sample.rows[side > 0][:_DEVIATION_SAMPLE]
            for side in (sample.in_p, sample.in_u)
        )
        params = self.effective_metric_params_
        return cost_deviation(ground_cost(X, X[of_p], of_p, self.metric, params), of_u)

    def _fit_margins(
        self, selector: Selector, selection: Selection, fair: FloatArray
    ) -> None:
        """Fit what new rows need: the rule for ties and the probabilities."""
        self.potentials_, self.capacities_ = selection.potentials, selection.capacities
        margins = self._margins(selector.scanner)
        sample = selector.shuffled[
            np.isfinite(fair[selector.unlabeled[selector.shuffled]])
        ]
        sample = sample[:_UNLABELED_SAMPLE]
        rows, counts = selector.unlabeled[sample], selector.counts[sample]
        gains, support = margins.gains_and_support(rows)
        gains += self._reward_of(rows)
        self.tie_threshold_ = margins.fit_tie_threshold(
            rows, gains, counts, selection.share
        )
        of_unlabeled = margins.break_ties(rows, gains, self.tie_threshold_)

        # Margins have adapted to the training rows, and would flatter P. So each
        # positive gets the margin of its rank in U under a score that is fair to both.
        own = np.flatnonzero(np.isfinite(fair[self.positive_indices_]))
        own = own[:: 1 + len(own) // _POSITIVE_SAMPLE]
        positives = self.positive_indices_[own]
        of_positives = margins.held_out_support(positives, own) + fair[positives]
        ranks = share_below(of_positives, support + fair[rows], counts)
        self.calibration_ = fit_calibration(
            np.quantile(of_unlabeled, ranks, weights=counts, method="inverted_cdf"),
            of_unlabeled,
            selection.share,
            positive_weights=self.positive_counts_[own],
            unlabeled_weights=counts,
        )

    def _transduce(
        self, is_labeled: BoolArray, selector: Selector, selection: Selection
    ) -> Any:
        """Label the training rows; those without weight count as new rows."""
        is_positive = is_labeled.copy()
        is_positive[selection.found] = True
        rows = selector.unlabeled[selector.counts == 0]
        if len(rows):
            margins = self._margin_of(selector.scanner, rows, self._reward_of(rows))
            is_positive[rows] = margins > 0
        return self._to_labels(is_positive)

    def _margin(self, X: ArrayLike) -> FloatArray:
        X = check_rows(self, X, reset=False)
        rows, scanner = np.arange(X.shape[0]), Scanner(self._cost(X), self.n_jobs)
        if self.guide_ is None:
            return self._margin_of(scanner, rows, 0.0)
        scores = guide_scores(self.guide_, X, rows, self.n_jobs)
        return self._margin_of(scanner, rows, self.guide_.unit * scores)

    def _margin_of(
        self, scanner: Scanner, rows: IndexArray, reward: FloatArray | float
    ) -> FloatArray:
        margins = self._margins(scanner)
        return margins.break_ties(
            rows, margins.gains(rows) + reward, self.tie_threshold_
        )

    def _margins(self, scanner: Scanner) -> Margins:
        return Margins(
            scanner, self.potentials_, self.capacities_, self.positive_counts_
        )

    def _reward_of(self, rows: IndexArray) -> FloatArray | float:
        return 0.0 if self.reward_ is None else self.reward_[rows]

    def _cost(self, X: Matrix) -> Cost:
        params = self.effective_metric_params_
        return ground_cost(
            X, self.positives_, self.positive_indices_, self.metric, params
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        is_precomputed = self.metric == "precomputed"
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_precomputed
        tags.input_tags.sparse = not is_precomputed
        return tags
