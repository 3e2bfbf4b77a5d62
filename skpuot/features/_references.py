"""Reference histograms that stand for groups of rows."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d

from skpuot._utils import FloatArray, IndexArray, Matrix, Workers
from skpuot.features._linear_ot import embed, fit_reference
from skpuot.solvers._barycenter import barycenter
from skpuot.solvers._measures import Support, occupied_bins

# A barycenter hardly changes past this many rows, so larger groups are sampled.
_ROWS_PER_GROUP = 100
_EMBEDDING_POINTS = 32
# A smoothed barycenter has some mass in every bin, which would slow exact distances.
_TRIMMED_MASS = 1e-3


def class_groups(
    y: ArrayLike | None, rows: Matrix, rng: np.random.RandomState
) -> tuple[NDArray, list[IndexArray]]:
    """Return the sorted classes, and a sample of the rows of each."""
    if y is None:
        raise ValueError(
            'references="classes" requires y to be passed, but the target y is None.'
        )
    # As objects, since NumPy would turn a NaN among strings into the label "nan".
    is_missing = pd.isna(np.asarray(y, dtype=object)).ravel()
    if is_missing.any():
        raise ValueError(f"y has a missing value (NaN) in row {is_missing.argmax()}.")
    labels = column_or_1d(y, warn=True)
    check_consistent_length(rows, labels)
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    return classes, [
        rng.permutation(np.flatnonzero(codes == code))[:_ROWS_PER_GROUP]
        for code in range(len(classes))
    ]


def cluster_groups(
    rows: Matrix,
    bins: Support,
    n_clusters: int,
    rng: np.random.RandomState,
    n_jobs: int | None,
) -> list[IndexArray]:
    """Cluster a sample by k-means in the linear embedding; none is left empty."""
    sample = rng.permutation(rows.shape[0])[: _ROWS_PER_GROUP * n_clusters]
    rows = rows[sample]
    reference = fit_reference(rows, bins.points, _EMBEDDING_POINTS, rng)
    codes = embed(rows, bins.points, reference, n_jobs)
    with warnings.catch_warnings():
        # Too few distinct rows simply give fewer references.
        warnings.simplefilter("ignore", ConvergenceWarning)
        labels = KMeans(n_clusters, n_init=3, random_state=rng).fit_predict(codes)
    return [sample[labels == label][:_ROWS_PER_GROUP] for label in np.unique(labels)]


def group_barycenters(
    rows: Matrix, groups: list[IndexArray], bins: Support, n_jobs: int | None
) -> FloatArray:
    """Return a sharp 2-Wasserstein barycenter of each group of checked rows."""
    workers = Workers(_sharp_barycenter, n_jobs, bins=bins)
    return np.array(list(workers.map((rows[group],) for group in groups)))


def _sharp_barycenter(rows: Matrix, bins: Support) -> FloatArray:
    if bins.n_dims == 1 or rows.shape[0] == 1:
        return barycenter(rows, support=bins.points).histogram
    mean = np.ravel(rows.mean(axis=0))
    variance = mean @ np.square(bins.points - mean @ bins.points).sum(axis=1)
    # Off a grid the kernel is dense, so a large vocabulary is cut to the bins in use.
    used = np.arange(bins.n_bins) if bins.axes else occupied_bins(rows)
    histogram = np.zeros(bins.n_bins)
    histogram[used] = barycenter(
        rows[:, used],
        support=bins.points[used],
        reg=variance / 50 or 1e-3 * bins.spacing() ** 2,
        debias=True,
        tol=3e-3,
    ).histogram
    order = histogram.argsort()
    histogram[order[histogram[order].cumsum() < _TRIMMED_MASS]] = 0
    return histogram / histogram.sum()
