"""Probability models fitted by minimising a Wasserstein distance to the data."""

from skpuot.generative._minimum_kantorovich import MinimumKantorovich
from skpuot.generative._rbm import WassersteinRBM

__all__ = ["MinimumKantorovich", "WassersteinRBM"]
