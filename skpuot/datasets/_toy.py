"""Small synthetic PU problems."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import ortho_group
from sklearn.utils import check_random_state

from skpuot._utils import FloatArray, Seed, check_integer, check_real

Labels = NDArray[np.int64]


def make_pu_blobs(
    n_positive: int = 100,
    n_unlabeled: int = 400,
    *,
    prior: float = 0.3,
    n_features: int = 2,
    separation: float = 6.0,
    random_state: Seed = None,
) -> tuple[FloatArray, Labels, Labels]:
    """Make a PU problem from two unit Gaussians that overlap as much as you ask.

    Parameters
    ----------
    n_positive, n_unlabeled : int, default=100 and 400
        The sizes of P and U.
    prior : float in [0, 1], default=0.3
        The share of positives in U.
    n_features : int, default=2
        The number of columns. Only the first one tells the classes apart.
    separation : float, default=6.0
        The distance between the two means, in standard deviations.
    random_state : int, RandomState instance or None, default=None
        Seeds the draw. With None, each call draws anew.

    Returns
    -------
    X, y_pu, y_true : ndarray
        As for :func:`make_pu`.

    Examples
    --------
    >>> from skpuot.datasets import make_pu_blobs
    >>> X, y_pu, y_true = make_pu_blobs(20, 100, prior=0.4, random_state=0)
    >>> X.shape, int(y_true[y_pu == 0].sum())
    ((120, 2), 40)
    """
    n_features = check_integer(n_features, "n_features")
    separation = check_real(separation, "separation", low=0)
    rng = check_random_state(random_state)
    y_pu, y_true = _shuffled_labels(n_positive, n_unlabeled, prior, rng)
    X = rng.standard_normal((len(y_true), n_features))
    X[:, 0] += separation * (y_true - 0.5)
    return X, y_pu, y_true


def make_pu_moons(
    n_positive: int = 100,
    n_unlabeled: int = 400,
    *,
    prior: float = 0.3,
    noise: float = 0.1,
    random_state: Seed = None,
) -> tuple[FloatArray, Labels, Labels]:
    """Make a PU problem from two interleaved half circles, the upper one positive.

    Parameters
    ----------
    n_positive, n_unlabeled, prior, random_state
        As for :func:`make_pu_blobs`.
    noise : float, default=0.1
        The standard deviation of the Gaussian noise. The circles have radius 1.

    Returns
    -------
    X, y_pu, y_true : ndarray
        As for :func:`make_pu`.

    Examples
    --------
    >>> from skpuot.datasets import make_pu_moons
    >>> X, y_pu, y_true = make_pu_moons(random_state=0)
    >>> X.shape, int(y_pu.sum()), int(y_true.sum())
    ((500, 2), 100, 220)
    """
    noise = check_real(noise, "noise", low=0)
    rng = check_random_state(random_state)
    y_pu, y_true = _shuffled_labels(n_positive, n_unlabeled, prior, rng)
    X = _half_circle(len(y_true), noise, rng)
    X[y_true == 0] = [1.0, 0.5] - X[y_true == 0]
    return X, y_pu, y_true


def make_pu_two_spaces(
    n_positive: int = 100,
    n_unlabeled: int = 400,
    *,
    prior: float = 0.3,
    n_features: int = 3,
    scale: float = 1.0,
    noise: float = 0.05,
    random_state: Seed = None,
) -> tuple[FloatArray, FloatArray, Labels]:
    """Make a PU problem in which P and U have no feature in common.

    U lies in the plane: its positives form a half circle and its negatives a round
    blob. P is another sample of the half circle, turned at random into a space of
    ``n_features`` dimensions. Only its shape says which rows of U are positive.

    Parameters
    ----------
    n_positive, n_unlabeled, prior, random_state
        As for :func:`make_pu_blobs`.
    n_features : int, default=3
        The number of columns of P, at least 2.
    scale : float, default=1.0
        Multiplies P, as a change of its unit of length would.
    noise : float, default=0.05
        The standard deviation of the noise on the half circle, of radius 1.

    Returns
    -------
    positives : ndarray of shape (n_positive, n_features)
        P, to pass as ``PartialGWPU(positives=...)``.
    unlabeled : ndarray of shape (n_unlabeled, 2)
        U, shuffled.
    y_true : ndarray of shape (n_unlabeled,)
        1 for the positives of U and 0 for its negatives.

    Examples
    --------
    >>> from skpuot.datasets import make_pu_two_spaces
    >>> P, U, y_true = make_pu_two_spaces(n_features=5, random_state=0)
    >>> P.shape, U.shape, int(y_true.sum())
    ((100, 5), (400, 2), 120)
    """
    n_features = check_integer(n_features, "n_features", low=2)
    scale = check_real(scale, "scale", low=0)
    noise = check_real(noise, "noise", low=0)
    rng = check_random_state(random_state)
    y_pu, y_true = _shuffled_labels(n_positive, n_unlabeled, prior, rng)
    X = _half_circle(len(y_true), noise, rng)
    X[y_true == 0] = rng.normal([3.0, 0.5], 0.25, size=((y_true == 0).sum(), 2))
    embedding = ortho_group.rvs(n_features, random_state=rng)[:2]
    return scale * X[y_pu == 1] @ embedding, X[y_pu == 0], y_true[y_pu == 0]


def _shuffled_labels(
    n_positive: int, n_unlabeled: int, prior: float, rng: np.random.RandomState
) -> tuple[Labels, Labels]:
    n_positive = check_integer(n_positive, "n_positive")
    n_unlabeled = check_integer(n_unlabeled, "n_unlabeled")
    n_hidden = round(check_real(prior, "prior", low=0, high=1) * n_unlabeled)
    order = rng.permutation(n_positive + n_unlabeled)
    y_pu, y_true = order < n_positive, order < n_positive + n_hidden
    return y_pu.astype(np.int64), y_true.astype(np.int64)


def _half_circle(n: int, noise: float, rng: np.random.RandomState) -> FloatArray:
    angle = rng.uniform(0, np.pi, n)
    return rng.normal(np.column_stack([np.cos(angle), np.sin(angle)]), noise)
