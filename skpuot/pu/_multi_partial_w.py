"""Several kinds of positives in one pool, by one partial Wasserstein transport."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from skpuot._storage import Stored
from skpuot._utils import (
    FloatArray,
    IndexArray,
    PUData,
    Seed,
    check_row_order,
    check_rows,
    check_sample_weight,
    read_data,
)
from skpuot._utils._row_notes import blank_rows
from skpuot.pu._base import markedness
from skpuot.pu._ground_cost import refuse_empty
from skpuot.pu._kinds import (
    KindGuide,
    Kinds,
    KindTransport,
    check_priors,
    code_labels,
    joint_posteriors,
    read_kinds,
)
from skpuot.pu._partial_w import PartialWPU
from skpuot.pu._prior import summarise
from skpuot.pu._w import Problem, metric_beats_guide
from skpuot.ranking import Effort, refuse_leaks


class MultiPartialWPU(ClassifierMixin, Stored, BaseEstimator):
    """Find several kinds of positives in one pool that also holds other things.

    One exact transport moves rows of the unlabeled pool U onto the known examples P.
    Each kind takes its share of U, and the rows that stay behind are none of them. The
    kinds compete for the rows, and each kind's examples are evidence against the
    others. With one kind, the result is that of :class:`PartialWPU`.

    Parameters
    ----------
    priors : dict or "auto", default="auto"
        Each kind's share of the unlabeled rows, in (0, 1]. They sum to at most 1.
        "auto" estimates them together. A kind that U lacks usually gets nearly 0.
    unlabeled : int, str or None, default=-1
        The label that marks U in `y`, as a gap does too. In predictions it stands for
        none of the kinds.
    metric : str or callable, default="euclidean"
        As in :class:`PartialWPU`.
    n_jobs : int, default=None
        Number of joblib workers that learn the ranking and scan the costs. Results do
        not depend on it.
    random_state : int or RandomState, default=None
        Seeds the ranking, and decides between plans of equal cost. The default is a
        fixed seed.
    verbose : int, default=0
        Above zero, show progress bars.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_samples,)
        A kind or `unlabeled` for every training row. Each kind gets
        ``round(share * n_unlabeled)`` rows of U, and at least one.
    priors_ : dict
        Each kind's share of U, given or estimated.
    prior_intervals_ : dict
        For each kind, a 90% interval for an estimated share; a given share twice.
    plan_ : scipy.sparse.csr_array of shape (n_unlabeled, n_known)
        Mass moved from each row of U to each row of P, both in X's order. U has a mass
        of 1, and a kind's examples share its part evenly. It is the optimum of the
        linear program, which `transduction_` rounds to whole rows.
    classes_ : ndarray of shape (n_kinds + 1,)
        The kinds and `unlabeled`, sorted. Where it cannot be compared with them, as -1
        with text, `unlabeled` is first.
    n_features_in_ : int
        Number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had text column names.

    Examples
    --------
    >>> from skpuot import MultiPartialWPU
    >>> X = [[0.0], [5.0], [0.1], [5.2], [9.0], [0.3]]
    >>> y = ["cat", "dog", None, None, None, None]
    >>> model = MultiPartialWPU({"cat": 0.5, "dog": 0.25}).fit(X, y)
    >>> model.transduction_.tolist()
    ['cat', 'dog', 'cat', 'dog', -1, 'cat']
    >>> model.predict([[5.1], [20.0]]).tolist()
    ['dog', -1]
    """

    # As in PartialWPU, since skops cannot store what `set_fit_request` leaves.
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        priors: Mapping[Any, float] | str = "auto",
        *,
        unlabeled: object = -1,
        metric: str | Callable[..., float] = "euclidean",
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.priors = priors
        self.unlabeled = unlabeled
        self.metric = metric
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None
    ) -> Self:
        """Find each kind among the unlabeled rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            P and U together, in any order.
        y : array-like of shape (n_samples,)
            A known row's kind, as a number or text. `unlabeled` or a gap for the rest.
        groups : array-like of shape (n_samples,), default=None
            As in :meth:`PartialWPU.fit`.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If a column gives the label away, for all kinds or for one.
        """
        check_row_order(X, y=y)
        kinds = read_kinds(y, self.unlabeled)
        priors = check_priors(self.priors, kinds.names)
        problem = self._pose_problem(X, kinds, groups)
        data, guide = problem.data, None
        if priors is None or problem.can_learn:
            guide = KindGuide(data, kinds.of_rows, Effort.of(self))
        priors = self._settle_priors(priors, guide, kinds.names)

        scorer, rewards = None, np.zeros((data.X.shape[0], len(priors)))
        if (
            guide
            and problem.can_learn
            and not metric_beats_guide(problem, guide.common)
        ):
            deviation = problem.reward_deviation(guide.common.training)
            scorer, rewards = guide.rewards(data.X, priors, deviation)
        transport = KindTransport(problem, kinds.of_rows, priors, rewards)
        found = transport.assign()
        if scorer is None and self.metric != "precomputed":
            rows = np.flatnonzero((found >= 0) & ~data.is_labeled)
            refuse_empty(data.X, problem.positives, rows)
        trainings = [stack.training for stack in guide.stacks] if guide else None
        self._rule = transport.extend(trainings, scorer)
        self.classes_, self._none = kinds.classes, kinds.none
        self.plan_, self.transduction_ = transport.plan, self._to_labels(found)
        return self

    def fit_predict(
        self, X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None
    ) -> NDArray[Any]:
        """Fit, and return `transduction_`.

        Parameters
        ----------
        X, y, groups
            As for `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            A kind or `unlabeled` for every training row.
        """
        return self.fit(X, y, groups=groups).transduction_.copy()

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Give each row the kind that transport would, whatever the other rows are.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to label. For the training rows, `transduction_` is the better answer.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`; `unlabeled` stands for none of the kinds.
        """
        check_is_fitted(self)
        return self._to_labels(self._predict_kinds(X))

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Return each row's chance of being of each kind, and of none.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to score, drawn like the unlabeled ones.

        Returns
        -------
        ndarray of shape (n_samples, n_kinds + 1)
            Columns in the order of `classes_`; each row sums to 1. `predict` fills each
            kind's share, so it need not give the likeliest label.
        """
        leads = self._leads(X)
        chances = self._rule.chances(leads)
        of_none = (1 - chances.sum(axis=1)).clip(min=0)
        return np.insert(chances, self._none, of_none, axis=1)

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the mean of :meth:`PartialWPU.score` over the kinds that `y` holds.

        Accuracy would favour a model that finds nothing, as most of `y` is unlabeled.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to label.
        y : array-like of shape (n_samples,)
            True labels, or labels as for `fit`.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.

        Returns
        -------
        float
            Higher is better. Perfect labels get 1 on true labels, and random ones 0.
        """
        check_row_order(X, y=y, sample_weight=sample_weight)
        found = self._predict_kinds(X)
        known = code_labels(y, list(self.priors_), self.unlabeled)
        check_consistent_length(found, known)
        weights = check_sample_weight(sample_weight, len(found))
        kinds = np.unique(known[known >= 0])
        scores = [markedness(known == kind, found == kind, weights) for kind in kinds]
        return float(np.mean(scores or [0.0]))

    def _pose_problem(
        self, X: ArrayLike, kinds: Kinds, groups: ArrayLike | None
    ) -> Problem:
        data = read_data(self, X, kinds.of_rows >= 0, None, True, groups)
        is_seen = np.isin(range(len(kinds.names)), kinds.of_rows[data.weights > 0])
        if not is_seen.all():
            raise ValueError(
                f"Every example of {kinds.names[is_seen.argmin()]!r} is a row with no "
                "value at all. Drop those rows, or fill them in."
            )
        shared = "metric", "n_jobs", "random_state", "verbose"
        single = PartialWPU(**{name: getattr(self, name) for name in shared})
        problem = Problem(data, single.get_params(deep=False))
        if self.metric != "precomputed":
            _refuse_leaks_of_kinds(data, kinds)
        return problem

    def _settle_priors(
        self, given: FloatArray | None, guide: KindGuide | None, names: list[Any]
    ) -> FloatArray:
        if given is None and guide is not None:
            found = [summarise(*x) for x in joint_posteriors(guide.geometry.counts)]
            priors, low, high = np.array([(x.prior, x.low, x.high) for x in found]).T
            priors /= max(priors.sum(), 1)
            low = np.minimum(low, priors)
        else:
            priors = low = high = np.asarray(given)
        self.priors_ = dict(zip(names, priors.tolist(), strict=True))
        intervals = zip(low.tolist(), high.tolist(), strict=True)
        self.prior_intervals_ = dict(zip(names, intervals, strict=True))
        return priors

    def _leads(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        if getattr(X, "shape", [None])[0] == 0:
            return np.empty((0, len(self.priors_)))
        rows = check_rows(self, X, reset=False)
        leads = self._rule.leads(rows, self.n_jobs)
        leads[blank_rows(X, rows)] = [curve[0, 0] for curve in self._rule.curves]
        return leads

    def _predict_kinds(self, X: ArrayLike) -> IndexArray:
        leads = self._leads(X)
        return np.where(leads.max(axis=1) >= 0, leads.argmax(axis=1), -1)

    def _to_labels(self, kinds: IndexArray) -> NDArray[Any]:
        places = np.where(kinds < 0, self._none, kinds + (kinds >= self._none))
        return self.classes_[places]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = PartialWPU(metric=self.metric).__sklearn_tags__().input_tags
        return tags


def _refuse_leaks_of_kinds(data: PUData, kinds: Kinds) -> None:
    """Check all of P, and then each kind, whose mark the others would dilute."""
    refuse_leaks(data)
    for kind in range(len(kinds.names)) if len(kinds.names) > 1 else ():
        is_kept = np.isin(kinds.of_rows, (-1, kind))
        refuse_leaks(replace(data, weights=data.weights * is_kept))
