"""Histograms as vectors whose Euclidean distances approach the Wasserstein ones."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted

from skpuot._utils import (
    FloatArray,
    Matrix,
    Seed,
    Workers,
    check_integer,
    check_memory,
    check_weights,
)
from skpuot.features._base import BaseHistogramFeatures
from skpuot.solvers._barycenter import Cloud, displacement, draw_points, move_points
from skpuot.solvers._measures import (
    SupportLike,
    check_support,
    nonzero_bins,
    validate_histograms,
)

# Any central reference serves, so a rough barycenter of a sample is enough.
_REFERENCE_ROWS = 64
_REFERENCE_STEPS = 10
_ROWS_PER_TASK = 64


class LinearOTEmbedding(BaseHistogramFeatures):
    """Embed each histogram as the optimal map from one reference measure to it.

    Euclidean distances between the embedded rows approximate their 2-Wasserstein
    distances (Wang et al., 2013), at one transport problem a row instead of one a
    pair. Shifts and changes of scale become straight lines, which suits linear models.

    Parameters
    ----------
    support : tuple of int, or array-like of shape (n_bins, d), default=None
        The shape of a grid with unit spacing, or the bins' coordinates. `None` puts
        the bins on a line, one unit apart.
    n_points : int, default=64
        Size of the reference, which is a barycenter of training rows.
    reference : array-like of shape (n_bins,), default=None
        A histogram to use as the reference instead; its non-empty bins are the points.
    on_empty : {"raise", "uniform"}, default="raise"
        Refuse an all-zero row, or spread its mass evenly.
    n_jobs : int, default=None
        Number of joblib workers.
    random_state : int or RandomState, default=None
        Seeds the choice of the reference. With None, each fit draws anew.

    Attributes
    ----------
    reference_points_ : ndarray of shape (n_points, d)
        Locations of the reference.
    reference_masses_ : ndarray of shape (n_points,)
        Their weights.
    n_features_in_ : int
        Number of bins.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Column names, if `X` had them.

    Examples
    --------
    >>> import numpy as np
    >>> from skpuot.features import LinearOTEmbedding
    >>> X = [[1, 1, 0, 0, 0], [0, 0, 0, 1, 1]]
    >>> first, second = LinearOTEmbedding((5,), n_points=2).fit_transform(X)
    >>> print(np.linalg.norm(first - second).round(6))
    3.0
    """

    def __init__(
        self,
        support: SupportLike = None,
        *,
        n_points: int = 64,
        reference: ArrayLike | None = None,
        on_empty: str = "raise",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.support = support
        self.n_points = n_points
        self.reference = reference
        self.on_empty = on_empty
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Choose the reference.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_bins)
            Non-negative rows, which are normalised.
        y : ignored

        Returns
        -------
        self
        """
        rows = validate_histograms(self, X, reset=True)
        bins = check_support(self.support, rows.shape[1])
        bins.check_power(2)
        n_points = check_integer(self.n_points, "n_points")
        if self.reference is None:
            points, masses = fit_reference(
                rows, bins.points, n_points, self.random_state
            )
        else:
            given = check_weights(self.reference, "reference", size=bins.n_bins)
            points, masses = bins.points[given > 0], given[given > 0] / given.sum()
        self.reference_points_, self.reference_masses_ = points, masses
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        """Embed each row, whatever the other rows are.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_bins)
            Non-negative rows, which are normalised.

        Returns
        -------
        ndarray of shape (n_samples, n_points * d)
            The mean move of each reference point, times the root of its mass.
        """
        check_is_fitted(self)
        rows = validate_histograms(self, X, reset=False)
        points = check_support(self.support, rows.shape[1]).points
        reference = self.reference_points_, self.reference_masses_
        return embed(rows, points, reference, self.n_jobs)

    def inverse_transform(self, X: ArrayLike) -> FloatArray:
        """Move the reference as each row says, and collect its mass in the bins.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_points * d)
            Embedded rows, or averages of them.

        Returns
        -------
        ndarray of shape (n_samples, n_bins)
            Histograms, no finer than the reference's points allow.
        """
        check_is_fitted(self)
        codes = check_array(X, dtype=np.float64)
        if codes.shape[1] != self._n_features_out:
            raise ValueError(
                f"X has {codes.shape[1]} columns, but the embedding has "
                f"{self._n_features_out}."
            )
        bins = check_support(self.support, self.n_features_in_)
        points, masses = self.reference_points_, self.reference_masses_
        moves = codes.reshape(-1, *points.shape) / np.sqrt(masses)[:, None]
        return np.array([bins.deposit(points + move, masses) for move in moves])

    @property
    def _n_features_out(self) -> int:
        return self.reference_points_.size


def fit_reference(
    rows: Matrix, points: FloatArray, n_points: int, random_state: Seed
) -> Cloud:
    """Return a rough barycenter of checked histograms, as points of equal mass."""
    rng = check_random_state(random_state)
    sample = rng.permutation(rows.shape[0])[:_REFERENCE_ROWS]
    clouds = [_cloud(rows, row, points) for row in sample]
    shares = np.full(len(clouds), 1 / len(clouds))
    start = draw_points(clouds, shares, n_points, rng)
    result = move_points(clouds, shares, start, False, 1e-3, _REFERENCE_STEPS)
    return result.points, result.masses


def embed(
    rows: Matrix, points: FloatArray, reference: Cloud, n_jobs: int | None
) -> FloatArray:
    """Embed checked histograms, whose bins lie at `points`."""
    check_memory(
        16 * rows.shape[0] * reference[0].size,
        what=f"An embedding of {rows.shape[0]:,} x {reference[0].size:,} numbers",
        advice="Lower n_points, or pass X in parts.",
    )
    workers = Workers(_embed_block, n_jobs, points=points, reference=reference)
    blocks = gen_batches(rows.shape[0], _ROWS_PER_TASK)
    return np.vstack(list(workers.map((rows[block],) for block in blocks)))


def _embed_block(rows: Matrix, points: FloatArray, reference: Cloud) -> FloatArray:
    n_rows = rows.shape[0]
    moves = [displacement(reference, _cloud(rows, i, points))[0] for i in range(n_rows)]
    return (np.array(moves) * np.sqrt(reference[1])[:, None]).reshape(n_rows, -1)


def _cloud(rows: Matrix, row: int, points: FloatArray) -> Cloud:
    bins, masses = nonzero_bins(rows, row)
    return points[bins], masses
