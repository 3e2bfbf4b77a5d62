"""Positive-unlabeled estimators. Import them from :mod:`skpuot`."""
