"""Labels that name several kinds, and the shares that a user gives for them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import column_or_1d

from skpuot._utils import FloatArray, IndexArray, check_real, spelling


class Kinds(NamedTuple):
    """The sorted `classes`, the place of "none" among them, and each row's kind.

    Kinds are numbered from zero in the order of `classes`, and a row of U has -1.
    """

    classes: NDArray[Any]
    none: int
    of_rows: IndexArray

    @property
    def names(self) -> list[Any]:
        """The kinds as the user spells them."""
        return np.delete(self.classes, self.none).tolist()


def read_kinds(y: ArrayLike | None, unlabeled: Any) -> Kinds:
    """Read training labels, which must mark a row of U and a row of some kind."""
    labels, is_unlabeled = _read(y, unlabeled)
    seen = pd.unique(labels[~is_unlabeled])
    names = pd.Series(seen, dtype=object).infer_objects().tolist()
    shown = f"{names[:8]}{' and more' * (len(names) > 8)}"
    if any(isinstance(x, float) and not x.is_integer() for x in names):
        raise ValueError(f"Unknown label type: y is continuous: {shown}.")
    if len({isinstance(name, str) for name in names}) > 1:
        raise ValueError(f"y mixes text and numbers as kinds: {shown}.")
    if len({spelling(name) for name in [*names, unlabeled]}) <= len(names):
        raise ValueError(
            f"y spells one label in two ways: {shown}, with unlabeled={unlabeled!r}."
        )
    if not names:
        raise ValueError(
            f"y has only one class, unlabeled={unlabeled!r}, so there is no example of "
            "any kind. Give each known row its kind in y."
        )
    if not is_unlabeled.any():
        raise ValueError(
            f"y has no unlabeled row, {'only one class, ' * (len(names) == 1)}{shown}. "
            f"Mark the rows of the pool with {unlabeled!r} or a gap, or name their "
            "label, as in unlabeled=0."
        )
    names = sorted(names)
    if labels.dtype.kind == "U" and not pd.isna(unlabeled):
        unlabeled = str(unlabeled)  # An array of text has "-1" where it was given -1.
    is_sortable = isinstance(unlabeled, str) == isinstance(names[0], str)
    if pd.isna(unlabeled) or not is_sortable:
        classes, none = np.array([unlabeled, *names], dtype=object), 0
    else:
        classes = np.array(listed := sorted([unlabeled, *names]))
        none = listed.index(unlabeled)
        classes = classes if labels.dtype.kind in "Of" else classes.astype(labels.dtype)
    return Kinds(classes, none, code_labels(labels, names, unlabeled))


def code_labels(y: ArrayLike | None, names: list[Any], unlabeled: object) -> IndexArray:
    """Return each row's place in `names`, or -1 if it has no label or another."""
    labels, is_unlabeled = _read(y, unlabeled)
    places = pd.Index(names, dtype=object).get_indexer(labels.astype(object))
    return np.where(is_unlabeled, -1, places)


def check_priors(priors: Any, names: list[Any]) -> FloatArray | None:
    """Return the given shares in the order of `names`, or None for "auto"."""
    if isinstance(priors, str) and priors == "auto":
        return None
    if not isinstance(priors, Mapping | pd.Series):
        raise ValueError(
            'priors must be "auto" or a dict from each kind to its share of the '
            f"unlabeled rows, such as {{{names[0]!r}: 0.1}}; got {priors!r}."
        )
    given = dict(priors.items())
    if unknown := [name for name in given if name not in names]:
        raise ValueError(
            f"priors has a share for {unknown}, of which y has no example. Its kinds "
            f"are {names}. Drop that share, or add an example."
        )
    if missing := [name for name in names if name not in given]:
        raise ValueError(
            f'priors has no share for {missing}. Add it, or pass priors="auto".'
        )
    shares = np.array(
        [
            check_real(given[name], f"priors[{name!r}]", low=0, high=1, closed="right")
            for name in names
        ]
    )
    if shares.sum() > 1 + 1e-9:
        raise ValueError(
            f"The shares in priors sum to {shares.sum():.4g}, above 1. Each is a "
            "kind's share of all the unlabeled rows."
        )
    return shares


def _read(y: ArrayLike | None, unlabeled: object) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return `y` as an array, and the mask of its gaps and of `unlabeled`."""
    if y is None:
        raise ValueError(
            "This method requires y to be passed, but the target y is None."
        )
    if not pd.api.types.is_scalar(unlabeled):
        raise ValueError(f"unlabeled must be one label; got {unlabeled!r}.")
    # NumPy would turn a NaN in a list of strings into the label "nan".
    labels = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if labels.dtype.kind == "c":
        raise ValueError(
            "Complex data not supported: y must hold whole numbers or text."
        )
    codes, seen = pd.factorize(labels)
    marks = ["", *([] if pd.isna(unlabeled) else [unlabeled, str(unlabeled)])]
    is_mark = [label in marks for label in seen.tolist()]
    return labels, np.array([*is_mark, True])[codes]
