"""The loop of checking rows and learning from them. Import it from :mod:`skpuot`."""

from skpuot.review._report import ReviewReport
from skpuot.review._session import CountEstimate, Review

__all__ = ["CountEstimate", "Review", "ReviewReport"]
