"""Margins of partial transport onto the labeled positives, as features."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import ClassifierTags, Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    Recogniser,
    Seed,
    check_integer,
    check_real,
    check_row_order,
    check_rows,
    fit_metric_params,
    parse_labels,
)
from skpuot.features._base import BaseFeatures
from skpuot.solvers._sparse import Cost, Scanner, SparsePartialSolver, make_cost

NO_FOLD = -1


class PartialTransportFeatures(BaseFeatures):
    """Describe ordinary rows by how readily they move onto the labeled positives.

    For each prior, that share of the unlabeled rows U is transported onto the labeled
    positives P. A row's feature is its margin ``max(potentials - cost)``, in the units
    of the metric: above zero, it would be among the rows moved.

    A labeled positive would match itself at no cost and give its label away, so the
    features are cross-fitted. A training row is scored by the fold that left it out,
    in `fit_transform` and `transform` alike, and any other row by the folds' mean.
    Close to a labeled positive the one passes gradually into the other, so that
    rounding it, to float32 for example, does not give its label away. A lone
    positive cannot be left out, so its own features are those of an exact match.

    Parameters
    ----------
    priors : sequence of float, default=(0.1, 0.3, 0.5, 0.7, 0.9)
        Shares of U to move, each in (0, 1]; one output column each.
    alpha : float, default=0.0
        Slack for wrong labels in P, in [0, 1], as in `PartialWPU`.
    metric : str or callable, default="euclidean"
        Any metric of :func:`sklearn.metrics.pairwise_distances` but "precomputed".
        With "nan_euclidean", X may hold NaN.
    cv : int, default=5
        Number of folds.
    pos_label : int, str or bool, default=None
        The label that marks P in `y`. Usual spellings are recognised without it.
    n_jobs : int, default=None
        Number of joblib workers that scan the costs.
    random_state : int or RandomState, default=None
        Seeds the folds. With None, each fit draws new ones.

    Attributes
    ----------
    positives_ : {ndarray, sparse matrix} of shape (n_positive, n_features)
        The rows of P.
    potentials_ : ndarray of shape (n_folds, n_priors, n_positive)
        Their dual potentials; minus infinity in the fold that leaves them out.
    row_digests_ : ndarray of shape (n_distinct,)
        Sorted hashes of the training rows.
    row_folds_ : ndarray of shape (n_distinct,)
        The fold that left out each.
    row_sketches_ : ndarray of shape (n_distinct, 8)
        A random projection of each positive, by which a rounded copy is recognised.
        It is NaN for the rows of U, which it would give away.
    effective_metric_params_ : dict
        What the metric estimates from the data.
    n_features_in_ : int
        Number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had text column names.

    Examples
    --------
    >>> from skpuot.features import PartialTransportFeatures
    >>> X = [[0.0], [0.4], [0.2], [0.1], [0.3], [5.0], [6.0], [7.0]]
    >>> y = [1, 1, 1, 0, 0, 0, 0, 0]
    >>> features = PartialTransportFeatures([0.6], random_state=0).fit(X, y)
    >>> features.transform([[0.25], [9.0]]) > 0
    array([[ True],
           [False]])
    """

    def __init__(
        self,
        priors: Sequence[float] = (0.1, 0.3, 0.5, 0.7, 0.9),
        *,
        alpha: float = 0.0,
        metric: str | Callable[..., float] = "euclidean",
        cv: int = 5,
        pos_label: object = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.priors = priors
        self.alpha = alpha
        self.metric = metric
        self.cv = cv
        self.pos_label = pos_label
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Solve the transport for each fold and prior.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            P and U together, in any order.
        y : array-like of shape (n_samples,)
            One label for the rows of P and another for those of U.

        Returns
        -------
        self
        """
        priors = self._check_priors()
        alpha = check_real(self.alpha, "alpha", low=0, high=1)
        n_folds = check_integer(self.cv, "cv", low=2)
        if self.metric == "precomputed":
            raise ValueError(
                "metric='precomputed' is not supported. Pass the rows themselves."
            )
        rows = check_rows(self, X, reset=True)
        check_row_order(X, y=y)
        is_labeled = parse_labels(y, self.pos_label, n_samples=rows.shape[0])[2]
        folds = _draw_folds(is_labeled, n_folds, self.random_state)
        self.positives_ = rows[np.flatnonzero(is_labeled)]

        self.effective_metric_params_ = fit_metric_params(self.metric, None, rows)
        cost = self._cost(rows)
        shape = max(folds.max() + 1, 1), len(priors), cost.n_columns
        self.potentials_ = np.full(shape, -np.inf)
        for fold, potentials in enumerate(self.potentials_):
            columns = np.flatnonzero(folds[is_labeled] != fold)
            unlabeled = np.flatnonzero(~is_labeled & (folds != fold))
            total = len(unlabeled)
            solver = SparsePartialSolver(
                cost.restrict(columns),
                np.ones(total),
                rows=unlabeled,
                n_jobs=self.n_jobs,
            )
            for index in priors.argsort():  # Each solve warms up the next.
                caps = np.full(len(columns), (priors[index] + alpha) / len(columns))
                solution = solver.solve(caps * total, priors[index] * total)
                potentials[index, columns] = solution.potentials

        # Equal rows must get equal features. They follow a labeled copy, if any.
        known, first = Recogniser.fit(rows, is_preferred=is_labeled)
        self.row_digests_, self.row_folds_ = known.digests, folds[first]
        self.row_sketches_ = np.where(is_labeled[first, None], known.sketches, np.nan)
        self._nearness = known.copy_share, known.horizon_share
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        """Measure each row's margins, whatever the other rows are.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Training rows or new ones.

        Returns
        -------
        ndarray of shape (n_samples, n_priors)
        """
        check_is_fitted(self)
        rows = check_rows(self, X, reset=False)
        recognise = Recogniser(self.row_digests_, self.row_sketches_, *self._nearness)
        nearest, likeness = recognise(rows)
        folds = self.row_folds_[nearest]
        likeness[folds == NO_FOLD] = 0

        cost = self._cost(rows)
        margins = np.zeros((rows.shape[0], self._n_features_out))
        for fold, potentials in enumerate(self.potentials_):
            shares = (1 - likeness) / len(self.potentials_) + likeness * (folds == fold)
            scored = np.flatnonzero(shares)
            if len(scored):
                columns = np.flatnonzero(np.isfinite(potentials[0]))
                scanner = Scanner(cost.restrict(columns), self.n_jobs)
                for index, duals in enumerate(potentials):
                    found = scanner.margins(scored, duals[columns])
                    margins[scored, index] += shares[scored] * found
        return margins

    def _check_priors(self) -> FloatArray:
        priors = np.asarray(self.priors, dtype=object)
        if priors.ndim > 1 or not priors.size:
            raise ValueError(
                f"priors must be a list of numbers in (0, 1]; got {self.priors!r}."
            )
        return np.array(
            [
                check_real(prior, "Each of priors", low=0, high=1, closed="right")
                for prior in priors.ravel()
            ]
        )

    def _cost(self, rows: Matrix) -> Cost:
        params = self.effective_metric_params_
        return make_cost(rows, self.positives_, self.metric, **params)

    @property
    def _n_features_out(self) -> int:
        return self.potentials_.shape[1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        tags.target_tags.required = True
        # The only way that scikit-learn has to say that y holds two classes.
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def _draw_folds(is_labeled: BoolArray, n_folds: int, random_state: Seed) -> IndexArray:
    """Deal P and U into folds. A side with a single row cannot spare it."""
    rng = check_random_state(random_state)
    folds = np.full(len(is_labeled), NO_FOLD)
    for side in np.flatnonzero(is_labeled), np.flatnonzero(~is_labeled):
        if len(side) > 1:
            folds[side] = rng.permutation(len(side)) % n_folds
    return folds
