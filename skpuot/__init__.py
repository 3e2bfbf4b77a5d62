"""Positive-unlabeled learning by partial optimal transport."""

__version__ = "0.1.0"
