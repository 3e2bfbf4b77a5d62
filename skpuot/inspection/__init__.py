"""Why a model scores a row high, in the user's own columns and words."""

from skpuot.inspection._reasons import explain, find_reasons

__all__ = ["explain", "find_reasons"]
