"""The one place that imports matplotlib, which is optional and slow to load."""

from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = Any


def pyplot() -> ModuleType:
    """Return `matplotlib.pyplot`, or say how to install it."""
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError(
            "Drawing needs matplotlib. Install it with `pip install matplotlib`."
        ) from error
    return plt


def axes_or_new(ax: Axes | None) -> Axes:
    """Return `ax`, or the axes of a new figure if it is None."""
    return pyplot().subplots(layout="constrained")[1] if ax is None else ax
