"""Learners that are linear: in kernels, in ramps, or in the columns themselves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import solve
from scipy.special import logit
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression

from skpuot._storage import stored
from skpuot._utils import FloatArray, IndexArray, compiled
from skpuot.ranking._learners._kernel import gaussian, inner_products
from skpuot.ranking._rows import Bag, Bags, Views, crowd_means, typical_distance

_N_LANDMARKS, _GAMMA = 48, 0.7
_N_BENT, _BENDS = 10, (0, 0.03, 0.2, 0.5, 0.8, 0.97, 1)
# The ridge's rows of each class, and the weight of U's mean in confirmed negatives.
_MAX_RIDGE_ROWS, _POOL_WEIGHT = 500, 100
# On a table, so high a penalty leaves little but the direction between the means.
_TEXT_PENALTY, _TABLE_PENALTY = 0.5, 1e3


@stored("FocusedModel")
@dataclass(frozen=True)
class FocusedModel:
    """A sum of Gaussian kernels on a few stretched columns."""

    columns: IndexArray
    stretch: FloatArray
    landmarks: FloatArray
    slopes: FloatArray
    intercept: float
    gamma: float

    def __call__(self, views: Views) -> FloatArray:
        points = views.scaled_by_column[self.columns].T * self.stretch
        kernels = gaussian(points, self.landmarks, self.gamma)
        return kernels @ self.slopes + self.intercept


def fit_focused(
    views: Views, bags: Bags, columns: IndexArray, importances: FloatArray
) -> tuple[FocusedModel, list[IndexArray]]:
    """Kernel logistic regression, with each column stretched by its importance."""
    bag = bags.draw_wide(1_500)
    points = views.scaled[np.ix_(bag.rows, columns)].astype(np.float64)
    stretch = (importances[columns] + 1e-9) / points.std(axis=0).clip(min=0.2)
    # The floor is for telling columns that are constant in U.
    floor = 0.05 * np.linalg.norm(points.std(axis=0) * stretch)
    stretch /= max(typical_distance(points[bag.target == 0] * stretch), float(floor))
    points *= stretch
    is_in_p = bags.sample.in_p[bag.rows] > 0
    of_p, of_u = points[is_in_p][: _N_LANDMARKS // 2], crowd_means(points[~is_in_p])
    landmarks = np.vstack([of_p, of_u])[:_N_LANDMARKS]
    basis = Nystroem(gamma=_GAMMA, n_components=len(landmarks), random_state=0)
    basis.set_output(transform="default").fit(landmarks)
    slopes, intercept = _logistic(basis.transform(points), bag, 10)
    slopes = basis.normalization_.T @ slopes
    model = FocusedModel(columns, stretch, basis.components_, slopes, intercept, _GAMMA)
    return model, [bag.rows]


@stored("AdditiveModel")
@dataclass(frozen=True)
class AdditiveModel:
    """A sum of ramps: each follows one column between two bounds."""

    columns: IndexArray
    bounds: FloatArray
    slopes: FloatArray
    intercept: float

    def __call__(self, views: Views) -> FloatArray:
        scores = np.full(len(views), self.intercept)
        _add_ramps(
            views.scaled_by_column, self.columns, self.bounds, self.slopes, scores
        )
        return scores


@compiled
def _add_ramps(
    features: NDArray[np.float32],
    columns: IndexArray,
    bounds: NDArray[np.float32],
    slopes: FloatArray,
    scores: FloatArray,
) -> None:
    for ramp in range(len(slopes)):
        column, slope = columns[ramp], slopes[ramp]
        low, high = bounds[0, ramp], bounds[1, ramp]
        for row in range(len(scores)):
            value = features[column, row]
            scores[row] += slope * (
                low if value < low else high if value > high else value
            )


def fit_additive(
    views: Views, bags: Bags, columns: IndexArray
) -> tuple[AdditiveModel, list[IndexArray]]:
    """Logistic regression on each column, and on ramps between its quantiles."""
    bag = bags.draw_wide(2_000)
    X = views.scaled[bag.rows]
    levels = crowd_means(np.sort(X[:, columns[:_N_BENT]], axis=0))
    knots = (
        np.quantile(levels, _BENDS, axis=0, method="lower") if len(levels) else levels
    )
    steps, bent = np.nonzero(np.diff(knots, axis=0) > 1e-6)
    unbounded = np.full(len(columns), np.inf, np.float32)
    lower, upper = knots[steps, bent], knots[steps + 1, bent]
    bounds = np.array([np.append(-unbounded, lower), np.append(unbounded, upper)])
    widths = np.append(np.ones(len(columns)), 2 * (upper - lower))
    columns = np.append(columns, columns[bent])
    ramps = X[:, columns].clip(*bounds) / widths
    means = ramps.mean(axis=0)
    slopes, intercept = _logistic(ramps - means, bag, 1)
    model = AdditiveModel(columns, bounds, slopes / widths, intercept - means @ slopes)
    return model, [bag.rows]


def _logistic(X: FloatArray, bag: Bag, C: float) -> tuple[FloatArray, float]:
    # The weights carry C, as scikit-learn 1.10 deprecates that parameter.
    model = LogisticRegression(solver="newton-cholesky", warm_start=True)
    # Positives are rare, so from an intercept of zero it takes twice as many steps.
    model.coef_ = np.zeros((1, X.shape[1]))
    model.intercept_ = np.array([logit(np.average(bag.target, weights=bag.weights))])
    model.fit(X, bag.target, C * bag.weights)
    return model.coef_[0], model.intercept_[0]


@stored("LinearModel")
@dataclass(frozen=True)
class LinearModel:
    """A direction through the given rows, stored where it is not zero."""

    columns: IndexArray
    slopes: FloatArray
    intercept: float

    def __call__(self, views: Views) -> FloatArray:
        direction = np.zeros(views.given.shape[1])
        direction[self.columns] = self.slopes
        return views.given @ direction + self.intercept


def fit_ridge(views: Views, bags: Bags) -> tuple[LinearModel, list[IndexArray]]:
    """Ridge regression on all the columns: the best use of text and embeddings.

    The positives are set against the confirmed negatives, and U as one mean row.
    """
    bag = bags.draw(_MAX_RIDGE_ROWS, n_positive=_MAX_RIDGE_ROWS, max_share=0)
    X = views.given[bag.rows]
    mean, damping = views.moments
    target = np.append(bag.target, 0)
    weights = np.append(bag.weights, _POOL_WEIGHT)
    weights[target == 0] *= (weights @ target) / (weights @ (1 - target))
    # The dual problem is as small as the bag. Its intercept is free.
    damped = X @ sparse.diags_array(damping)
    gram = np.zeros((len(target),) * 2)
    gram[:-1, :-1] = inner_products(damped, X)
    gram[-1, :-1] = gram[:-1, -1] = damped @ mean
    gram[-1, -1] = mean @ (damping * mean)
    gram += np.diag((_TEXT_PENALTY if views.is_wide else _TABLE_PENALTY) / weights)
    for_target, for_ones = solve(gram, np.c_[target, np.ones(len(target))]).T
    duals = for_target - for_ones * for_target.sum() / for_ones.sum()
    slopes = damping * (duals[:-1] @ X + duals[-1] * mean)
    columns = np.flatnonzero(slopes)
    return LinearModel(columns, slopes[columns], -mean @ slopes), [bag.rows]
