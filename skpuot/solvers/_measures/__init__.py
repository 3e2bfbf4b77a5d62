"""Histograms, where their bins lie, and the ground cost between them."""

from skpuot.solvers._measures._histograms import (
    bin_counts,
    check_histograms,
    dense_rows,
    nonzero_bins,
    occupied_bins,
    validate_histograms,
)
from skpuot.solvers._measures._support import (
    Support,
    SupportLike,
    check_cost_size,
    check_support,
    ground_cost,
)
