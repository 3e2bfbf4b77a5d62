"""The checked input of one fit."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from skpuot._utils import (
    BoolArray,
    FloatArray,
    Matrix,
    check_rows,
    check_sample_weight,
    parse_labels,
)


@dataclass(frozen=True)
class PUData:
    """P and U in one matrix, with the user's two labels."""

    X: Matrix
    weights: FloatArray
    classes: NDArray[Any]
    pos_label: Any
    is_labeled: BoolArray

    def to_labels(self, is_positive: BoolArray) -> NDArray[Any]:
        """Spell a mask in the user's labels."""
        is_second = is_positive == (self.classes[1] == self.pos_label)
        return self.classes[is_second.astype(int)]


def read_data(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None,
    pos_label: object,
) -> PUData:
    """Check the input. As in scikit-learn, `estimator` is told of X's columns."""
    rows = check_rows(estimator, X, reset=True)
    weights = check_sample_weight(sample_weight, rows.shape[0])
    labels = parse_labels(y, pos_label, n_samples=len(weights), sample_weight=weights)
    return PUData(rows, weights, *labels)
