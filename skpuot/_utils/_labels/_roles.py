"""Which of two labels marks the positives."""

import warnings
from typing import Any

POSITIVE_WORDS = {"1", "true", "yes", "y", "positive", "pos", "p"}
POSITIVE_WORDS |= {"labeled", "labelled"}
_UNLABELED_WORDS = {"0", "-1", "false", "no", "n", "negative", "neg", "u", "", "?"}
_UNLABELED_WORDS |= {"unlabeled", "unlabelled", "unknown"}
# These mostly name everything else, though "normal" can also be what is sought.
_WORDS_FOR_THE_REST = {"0", "-1", "normal", "other", "others", "rest", "none"}
_WORDS_FOR_THE_REST |= {"background", "pool"}
# Below this share of the rows, a label that is commoner here may be rarer in a fold.
CLEAR_MAJORITY = 0.6


def spelling(label: object) -> str:
    """Return a label as text, without what users vary by accident."""
    return str(label).strip().casefold().removesuffix(".0")


def positive_class(
    labels: list[Any], counts: list[int], pos_label: object, *, may_guess: bool
) -> Any:
    """Return the one of two sorted labels that marks P.

    `pos_label` decides, or else what the labels say, or else the rarer one is P.
    """
    if pos_label is not None:
        if pos_label not in labels:
            raise ValueError(
                f"pos_label={pos_label!r} is not among y's labels, {labels}."
            )
        return labels[labels.index(pos_label)]
    if (named := _named_positive(labels)) is not None:
        return labels[named]

    rarer = int(counts[1] <= counts[0])
    is_rest = [spelling(label) in _WORDS_FOR_THE_REST for label in labels]
    doubt = (
        f"y's labels {labels}, on {counts[0]:,} and {counts[1]:,} rows, do not say "
        "which one marks the positives."
    )
    if sum(is_rest) == 1:
        other = is_rest.index(False)
        if counts[other] == counts[rarer]:
            return labels[other]
        raise ValueError(f"{doubt} Name it, as in pos_label={labels[other]!r}.")
    if max(counts) < CLEAR_MAJORITY * sum(counts):
        if not may_guess:
            raise ValueError(f"{doubt} Name it, as in pos_label={labels[rarer]!r}.")
        warnings.warn(
            f"{doubt} Taking {labels[rarer]!r}; set pos_label to choose.",
            UserWarning,
            stacklevel=5,
        )
    return labels[rarer]


def _named_positive(labels: list[Any]) -> int | None:
    """Return the place of the positive label, if the words or numbers tell it."""
    first, second = map(spelling, labels)
    # With 1 and 2, or 0 and -1, a lone number says nothing about its role.
    is_numbered = first.lstrip("-").isdigit() and second.lstrip("-").isdigit()
    combine = all if is_numbered else any
    is_first = combine([first in POSITIVE_WORDS, second in _UNLABELED_WORDS])
    is_second = combine([second in POSITIVE_WORDS, first in _UNLABELED_WORDS])
    return None if is_first == is_second else int(is_second)
