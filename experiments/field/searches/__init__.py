"""Simulated searches: `skpuot.Review` on the field suites, beside its peers."""

from experiments.field.searches.report import factor_off

__all__ = ["factor_off"]
