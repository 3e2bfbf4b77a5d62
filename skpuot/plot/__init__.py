"""Displays that hold a result's numbers and draw them with matplotlib."""

__all__: list[str] = []

from skpuot.plot._barycenter import BarycenterDisplay
from skpuot.plot._components import ComponentsDisplay

__all__ = [
    "BarycenterDisplay",
    "ComponentsDisplay",
]
