"""Exact partial transport for users, given a cost matrix or two clouds of points."""

from skpuot.solvers._partial._matrix import partial_wasserstein
from skpuot.solvers._partial._points import partial_wasserstein_points
