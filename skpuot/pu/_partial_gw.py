"""PU learning across domains and feature spaces, by partial Gromov-Wasserstein."""

import warnings
from collections.abc import Callable, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    PULabels,
    Seed,
    as_counts,
    check_row_order,
    check_rows,
    check_sample_weight,
    gather,
    read_data,
    read_reviewed_labels,
)
from skpuot.pu._base import BasePU
from skpuot.pu._gw import (
    START_KINDS,
    Answers,
    Bridge,
    Decision,
    Mixture,
    Parts,
    Posterior,
    PUProblem,
    Space,
    Start,
    build_bridge,
    check_parameters,
    choose_anchors,
    decide,
    encode,
    extend_margins,
    fit_columns,
    fit_reach,
    form_mixture,
    init_is,
    naming_the_encoder,
    pose_problem,
    score_rows,
    score_shape,
)
from skpuot.pu._warnings import AmbiguousMatchWarning
from skpuot.solvers._gromov import warn_unconverged

_MIN_AGREEMENT = 0.6
_SCORE_POSITIVES = 400
# So many reviews are chosen for what they teach; later ones simply read down the list.
_INFORMATIVE_REVIEWS = 30


class PartialGWPU(BasePU):
    """Find the hidden positives when P comes from another domain than U.

    Selects ``k = round(prior * n_unlabeled)`` rows of U whose distances to each other
    are like those within the labeled positives P (partial Gromov-Wasserstein; Chapel,
    Alaya and Gasso, 2020). If P and U are stacked in X, nearness to P counts too.

    With other columns, shape alone seldom says which group P is, and `fit` warns. Give
    it a bridge: columns that are `shared`, or more rows of P's `source` and some
    `pairs`. These work together, and with reviews.

    Parameters
    ----------
    prior : float, default=0.2
        Share of positives among the unlabeled rows, in (0, 1]. Set it: it cannot be
        estimated across domains.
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
    fuse : float, default=0.0
        Weight in [0, 1] of the squared distance between matched rows (fused
        Gromov-Wasserstein). It needs a shared space or a bridge. With a bridge, 0
        stands for 0.5.
    rescale : bool, default=False
        Match shapes up to an unknown unit of length, as is always done with a bridge.
    max_samples : int, default=2000
        Most rows of U, of P and of `source`, and most pairs, that are searched. The
        result is extended to the rest.
    max_iter : int, default=300
        Most Frank-Wolfe steps for the best start.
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
        The prior used.
    plan_ : scipy.sparse.csr_array of shape (n_unlabeled, n_positive)
        Mass matched between the rows of U and P. It sums to ``k / n_unlabeled``.
    cost_ : float
        The objective of `plan_`; the sample's, if it joins over `max_samples` rows.
    scale_ : float
        The factor that takes U's distances to P's unit; 1 unless `rescale` is set.
    starts_ : dict of ndarrays
        For each start its "name", its "loss" after a few steps, its "criterion" (lower
        is better), its "weight" in the answer, and its "selection" of shape
        (n_starts, n_unlabeled), which marks searched rows only.
    best_start_ : int
        The position in `starts_` of the start that was finished. Its selection is the
        final one.
    agreement_ : float
        The precision that the evidence supports: 0 if no better than chance, 1 if
        certain. Below 0.6, `fit` gives an :class:`AmbiguousMatchWarning`.
    threshold_ : float
        The probability at which `predict` changes: 0.5, unless the fit is in doubt.
    n_iter_ : int
        Frank-Wolfe steps taken to finish the best start.
    anchors_ : {ndarray, sparse matrix} of shape (n_anchors, n_features)
        The searched rows of X, to which new rows are compared; with "precomputed",
        their positions. They are encoded, and lack the shared columns.
    anchor_is_positive_ : ndarray of shape (n_anchors,)
        Which of them are positive.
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

    def __init__(
        self,
        prior: float = 0.2,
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
        fuse: float = 0.0,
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

        Warns
        -----
        AmbiguousMatchWarning
            If the evidence does not show that most of the rows found are right.
        """
        check_parameters(self)
        rng = check_random_state(0 if self.random_state is None else self.random_state)
        self._first_rng = deepcopy(rng)
        X = gather(X, "PartialGWPU")
        self._columns = fit_columns(self, X)
        problem = self._pose(rng, X, y, sample_weight, reviewed, pairs)
        bridge = build_bridge(self, problem, pairs, deepcopy(self._first_rng))
        problem = replace(problem, bridge=bridge)
        outcomes, mixture = form_mixture(
            problem.search,
            self._run_starts(problem),
            bridge.means if bridge else None,
            by_evidence=self.selection == "auto",
            by_place=self.selection == "auto" and init_is(self, "auto"),
        )
        self._outcomes = [outcome._asdict() for outcome in outcomes]
        self._mixture, self._bridge = vars(mixture), vars(bridge) if bridge else None
        self._answer(problem.within_reviews(), rng)
        if self.agreement_ < _MIN_AGREEMENT:
            warnings.warn(
                "Nothing shows that most of the rows found are right (agreement_ is "
                f"{self.agreement_:.2f}), and their probabilities are low to match. "
                "starts_ lists other groups. More shared columns, more paired rows, "
                "or answers to Review.suggest(10) add evidence, but where the classes "
                "overlap some doubt will remain.",
                AmbiguousMatchWarning,
                stacklevel=2,
            )
        return self

    def fit_predict(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        reviewed: ArrayLike | None = None,
        pairs: ArrayLike | None = None,
    ) -> NDArray[Any]:
        """Fit, and return `transduction_`.

        Parameters
        ----------
        X, y, sample_weight, reviewed, pairs
            As for `fit`.
        groups : None
            Only `PartialWPU` takes groups.

        Returns
        -------
        ndarray of shape (n_samples,)
            A label for every training row.
        """
        if groups is not None:
            raise TypeError("PartialGWPU takes no groups.")
        self.fit(X, y, sample_weight, reviewed=reviewed, pairs=pairs)
        return self.transduction_.copy()

    def _pose(
        self,
        rng: np.random.RandomState,
        X: ArrayLike,
        y: ArrayLike | None,
        sample_weight: ArrayLike | None = None,
        reviewed: ArrayLike | None = None,
        pairs: ArrayLike | None = None,
    ) -> PUProblem:
        """Read the arguments of `fit`, once the encoders are fitted."""
        check_row_order(X, pairs=pairs)
        rows, positives = Parts(X), self.positives
        if self._columns:
            check_row_order(X, y=y, sample_weight=sample_weight, reviewed=reviewed)
            rows = encode(self._columns.pool, X, "X")
            if positives is not None:
                positives = encode(self._columns.known, positives, "positives").own
        with naming_the_encoder():
            given = rows.own, y, sample_weight, self.pos_label, None, reviewed
            data = read_data(self, *given, holds_p=positives is None)
        if self._columns:
            validate_data(self, X, skip_check_array=True)
        self.classes_, self.pos_label_ = data.classes, data.pos_label
        return replace(pose_problem(self, data, positives, rng), shared=rows.shared)

    def _read_labels(self, y: ArrayLike | None, n_rows: int) -> PULabels:
        if self.positives is None:
            return super()._read_labels(y, n_rows)
        return read_reviewed_labels(None, np.zeros(n_rows, dtype=bool))

    def _refit(self, X: ArrayLike, y: ArrayLike, **params: Any) -> Self:
        """Take other reviews of the rows last fitted, without solving the starts."""
        if not hasattr(self, "transduction_"):
            return super()._refit(X, y, **params)
        model, rng = copy(self), deepcopy(self._first_rng)
        bridge = Bridge(**self._bridge) if self._bridge else None
        problem = replace(model._pose(rng, X, y, **params), bridge=bridge)
        model._answer(problem.within_reviews(), rng)
        return model

    def _informative_rows(self, is_reviewed: BoolArray, n: int) -> IndexArray:
        n = min(n, _INFORMATIVE_REVIEWS - int(is_reviewed.sum()))
        posterior = Posterior(Mixture(**self._mixture), Answers(**self._answers))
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
        """Return sqrt(precision * recall) against `y`; with no `y`, the likeness to P.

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
            Between 0 and 1; higher is better. With no `y`, it says how much the rows
            predicted positive are shaped like P and stand apart from the others. That
            ranks models on the same rows; it is not an accuracy.
        """
        if y is not None:
            return super().score(X, y, sample_weight, reviewed=reviewed)
        check_is_fitted(self)
        space, shared = self._read_new(X)
        rows = np.arange(space.X.shape[0])
        return score_shape(
            space,
            self._score_rows(space, shared, rows) > 0,
            as_counts(check_sample_weight(sample_weight, len(rows))),
            self.positive_distances_,
            rescale=self.rescale or bool(self._bridge),
            max_samples=self.max_samples,
        )

    def _read_new(self, X: ArrayLike) -> tuple[Space, Matrix | None]:
        """Return rows in the space of their own columns, and their shared columns."""
        X = gather(X, "PartialGWPU")
        if self._columns:
            validate_data(self, X, reset=False, skip_check_array=True)
            rows = encode(self._columns.pool, X, "X")
        else:
            rows = Parts(check_rows(self, X, reset=False))
        return Space(rows.own, self.metric, self.effective_metric_params_), rows.shared

    def _run_starts(self, problem: PUProblem) -> list[Start]:
        search = problem.search
        if problem.bridge:
            # Shape has nothing more to say. These are for reviews to fall back on.
            clusters = search.starts(("clusters",), self.n_init)
            return [search.start_nearest(s.name, s.selection) for s in clusters]
        if isinstance(self.init, str):
            kinds = START_KINDS if self.init == "auto" else (self.init,)
            starts = search.starts(kinds, self.n_init)
        else:
            starts = [search.start_from("user", problem.sampled_plan(self.init))]
        return search.run(starts, self.n_jobs, self.verbose)

    def _answer(self, problem: PUProblem, rng: np.random.RandomState) -> None:
        """Weigh the starts by the reviews, and set all that follows from them."""
        U, answers = problem.unlabeled, problem.answers()
        self._sample, self._answers = U.rows[U.sample], answers._asdict()
        outcomes = [Start(**fields) for fields in self._outcomes]
        posterior = Posterior(Mixture(**self._mixture), answers)
        decision = decide(
            problem,
            outcomes,
            posterior,
            keep_start=self.selection != "auto" and not problem.reviews.any(),
            whole_rows=self.group_constraints,
            max_iter=self.max_iter,
            tol=self.tol,
        )
        self.best_start_, self.agreement_ = decision.best_start, decision.agreement
        self.starts_ = problem.report(outcomes, posterior.weights[:-1])
        self.starts_["selection"][self.best_start_] = U.shares(decision.selection) > 0.5
        self._bridge_weight = posterior.weights[-2]
        self._fit_margin(problem, decision)
        self._extend(problem, decision, rng)

    def _fit_margin(self, problem: PUProblem, decision: Decision) -> None:
        """Keep what `predict`, `predict_proba` and `score` need."""
        U, P = problem.unlabeled, problem.positives
        rows, margins = choose_anchors(problem, decision)
        self.anchors_, self._anchor_margins = U.space.keep(rows), margins
        if problem.bridge and problem.shared is not None:
            # This part is not blended: each row has its own.
            self._anchor_margins = margins - self._bridge_weight * problem.bridge.means
        self.anchor_is_positive_ = margins > 0
        self._rule = None  # Only an old pickle brings a rule of its own for new rows.
        self.reach_ = fit_reach(U.space, rows[margins > 0], U.unit)
        self.calibration_ = decision.curve
        self.threshold_ = float(expit(np.interp(0, *decision.curve)))
        kept = P.distances[:_SCORE_POSITIVES, :_SCORE_POSITIVES]
        self.positive_distances_ = kept * P.unit

    def _extend(
        self, problem: PUProblem, decision: Decision, rng: np.random.RandomState
    ) -> None:
        """Carry the samples' selection and plan over to all rows."""
        U, result = problem.unlabeled, decision.result
        margins = np.zeros(len(U.rows))
        margins[U.sample] = decision.margins
        if len(others := np.flatnonzero(margins == 0)):
            margins[others] = self._score_rows(U.space, problem.shared, U.rows[others])
        moved = problem.moved_counts(decision.selection, margins, rng)
        is_positive = np.ones(U.space.X.shape[0], dtype=bool)
        is_positive[U.rows] = problem.found(moved, margins)
        self.transduction_ = self._to_labels(is_positive)
        self.plan_ = problem.full_plan(result, moved, rng)
        self.cost_ = problem.cost(self.plan_, result, self.max_samples)
        self.scale_, self.n_iter_ = problem.scale(result), result.n_iter
        if not result.converged:
            warn_unconverged(result)

    def _margin(self, X: ArrayLike) -> FloatArray:
        space, shared = self._read_new(X)
        return self._score_rows(space, shared, np.arange(space.X.shape[0]))

    def _score_rows(
        self, space: Space, shared: Matrix | None, rows: IndexArray
    ) -> FloatArray:
        rule = self._rule or partial(
            extend_margins, margins=self._anchor_margins, reach=self.reach_
        )
        margins = score_rows(space, rows, self.anchors_, rule, self.n_jobs)
        if self._bridge and shared is not None:
            own = Bridge(**self._bridge).probabilities(space, shared, rows, self.n_jobs)
            margins += self._bridge_weight * own
        return np.where(margins == 0, -1e-12, margins)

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
