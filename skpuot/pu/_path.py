"""Solve a PU problem for many priors at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from skpuot._storage import Stored
from skpuot._utils import FloatArray, check_real
from skpuot.pu._base import BasePU
from skpuot.pu._partial_w import PartialWPU
from skpuot.pu._w import Guide, Problem

# In larger problems, rounding keeps the rows that move most and changes no label.
_MAX_ROUNDED_PAIRS = 4_000_000


@dataclass(frozen=True)
class PriorPath(Stored):
    """The solutions for a sequence of priors.

    Attributes
    ----------
    priors : ndarray of shape (n_priors,)
        The priors, in the order given.
    costs : ndarray of shape (n_priors,)
        The least cost for each: `PartialWPU`'s `relaxed_cost_`, or `PartialGWPU`'s
        `cost_`.
    labels : ndarray of shape (n_priors, n_samples)
        The estimator's `transduction_` for each.

    Examples
    --------
    >>> from skpuot import PartialWPU, prior_path
    >>> path = prior_path(PartialWPU(), [[0], [1], [3]], [1, 0, 0], [0.5, 1.0])
    >>> path.costs
    array([0.5, 2. ])
    """

    priors: FloatArray
    costs: FloatArray
    labels: NDArray[Any]


def prior_path(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike | None,
    priors: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
) -> PriorPath:
    """Find the hidden positives under each of several priors.

    For `PartialWPU`, each solve starts from the last one and reaches the optimum of a
    separate fit. With a guide only the first round of learning is shared, and
    `PartialGWPU` is fitted anew for each prior.

    Parameters
    ----------
    estimator : PartialWPU, PartialGWPU, or a Pipeline that ends in one
        It is not changed, and its own `prior` is ignored.
    X, y
        As for the estimator's `fit`.
    priors : array-like of shape (n_priors,)
        Shares of positives among the unlabeled rows, each in (0, 1], in any order.
    sample_weight : array-like of shape (n_samples,), default=None
        As for the PU estimator's `fit`.

    Returns
    -------
    PriorPath
        With `priors`, `costs` and `labels`.

    Examples
    --------
    >>> from skpuot import PartialWPU, prior_path
    >>> X, y = [[0.0], [0.1], [0.3], [5.0], [6.0]], [1, 0, 0, 0, 0]
    >>> prior_path(PartialWPU(), X, y, [0.25, 0.5, 0.75]).labels
    array([[1, 1, 0, 0, 0],
           [1, 1, 1, 0, 0],
           [1, 1, 1, 1, 0]])
    """
    given = np.asarray(priors, dtype=object)
    if given.ndim != 1 or not len(given):
        raise ValueError(
            f"priors must be a list of one or more numbers; got {priors!r}."
        )
    values = [check_real(p, "Each prior", low=0, high=1, closed="right") for p in given]
    # Downwards: falling potentials keep the solver's bounds on unlisted edges valid.
    descending = sorted(set(values), reverse=True)

    model = clone(estimator)
    while isinstance(model, Pipeline):
        X = model[:-1].fit_transform(X, y) if len(model) > 1 else X
        model = model[-1]
    if isinstance(model, PartialWPU):
        problem = model._pose_problem(X, y, sample_weight)
        results = list(_warm_path(problem, model._learn_guide(problem), descending))
    elif isinstance(model, BasePU):
        fits: Any = (
            model.set_params(prior=prior).fit(X, y, sample_weight=sample_weight)
            for prior in descending
        )
        results = [(fit.cost_, fit.transduction_) for fit in fits]
    else:
        raise ValueError(
            "estimator must be PartialWPU, PartialGWPU or a Pipeline that ends in one; "
            f"got {estimator!r}."
        )
    costs, labels = zip(*(results[descending.index(p)] for p in values), strict=True)
    return PriorPath(np.array(values), np.array(costs), np.array(labels))


def _warm_path(
    problem: Problem, guide: Guide | None, priors: list[float]
) -> Iterator[tuple[float, Any]]:
    """Yield the relaxed cost and the labels for each prior."""
    n_pairs = (~problem.data.is_labeled).sum() * len(problem.positive_rows)
    whole_rows = problem.params.group_constraints and n_pairs <= _MAX_ROUNDED_PAIRS
    training = guide.ranking.training if guide else None
    for prior in priors:
        solution = problem.solve(prior, guide, whole_rows=whole_rows)
        labels = problem.data.to_labels(problem.transduce(solution, training))
        yield solution.selection.relaxed_cost, labels
