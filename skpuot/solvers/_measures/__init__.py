"""Histograms, where their bins lie, and the one Euclidean cost between points."""

from skpuot.solvers._measures._euclidean import ground_cost, shrink_factor
from skpuot.solvers._measures._histograms import (
    HistogramEstimator,
    bin_counts,
    check_histograms,
    dense_rows,
    nonzero_bins,
    occupied_bins,
    sort_bins,
    validate_histograms,
)
from skpuot.solvers._measures._support import Support, SupportLike, check_support
