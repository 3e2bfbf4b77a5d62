"""Judging, tuning and explaining a model with scikit-learn's tools."""
