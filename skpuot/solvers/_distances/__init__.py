"""Wasserstein distances between many histograms."""

from skpuot.solvers._distances._pairwise import choose_solver, pairwise_wasserstein
