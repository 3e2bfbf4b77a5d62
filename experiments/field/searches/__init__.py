"""Simulated searches: `skpuot.Review` on the field suites, beside its peers."""
