"""Turn a fully labeled data set into a PU problem whose answer is known."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state, column_or_1d, indexable

from skpuot._utils import Seed, check_integer, check_real, check_row_order, take_rows


def make_pu(
    X: Any,
    y: ArrayLike,
    *,
    positive: Any = 1,
    n_positive: int | None = None,
    n_unlabeled: int | None = None,
    prior: float | None = None,
    random_state: Seed = None,
) -> tuple[Any, NDArray[np.int64], NDArray[np.int64]]:
    """Draw labeled positives P and an unlabeled set U from labeled data.

    No row is drawn twice, so P and U are disjoint. The rows come back shuffled:
    their order says nothing about their class.

    Parameters
    ----------
    X : array-like, sparse matrix, data frame or list of length n_samples
        The samples. They are not checked or converted, so documents work too.
    y : array-like of shape (n_samples,)
        The true classes.
    positive : label or list of labels, default=1
        The class, or the classes, that count as positive.
    n_positive : int, default=None
        The size of P. By default, half of the positives.
    n_unlabeled : int, default=None
        The size of U. By default, as large as the remaining rows allow.
    prior : float in [0, 1], default=None
        The share of positives in U, which holds ``round(prior * n_unlabeled)`` of
        them. By default, their share among the rows that are not in P.
    random_state : int, RandomState instance or None, default=None
        Seeds the draw. With None, each call draws anew.

    Returns
    -------
    X : same kind as the input, of length n_positive + n_unlabeled
        The rows of P and U.
    y_pu : ndarray of shape (n_positive + n_unlabeled,)
        1 for P and 0 for U: what an estimator may see.
    y_true : ndarray of shape (n_positive + n_unlabeled,)
        1 for every positive, hidden or not, and 0 for the negatives.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skpuot.datasets import make_pu
    >>> X, y_pu, y_true = make_pu(
    ...     *load_digits(return_X_y=True),
    ...     positive=3, n_positive=50, n_unlabeled=400, prior=0.25, random_state=0,
    ... )
    >>> X.shape, int(y_pu.sum()), float(y_true[y_pu == 0].mean())
    ((450, 64), 50, 0.25)
    """
    check_row_order(X, y=y)
    X, y = indexable(X, y)
    is_positive = _positive_mask(y, positive)
    rng = check_random_state(random_state)
    positives = rng.permutation(np.flatnonzero(is_positive))
    negatives = rng.permutation(np.flatnonzero(~is_positive))

    if n_positive is None:
        n_positive = max(len(positives) // 2, 1)
    n_positive = check_integer(n_positive, "n_positive")
    if n_positive > len(positives):
        raise ValueError(
            f"n_positive={n_positive}, but y holds only {len(positives)} positives."
        )
    n_hidden, n_negative = _split_unlabeled(
        n_unlabeled, prior, len(positives) - n_positive, len(negatives)
    )

    rows = np.concatenate([positives[: n_positive + n_hidden], negatives[:n_negative]])
    order = rng.permutation(len(rows))
    y_pu = (order < n_positive).astype(np.int64)
    y_true = (order < n_positive + n_hidden).astype(np.int64)
    return take_rows(X, rows[order]), y_pu, y_true


def _positive_mask(y: ArrayLike, positive: Any) -> NDArray[np.bool_]:
    labels = np.asarray(y, dtype=object)
    missing = np.flatnonzero(pd.isna(labels))
    if len(missing):
        raise ValueError(
            f"y has a missing value in row {missing[0]}. make_pu needs the true "
            "class of every row."
        )
    labels = column_or_1d(labels)
    wanted = list(positive) if pd.api.types.is_list_like(positive) else [positive]
    classes = pd.unique(labels).tolist()
    if not wanted or any(label not in classes for label in wanted):
        shown = ", ".join(map(repr, classes[:20])) + (", ..." if classes[20:] else "")
        raise ValueError(
            f"positive={positive!r} must name classes of y, which holds {shown}."
        )
    return np.any([labels == label for label in wanted], axis=0)


def _split_unlabeled(
    n_unlabeled: int | None, prior: float | None, spare: int, negatives: int
) -> tuple[int, int]:
    """The numbers of positives and negatives in U, given how many are left."""
    if spare + negatives == 0:
        raise ValueError("P takes every row, leaving none for U. Lower n_positive.")
    if prior is None:
        prior = spare / (spare + negatives)
    prior = check_real(prior, "prior", low=0, high=1)
    sizes = np.arange(1, spare + negatives + 1)
    hidden = np.round(prior * sizes)
    largest = int(
        sizes[(hidden <= spare) & (sizes - hidden <= negatives)].max(initial=0)
    )
    if n_unlabeled is None:
        n_unlabeled = max(largest, 1)
    n_unlabeled = check_integer(n_unlabeled, "n_unlabeled")
    n_hidden = round(prior * n_unlabeled)
    if n_unlabeled > largest:
        raise ValueError(
            f"U with n_unlabeled={n_unlabeled} and prior={prior:.4g} needs {n_hidden} "
            f"positives and {n_unlabeled - n_hidden} negatives, but {spare} and "
            f"{negatives} are left after drawing P. At this prior, U can have at "
            f"most {largest} rows."
        )
    return n_hidden, n_unlabeled - n_hidden
