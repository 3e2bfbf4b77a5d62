"""The learners that are fitted once a fold. Each does well where another fails.

A fitted member is a Bunch of its `learner`'s name, arrays and scikit-learn objects.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import Bunch
from threadpoolctl import ThreadpoolController

from skpuot._utils import FloatArray, IndexArray
from skpuot.pu._learning._bags import Bag, Bags
from skpuot.pu._learning._kernel import gaussian, kernel, nearness
from skpuot.pu._learning._rows import Views, draw_by_weight, typical_distance

_N_TREES, _N_DRAWN = 10, 150
# How many of the most telling columns a learner gets.
_N_ROTATED, _N_FOCUSED, _N_BENT, _N_ADDED, _N_BOOSTED = 10, 30, 15, 50, 30
_N_LANDMARKS, _GAMMA = 100, 0.7
_FAINT, _JITTERED = 3e-3, 30
_BENDS = 0, 0.03, 0.2, 0.5, 0.8, 0.97, 1

# A member and, for each of its models, the rows that it has learned by heart.
Fitted = tuple[Bunch, list[IndexArray]]


def fit_members(views: Views, bags: Bags, *, boost: bool) -> Iterator[Fitted]:
    """Fit all learners. The trees come first, and tell the others where to look."""
    drawn = _draw_columns(views, bags.rng)
    forest = _fit_forest(views, bags, drawn)
    importances = np.zeros(views.scaled.shape[1])
    importances[drawn] += _importances(forest[0])
    oblique = _fit_oblique(
        views, bags, drawn, _best_first(importances[drawn])[:_N_ROTATED]
    )
    importances[drawn] += _importances(oblique[0])
    columns = _best_first(importances)
    yield from (forest, oblique, _fit_coarse(views, bags))
    yield _fit_focused(views, bags, columns[:_N_FOCUSED], importances)
    yield _fit_additive(views, bags, columns[:_N_ADDED])
    yield _fit_centroid(views, bags)
    if boost:
        yield _fit_boosting(views, bags, columns[:_N_BOOSTED])


def member_scores(member: Bunch, views: Views) -> list[FloatArray]:
    """Return the rows' scores by each of a member's models."""
    return _SCORERS[member.learner](member, views)


def _draw_columns(views: Views, rng: np.random.RandomState) -> IndexArray:
    """Choose the deep trees' columns, so that rare words cannot crowd out numbers."""
    activity = (views.scaled[:1000] != 0).mean(axis=0) + 1e-3
    keys = rng.exponential(size=len(activity)) / activity
    return np.sort(np.argsort(keys)[:_N_DRAWN])


def _fit_forest(views: Views, bags: Bags, columns: IndexArray) -> Fitted:
    """Trees with the best cuts: thresholds and interactions of a few columns."""
    member = Bunch(learner="forest", columns=columns)
    return _grow(member, views, bags, "best", 0.3)


def _fit_oblique(
    views: Views, bags: Bags, columns: IndexArray, rotated: IndexArray
) -> Fitted:
    """Trees with random cuts, also along the whitened axes of the telling columns."""
    bag = bags.draw_deep()
    rows = views.scaled[bag.rows][:, columns[rotated]]
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(rows.T, bias=True)))
    axes /= np.sqrt(variances.clip(0) + 1e-3 * variances.mean() + 1e-12)
    # Where two columns agree in all of U, they agree in its positives. A faint
    # disagreement in P was added to it, as by jitter, and must not be magnified.
    of_u, of_p = ((rows[bag.target == side] @ axes).var(axis=0) for side in (0, 1))
    axes[:, (variances < _FAINT * variances.mean()) & (of_p > _JITTERED * of_u)] = 0
    member = Bunch(learner="oblique", columns=columns, rotated=rotated, axes=axes)
    return _grow(member, views, bags, "random", 0.5)


def _fit_coarse(views: Views, bags: Bags) -> Fitted:
    """Trees on as few rows of U as of P, which order the unlikely rows too."""
    member = Bunch(learner="coarse", columns=np.arange(views.scaled.shape[1]))
    return _grow(member, views, bags, "random", 0.0, is_deep=False)


def _grow(
    member: Bunch,
    views: Views,
    bags: Bags,
    splitter: str,
    column_share: float,
    *,
    is_deep: bool = True,
) -> Fitted:
    draw = bags.draw_deep if is_deep else bags.draw_even
    drawn = [draw() for _ in range(_N_TREES if is_deep else 2 * _N_TREES)]
    X = _tree_view(member, views)
    n_tried = max(X.shape[1] ** 0.5, np.ceil(column_share * min(X.shape[1], 50)))
    member.trees = [
        DecisionTreeRegressor(
            splitter=splitter,
            max_features=int(n_tried),
            min_samples_leaf=bag.min_leaf,
            random_state=bags.rng.randint(2**31 - 1),
        ).fit(X[bag.rows], bag.target, bag.weights, check_input=False)
        for bag in drawn
    ]
    return member, [bag.rows for bag in drawn]


def _importances(member: Bunch) -> FloatArray:
    total = np.sum([tree.feature_importances_ for tree in member.trees], axis=0)
    return total[: len(member.columns)] + 1e-9


def _best_first(importances: FloatArray) -> IndexArray:
    return np.argsort(-importances.round(9), kind="stable")


