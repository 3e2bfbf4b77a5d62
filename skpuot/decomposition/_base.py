"""What the decompositions of histograms share."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import FloatArray, warn_unconverged
from skpuot.solvers._measures import HistogramEstimator


class HistogramDecomposition(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, HistogramEstimator
):
    """A transformer from histograms to one coordinate for each of `components_`."""

    components_: FloatArray
    max_iter: int

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _check_coordinates(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        coordinates = check_array(X, dtype=np.float64, input_name="X")
        if coordinates.shape[1] != len(self.components_):
            raise ValueError(
                f"X must have one column for each of the {len(self.components_)} "
                f"components; got {coordinates.shape[1]}."
            )
        return coordinates

    def _warn_unconverged(self, what: str, remedy: str = "max_iter or tol") -> None:
        warn_unconverged(
            f"{what} did not converge in max_iter={self.max_iter} iterations. "
            f"Raise {remedy}.",
            depth=1,
        )
