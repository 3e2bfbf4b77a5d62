"""What the transformers share."""

from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)

from skpuot._storage import Stored
from skpuot.solvers._measures import HistogramEstimator


class BaseFeatures(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, Stored, BaseEstimator
):
    """A transformer whose columns are named after its class."""


class BaseHistogramFeatures(BaseFeatures, HistogramEstimator):
    """A transformer of non-negative rows, dense or sparse."""
