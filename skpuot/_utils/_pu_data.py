"""The checked input of one fit."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from skpuot._utils._containers import column_names
from skpuot._utils._labels import (
    check_reviewed,
    check_row_order,
    parse_labels,
    read_reviewed_labels,
)
from skpuot._utils._partitions import Partitions
from skpuot._utils._row_notes import blank_rows, noted_groups, noted_sources
from skpuot._utils._validation import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    check_rows,
    check_sample_weight,
    read_rows,
)


@dataclass(frozen=True, repr=False)  # A cache would take long to print it.
class PUData:
    """P and U in one matrix, with the user's two labels.

    A reviewed row belongs to U, and is either confirmed or refuted as a positive. A
    blank row has no value at all, and no weight.
    """

    X: Matrix
    weights: FloatArray
    classes: NDArray[Any]
    pos_label: Any
    is_labeled: BoolArray
    is_confirmed: BoolArray
    is_refuted: BoolArray
    is_blank: BoolArray
    groups: IndexArray | None
    column_names: list[Any]
    source_names: list[Any] | None

    def to_labels(self, is_positive: BoolArray) -> NDArray[Any]:
        """Spell a mask in the user's labels."""
        is_second = is_positive == (self.classes[1] == self.pos_label)
        return self.classes[is_second.astype(np.int8)]

    def held_part(self) -> Self:
        """Return P, the reviews and the sample of U that `Partitions` keep at hand."""
        rows = self.X.held_rows
        names = "weights", "is_labeled", "is_confirmed", "is_refuted", "is_blank"
        of_rows = {name: getattr(self, name)[rows] for name in names}
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, X=self.X.held, groups=groups, **of_rows)


def read_data(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None,
    pos_label: object,
    groups: ArrayLike | None = None,
    reviewed: ArrayLike | None = None,
    *,
    holds_p: bool = True,
    in_partitions: bool = False,
) -> PUData:
    """Check the input. As in scikit-learn, `estimator` is told of X's columns.

    Unless X `holds_p`, it is U alone, and `y` is read only in the reviewed rows.
    With `in_partitions`, a Dask collection is not gathered.
    """
    check_row_order(
        X, y=y, sample_weight=sample_weight, groups=groups, reviewed=reviewed
    )
    rows = (read_rows if in_partitions else check_rows)(estimator, X, reset=True)
    n_rows = rows.shape[0]
    is_blank = blank_rows(X, rows)
    weights = check_sample_weight(sample_weight, n_rows) * ~is_blank
    groups = noted_groups(X, y) if groups is None else groups
    is_reviewed = check_reviewed(reviewed, n_rows)
    estimator._has_reviews = bool(is_reviewed.any())  # A scorer then needs their mask.
    classes, positive, is_positive = (
        parse_labels(y, pos_label, n_samples=n_rows, sample_weight=weights)
        if holds_p
        else read_reviewed_labels(y, is_reviewed)
    )
    is_labeled = is_positive & ~is_reviewed
    if holds_p and not weights[is_labeled].any():
        raise ValueError(
            "Every positive is marked as reviewed, which leaves no labeled positives. "
            "Set reviewed to True only for the rows of the pool that were checked."
        )
    if isinstance(rows, Partitions):
        is_known = is_labeled | is_reviewed
        pool = np.flatnonzero(~is_known & (weights > 0))
        drawn = rows.draw(pool, np.random.default_rng(0))
        rows.hold(np.append(np.flatnonzero(is_known), drawn))
    return PUData(
        rows,
        weights,
        classes,
        positive,
        is_labeled,
        is_confirmed=is_reviewed & is_positive,
        is_refuted=is_reviewed & ~is_positive,
        is_blank=is_blank,
        groups=None if groups is None else _number_groups(groups, n_rows),
        column_names=column_names(X, rows.shape[1]),
        source_names=noted_sources(X),
    )


def as_counts(weights: FloatArray) -> FloatArray:
    """Keep whole numbers; scale other weights so that a row counts once on average."""
    if np.all(weights == weights.round()):
        return weights
    return weights / weights[weights > 0].mean()


def _number_groups(groups: ArrayLike, n_rows: int) -> IndexArray:
    """Number the groups from zero. A row with a gap for its group stands alone."""
    values = np.asarray(groups, dtype=object if isinstance(groups, list) else None)
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"groups must have one value for each of the {n_rows} rows; "
            f"got shape {values.shape}."
        )
    codes, distinct = pd.factorize(values.ravel())
    return np.where(codes < 0, len(distinct) + np.arange(n_rows), codes)