def _tree_view(member: Bunch, views: Views) -> FloatArray:
    X = views.scaled
    if len(member.columns) < X.shape[1]:
        X = X.take(member.columns, axis=1)
    if "axes" not in member:
        return X
    return np.hstack([X, X[:, member.rotated] @ member.axes], dtype=np.float32)


def _score_trees(member: Bunch, views: Views) -> list[FloatArray]:
    X = _tree_view(member, views)
    return [tree.predict(X, check_input=False) for tree in member.trees]


def _fit_focused(
    views: Views, bags: Bags, columns: IndexArray, importances: FloatArray
) -> Fitted:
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
    variances, axes = np.linalg.eigh(gaussian(landmarks, landmarks, _GAMMA))
    axes /= np.sqrt(variances.clip(0) + 1e-4)
    slopes, intercept = _logistic(gaussian(points, landmarks, _GAMMA) @ axes, bag, 10)
    member = Bunch(learner="focused", columns=columns, stretch=stretch)
    member.update(landmarks=landmarks, slopes=axes @ slopes, intercept=intercept)
    return member, [bag.rows]


def _score_focused(member: Bunch, views: Views) -> list[FloatArray]:
    points = views.scaled[:, member.columns] * member.stretch
    similarities = gaussian(points, member.landmarks, _GAMMA)
    return [similarities @ member.slopes + member.intercept]


def _fit_additive(views: Views, bags: Bags, columns: IndexArray) -> Fitted:
    """Logistic regression on each column, and on ramps between its quantiles."""
    bag = bags.draw_wide(3_000)
    X = views.scaled[bag.rows]
    knots = np.quantile(X[:, columns[:_N_BENT]], _BENDS, axis=0, method="lower")
    steps, bent = np.nonzero(np.diff(knots, axis=0) > 1e-6)
    unbounded = np.full(len(columns), np.inf, np.float32)
    member = Bunch(
        learner="additive",
        columns=np.append(columns, columns[bent]),
        lower=np.append(-unbounded, knots[steps, bent]),
        upper=np.append(unbounded, knots[steps + 1, bent]),
    )
    widths = 2 * (member.upper - member.lower).astype(np.float64)
    widths[: len(columns)] = 1
    ramps = _ramps(member, X) / widths
    means = ramps.mean(axis=0)
    slopes, intercept = _logistic(ramps - means, bag, 1)
    member.update(slopes=slopes / widths, intercept=intercept - means @ slopes)
    return member, [bag.rows]


def _ramps(member: Bunch, X: FloatArray) -> FloatArray:
    return X[:, member.columns].clip(member.lower, member.upper)


def _score_additive(member: Bunch, views: Views) -> list[FloatArray]:
    return [_ramps(member, views.scaled) @ member.slopes + member.intercept]


def _logistic(X: FloatArray, bag: Bag, C: float) -> tuple[FloatArray, float]:
    # The weights carry C, as scikit-learn 1.10 deprecates that parameter.
    model = LogisticRegression(solver="newton-cholesky", tol=1e-4)
    model.fit(X, bag.target, C * bag.weights)
    return model.coef_[0], model.intercept_[0]


def _fit_centroid(views: Views, bags: Bags) -> Fitted:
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
    member = Bunch(learner="centroid", columns=columns, slopes=direction[columns])
    member.intercept = -mean @ direction
    return member, [bag.rows[bag.target == 1]]


def _score_centroid(member: Bunch, views: Views) -> list[FloatArray]:
    direction = np.zeros(views.given.shape[1])
    direction[member.columns] = member.slopes
    return [views.given @ direction + member.intercept]


def _fit_boosting(views: Views, bags: Bags, columns: IndexArray) -> Fitted:
    """Gradient boosting, which finds small effects once positives are many."""
    bag = bags.draw_wide(4_000)
    model = HistGradientBoostingClassifier(
        learning_rate=0.17,
        max_iter=45,
        max_leaf_nodes=8,
        l2_regularization=5,
        max_features=0.5,
        max_bins=127,
        early_stopping=False,
        random_state=bags.rng.randint(2**31 - 1),
    )
    # Rows are drawn by weight, since binning with weights takes ten times as long.
    drawn = draw_by_weight(bag.target == 1, bag.weights)
    with _one_thread():
        model.fit(views.scaled[bag.rows[drawn]][:, columns], bag.target[drawn])
    return Bunch(learner="boosting", columns=columns, model=model), [bag.rows]


def _score_boosting(member: Bunch, views: Views) -> list[FloatArray]:
    with _one_thread():
        return [member.model.decision_function(views.scaled[:, member.columns])]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _one_thread() -> Any:
    # On trees this small, OpenMP's threads only wait for each other.
    return _thread_pools().limit(limits=1, user_api="openmp")


def _score_kernel(member: Bunch, views: Views) -> list[FloatArray]:
    return [kernel((views.given, views.ranked), member.landmarks) @ member.slopes]


def _score_nearness(member: Bunch, views: Views) -> list[FloatArray]:
    return [nearness(views.scaled, member.positives)]


_SCORERS: dict[str, Callable[[Bunch, Views], list[FloatArray]]] = {
    "forest": _score_trees,
    "oblique": _score_trees,
    "coarse": _score_trees,
    "focused": _score_focused,
    "additive": _score_additive,
    "centroid": _score_centroid,
    "boosting": _score_boosting,
    "kernel": _score_kernel,
    "nearness": _score_nearness,
}
