"""Which labeled positive each found row was matched to."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from skpuot._storage import Stored
from skpuot._utils import (
    FloatArray,
    Matrix,
    check_integer,
    check_row_order,
    encode,
    last_step,
    parse_labels,
)
from skpuot.plot._axes import Axes, axes_or_new

_PROJECTION_SAMPLE = 5_000


class TransportPlanDisplay(Stored):
    """Draw P and U in the plane, with a line for each match of a transport plan.

    Create it with `from_estimator`.

    Parameters
    ----------
    plan : {array-like, sparse matrix} of shape (n_unlabeled, n_positive)
        Mass moved from each row of U to each row of P.
    unlabeled : array-like of shape (n_unlabeled, 2)
        Where to draw U.
    positives : array-like of shape (n_positive, 2)
        Where to draw P.
    is_found : array-like of shape (n_unlabeled,), default=None
        The rows of U that are called positive; by default, those that move.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure drawn on.
    ax_ : matplotlib Axes
        The axes drawn on.
    lines_ : matplotlib LineCollection
        The matches, thicker for more mass.
    scatters_ : list of three matplotlib PathCollections
        The other rows of U, the found rows, and P.

    Examples
    --------
    >>> from skpuot import PartialWPU
    >>> from skpuot.plot import TransportPlanDisplay
    >>> X, y = [[0, 0], [1, 0], [5, 5]], [1, 0, 0]
    >>> display = TransportPlanDisplay.from_estimator(PartialWPU(0.5).fit(X, y), X, y)
    >>> display.lines_.get_segments()[0].tolist()
    [[1.0, 0.0], [0.0, 0.0]]
    """

    def __init__(
        self,
        *,
        plan: Matrix,
        unlabeled: ArrayLike,
        positives: ArrayLike,
        is_found: ArrayLike | None = None,
    ) -> None:
        self.plan = plan
        self.unlabeled = unlabeled
        self.positives = positives
        self.is_found = is_found

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        ax: Axes | None = None,
        **settings: Any,
    ) -> Self:
        """Draw a fitted estimator's plan.

        Rows with more than two columns are drawn on their first two principal
        components. A P from another feature space is drawn to the left of U.

        Parameters
        ----------
        estimator : PartialWPU, PartialGWPU, or a Pipeline that ends in one
            Already fitted.
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows. Without a Pipeline, any embedding of them will do.
        y : array-like of shape (n_samples,), default=None
            The training labels; None if the estimator was given `positives`.
        ax : matplotlib Axes, default=None
            Where to draw; a new figure by default.
        **settings
            Other arguments of `plot`.

        Returns
        -------
        TransportPlanDisplay
        """
        estimator, X = last_step(estimator), encode(estimator, X)
        check_is_fitted(estimator, "plan_")
        points, labels = _to_plane(X), estimator.transduction_
        if len(points) != len(labels):
            raise ValueError(
                f"X must be the {len(labels)} training rows; got {len(points)} rows."
            )
        is_found = labels == estimator.pos_label_
        if getattr(estimator, "positives", None) is not None:
            U, P = points, _beside(_to_plane(estimator.positives), points)
        else:
            check_row_order(X, y=y)
            in_p = parse_labels(y, estimator.pos_label_, n_samples=len(points))[2]
            if in_p.sum() != estimator.plan_.shape[1] or not is_found[in_p].all():
                raise ValueError(
                    "y must be the labels that the estimator was fitted on."
                )
            U, P, is_found = points[~in_p], points[in_p], is_found[~in_p]
        display = cls(plan=estimator.plan_, unlabeled=U, positives=P, is_found=is_found)
        return display.plot(ax, **settings)

    def plot(
        self, ax: Axes | None = None, *, max_lines: int = 2000, **style: Any
    ) -> Self:
        """Draw the rows and their matches.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; a new figure by default.
        max_lines : int, default=2000
            Only this many of the heaviest matches are drawn.
        **style
            Passed to matplotlib's `LineCollection`.

        Returns
        -------
        self
        """
        max_lines = check_integer(max_lines, "max_lines", low=0)
        plan = sparse.coo_array(self.plan)
        U, P = check_array(self.unlabeled), check_array(self.positives)
        if (U.shape, P.shape) != ((plan.shape[0], 2), (plan.shape[1], 2)):
            raise ValueError(
                f"A plan of shape {plan.shape} needs two coordinates for each of its "
                f"rows and columns; got shapes {U.shape} and {P.shape}."
            )
        moves = plan.sum(axis=1) > 0 if self.is_found is None else self.is_found
        is_found = np.asarray(moves, dtype=bool)

        self.ax_ = axes_or_new(ax)
        self.figure_ = self.ax_.figure
        from matplotlib.collections import LineCollection

        n_lines = min(max_lines, plan.count_nonzero())
        shown = np.argsort(-plan.data, kind="stable")[:n_lines]
        self.lines_ = LineCollection(
            list(np.stack([U[plan.row[shown]], P[plan.col[shown]]], axis=1)),
            linewidths=0.2 + 0.8 * plan.data[shown] / plan.data.max(initial=1e-300),
            color="0.35",
            zorder=1,
        )
        self.lines_.set(**style)
        self.ax_.add_collection(self.lines_)
        groups = [
            (U[~is_found], "Unlabeled, not found", "0.75", "."),
            (U[is_found], "Unlabeled, found", "C1", "."),
            (P, "Labeled positive", "C0", "+"),
        ]
        self.scatters_ = [
            self.ax_.scatter(x[:, 0], x[:, 1], label=label, color=color, marker=marker)
            for x, label, color, marker in groups
        ]
        # Finding the "best" place takes seconds among many points.
        self.ax_.legend(loc="best" if len(U) < 5_000 else "upper right")
        return self


def _to_plane(X: ArrayLike) -> FloatArray:
    floats = [np.float64, np.float32]
    rows = check_array(X, "csr", dtype=floats, ensure_all_finite="allow-nan")
    if np.isnan(rows.sum()):
        rows = SimpleImputer(keep_empty_features=True).fit_transform(rows)
    sample = rows[:: 1 + rows.shape[0] // _PROJECTION_SAMPLE]
    if min(sample.shape) > 2:
        return PCA(2, random_state=0).fit(sample).transform(rows)
    points = rows[:, :2].toarray() if sparse.issparse(rows) else rows[:, :2]
    return np.pad(points, [(0, 0), (0, 2 - points.shape[1])])


def _beside(points: FloatArray, others: FloatArray) -> FloatArray:
    """Shrink the points to half the size of the others, and move them to their left."""
    size = np.ptp(others, axis=0).max() or 1.0
    points = (
        (points - points.mean(axis=0)) * size / (2 * np.ptp(points, axis=0).max() or 1)
    )
    left = others[:, 0].min() - points[:, 0].max() - size / 4
    return points + np.array([left, others[:, 1].mean()])
