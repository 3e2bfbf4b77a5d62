"""PU learning across domains and feature spaces, by partial Gromov-Wasserstein."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skpuot._storage import plain_frame
from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    PULabels,
    Seed,
    as_counts,
    check_sample_weight,
    read_reviewed_labels,
)
from skpuot.pu import _gw as gw
from skpuot.pu._base import BasePU
from skpuot.solvers._gromov import warn_unconverged

_SCORE_POSITIVES = 400
# So many reviews are chosen for what they teach; later ones simply read down the list.
_INFORMATIVE_REVIEWS = 30


class PartialGWPU(BasePU):
    """Find the hidden positives when P comes from another domain than U.

    Selects ``k = round(prior * n_unlabeled)`` rows of U whose distances to each other
    are like those within the labeled positives P (partial Gromov-Wasserstein; Chapel,
    Alaya and Gasso, 2020). If P and U are stacked in X, nearness to P counts too.

    With other columns, shape alone seldom says which group P is, and the probabilities
    stay near the prior. Give it a bridge: columns that are `shared`, or more rows of
    P's `source` and some `pairs`. These work together, and with reviews.

    Parameters
    ----------
    prior : float or "auto", default="auto"
        Share of positives among the unlabeled rows, in (0, 1]. "auto" estimates it from
        a bridge or a stacked P. Where these cannot tell it, `fit` asks for a number.
    positives : {array-like, sparse matrix} of shape (n_positive, n_other), default=None
        P in its own feature space. X is then U alone, and labels are 0 and 1.
    source : {array-like, sparse matrix} of shape (n_source, n_other), default=None
        Unlabeled rows from P's own source, in the columns of `positives`. They are
        coupled to X, best with some `pairs`.
    shared : list of str, default=None
        Names of the columns that mean the same in `positives` and X. The columns of an
        array are named by position.
    encoder : transformer, default=None
        Turns raw frames into numbers, such as :class:`TableEncoder`. A copy is fitted
        on the shared columns, and one on each side's own.
    alpha : float, default=0.0
        Slack for wrong labels in P, in [0, 1]. Each positive may take a mass of up to
        ``(k / n_unlabeled + alpha) / n_positive``, so that some can stay unmatched.
    group_constraints : bool, default=True
        Move each unlabeled row whole or not at all. Rows can be split only if this is
        false, ``selection="loss"``, and all rows are searched with equal weights.
    metric : str or callable, default="euclidean"
        Any metric of :func:`sklearn.metrics.pairwise_distances`. With "precomputed",
        X holds the distances to all the training rows, and `positives` those within P.
    metric_params : dict, default=None
        Keyword arguments of the metric.
    init : str or {array-like, sparse matrix}, default="auto"
        The starts: "partial_w" (in a shared space), "outer", "barycenter", "clusters",
        all of these with "auto", or a plan of shape (n_unlabeled, n_positive).
    n_init : int, default=32
        Seeds for the clusters, for the barycenters (a quarter with "auto"), and for
        the coupling of a `source` that has neither pairs nor shared columns.
    selection : {"auto", "criterion", "loss"}, default="auto"
        "auto" weighs all starts and, in a shared space, the rows that lie near P.
        "criterion" keeps the one start whose rows are most like P, and "loss" finishes
        the start of lowest loss. With reviews, all three weigh the starts by them.
    fuse : float or "auto", default="auto"
        Weight in [0, 1] of the squared distance between matched rows (fused
        Gromov-Wasserstein). It needs a shared space, or a bridge, with which it shapes
        only `plan_`. "auto" is 0.5 with a bridge, and otherwise 0.
    rescale : bool, default=False
        Match shapes up to an unknown unit of length, as is always done with a bridge.
    max_samples : int, default=2000
        Most rows of U, of P and of `source`, and most pairs, that are searched. The
        result is extended to the rest.
    max_iter : int, default=300
        Most Frank-Wolfe steps for `plan_`. They change which rows are found only with
        ``selection="loss"``.
    tol : float, default=1e-3
        Stop when the Frank-Wolfe gap is at most this share of the loss.
    pos_label : int, str or bool, default=None
        The label that marks P in `y`, if it is not a usual one such as 1 or True.
    n_jobs : int, default=None
        Number of joblib workers for the starts and for scoring rows.
    random_state : int or RandomState, default=None
        Draws the samples and the seeds. None is a fixed seed, so fits repeat.
    verbose : int, default=0
        Above zero, show a progress bar over the starts.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_samples,)
        A label for every training row: all of P and k rows of U are positive. It agrees
        with every review, even if that takes more or fewer than k.
    prior_ : float
        The prior used, given or estimated.
    plan_ : scipy.sparse.csr_array of shape (n_unlabeled, n_positive)
        Mass matched between the rows of U and P. It sums to ``k / n_unlabeled``.
    cost_ : float
        The objective of `plan_`; the sample's, if it joins over `max_samples` rows.
    scale_ : float
        The factor that takes U's distances to P's unit; 1 unless `rescale` is set.
    starts_ : dict of ndarrays
        For each start its "name", its "loss" after a few steps, its "criterion" (lower
        is better), its "weight" in the answer, and its "selection" of shape
        (n_starts, n_unlabeled), which marks searched rows only. What was not measured
        for a start, such as the loss of "bridge", is infinite.
    best_start_ : int
        The position in `starts_` of the start that was finished. Its selection is the
        final one.
    agreement_ : float
        The precision that the evidence supports: 0 if no better than chance, 1 if
        certain.
    threshold_ : float
        The probability at which `predict` changes: 0.5, unless the fit is in doubt.
    n_iter_ : int
        Frank-Wolfe steps taken to finish the best start.
    anchors_ : {ndarray, sparse matrix} of shape (n_anchors, n_features)
        What new rows are compared to: means of three neighbouring rows of X, encoded
        and without the shared columns. With "precomputed", positions of rows.
    reach_ : float
        The distance from all anchors at which a new row is negative.
    calibration_ : ndarray of shape (2, n_knots)
        Margins and their log-odds, for `predict_proba`.
    positive_distances_ : ndarray of shape (n_kept, n_kept)
        Distances within a sample of P, for `score`.
    effective_metric_params_ : dict
        `metric_params`, with what the metric estimates from X.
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
    A tight cloud in the plane finds the tight cloud in space:

    >>> import numpy as np
    >>> from skpuot import PartialGWPU
    >>> rng = np.random.default_rng(0)
    >>> P = rng.normal(size=(50, 2))
    >>> U = np.vstack([rng.normal(20, 1, (30, 3)), rng.normal(0, 3, (70, 3))])
    >>> model = PartialGWPU(prior=0.3, positives=P).fit(U)
    >>> int(model.transduction_[:30].sum())
    30
    >>> model.predict([[20, 20, 21], [0, 0, 0]])
    array([1, 0])

    Two raw tables that have one column in common:

    >>> import pandas as pd
    >>> from skpuot import TableEncoder
    >>> known = pd.DataFrame({"age": rng.normal(70, 3, 40), "plan": ["a", "b"] * 20})
    >>> ages = np.append(rng.normal(70, 3, 30), rng.normal(40, 5, 70))
    >>> pool = pd.DataFrame({"age": ages, "region": rng.choice(["n", "s"], 100)})
    >>> model = PartialGWPU(
    ...     0.3, positives=known, shared=["age"], encoder=TableEncoder()
    ... )
    >>> int(model.fit_predict(pool)[:30].sum())
    30
    """

    # What `Review` need not learn again. It holds the pool, so it is never stored.
    _findings: gw.Findings | None = None

    def __init__(
        self,
        prior: float | str = "auto",
        *,
        positives: ArrayLike | None = None,
        source: ArrayLike | None = None,
        shared: Sequence[str | int] | None = None,
        encoder: BaseEstimator | None = None,
        alpha: float = 0.0,
        group_constraints: bool = True,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        init: str | ArrayLike = "auto",
        n_init: int = 32,
        selection: str = "auto",
        fuse: float | str = "auto",
        rescale: bool = False,
        max_samples: int = 2000,
        max_iter: int = 300,
        tol: float = 1e-3,
        pos_label: object = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.prior = prior
        self.positives = positives
        self.source = source
        self.shared = shared
        self.encoder = encoder
        self.alpha = alpha
        self.group_constraints = group_constraints
        self.metric = metric
        self.metric_params = metric_params
        self.init = init
        self.n_init = n_init
        self.selection = selection
        self.fuse = fuse
        self.rescale = rescale
        self.max_samples = max_samples
        self.max_iter = max_iter
        self.tol = tol
        self.pos_label = pos_label
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        reviewed: ArrayLike | None = None,
        pairs: ArrayLike | None = None,
    ) -> Self:
        """Find the positives among the unlabeled rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            P and U together, in any order; or U alone, if `positives` is given.
        y : array-like of shape (n_samples,), default=None
            One label for the rows of P and another for those of U. If `positives` is
            given, it is read only where `reviewed`, as 1 or 0.
        sample_weight : array-like of shape (n_samples,), default=None
            Whole numbers count as repeats of a row. Other weights are relative.
        reviewed : array-like of bool of shape (n_samples,), default=None
            Marks the rows of U that somebody has checked. There, `y` is the positive
            label for a confirmed positive and the other one for a confirmed negative.
        pairs : array-like of int of shape (n_samples,), default=None
            For each row, the position in `source` of the row that describes the same
            thing, or -1. That is what ``source.index.get_indexer(X.index)`` gives.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If the prior is "auto" and the input cannot tell it, or if the two sides
            have a shared column in different units.
        """
        sources = self._read(X, y, sample_weight, reviewed, pairs)
        findings = gw.gather_findings(sources)
        self._answer(findings)
        return self

    def _read(
        self,
        X: ArrayLike,
        y: ArrayLike | None,
        sample_weight: ArrayLike | None = None,
        reviewed: ArrayLike | None = None,
        pairs: ArrayLike | None = None,
    ) -> gw.TwoSources:
        """Check the input, and keep what it says of the labels and columns."""
        settings = gw.GWSettings.read(self.get_params(deep=False))
        sources = gw.read_sources(
            self,
            settings,
            X,
            pairs,
            y=y,
            sample_weight=sample_weight,
            reviewed=reviewed,
        )
        U, P = sources.unlabeled, sources.positives
        self.classes_, self.pos_label_ = sources.data.classes, sources.data.pos_label
        self.effective_metric_params_ = U.space.params
        kept = P.distances[:_SCORE_POSITIVES, :_SCORE_POSITIVES]
        self.positive_distances_ = kept * P.unit
        self._columns, self._rescale = sources.columns, settings.rescale
        self._sample, self._findings = U.rows[U.sample], None
        return sources

    def _answer(self, findings: gw.Findings) -> None:
        """Update the mixture by the reviews, and derive all that follows from it."""
        problem, starts = findings.problem.within_reviews(), findings.starts
        self.prior_, self._mixture = problem.prior, findings.mixture
        self._answers = gw.read_answers(problem, findings.term)
        posterior = gw.LabelPosterior(self._mixture, self._answers)
        weights = posterior.weights[:-1]

        # The sampled rows that are chosen, and their plan.
        choice = gw.choose_rows(problem, starts, posterior)
        self.starts_ = gw.report_starts(problem, starts, weights, choice)
        self.best_start_, result = choice.best_start, choice.result
        open_share = min(problem.left_to_find()[1] / problem.size, 1)
        self.agreement_ = 1 - (1 - choice.agreement) * open_share

        # The rule for any row.
        term = findings.term and replace(findings.term, weight=weights[-1])
        self.anchors_, self._rule, self.calibration_, margins = gw.fit_rule(
            problem, choice.selection, choice.scores, choice.agreement, term
        )
        self.reach_ = self._rule.reach
        self.threshold_ = float(expit(np.interp(0, *self.calibration_)))

        # The labels and the plan of all rows.
        is_positive = problem.sources.data.is_labeled.copy()
        is_found, moved = gw.label_rows(problem, choice.selection, margins)
        is_positive[~is_positive] = is_found
        self.transduction_ = self._to_labels(is_positive)
        self.plan_ = gw.extend_plan(problem, result, moved)
        self.cost_ = gw.plan_cost(problem, self.plan_, result)
        self.scale_, self.n_iter_ = problem.scale(result), result.n_iter
        if not result.converged:
            warn_unconverged(result)

    def _read_labels(self, y: ArrayLike | None, n_rows: int) -> PULabels:
        if self.positives is None:
            return super()._read_labels(y, n_rows)
        return read_reviewed_labels(None, np.zeros(n_rows, dtype=bool))

    def _refit(self, X: ArrayLike, y: ArrayLike, **params: Any) -> Self:
        """Take other reviews of the rows last fitted, without solving the starts."""
        if (findings := self._findings) is None:
            model = clone(self)
            findings = gw.gather_findings(model._read(X, y, **params))
        else:
            model, problem = copy(self), findings.problem
            signs = np.where(np.asarray(y) == self.pos_label_, 1, -1)
            reviews = (signs * params.get("reviewed", 0))[
                problem.sources.unlabeled.rows
            ]
            findings = findings._replace(problem=replace(problem, reviews=reviews))
            model._has_reviews = bool(reviews.any())
        model._answer(findings)
        model._findings = findings
        return model

    def _informative_rows(self, is_reviewed: BoolArray, n: int) -> IndexArray:
        n = min(n, _INFORMATIVE_REVIEWS - int(is_reviewed.sum()))
        posterior = gw.LabelPosterior(self._mixture, self._answers)
        return self._sample[posterior.most_informative(~is_reviewed[self._sample], n)]

    def _name_positives(self, names: pd.Index, is_labeled: BoolArray) -> pd.Index:
        if self.positives is None:
            return super()._name_positives(names, is_labeled)
        if isinstance(self.positives, pd.DataFrame):
            return self.positives.index
        return pd.RangeIndex(self.plan_.shape[1])

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        reviewed: ArrayLike | None = None,
    ) -> float:
        """Return the score of `PartialWPU`; with no `y`, the likeness to P.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to label. With no `y`, unlabeled rows only.
        y : array-like of shape (n_samples,), default=None
            True or PU labels, with the positive label used in `fit`.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.
        reviewed : array-like of bool of shape (n_samples,), default=None
            As for :meth:`PartialWPU.score`.

        Returns
        -------
        float
            Higher is better. With no `y`, it lies in [0, 1] and says how much the rows
            predicted positive are shaped like P and stand apart from the others. That
            ranks models on the same rows; it is not an accuracy.
        """
        if y is not None:
            return super().score(X, y, sample_weight, reviewed=reviewed)
        check_is_fitted(self)
        space, margins = self._score_new(X)
        counts = as_counts(check_sample_weight(sample_weight, len(margins)))
        known = self.positive_distances_
        return gw.score_shape(
            space, margins > 0, counts, known, self._rescale, self.max_samples
        )

    def _margin(self, X: ArrayLike) -> FloatArray:
        return self._score_new(X)[1]

    def _score_new(self, X: ArrayLike) -> tuple[gw.MetricSpace, FloatArray]:
        """Return rows in the space of their own columns, and their margins."""
        own, shared, is_blank = gw.read_new_rows(self, self._columns, X)
        space = gw.MetricSpace(own, self.metric, self.effective_metric_params_)
        margins = gw.score_rows(space, shared, self.anchors_, self._rule, self.n_jobs)
        return space, np.where(is_blank, self.calibration_[0, 0], margins)

    def _state(self) -> dict[str, Any]:
        return {k: plain_frame(v) for k, v in vars(self).items() if k != "_findings"}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        is_precomputed = self.metric == "precomputed"
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_precomputed
        tags.input_tags.sparse = not is_precomputed
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        if self.encoder is not None:
            tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.required = self.positives is None
        return tags
