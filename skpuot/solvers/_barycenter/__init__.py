"""Wasserstein barycenters, on fixed or moving points."""

from skpuot.solvers._barycenter._fixed_support import BarycenterResult, barycenter
from skpuot.solvers._barycenter._free_support import (
    Cloud,
    FreeSupportResult,
    displacement,
    draw_points,
    free_support_barycenter,
    mccann_interpolation,
    move_points,
)
