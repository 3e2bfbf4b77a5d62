"""The one reader of PU labels."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.validation import column_or_1d

from skpuot._utils._validation import BoolArray, FloatArray

_POSITIVE_WORDS = {"1", "true", "yes", "y", "positive", "pos", "p"}
_POSITIVE_WORDS |= {"labeled", "labelled"}
_UNLABELED_WORDS = {"0", "-1", "false", "no", "n", "negative", "neg", "u", "", "?"}
_UNLABELED_WORDS |= {"unlabeled", "unlabelled", "unknown"}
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
) -> PULabels:
    """Read training labels, which must mark at least one row of P and one of U."""
    labels, classes = read_labels(y, n_samples)
    if len(classes) == 1:
        is_all_positive = (
            _spelling(classes[0]) in _POSITIVE_WORDS
            if pos_label is None
            else classes[0] == pos_label
        )
        missing = "unlabeled rows" if is_all_positive else "labeled positives"
        raise ValueError(
            f"y has only one class, {classes.tolist()}, so there are no {missing}. "
            + _WHAT_TO_PASS
        )
    positive = _positive_class(classes, pos_label)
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
        )
    if len({_spelling(label) for label in seen}) < len(seen):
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
        warnings.warn(
            "The model was fitted with reviewed rows, but is scored without their "
            "mask. Confirmed rows then count as P, which makes the score too high. "
            "Call sklearn.set_config(enable_metadata_routing=True), and pass "
            "params={'reviewed': mask} to cross_validate, or reviewed=mask to a "
            "search's fit, to score or to the scorer. If none of the scored rows was "
            "reviewed, the mask is all False.",
            UserWarning,
            stacklevel=3,
        )
    return is_positive & ~check_reviewed(reviewed, len(is_positive))


def check_row_order(X: object, **columns: object) -> None:
    """Warn if a pandas column names the rows of X, but in another order."""
    names = getattr(X, "index", None)
    for argument, column in columns.items():
        own = getattr(column, "index", None)
        if (
            isinstance(names, pd.Index)
            and isinstance(own, pd.Index)
            and (len(own), own.nlevels) == (len(names), names.nlevels)
            and not own.equals(names)
            and own.isin(names).all()
        ):
            warnings.warn(
                f"{argument} has the index of X in another order, but rows are matched "
                f"by position. Pass {argument}.loc[X.index], or {argument}.to_numpy() "
                "if the positions are right.",
                DataConversionWarning,
                stacklevel=3,
            )


def _spelling(label: object) -> str:
    return str(label).strip().casefold().removesuffix(".0")


def _positive_class(classes: NDArray[Any], pos_label: object) -> Any:
    values = classes.tolist()
    if pos_label is not None:
        if pos_label not in values:
            raise ValueError(
                f"pos_label={pos_label!r} is not among y's labels, {values}."
            )
        return values[values.index(pos_label)]

    first, second = (_spelling(value) for value in values)
    # With 1 and 2, or 0 and -1, a lone number says nothing about its role.
    combine = any if isinstance(values[0], str) else all
    is_first = combine([first in _POSITIVE_WORDS, second in _UNLABELED_WORDS])
    is_second = combine([second in _POSITIVE_WORDS, first in _UNLABELED_WORDS])
    is_numbered = first.lstrip("-").isdigit() and second.lstrip("-").isdigit()
    if is_numbered and not {first, second} <= _POSITIVE_WORDS | _UNLABELED_WORDS:
        is_first = is_second = False
    if is_first != is_second:
        return values[0] if is_first else values[1]
    # scikit-learn requires a classifier to accept any two labels, so this cannot raise.
    warnings.warn(
        f"y's labels {values} do not say which one marks the positives; taking "
        f"{values[1]!r}. Set pos_label to choose.",
        UserWarning,
        stacklevel=5,
    )
    return values[1]
