"""Three kinds of forest. scikit-learn grows the trees, and one kernel walks them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeRegressor

from skpuot._utils import FloatArray, IndexArray, compiled
from skpuot.ranking._rows import Bag, Bags, Views

_N_TREES = 10
_FAINT, _NOISY = 3e-3, 30
_BLOCK_ROWS = 256


@dataclass(frozen=True)
class Forest:
    """Trees laid end to end, on some `columns` and on `axes` through the `rotated`.

    A node sends a row to its second child if its feature is above its threshold. A leaf
    is its own child.
    """

    columns: IndexArray
    rotated: IndexArray
    axes: FloatArray
    roots: NDArray[np.uint32]
    children: NDArray[np.uint32]
    features: NDArray[np.uint32]
    thresholds: FloatArray
    values: FloatArray

    def __call__(self, views: Views) -> FloatArray:
        X = _features(views, self.columns, self.rotated, self.axes)
        nodes = self.children, self.features, self.thresholds, self.values
        return _leaf_values(X, self.roots, *nodes)


Grown = tuple[Forest, list[IndexArray]]
_UNROTATED = np.empty(0, np.intp), np.empty((0, 0))


def fit_forest(
    views: Views, bags: Bags, columns: IndexArray
) -> tuple[Grown, FloatArray]:
    """Trees with the best cuts, for thresholds and interactions; and importances."""
    drawn = [bags.draw_deep() for _ in range(_N_TREES)]
    return _grow(views, (columns, *_UNROTATED), drawn, "best", 0.3, bags.rng)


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
    return _grow(views, (columns, rotated, axes), drawn, "random", 0.5, bags.rng)


def fit_coarse(views: Views, bags: Bags) -> Grown:
    """Trees on as few rows of U as of P, which order the unlikely rows too."""
    columns = np.arange(views.scaled.shape[1])
    drawn = [bags.draw_even() for _ in range(2 * _N_TREES)]
    return _grow(views, (columns, *_UNROTATED), drawn, "random", 0.0, bags.rng)[0]


def _grow(
    views: Views,
    space: tuple[IndexArray, IndexArray, FloatArray],
    bags: list[Bag],
    splitter: str,
    column_share: float,
    rng: np.random.RandomState,
) -> tuple[Grown, FloatArray]:
    X = _features(views, *space)
    n_tried = max(X.shape[1] ** 0.5, np.ceil(column_share * min(X.shape[1], 50)))
    trees = [
        DecisionTreeRegressor(
            splitter=splitter,
            max_features=int(n_tried),
            min_samples_leaf=bag.min_leaf,
            random_state=rng.randint(2**31 - 1),
        ).fit(X[bag.rows], bag.target, bag.weights, check_input=False)
        for bag in bags
    ]
    forest = Forest(*space, *_end_to_end([tree.tree_ for tree in trees]))
    importances = np.sum([tree.feature_importances_ for tree in trees], axis=0)
    return (forest, [bag.rows for bag in bags]), importances[: len(space[0])] + 1e-9


def _features(
    views: Views, columns: IndexArray, rotated: IndexArray, axes: FloatArray
) -> NDArray[np.float32]:
    X = views.scaled
    if len(columns) < X.shape[1]:
        X = X.take(columns, axis=1)
    return np.hstack([X, X[:, rotated] @ axes], dtype=X.dtype) if len(rotated) else X


def _end_to_end(trees: list[Any]) -> tuple[NDArray[Any], ...]:
    """Return the roots, children, features, thresholds and values of all the nodes."""
    left, right, features, thresholds, values = (
        np.concatenate([getattr(tree, name).ravel() for tree in trees])
        for name in ("children_left", "children_right", "feature", "threshold", "value")
    )
    sizes = np.array([tree.node_count for tree in trees])
    roots = sizes.cumsum() - sizes
    children = np.column_stack([left, right]) + roots.repeat(sizes)[:, None]
    children[left < 0] = np.flatnonzero(left < 0)[:, None]
    # Unsigned, so that the kernel need not check for indices from the end.
    indices = (x.astype(np.uint32) for x in (roots, children, features.clip(min=0)))
    return *indices, thresholds, values


@compiled
def _leaf_values(
    X: NDArray[np.float32],
    roots: NDArray[np.uint32],
    children: NDArray[np.uint32],
    features: NDArray[np.uint32],
    thresholds: FloatArray,
    values: FloatArray,
) -> FloatArray:
    """Move a block of rows down one level at a time, which leaves nothing to branch."""
    scores = np.empty((len(roots), len(X)))
    rows, nodes = np.empty(_BLOCK_ROWS, np.uint32), np.empty(_BLOCK_ROWS, np.uint32)
    for start in range(0, len(X), _BLOCK_ROWS):
        for tree, root in enumerate(roots):
            n_open = min(_BLOCK_ROWS, len(X) - start)
            for slot in range(n_open):
                rows[slot], nodes[slot] = start + slot, root
            while n_open:
                n_kept = 0
                for slot in range(n_open):
                    row, node = rows[slot], nodes[slot]
                    is_above = X[row, features[node]] > thresholds[node]
                    node = children[node, np.uint32(is_above)]
                    scores[tree, row] = values[node]
                    kept = np.uint32(n_kept)
                    rows[kept], nodes[kept] = row, node
                    n_kept += children[node, 0] != node
                n_open = n_kept
    return scores
