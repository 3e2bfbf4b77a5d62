"""Three kinds of forest, and boosting. scikit-learn grows the trees."""

import numpy as np
from scipy.special import expit, logit
from sklearn.tree import DecisionTreeRegressor

from skpuot._utils import FloatArray, IndexArray
from skpuot.ranking._learners._ensemble import Ensemble, Space, Trees
from skpuot.ranking._rows import Bag, Bags, Views

_N_TREES = 10
_FAINT, _NOISY = 3e-3, 30
_N_BOOSTED_TREES, _LEARNING_RATE, _LEAF_PENALTY = 45, 0.3, 5

Grown = tuple[Ensemble, list[IndexArray]]


def fit_forest(
    views: Views, bags: Bags, columns: IndexArray
) -> tuple[Grown, FloatArray]:
    """Trees with the best cuts, for thresholds and interactions; and importances."""
    drawn = [bags.draw_deep() for _ in range(_N_TREES)]
    return _grow(views, Space(columns), drawn, "best", 0.3, bags.rng)


def fit_oblique(
    views: Views, bags: Bags, columns: IndexArray, rotated: IndexArray
) -> tuple[Grown, FloatArray]:
    """Trees with random cuts, also along the whitened axes of the telling columns."""
    bag = bags.draw_deep()
    rows = views.scaled[bag.rows][:, columns[rotated]]
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(rows.T, bias=True)))
    axes /= np.sqrt(variances.clip(0) + 1e-3 * variances.mean() + 1e-12)
    # Where two columns agree in all of U, they agree in its positives. A faint
    # disagreement in P is noise that was added to it, and must not be magnified.
    of_u, of_p = ((rows[bag.target == side] @ axes).var(axis=0) for side in (0, 1))
    axes[:, (variances < _FAINT * variances.mean()) & (of_p > _NOISY * of_u)] = 0
    drawn = [bags.draw_deep() for _ in range(_N_TREES)]
    return _grow(views, Space(columns, rotated, axes), drawn, "random", 0.5, bags.rng)


def fit_coarse(views: Views, bags: Bags) -> Grown:
    """Trees on as few rows of U as of P, which order the unlikely rows too."""
    space = Space(np.arange(views.scaled.shape[1]))
    drawn = [bags.draw_even() for _ in range(2 * _N_TREES)]
    return _grow(views, space, drawn, "random", 0.0, bags.rng)[0]


def _grow(
    views: Views,
    space: Space,
    bags: list[Bag],
    splitter: str,
    column_share: float,
    rng: np.random.RandomState,
) -> tuple[Grown, FloatArray]:
    X = space.features(views).T.copy()
    n_tried = max(X.shape[1] ** 0.5, np.ceil(column_share * min(X.shape[1], 50)))
    fitted = [
        DecisionTreeRegressor(
            splitter=splitter,
            max_features=int(n_tried),
            min_samples_leaf=bag.min_leaf,
            random_state=rng.randint(2**31 - 1),
        ).fit(X[bag.rows], bag.target, bag.weights, check_input=False)
        for bag in bags
    ]
    trees = [tree.tree_ for tree in fitted]
    forest = Ensemble(space, Trees.of(trees, [tree.value.ravel() for tree in trees]))
    importances = np.sum([tree.feature_importances_ for tree in fitted], axis=0)
    importances = importances[: len(space.columns)] + 1e-9
    return (forest, [bag.rows for bag in bags]), importances


def fit_boosting(views: Views, bags: Bags, columns: IndexArray) -> Grown:
    """Small trees that take Newton steps on the log loss, for many small effects.

    The trees of scikit-learn's own fast booster are private, and slow to score.
    """
    bag, space = bags.draw_wide(4_000), Space(np.sort(columns))
    X = views.scaled[bag.rows][:, space.columns]
    start = logit(np.average(bag.target, weights=bag.weights))
    log_odds, trees, steps = np.full(len(X), start), [], []
    for _ in range(_N_BOOSTED_TREES):
        chances = expit(log_odds).clip(1e-6, 1 - 1e-6)
        variances = chances * (1 - chances)
        tree = DecisionTreeRegressor(
            splitter="random",
            max_leaf_nodes=8,
            min_samples_leaf=20,
            random_state=bags.rng,
        )
        newton = (bag.target - chances) / variances
        tree.fit(X, newton, bag.weights * variances, check_input=False)
        curvatures = tree.tree_.weighted_n_node_samples
        shrinkage = _LEARNING_RATE * curvatures / (curvatures + _LEAF_PENALTY)
        trees.append(tree.tree_)
        steps.append(shrinkage * tree.tree_.value.ravel())
        log_odds += steps[-1][tree.apply(X, check_input=False)]
    values = [start + len(steps) * step for step in steps]
    return Ensemble(space, Trees.of(trees, values)), [bag.rows]
