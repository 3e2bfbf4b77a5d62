"""Learners that are linear: in kernels, in ramps, or in the columns themselves."""

from dataclasses import dataclass

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression

from skpuot._utils import FloatArray, IndexArray
from skpuot.ranking._learners._kernel import gaussian
from skpuot.ranking._rows import Bag, Bags, Views, typical_distance

_N_LANDMARKS, _GAMMA = 100, 0.7
_N_BENT, _BENDS = 15, (0, 0.03, 0.2, 0.5, 0.8, 0.97, 1)


@dataclass(frozen=True)
class FocusedModel:
    """A sum of Gaussian kernels on a few stretched columns."""

    columns: IndexArray
    stretch: FloatArray
    landmarks: FloatArray
    slopes: FloatArray
    intercept: float

    def __call__(self, views: Views) -> FloatArray:
        points = views.scaled[:, self.columns] * self.stretch
        return gaussian(points, self.landmarks, _GAMMA) @ self.slopes + self.intercept


def fit_focused(
    views: Views, bags: Bags, columns: IndexArray, importances: FloatArray
) -> tuple[FocusedModel, list[IndexArray]]:
    """Kernel logistic regression, with each column stretched by its importance."""
    bag = bags.draw_wide(2_000)
    points = views.scaled[bag.rows][:, columns].astype(np.float64)
    stretch = (importances[columns] + 1e-9) / points.std(axis=0).clip(min=0.2)
    # The floor is for telling columns that are constant in U.
    floor = 0.05 * np.linalg.norm(points.std(axis=0) * stretch)
    stretch /= max(typical_distance(points[bag.target == 0] * stretch), float(floor))
    points *= stretch
    of_p = points[bag.target == 1][: _N_LANDMARKS // 2]
    landmarks = np.vstack([of_p, points[bag.target == 0]])[:_N_LANDMARKS]
    basis = Nystroem(gamma=_GAMMA, n_components=len(landmarks), random_state=0)
    basis.set_output(transform="default").fit(landmarks)
    slopes, intercept = _logistic(basis.transform(points), bag, 10)
    slopes = basis.normalization_.T @ slopes
    model = FocusedModel(columns, stretch, basis.components_, slopes, intercept)
    return model, [bag.rows]


@dataclass(frozen=True)
class AdditiveModel:
    """A sum of ramps: each follows one column between two bounds."""

    columns: IndexArray
    bounds: FloatArray
    slopes: FloatArray
    intercept: float

    def __call__(self, views: Views) -> FloatArray:
        ramps = views.scaled[:, self.columns].clip(*self.bounds)
        return ramps @ self.slopes + self.intercept


def fit_additive(
    views: Views, bags: Bags, columns: IndexArray
) -> tuple[AdditiveModel, list[IndexArray]]:
    """Logistic regression on each column, and on ramps between its quantiles."""
    bag = bags.draw_wide(3_000)
    X = views.scaled[bag.rows]
    knots = np.quantile(X[:, columns[:_N_BENT]], _BENDS, axis=0, method="lower")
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
    model = LogisticRegression(solver="newton-cholesky", tol=1e-4)
    model.fit(X, bag.target, C * bag.weights)
    return model.coef_[0], model.intercept_[0]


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


def fit_centroid(views: Views, bags: Bags) -> tuple[LinearModel, list[IndexArray]]:
    """The direction from U's mean to P's, over all columns: the best use of text."""
    bag = bags.draw(6_000, max_share=1)
    X = views.given[bag.rows]
    in_p, in_u = (bag.weights * (bag.target == side) for side in (1, 0))
    in_p, in_u = in_p / in_p.sum(), in_u / in_u.sum()
    mean = in_u @ X
    variances = in_u @ X**2 - mean**2
    # A few loud columns, such as numbers beside words, must not drown the others.
    loud = 20 * np.quantile(variances[variances > 1e-12].tolist() or [1.0], 0.9)
    direction = (in_p @ X - mean) * loud / variances.clip(min=loud)
    deviation = np.sqrt(in_u @ (X @ direction - mean @ direction) ** 2)
    direction /= max(deviation, 1e-6)
    columns = np.flatnonzero(direction)
    model = LinearModel(columns, direction[columns], -mean @ direction)
    return model, [bag.rows[bag.target == 1]]
