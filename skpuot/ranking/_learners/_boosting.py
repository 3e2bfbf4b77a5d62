"""Gradient boosting, which finds small effects once positives are many."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import ThreadpoolController

from skpuot._utils import FloatArray, IndexArray
from skpuot.ranking._rows import Bags, Views, draw_by_weight


@dataclass(frozen=True)
class BoostedModel:
    """Boosted trees on a few columns."""

    columns: IndexArray
    trees: HistGradientBoostingClassifier

    def __call__(self, views: Views) -> FloatArray:
        with _one_thread():
            return self.trees.decision_function(views.scaled[:, self.columns])


def fit_boosting(
    views: Views, bags: Bags, columns: IndexArray
) -> tuple[BoostedModel, list[IndexArray]]:
    """Fit a short run of small trees."""
    bag = bags.draw_wide(4_000)
    trees = HistGradientBoostingClassifier(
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
        trees.fit(views.scaled[bag.rows[drawn]][:, columns], bag.target[drawn])
    return BoostedModel(columns, trees), [bag.rows]


def _one_thread() -> Any:
    # On trees this small, OpenMP's threads only wait for each other.
    return _thread_pools().limit(limits=1, user_api="openmp")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
