"""The one reader of PU labels."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import column_or_1d

from skpuot._utils._labels._roles import POSITIVE_WORDS, positive_class, spelling
from skpuot._utils._validation import BoolArray, FloatArray

_WHAT_TO_PASS = (
    "Pass 1 for the labeled positives and 0 for every other row, "
    "or any two labels with pos_label."
)


class PULabels(NamedTuple):
    """Parsed labels: sorted `classes`, the positive one, and the mask of P."""

    classes: NDArray[Any]
    pos_label: Any
    is_positive: BoolArray


def parse_labels(
    y: ArrayLike | None,
    pos_label: object = None,
    *,
    n_samples: int | None = None,
    sample_weight: FloatArray | None = None,
    may_guess: bool = True,
) -> PULabels:
    """Read training labels, which must mark at least one row of P and one of U.

    Where nothing tells the two roles, an estimator `may_guess` and warns, because
    scikit-learn requires it to accept any two labels in equal numbers.
    """
    labels, classes = read_labels(y, n_samples)
    if len(classes) == 1:
        is_all_positive = (
            spelling(classes[0]) in POSITIVE_WORDS
            if pos_label is None
            else classes[0] == pos_label
        )
        missing = "unlabeled rows" if is_all_positive else "labeled positives"
        raise ValueError(
            f"y has only one class, {classes.tolist()}, so there are no {missing}. "
            + _WHAT_TO_PASS
        )
    n_first = int(np.sum(labels == classes[0]))
    counts = [n_first, len(labels) - n_first]
    positive = positive_class(classes.tolist(), counts, pos_label, may_guess=may_guess)
    is_positive = labels == positive
    if sample_weight is not None:
        for rows, name in (is_positive, "positive"), (~is_positive, "unlabeled row"):
            if not sample_weight[rows].any():
                raise ValueError(
                    f"Every {name} has a sample_weight of zero, which leaves one class."
                )
    return PULabels(classes, positive, is_positive)


def read_labels(
    y: ArrayLike | None, n_samples: int | None = None
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return `y` as a plain array, and its one or two sorted classes."""
    if y is None:
        raise ValueError(
            "This method requires y to be passed, but the target y is None. "
            + _WHAT_TO_PASS
        )
    # NumPy would turn a NaN in a list of strings into the label "nan".
    labels = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if labels.dtype == object:
        labels = pd.Series(labels, dtype=object).infer_objects().to_numpy()
    if n_samples not in (None, len(labels)):
        raise ValueError(
            "X and y have inconsistent numbers of samples: "
            f"{n_samples} and {len(labels)}."
        )
    seen = pd.unique(labels)
    shown = f"{seen[:8].tolist()}{' and more' if len(seen) > 8 else ''}"
    if not len(seen):
        raise ValueError("y is empty.")
    if pd.isna(seen).any():
        raise ValueError(f"y has missing values (NaN): {shown}. {_WHAT_TO_PASS}")
    if seen.dtype.kind == "f" and not np.all(
        np.isfinite(seen) & (seen == seen.round())
    ):
        raise ValueError(
            f"Unknown label type: y is continuous: {shown}. {_WHAT_TO_PASS}"
        )
    if len(seen) > 2:
        raise ValueError(
            f"Only binary classification is supported. y holds {shown}. {_WHAT_TO_PASS}"
            " For several kinds of positives, use MultiPartialWPU."
        )
    if len({spelling(label) for label in seen}) < len(seen):
        raise ValueError(f"y spells one label in two ways: {shown}. {_WHAT_TO_PASS}")
    if len({isinstance(label, str) for label in seen}) > 1:
        raise ValueError(f"y mixes text and numbers: {shown}. {_WHAT_TO_PASS}")
    return labels, np.sort(seen)


def read_reviewed_labels(y: ArrayLike | None, is_reviewed: BoolArray) -> PULabels:
    """Read the labels of a pool whose P lies elsewhere: 1 or 0, where reviewed."""
    is_positive = np.zeros(len(is_reviewed), dtype=bool)
    if is_reviewed.any():
        given = np.ravel(np.asarray(y, dtype=object))
        if y is None or len(given) != len(is_reviewed):
            raise ValueError(
                f"With reviewed, y needs a value for each of X's {len(is_reviewed)} "
                "rows: 1 or 0 where the row is reviewed, and anything elsewhere."
            )
        labels = pd.Series(given[is_reviewed])
        if not (is_valid := labels.isin([1, 0, -1, True, False])).all():
            raise ValueError(
                "With positives, y must be 1 or 0 in every reviewed row; "
                f"got {labels[~is_valid].unique()[:5].tolist()}."
            )
        is_positive[is_reviewed] = labels == 1
    return PULabels(np.array([0, 1]), 1, is_positive)


def check_reviewed(reviewed: ArrayLike | None, n_samples: int) -> BoolArray:
    """Return the mask of reviewed rows; a gap in it is a row not yet checked."""
    if reviewed is None:
        return np.zeros(n_samples, dtype=bool)
    mask = np.asarray(reviewed)
    if mask.shape != (n_samples,):
        raise ValueError(
            f"reviewed must be a mask with one value for each of the {n_samples} rows, "
            f"not a list of rows; got shape {mask.shape}."
        )
    values = pd.Series(mask).dropna()
    is_flag = (values == 0) | (values == 1)
    if not is_flag.all():
        raise ValueError(
            "reviewed must hold True or False for each row; "
            f"got {values[~is_flag].unique()[:5].tolist()}."
        )
    return values.astype(bool).reindex(range(n_samples), fill_value=False).to_numpy()


def scored_positives(
    is_positive: BoolArray, reviewed: ArrayLike | None, models: list[Any]
) -> BoolArray:
    """Return the rows of P among those that some fitted models are judged on."""
    if any(getattr(m, "positives", None) is not None for m in models):
        return is_positive  # P lies outside X, so these are true labels.
    if reviewed is None and any(getattr(m, "_has_reviews", False) for m in models):
        raise ValueError(
            "The model was fitted with reviewed rows, but is scored without their "
            "mask, so confirmed rows would count as P. Pass reviewed=mask to score or "
            "to the scorer; it is all False if none of the scored rows was reviewed. "
            "To cross-validate, call sklearn.set_config(enable_metadata_routing=True), "
            "and pass params={'reviewed': mask}, or reviewed=mask to a search's fit."
        )
    return is_positive & ~check_reviewed(reviewed, len(is_positive))
