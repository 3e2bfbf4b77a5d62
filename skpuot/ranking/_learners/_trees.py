"""Three kinds of forest, and boosting."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from skpuot._utils import FloatArray, IndexArray
from skpuot.ranking._learners._ensemble import Ensemble, Space, Trees
from skpuot.ranking._learners._growth import grow_tree
from skpuot.ranking._rows import Bag, Bags, Views

_N_TREES, _N_CUTS = 10, 16
_FAINT, _NOISY = 3e-3, 30
_N_BOOSTED_TREES, _LEARNING_RATE, _LEAF_PENALTY = 45, 0.3, 5

Grown = tuple[Ensemble, list[IndexArray]]


def fit_forest(
    views: Views, bags: Bags, columns: IndexArray
) -> tuple[Grown, FloatArray]:
    """Trees with chosen cuts, for thresholds and interactions; and importances."""
    drawn = [bags.draw_deep() for _ in range(_N_TREES)]
    return _grow(views, Space(columns), drawn, _N_CUTS, 0.3, bags.rng)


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
    return _grow(views, Space(columns, rotated, axes), drawn, 1, 0.5, bags.rng)


def fit_coarse(views: Views, bags: Bags) -> Grown:
    """Trees on as few rows of U as of P, which order the unlikely rows too."""
    space = Space(np.arange(views.scaled.shape[1]))
    drawn = [bags.draw_even() for _ in range(2 * _N_TREES)]
    return _grow(views, space, drawn, 1, 0.0, bags.rng)[0]


def _grow(
    views: Views,
    space: Space,
    bags: list[Bag],
    n_cuts: int,
    column_share: float,
    rng: np.random.Generator,
) -> tuple[Grown, FloatArray]:
    n_features = len(space.features(views.scaled[:0].T))
    n_tried = int(max(n_features**0.5, np.ceil(column_share * min(n_features, 50))))
    trees, importances = [], np.full(n_features, 1e-9)
    for bag in bags:
        given = _features(views, space, bag), bag.target, bag.weights, rng
        tree = grow_tree(*given, n_tried=n_tried, n_cuts=n_cuts, min_leaf=bag.min_leaf)
        np.add.at(importances, tree.splits[:, 1], tree.gains / tree.gains.sum())
        trees.append(tree)
    forest = Ensemble(space, Trees.of(trees, [tree.means for tree in trees]))
    return (forest, [bag.rows for bag in bags]), importances[: len(space.columns)]


def _features(views: Views, space: Space, bag: Bag) -> NDArray[np.float32]:
    return np.ascontiguousarray(space.features(views.scaled[bag.rows].T))


def fit_boosting(views: Views, bags: Bags, columns: IndexArray) -> Grown:
    """Small trees that take Newton steps on the log loss, for many small effects."""
    bag, space = bags.draw_wide(4_000), Space(np.sort(columns))
    features = _features(views, space, bag)
    start = logit(np.average(bag.target, weights=bag.weights))
    log_odds, trees, steps = np.full(len(bag.rows), start), [], []
    for _ in range(_N_BOOSTED_TREES):
        chances = expit(log_odds).clip(1e-6, 1 - 1e-6)
        variances = chances * (1 - chances)
        tree = grow_tree(
            features,
            (bag.target - chances) / variances,
            bag.weights * variances,
            bags.rng,
            n_tried=15,
            n_cuts=1,
            min_leaf=20,
            max_leaves=8,
        )
        shrinkage = _LEARNING_RATE * tree.weights / (tree.weights + _LEAF_PENALTY)
        trees.append(tree)
        steps.append(shrinkage * tree.means)
        log_odds += steps[-1][tree.leaves]
    values = [start + len(steps) * step for step in steps]
    return Ensemble(space, Trees.of(trees, values)), [bag.rows]
