"""Pictures of principal geodesics, atoms and hidden units."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from skpuot._storage import Stored
from skpuot._utils import FloatArray, check_integer
from skpuot.plot._axes import Axes, pyplot
from skpuot.solvers._measures import Support, SupportLike, check_support

_PANEL_INCHES = 0.9


class ComponentsDisplay(Stored):
    """Rows of histograms: the steps along principal geodesics, or a model's atoms.

    On a line, each row is a panel of curves. In a plane, each histogram is a panel.

    Parameters
    ----------
    histograms : array-like of shape (n_rows, n_columns, n_bins) or (n_columns, n_bins)
        The values to draw. Signed ones get a diverging colour map.
    support : tuple of int, array-like of shape (n_bins, n_dims) or None, default=None
        A grid's shape, or the bins' coordinates, in one or two dimensions.
    labels : sequence of str, default=None
        A label for each row.

    Attributes
    ----------
    axes_ : ndarray of matplotlib Axes
        Of shape (n_rows, 1) on a line, and otherwise (n_rows, n_columns).
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> import numpy as np
    >>> from skpuot.decomposition import WassersteinPCA
    >>> from skpuot.plot import ComponentsDisplay
    >>> X = np.exp(-((np.arange(60) - np.array([[15], [25], [50]])) ** 2) / 4)
    >>> pca = WassersteinPCA((60,), n_components=1).fit(X)
    >>> ComponentsDisplay.from_estimator(pca, n_columns=5).histograms.shape
    (1, 5, 60)
    """

    def __init__(
        self,
        histograms: ArrayLike,
        *,
        support: SupportLike = None,
        labels: Sequence[str] | None = None,
    ) -> None:
        self.histograms = histograms
        self.support = support
        self.labels = labels

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        *,
        support: SupportLike = None,
        n_columns: int = 9,
        ax: Axes | ArrayLike | None = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the components of a fitted model.

        Parameters
        ----------
        estimator : fitted estimator, or a Pipeline that ends in one
            For `WassersteinPCA`, a row of steps along each geodesic. For any other
            with `components_`, such as a dictionary, an RBM or NMF, those rows.
        support : tuple of int or array-like, default=None
            Where the bins lie, for an estimator that has no `support` of its own.
        n_columns : int, default=9
            Steps along a geodesic, or most components in a row.
        ax, **kwargs
            As in `plot`.

        Returns
        -------
        ComponentsDisplay
        """
        model = estimator[-1] if isinstance(estimator, Pipeline) else estimator
        check_is_fitted(model)
        n_columns = check_integer(n_columns, "n_columns")
        support = getattr(model, "support", None) if support is None else support
        if not hasattr(model, "components_"):
            raise TypeError(f"{type(model).__name__} has no components_ to draw.")
        labels = None
        if hasattr(model, "sample_component"):
            shares = dict(enumerate(model.explained_variance_ratio_))
            labels = [f"PC {index + 1}\n{share:.0%}" for index, share in shares.items()]
            rows = np.array(
                [model.sample_component(i, n_steps=n_columns) for i in shares]
            )
        else:
            rows = _wrap(model.components_, n_columns)
        return cls(rows, support=support, labels=labels).plot(ax=ax, **kwargs)

    def plot(self, *, ax: Axes | ArrayLike | None = None, **kwargs: Any) -> Self:
        """Draw the histograms. One that is all NaN is left blank.

        Parameters
        ----------
        ax : Axes or array-like of Axes, default=None
            One for each panel. None makes a new figure.
        **kwargs
            Passed to matplotlib's `plot` on a line, `imshow` on an even grid, and
            `scatter` elsewhere.

        Returns
        -------
        self
        """
        rows = check_array(
            self.histograms,
            allow_nd=True,
            dtype=np.float64,
            ensure_all_finite="allow-nan",
            input_name="histograms",
        )
        rows = rows[None] if rows.ndim == 2 else rows
        support = check_support(self.support, rows.shape[-1])
        if rows.ndim != 3 or support.n_dims > 2:
            raise ValueError(
                "Only rows of flat histograms in one or two dimensions can be drawn; "
                f"got shape {rows.shape} in {support.n_dims} dimension(s)."
            )
        if self.labels is not None and len(self.labels) != len(rows):
            raise ValueError(f"labels must name {len(rows)} rows; got {self.labels!r}.")

        self.axes_ = _panels(ax, len(rows), rows.shape[1], support.n_dims == 1)
        self.figure_ = self.axes_[0, 0].figure
        for panels, row in zip(self.axes_, rows, strict=True):
            if support.n_dims == 1:
                _draw_curves(panels[0], row, support, kwargs)
            else:
                for panel, values in zip(panels, row, strict=True):
                    _draw_image(panel, values, support, kwargs)
        for panel, label in zip(self.axes_[:, 0], self.labels or (), strict=False):
            panel.set_ylabel(label, parse_math=False, fontsize="small")
        return self


def _wrap(components: FloatArray, n_columns: int) -> FloatArray:
    n_rows = math.ceil(len(components) / n_columns)
    n_columns = math.ceil(len(components) / n_rows)
    rows = np.full((n_rows * n_columns, components.shape[1]), np.nan)
    rows[: len(components)] = components
    return rows.reshape(n_rows, n_columns, -1)


def _panels(ax: Any, n_rows: int, n_columns: int, on_line: bool) -> Any:
    shape = n_rows, 1 if on_line else n_columns
    if ax is None:
        size = np.multiply(shape[::-1], (6, 2) if on_line else _PANEL_INCHES)
        figure = pyplot().figure(figsize=size, layout="constrained")
        return figure.subplots(*shape, squeeze=False)
    if np.size(ax) != math.prod(shape):
        raise ValueError(f"ax must hold {shape} axes; got {np.size(ax)}.")
    return np.reshape(ax, shape)


def _draw_curves(
    ax: Axes, row: FloatArray, support: Support, style: dict[str, Any]
) -> None:
    order = support.points[:, 0].argsort()
    colors = pyplot().get_cmap("viridis")(np.linspace(0, 0.9, len(row)))
    ax.set_prop_cycle(color=colors)
    ax.plot(support.points[order, 0], row[:, order].T, **style)


def _draw_image(
    ax: Axes, values: FloatArray, support: Support, style: dict[str, Any]
) -> None:
    ax.set(xticks=[], yticks=[], frame_on=False)
    if np.isnan(values).all():
        return
    peak = np.nanmax(np.abs(values)) or 1
    cmap, lowest = ("RdBu_r", -peak) if np.nanmin(values) < 0 else ("gray_r", 0)
    limits = {} if "norm" in style else {"vmin": lowest, "vmax": peak}
    style = {"cmap": cmap, **limits, **style}
    axes = support.axes
    if axes and all(np.allclose(np.diff(x), np.diff(x)[:1], atol=0) for x in axes):
        ax.imshow(values.reshape(len(axes[0]), len(axes[1])), **style)
    else:
        ax.scatter(support.points[:, 0], support.points[:, 1], c=values, **style)
        ax.set_aspect("equal")
