"""What the decompositions of histograms share."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import FloatArray


class HistogramDecomposition(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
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
        warnings.warn(
            f"{what} did not converge in max_iter={self.max_iter} iterations. "
            f"Raise {remedy}.",
            ConvergenceWarning,
            stacklevel=3,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.sparse = True
        return tags
