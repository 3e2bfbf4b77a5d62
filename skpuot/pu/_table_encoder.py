"""The module that the pickles of release 0.2 name for `TableEncoder`."""

from skpuot.preprocessing import TableEncoder

__all__ = ["TableEncoder"]
