"""PU learning across domains and feature spaces, by partial Gromov-Wasserstein."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    Seed,
    Workers,
    check_choice,
    check_flag,
    check_integer,
    check_real,
    check_rows,
    check_sample_weight,
    fit_metric_params,
    parse_labels,
    row_blocks,
    row_bytes,
)
from skpuot.pu._base import BasePU, count_positives
from skpuot.pu._ground_cost import check_metric
from skpuot.pu._gw import (
    START_KINDS,
    PUProblem,
    Space,
    Start,
    agreement,
    check_positives,
    check_same_features,
    draw_landmarks,
    finish,
    fit_nearness,
    nearness,
    place_threshold,
    score_shape,
)
from skpuot.pu._inference import fit_calibration
from skpuot.pu._learning import as_counts
from skpuot.solvers._gromov import GromovResult, check_gromov_memory, warn_unconverged

_MIN_AGREEMENT = 0.6
_SCORE_POSITIVES = 400


class AmbiguousMatchWarning(UserWarning):
    """Different groups of unlabeled rows match the positives about equally well.

    Look at ``starts_`` of the fitted :class:`PartialGWPU`: labeling a few rows of each
    rival group settles it.

    Examples
    --------
    >>> import warnings
    >>> from skpuot import AmbiguousMatchWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", AmbiguousMatchWarning)
    """


class PartialGWPU(BasePU):
    """Find the hidden positives by their shape, when P and U cannot be compared.

    Selects ``k = round(prior * n_unlabeled)`` rows of U whose distances to each other
    are like those within the labeled positives P (partial Gromov-Wasserstein; Chapel,
    Alaya and Gasso, 2020). P may lie in another domain, or have other features.

    Parameters
    ----------
    prior : float, default=0.2
        Share of positives among the unlabeled rows, in (0, 1]. Set it: it cannot be
        estimated across domains.
    positives : {array-like, sparse matrix} of shape (n_positive, n_other), default=None
        P in its own feature space. X is then U alone, and labels are 0 and 1.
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
        Seeds for the clusters, and for the barycenters (a quarter with "auto").
    selection : {"auto", "loss"}, default="auto"
        "loss" finishes the start of lowest loss. "auto" smooths each start's rows over
        U's neighbour graph, and keeps the group whose shape is most like P's.
    fuse : float, default=0.0
        Weight in [0, 1] of the squared distance between matched rows (fused
        Gromov-Wasserstein). It needs a shared space.
    rescale : bool, default=False
        Match shapes up to an unknown unit of length.
    max_samples : int, default=2000
        Most rows of U, and of P, that are searched. The result is extended to the rest.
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
        A label for every training row: all of P and k rows of U are positive.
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
        is better), and its "selection" of shape (n_starts, n_unlabeled), which marks
        searched rows only.
    best_start_ : int
        The position of the chosen start in `starts_`.
    agreement_ : float
        How far the credible starts select the same rows: 0 by chance, 1 if all do.
        Below 0.6, `fit` gives an :class:`AmbiguousMatchWarning`.
    n_iter_ : int
        Frank-Wolfe steps taken to finish the best start.
    anchors_ : {ndarray, sparse matrix} of shape (n_anchors, n_features)
        The searched rows of X, to which new rows are compared; with "precomputed",
        their positions.
    anchor_is_positive_ : ndarray of shape (n_anchors,)
        Which of them are positive.
    reach_, threshold_ : float
        The distance at which a positive anchor stops counting, and the score above
        which a new row is positive.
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
    """

    def __init__(
        self,
        prior: float = 0.2,
        *,
        positives: ArrayLike | None = None,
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
    ) -> Self:
        """Find the positives among the unlabeled rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            P and U together, in any order; or U alone, if `positives` is given.
        y : array-like of shape (n_samples,), default=None
            One label for the rows of P and another for those of U. Not read if
            `positives` is given.
        sample_weight : array-like of shape (n_samples,), default=None
            Whole numbers count as repeats of a row. Other weights are relative.

        Returns
        -------
        self
        """
        self._check_parameters()
        X = check_rows(self, X, reset=True)
        weights = check_sample_weight(sample_weight, X.shape[0])
        rng = check_random_state(0 if self.random_state is None else self.random_state)
        is_labeled = self._read_labels(y, weights)
        problem = self._set_up(X, is_labeled, weights, rng)
        outcomes = problem.search.run(self._starts(problem), self.n_jobs, self.verbose)
        selection, result = self._finish_best(problem, outcomes)
        self._fit_margin(problem, selection)
        self._extend(problem, selection, result, is_labeled, rng)
        return self

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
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

        Returns
        -------
        float
            Between 0 and 1; higher is better. With no `y`, it says how much the rows
            predicted positive are shaped like P and stand apart from the others. That
            ranks models on the same rows; it is not an accuracy.
        """
        if y is not None:
            return super().score(X, y, sample_weight)
        check_is_fitted(self)
        space = self._space(check_rows(self, X, reset=False))
        rows = np.arange(space.X.shape[0])
        return score_shape(
            space,
            self._score_rows(space, rows) > 0,
            as_counts(check_sample_weight(sample_weight, len(rows))),
            self.positive_distances_,
            rescale=self.rescale,
            max_samples=self.max_samples,
        )

    def _check_parameters(self) -> None:
        check_real(self.prior, "prior", low=0, high=1, closed="right")
        for name, high in ("alpha", 1), ("fuse", 1), ("tol", np.inf):
            check_real(getattr(self, name), name, low=0, high=high)
        for name, low in ("n_init", 1), ("max_iter", 1), ("max_samples", 2):
            check_integer(getattr(self, name), name, low=low)
        for name in "group_constraints", "rescale":
            check_flag(getattr(self, name), name)
        check_choice(self.selection, "selection", ("auto", "loss"))
        if isinstance(self.init, str):
            check_choice(self.init, "init", ("auto", *START_KINDS))
        if self.positives is not None and self.pos_label not in (None, 1):
            raise ValueError(
                f"With positives, pos_label can only be 1; got {self.pos_label!r}."
            )

    def _read_labels(self, y: ArrayLike | None, weights: FloatArray) -> BoolArray:
        """Return which rows of X are P."""
        if self.positives is not None:
            self.classes_, self.pos_label_ = np.array([0, 1]), 1
            return np.zeros(len(weights), dtype=bool)
        self.classes_, self.pos_label_, is_labeled = parse_labels(
            y, self.pos_label, n_samples=len(weights), sample_weight=weights
        )
        return is_labeled

    def _set_up(
        self,
        X: Matrix,
        is_labeled: BoolArray,
        weights: FloatArray,
        rng: np.random.RandomState,
    ) -> PUProblem:
        """Sample P and U."""
        self.prior_, limit = float(self.prior), self.max_samples
        check_metric(self.metric, X)
        params = fit_metric_params(self.metric, self.metric_params, X, weights)
        self.effective_metric_params_ = params
        space = self._space(X)

        if self.positives is None:
            other, labeled, shares_space = space, np.flatnonzero(is_labeled), True
            p_counts = as_counts(weights[labeled])
        else:
            is_partial_w = isinstance(self.init, str) and self.init == "partial_w"
            shares_space = self.fuse > 0 or is_partial_w
            given = check_positives(self.positives, self.metric)
            if shares_space:
                names = getattr(self, "feature_names_in_", None)
                check_same_features(self.positives, space, names)
            else:
                params = fit_metric_params(self.metric, self.metric_params, given)
            p_counts = np.ones(given.shape[0])
            other = Space(given, self.metric, params)
            labeled = np.arange(len(p_counts))

        unlabeled, counts = np.flatnonzero(~is_labeled), as_counts(weights[~is_labeled])
        total = float(counts.sum())
        k = min(count_positives(self.prior_, total), total)
        sizes = (min(limit, round(size)) for size in (total, p_counts.sum()))
        # The search holds about as much again as the solver.
        check_gromov_memory(*sizes, copies=2, advice="Lower max_samples.")
        U = draw_landmarks(space, unlabeled, counts, k / total, limit, rng)
        P = draw_landmarks(other, labeled, p_counts, 1.0, limit, rng)
        terms = self.alpha, self.fuse, self.rescale, self.selection == "loss"
        return PUProblem(U, P, k, *terms, shares_space)

    def _space(self, X: Matrix) -> Space:
        return Space(X, self.metric, self.effective_metric_params_)

    def _starts(self, problem: PUProblem) -> list[Start]:
        if not isinstance(self.init, str):
            return [problem.search.start_from("user", problem.sampled_plan(self.init))]
        kinds = START_KINDS if self.init == "auto" else (self.init,)
        return problem.search.starts(kinds, self.n_init)

    def _finish_best(
        self, problem: PUProblem, outcomes: list[Start]
    ) -> tuple[FloatArray, GromovResult]:
        """Finish the best start, record all, and warn if the credible ones disagree."""
        verdicts = problem.search.verdicts(outcomes)
        best = self.best_start_ = int(verdicts.argmin())
        settings = self.group_constraints, self.max_iter, self.tol
        selection, result = finish(problem.search, outcomes[best], *settings)
        outcomes[best] = outcomes[best]._replace(selection=selection)
        unit = (problem.mass * problem.positives.unit) ** 2
        shares = problem.unlabeled.shares
        self.starts_ = {
            "name": np.array([outcome.name for outcome in outcomes]),
            "loss": np.array([outcome.loss * unit for outcome in outcomes]),
            "criterion": np.array([outcome.criterion for outcome in outcomes]),
            "selection": np.array([shares(o.selection) > 0.5 for o in outcomes]),
        }
        self.agreement_ = agreement(outcomes, verdicts)
        if self.agreement_ < _MIN_AGREEMENT:
            warnings.warn(
                "Different groups of rows match the positives about equally well "
                f"(agreement_ is {self.agreement_:.2f}), so the answer may be the "
                "wrong one. starts_ holds the rivals.",
                AmbiguousMatchWarning,
                stacklevel=3,
            )
        return selection, result

    def _extend(
        self,
        problem: PUProblem,
        selection: FloatArray,
        result: GromovResult,
        is_labeled: BoolArray,
        rng: np.random.RandomState,
    ) -> None:
        """Carry the samples' selection and plan over to all rows."""
        U, is_positive = problem.unlabeled, is_labeled.copy()
        margins = self._score_rows(U.space, U.rows)
        moved = problem.moved_counts(selection, margins, rng)
        is_found = (moved > U.counts / 2) | (moved == moved.max())
        is_positive[U.rows] = np.where(U.counts > 0, is_found, margins > 0)
        self.transduction_ = self._to_labels(is_positive)
        self.plan_ = problem.full_plan(result, moved, rng)
        self.cost_ = problem.cost(self.plan_, result, self.max_samples)
        self.scale_, self.n_iter_ = problem.scale(result), result.n_iter
        if not result.converged:
            warn_unconverged(result)

    def _fit_margin(self, problem: PUProblem, selection: FloatArray) -> None:
        """Keep what `predict`, `predict_proba` and `score` need."""
        U, P = problem.unlabeled, problem.positives
        rows, self.anchor_is_positive_ = problem.anchors(selection)
        self.anchors_ = U.space.keep(rows)
        scores, self.reach_ = fit_nearness(
            U.space.within(rows), self.anchor_is_positive_, len(selection), U.unit
        )
        of_u, of_p = np.split(scores, [len(selection)])
        self.threshold_ = place_threshold(of_u, problem.search.size)
        # Positives of another domain say nothing about the margins of U's positives.
        of_p = of_p if problem.search.shares_domain(selection) else of_p[:0]
        self.calibration_ = fit_calibration(
            of_p - self.threshold_, of_u - self.threshold_, self.prior_
        )
        kept = P.distances[:_SCORE_POSITIVES, :_SCORE_POSITIVES]
        self.positive_distances_ = kept * P.unit

    def _margin(self, X: ArrayLike) -> FloatArray:
        space = self._space(check_rows(self, X, reset=False))
        return self._score_rows(space, np.arange(space.X.shape[0]))

    def _score_rows(self, space: Space, rows: IndexArray) -> FloatArray:
        row_size = 32 * len(self.anchor_is_positive_) + 2 * row_bytes(space.X)
        anchors = self.anchors_, self.anchor_is_positive_, self.reach_
        scores = Workers(_score_block, self.n_jobs, anchors=anchors).map(
            (replace(space, X=space.X[rows[block]]),)
            for block in row_blocks(len(rows), row_size)
        )
        margins = np.concatenate(list(scores)) - self.threshold_
        return np.where(margins == 0, -1e-12, margins)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        is_precomputed = self.metric == "precomputed"
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_precomputed
        tags.input_tags.sparse = not is_precomputed
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        tags.target_tags.required = self.positives is None
        return tags


def _score_block(block: Space, anchors: tuple[Matrix, BoolArray, float]) -> FloatArray:
    kept, is_positive, reach = anchors
    return nearness(block.to_kept(slice(None), kept), is_positive, reach)
