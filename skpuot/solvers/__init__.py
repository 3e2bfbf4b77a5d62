"""Optimal transport solvers: arrays in, frozen results out."""
