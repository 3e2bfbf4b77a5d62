"""Decompositions of histograms in the Wasserstein geometry."""

from skpuot.decomposition._pca import WassersteinPCA

__all__ = ["WassersteinPCA"]
