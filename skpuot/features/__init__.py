"""Transformers that describe histograms, documents and rows by optimal transport."""

from skpuot.features._linear_ot import LinearOTEmbedding
from skpuot.features._partial_transport import PartialTransportFeatures
from skpuot.features._wasserstein import WassersteinFeatures
from skpuot.features._word_movers import WordMoversFeatures
from skpuot.features._word_neighbors import WordMoversNeighbors

__all__ = [
    "LinearOTEmbedding",
    "PartialTransportFeatures",
    "WassersteinFeatures",
    "WordMoversFeatures",
    "WordMoversNeighbors",
]
