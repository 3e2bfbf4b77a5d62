"""From an estimator's parameters and the arguments of its `fit` to a problem."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skpuot._utils import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    check_reviewed,
    check_row_order,
    check_rows,
    check_sample_weight,
    fit_metric_params,
    parse_labels,
)
from skpuot.pu._base import count_positives
from skpuot.pu._ground_cost import check_metric
from skpuot.pu._gw._landmarks import draw_landmarks
from skpuot.pu._gw._problem import PUProblem
from skpuot.pu._gw._space import Space, check_positives, check_same_features
from skpuot.pu._learning import as_counts
from skpuot.solvers._gromov import check_gromov_memory


class Rows(NamedTuple):
    """A checked X. A row is positive if it is in P or confirmed."""

    X: Matrix
    weights: FloatArray
    is_positive: BoolArray
    is_reviewed: BoolArray

    @property
    def is_labeled(self) -> BoolArray:
        """Which rows are P."""
        return self.is_positive & ~self.is_reviewed

    @property
    def reviews(self) -> IndexArray:
        """For each row of U: 1 if it is confirmed, -1 if it is refuted, and else 0."""
        return (np.where(self.is_positive, 1, -1) * self.is_reviewed)[~self.is_labeled]


def read_rows(
    model: Any,
    X: ArrayLike,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None,
    reviewed: ArrayLike | None,
) -> Rows:
    """Check the arguments of `fit`, and set the columns and classes of `model`."""
    rows = check_rows(model, X, reset=True)
    check_row_order(X, y=y, sample_weight=sample_weight, reviewed=reviewed)
    weights = check_sample_weight(sample_weight, rows.shape[0])
    reviewed = check_reviewed(reviewed, rows.shape[0])
    if model.positives is not None:
        model.classes_, model.pos_label_ = np.array([0, 1]), 1
        return Rows(rows, weights, _read_confirmed(y, reviewed), reviewed)
    model.classes_, model.pos_label_, is_positive = parse_labels(
        y, model.pos_label, n_samples=len(weights), sample_weight=weights
    )
    if not weights[is_positive & ~reviewed].any():
        raise ValueError(
            "Every positive is marked as reviewed, which leaves no labeled "
            "positives. Set reviewed to True only for the rows of the pool that "
            "were checked."
        )
    return Rows(rows, weights, is_positive, reviewed)


def pose_problem(model: Any, rows: Rows, rng: np.random.RandomState) -> PUProblem:
    """Sample P and U, and set the prior and the metric's parameters of `model`."""
    X, weights, is_labeled = rows.X, rows.weights, rows.is_labeled
    model.prior_, limit = float(model.prior), model.max_samples
    check_metric(model.metric, X)
    params = fit_metric_params(model.metric, model.metric_params, X, weights)
    model.effective_metric_params_ = params
    space = Space(X, model.metric, params)

    if model.positives is None:
        other, labeled, shares_space = space, np.flatnonzero(is_labeled), True
        p_counts = as_counts(weights[labeled])
    else:
        shares_space = model.fuse > 0 or init_is(model, "partial_w")
        given = check_positives(model.positives, model.metric)
        if shares_space:
            names = getattr(model, "feature_names_in_", None)
            check_same_features(model.positives, space, names)
        else:
            params = fit_metric_params(model.metric, model.metric_params, given)
        p_counts = np.ones(given.shape[0])
        other = Space(given, model.metric, params)
        labeled = np.arange(len(p_counts))

    unlabeled, counts = np.flatnonzero(~is_labeled), as_counts(weights[~is_labeled])
    total = float(counts.sum())
    k = min(count_positives(model.prior_, total), total)
    sizes = (min(limit, round(size)) for size in (total, p_counts.sum()))
    # The search holds about as much again as the solver.
    check_gromov_memory(*sizes, copies=2, advice="Lower max_samples.")
    U = draw_landmarks(space, unlabeled, counts, k / total, limit, rng)
    P = draw_landmarks(other, labeled, p_counts, 1.0, limit, rng)
    terms = model.alpha, model.fuse, model.rescale, model.selection == "loss"
    return PUProblem(U, P, rows.reviews, k, *terms, shares_space)


def init_is(model: Any, kind: str) -> bool:
    """Tell whether `init`, which may be a plan, names this kind of start."""
    return isinstance(model.init, str) and model.init == kind


def _read_confirmed(y: Any, reviewed: BoolArray) -> BoolArray:
    """Return the confirmed rows, reading `y` only where it is reviewed."""
    is_confirmed = np.zeros(len(reviewed), dtype=bool)
    if not reviewed.any():
        return is_confirmed
    labels = np.ravel(np.asarray(y, dtype=object))
    if y is None or len(labels) != len(reviewed):
        raise ValueError(
            f"With reviewed, y needs a value for each of X's {len(reviewed)} rows: "
            "1 or 0 where the row is reviewed, and anything elsewhere."
        )
    labels = pd.Series(labels[reviewed])
    if not (is_valid := labels.isin([1, 0, -1, True, False])).all():
        raise ValueError(
            "With positives, y must be 1 or 0 in every reviewed row; "
            f"got {labels[~is_valid].unique()[:5].tolist()}."
        )
    is_confirmed[reviewed] = labels == 1
    return is_confirmed
