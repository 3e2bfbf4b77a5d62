"""Decompositions of histograms in the Wasserstein geometry."""

from skpuot.decomposition._dictionary import WassersteinDictionaryLearning
from skpuot.decomposition._pca import WassersteinPCA

__all__ = ["WassersteinDictionaryLearning", "WassersteinPCA"]
