"""The loop of checking rows and learning from them. Import it from :mod:`skpuot`."""

from skpuot.review._session import Review

__all__ = ["Review"]
