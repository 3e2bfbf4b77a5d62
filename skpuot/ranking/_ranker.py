"""The learned ranking as an estimator."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skpuot._storage import Stored
from skpuot._utils import (
    FloatArray,
    PUData,
    Seed,
    check_row_order,
    parse_labels,
    read_data,
    read_rows,
    scored_positives,
)
from skpuot.ranking._cross_fit import Effort
from skpuot.ranking._leaks import refuse_leaks
from skpuot.ranking._learners import BUILT_IN
from skpuot.ranking._stack import Stack, learn_stack


class StackedRanker(ClassifierMixin, Stored, BaseEstimator):
    """Rank rows by how much they look like the known positives.

    Trees, kernels and linear models each learn to tell the labeled positives P from
    the unlabeled rows U, and are weighed by how high they rank held-out positives. It
    needs no prior and no scaling of the columns. :class:`PartialWPU` takes it as its
    `guide`, and adds counts and probabilities.

    Parameters
    ----------
    estimators : list of (str, classifier), default=None
        Further learners. Each needs `predict_proba` or `decision_function`, and gets
        rows of X as float64 arrays or CSR arrays. A search reaches their parameters as
        ``name__parameter``.
    n_jobs : int, default=None
        Number of joblib workers that fit the folds and score the rows. Results do not
        depend on it.
    random_state : int or RandomState, default=None
        Seeds the sample and the learners. The default is a fixed seed.
    verbose : int, default=0
        Above zero, show progress bars.

    Attributes
    ----------
    held_out_scores_ : ndarray of shape (n_samples,)
        Like `decision_function` for each training row, by models that did not see it.
    weights_ : dict
        Each learner's name, and its share in the blend.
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
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skpuot import StackedRanker
    >>> from skpuot.datasets import make_pu_blobs
    >>> X, y, y_true = make_pu_blobs(30, 300, prior=0.1, random_state=0)
    >>> ranker = StackedRanker([("bayes", GaussianNB())]).fit(X, y)
    >>> best_first = ranker.held_out_scores_[y == 0].argsort()[::-1]
    >>> int(y_true[y == 0][best_first[:20]].sum())
    20
    """

    __metadata_request__score: ClassVar = {"reviewed": True}

    def __init__(
        self,
        estimators: list[tuple[str, BaseEstimator]] | None = None,
        *,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.estimators = estimators
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        reviewed: ArrayLike | None = None,
    ) -> Self:
        """Learn the ranking.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            P and U together, in any order.
        y : array-like of shape (n_samples,)
            1, True, "positive" or the like for the rows of P, and another label for U.
        sample_weight, groups, reviewed : array-like of shape (n_samples,), default=None
            As in :meth:`PartialWPU.fit`.

        Returns
        -------
        self
        """
        given = X, y, sample_weight, None, groups, reviewed
        data = read_data(self, *given, in_partitions=True)
        refuse_leaks(data)
        self._learn(data)
        return self

    def _learn(self, data: PUData) -> tuple[Stack, FloatArray]:
        classifiers, effort = self._check_estimators(), Effort.of(self)
        stack = learn_stack(data, effort, classifiers)
        scores = stack.score_training_rows(data.X, effort)
        self.classes_, self.pos_label_ = data.classes, data.pos_label
        self.weights_ = stack.weights
        cut = _best_cut(scores, data)
        sign = 1 if data.classes[1] == data.pos_label else -1
        self._blend = stack.blend.minus(cut).times(sign)
        self.held_out_scores_ = sign * (scores - cut)
        return stack, scores

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """Score each row, whatever the other rows are.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to score.

        Returns
        -------
        ndarray of shape (n_samples,)
            Higher means more like ``classes_[1]``, as everywhere in scikit-learn. So
            where the positive label sorts first, positives have the *low* scores.
        """
        check_is_fitted(self)
        X = read_rows(self, X, reset=False)
        return self._blend.score(X, np.arange(X.shape[0]), self.n_jobs)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Say whether each row looks more like P or like U.

        The cut is where P's share above it most exceeds U's. It flags far more rows
        than are positive if those are rare; :class:`PartialWPU` cuts at the prior.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to label.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`.
        """
        is_second_class = self.decision_function(X) > 0
        return self.classes_[is_second_class.astype(np.intp)]

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        reviewed: ArrayLike | None = None,
    ) -> float:
        """Return the ROC area of P against U, which orders models as the true one does.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to score.
        y : array-like of shape (n_samples,)
            True or PU labels, with the positive label used in `fit`.
        sample_weight, reviewed : array-like of shape (n_samples,), default=None
            As in :meth:`PartialWPU.score`.

        Returns
        -------
        float
            0.5 for a random order; higher is better.
        """
        check_row_order(X, y=y, sample_weight=sample_weight, reviewed=reviewed)
        scores = self.decision_function(X)
        is_positive = parse_labels(y, self.pos_label_, n_samples=len(scores))[2]
        is_positive = scored_positives(is_positive, reviewed, [self])
        is_second_class = is_positive == (self.classes_[1] == self.pos_label_)
        return roc_auc_score(is_second_class, scores, sample_weight=sample_weight)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, and if `deep` the `estimators` and theirs by name."""
        params = super().get_params(deep=deep)
        for name, own in self._named().items() if deep else ():
            params[name] = own
            params |= {f"{name}__{key}": x for key, x in own.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters, which may name one of the `estimators` or its parameters."""
        self.estimators = params.pop("estimators", self.estimators)
        if params.keys() & (named := self._named()):
            self.estimators = [(name, params.pop(name, x)) for name, x in named.items()]
        return super().set_params(**params)

    def _named(self) -> dict[str, BaseEstimator]:
        """Return the well-formed `estimators`, since only `fit` may refuse any."""
        try:
            return {name: x for name, x in self.estimators or [] if can_rank(x)}
        except (TypeError, ValueError):
            return {}

    def _check_estimators(self) -> dict[str, BaseEstimator]:
        named, taken = self._named(), {*BUILT_IN, *self.get_params(deep=False)}
        given = [] if self.estimators is None else self.estimators
        if not isinstance(given, list | tuple) or len(given) != len(named):
            raise ValueError(
                "estimators must be a list of (name, classifier) with distinct names, "
                "and each classifier needs predict_proba or decision_function; got "
                f"{self.estimators!r}."
            )
        for name in named:
            if not isinstance(name, str) or name in taken or "__" in name:
                raise ValueError(
                    f"An estimator cannot be named {name!r}. A name is a text without "
                    f"'__', and none of {sorted(taken)}."
                )
        return named

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags


def fit_ranker(
    ranker: StackedRanker, data: PUData
) -> tuple[StackedRanker, Stack, FloatArray]:
    """Fit a copy on checked data. Also return its stack, and the rows' scores by it."""
    ranker = clone(ranker)
    ranker.n_features_in_ = data.X.shape[1]
    return ranker, *ranker._learn(data)


def can_rank(classifier: object) -> bool:
    """Say whether this is an instance of a classifier that gives scores."""
    scores = any(hasattr(classifier, x) for x in ("predict_proba", "decision_function"))
    is_instance = hasattr(classifier, "get_params") and not isinstance(classifier, type)
    return scores and is_instance


def _best_cut(scores: FloatArray, data: PUData) -> float:
    """Return the middle of the gap at which Youden's index of P against U peaks."""
    of_u, of_p, cuts = roc_curve(
        data.is_labeled, scores, sample_weight=data.weights, drop_intermediate=False
    )
    best = 1 + np.argmax((of_p - of_u)[1:].round(9))
    return float(cuts[best : best + 2].mean())
