"""Documents as clouds of word vectors, and the search among such clouds."""

from skpuot.features._text._documents import BagReader, Documents, warn_of_empty
from skpuot.features._text._lexicon import Vectors
from skpuot.features._text._nearest_clouds import Clouds, nearest_clouds
