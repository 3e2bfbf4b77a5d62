"""PU learning in one feature space, by partial Wasserstein transport."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from joblib import Memory
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    PUData,
    Seed,
    check_choice,
    check_flag,
    check_real,
    check_rows,
    is_partitioned,
    read_data,
    read_rows,
    take_rows,
)
from skpuot._utils._row_notes import blank_rows
from skpuot.pu._base import BasePU, TrainingScores
from skpuot.pu._batch import Reference, prepare_reference
from skpuot.pu._ground_cost import refuse_empty
from skpuot.pu._prior import allowed_by_reviews, learn_prior
from skpuot.pu._w import (
    Extension,
    Guide,
    HeldOut,
    Problem,
    Rule,
    Solution,
    as_memory,
    call_cached,
    check_guide,
    count_partners,
    fingerprint,
    keep_for_later,
    learn_guide,
    metric_beats_guide,
)
from skpuot.ranking import Effort, Stack, learn_stack, refuse_leaks


class PartialWPU(BasePU):
    """Find the hidden positives by moving part of U onto the labeled positives.

    Of the unlabeled rows U, the ``k = round(prior * n_unlabeled)`` that are cheapest
    to transport onto the labeled positives P are called positive (Chapel, Alaya and
    Gasso, 2020). By default the cost is learned, so the columns need no scaling. The
    transport is exact, and its cost matrix is never stored.

    Parameters
    ----------
    prior : float or "auto", default="auto"
        Share of positives among the unlabeled rows, in (0, 1]. "auto" takes it from
        :func:`estimate_prior`, and `prior_interval_` says how sure that is.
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
    guide : "auto", None, StackedRanker or classifier, default="auto"
        Learn the ground cost: a row's costs are lowered by a score of how positive it
        looks, from models fitted without that row. None is the paper's method, in
        which distances alone decide. "auto" is the default :class:`StackedRanker`. It
        gives way to the paper's method with a precomputed metric, with fewer than ten
        rows, and where a metric of your choice ranks P clearly better. Any other
        scikit-learn classifier takes the ranker's place. It needs `predict_proba` or
        `decision_function`, and gets rows of X as float64 arrays or CSR arrays.
    guide_weight : float, default=5.0
        How much a standard deviation of the guide's score counts against one of the
        distances. That of a ranker counts three times as much.
    population : {"unlabeled", "all"}, default="unlabeled"
        Which rows `predict` and `predict_proba` are meant for: rows drawn like U, or
        rows drawn like all of X. The latter suits one table with a column of known
        positives. `prior` is the share in U either way.
    pos_label : int, str or bool, default=None
        The label that marks P in `y`. By default it is 1, True or a word such as
        "positive", and of two other labels the rarer.
    n_jobs : int, default=None
        Number of joblib workers that fit the guide and scan the costs. Results do not
        depend on it.
    random_state : int or RandomState, default=None
        Seeds the guide and the estimate of the prior, and decides between plans of
        equal cost. The default is a fixed seed.
    verbose : int, default=0
        Above zero, show progress bars for the guide, the transport of a large pool and
        each pass over a Dask collection.
    memory : str, Path or joblib.Memory, default=None
        A folder in which to cache what is learned before the prior matters. A search
        over `prior`, `alpha` or `guide_weight` then learns once for each fold. A guide
        that holds code of your own is not cached, since an edit would go unnoticed.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_samples,)
        A label for every training row: all of P and k rows of U are positive.
    held_out_proba_ : ndarray of shape (n_samples,)
        Each training row's chance of being positive, by models that did not see it.
        Without a guide it is worked out from X when first read.
    prior_ : float
        The prior used, given or estimated. If the reviews rule a given one out, it is
        the nearest that they allow.
    prior_interval_ : tuple of two floats
        A 90% interval for an estimated prior; a given prior twice.
    threshold_ : float
        The probability at which `predict` changes. For rare positives it is usually
        well below 0.5.
    plan_ : scipy.sparse.csr_array of shape (n_unlabeled, n_positive)
        Mass moved from each row of U to each row of P, both in X's order. It sums to
        ``k / n_unlabeled``.
    cost_ : float
        The cost of `plan_`, less the rewards that it earns.
    relaxed_cost_ : float
        The optimum without group constraints, a lower bound on any `cost_`.
    reward_ : ndarray of shape (n_samples,) or None
        What the guide takes off each training row's costs.
    guide_ : StackedRanker, classifier or None
        The fitted ranker, or an unfitted copy of another guide.
    positives_ : {ndarray, sparse matrix} of shape (n_matched, n_features)
        The rows of P whose weight is not zero.
    positive_indices_ : ndarray of shape (n_matched,)
        Their positions in X.
    potentials_ : ndarray of shape (n_matched,)
        Their dual potentials: how far each reaches out for unlabeled rows. Reviews do
        not bind them, since a new row has no review.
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

    # Asked for by the class, since skops cannot store what `set_fit_request` leaves.
    __metadata_request__fit: ClassVar = dict.fromkeys(
        ["sample_weight", "groups", "reviewed"], True
    )
    __metadata_request__score: ClassVar = {"sample_weight": True, "reviewed": True}

    def __init__(
        self,
        prior: float | str = "auto",
        *,
        alpha: float = 0.0,
        group_constraints: bool = True,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        guide: str | BaseEstimator | None = "auto",
        guide_weight: float = 5.0,
        population: str = "unlabeled",
        pos_label: object = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        memory: str | PathLike[str] | Memory | None = None,
    ) -> None:
        self.prior = prior
        self.alpha = alpha
        self.group_constraints = group_constraints
        self.metric = metric
        self.metric_params = metric_params
        self.guide = guide
        self.guide_weight = guide_weight
        self.population = population
        self.pos_label = pos_label
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.memory = memory

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        reviewed: ArrayLike | None = None,
    ) -> Self:
        """Find the positives among the unlabeled rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            P and U together, in any order. A Dask array or frame is not gathered.
        y : array-like of shape (n_samples,)
            One label for the rows of P and another for those of U.
        sample_weight : array-like of shape (n_samples,), default=None
            Whole numbers count as repeats of a row. Other weights are relative.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same value, such as one customer's, are not independent. They
            are held out together, and count for less as evidence.
        reviewed : array-like of bool of shape (n_samples,), default=None
            True for the rows of U that have been checked. There `y` is the checked
            label: the positive one, or the other for a confirmed negative. Confirmed
            positives count towards k, and k gives way where the reviews rule it out.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If a column gives the label away.
        """
        prior = self._check_prior()
        problem = self._pose_problem(X, y, sample_weight, groups, reviewed)
        data = problem.data
        guide = self._learn_guide(problem)
        training = guide.ranking.training if guide else None
        if prior is None:
            stack = self._learn_stack(data, guide)
            estimate = learn_prior(stack, guide.geometry if guide else None)
            training = training or stack.training
            self.prior_ = estimate.prior
            self.prior_interval_ = estimate.low, estimate.high
        else:
            self.prior_ = allowed_by_reviews(data, prior)
            self.prior_interval_ = self.prior_, self.prior_
        solution = problem.solve(self.prior_, guide, whole_rows=self.group_constraints)
        extension = problem.extend(solution, training)
        if guide is None and self.metric != "precomputed":
            refuse_empty(data.X, problem.positives, solution.selection.found)
        self.transduction_ = data.to_labels(problem.transduce(solution, training))
        self._store_transport(problem, solution)
        self._store_rule(problem, solution, extension)
        self._store_held_out(data, guide, extension)
        cut, curve = self._rule.cut, self.calibration_
        summarise = prepare_reference(data.X, extension, cut, curve)
        # Without a guide, the summaries would add a tenth to the time of a small fit.
        self._reference: Any = summarise if guide is None else summarise()
        return self

    @property
    def held_out_proba_(self) -> FloatArray:
        """Each training row's chance of being positive, had `fit` not seen it."""
        check_is_fitted(self)
        self._score_open_rows()
        return self._probability(self._held_out.all_margins(None))

    def _check_prior(self) -> float | None:
        if isinstance(self.prior, str) and self.prior == "auto":
            return None
        name = 'prior, unless "auto",'
        return check_real(self.prior, name, low=0, high=1, closed="right")

    def _pose_problem(
        self,
        X: ArrayLike,
        y: ArrayLike | None,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None = None,
        reviewed: ArrayLike | None = None,
    ) -> Problem:
        """Check the input and every parameter but the prior."""
        check_real(self.alpha, "alpha", low=0, high=1)
        check_flag(self.group_constraints, "group_constraints")
        check_guide(self.guide)
        as_memory(self.memory)
        check_real(self.guide_weight, "guide_weight", low=0, high=1e6)
        check_choice(self.population, "population", ("unlabeled", "all"))
        if self.memory is not None and is_partitioned(X):
            raise ValueError(
                "memory cannot tell when the files behind a Dask collection change, "
                "and would then give stale results. Set memory=None."
            )
        given = X, y, sample_weight, self.pos_label, groups, reviewed
        data = read_data(self, *given, in_partitions=True)
        problem = Problem(data, self.get_params(deep=False))
        # To plain transport at a given prior, a leak only makes every move dearer.
        learns = self.guide is not None or self.prior == "auto"
        if learns and self.metric != "precomputed":
            refuse_leaks(data)
        return problem

    def _learn_guide(self, problem: Problem) -> Guide | None:
        """Return the guide, or None where distances alone should decide."""
        data, is_auto = problem.data, isinstance(self.guide, str)
        if self.guide is None or (is_auto and not problem.can_learn):
            return None
        given = data, self.guide, Effort.of(self)
        guide = call_cached(self.memory, learn_guide, *given, runs=self.guide)
        return None if is_auto and metric_beats_guide(problem, guide.ranking) else guide

    def _learn_stack(self, data: PUData, guide: Guide | None) -> Stack:
        if guide is not None and isinstance(guide.ranking, Stack):
            return guide.ranking
        return call_cached(self.memory, learn_stack, data, Effort.of(self))

    def _store_transport(self, problem: Problem, solution: Solution) -> None:
        self.classes_, self.pos_label_ = problem.data.classes, problem.data.pos_label
        self.effective_metric_params_ = problem.metric_params
        self.positives_ = problem.positives
        self.positive_indices_ = problem.positive_rows
        self.positive_counts_ = problem.positive_counts
        blend, rewards = solution.rewards
        self.reward_ = None if blend is None else rewards
        selection = solution.selection
        self.plan_ = selection.plan
        self.cost_, self.relaxed_cost_ = selection.cost, selection.relaxed_cost
        self.potentials_, self.capacities_ = selection.potentials, selection.capacities

    def _store_rule(
        self, problem: Problem, solution: Solution, extension: Extension
    ) -> None:
        """Keep what new rows need."""
        of_u, of_p = np.bincount(problem.data.is_labeled, problem.data.weights)
        labeled_ratio = of_p / of_u if self.population == "all" else 0
        cut, self.calibration_ = extension.calibrate(labeled_ratio)
        self.threshold_ = float(self._probability(np.zeros(1))[0])
        self.tie_threshold_ = extension.tie_threshold
        self._rule = Rule(
            self.metric,
            self.effective_metric_params_,
            self.positives_,
            self.positive_indices_,
            self.potentials_,
            self.capacities_,
            self.positive_counts_,
            count_partners(self.capacities_),
            self.tie_threshold_,
            cut,
            solution.rewards.blend,
        )

    def _store_held_out(
        self, data: PUData, guide: Guide | None, extension: Extension
    ) -> None:
        self.guide_ = guide.model if guide else None
        margins = extension.held_out_margins(of_all=guide is not None)
        self._extension = None
        if np.isnan(margins).any():
            # Without a guide the rest is a pass over X, which most fits never need.
            self._extension = keep_for_later(extension, data.X)
            if self._extension is None:
                margins = extension.held_out_margins(of_all=True)
        self._held_out = HeldOut(
            self._lower_blanks(margins - self._rule.cut, data.is_blank),
            extension.independent_positives(),
            guide.own_fold_scores() if guide else None,
            fingerprint(data.X),
        )

    def _score_open_rows(self) -> None:
        if (extension := self._extension) is not None:
            margins = extension.held_out_margins(of_all=True) - self._rule.cut
            known = self._held_out.margins
            margins = np.where(np.isnan(known), margins, known)
            self._held_out = replace(self._held_out, margins=margins)
            self._extension = None

    def _batch_reference(self) -> Reference:
        if callable(self._reference):
            self._reference = self._reference()
        return self._reference

    def _held_out_margins(self, X: Matrix) -> FloatArray:
        """Return the margins of the training rows X."""
        self._score_open_rows()
        return self._held_out.all_margins(lambda: self._rule(X, self.n_jobs))

    def _margin(self, X: ArrayLike) -> FloatArray:
        if not is_partitioned(X) and getattr(X, "shape", [None])[0] == 0:
            return np.empty(0)
        rows = read_rows(self, X, reset=False)
        return self._lower_blanks(self._rule(rows, self.n_jobs), blank_rows(X, rows))

    def _lower_blanks(self, margins: FloatArray, is_blank: BoolArray) -> FloatArray:
        """Give the rows with no value at all a margin below all that fit saw."""
        return np.where(is_blank, self.calibration_[0, 0], margins)

    def _training_scores(self, X: ArrayLike, is_labeled: BoolArray) -> TrainingScores:
        margins = self._held_out_margins(check_rows(self, X, reset=False))
        chances = self._probability(margins)
        if self.population == "all":
            # These odds count the known positives too, which no row of U is.
            n_hidden = self.prior_ * np.sum(~is_labeled)
            hidden = chances * n_hidden / (n_hidden + is_labeled.sum())
            chances = hidden / (hidden + 1 - chances)
        is_evidence = ~is_labeled
        is_evidence[self._held_out.independent_positives] = True
        own_fold = self._held_out.own_fold
        own_fold = margins if own_fold is None else own_fold
        margins, own_fold = np.where(is_evidence, [margins, own_fold], np.nan)
        return TrainingScores(margins, own_fold, chances)

    def _partners(
        self, X: ArrayLike, rows: IndexArray, is_labeled: BoolArray
    ) -> IndexArray:
        partners = super()._partners(X, rows, is_labeled)
        if len(unmoved := np.flatnonzero(partners < 0)):
            # Name the positive to which transport would have moved the row.
            X = check_rows(self, take_rows(X, rows[unmoved]), reset=False)
            positives = self._rule.partners(X, self.n_jobs)
            partners[unmoved] = is_labeled.cumsum()[positives] - 1
        return partners

    def _state(self) -> dict[str, Any]:
        if hasattr(self, "_reference"):  # Work that was put off holds rows of the pool.
            self._score_open_rows()
            self._batch_reference()
        return super()._state()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        is_precomputed = self.metric == "precomputed"
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_precomputed
        tags.input_tags.sparse = not is_precomputed
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        return tags
