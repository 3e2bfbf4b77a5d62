"""Read answers as they come back from a spreadsheet."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skpuot._utils import IndexArray, check_real
from skpuot.review._count import ErrorRates
from skpuot.review._log import (
    NEGATIVE,
    POSITIVE,
    SET_ASIDE,
    UNANSWERED,
    Event,
    Log,
    new_event,
)
from skpuot.review._names import locate, plain, some_of

_MEANINGS = {"": UNANSWERED}
_MEANINGS |= dict.fromkeys(["1", "true", "yes", "y"], POSITIVE)
_MEANINGS |= dict.fromkeys(["0", "false", "no", "n"], NEGATIVE)
_MEANINGS |= dict.fromkeys(["maybe", "unsure", "skip", "?"], SET_ASIDE)


def check_error_rate(error_rate: Any) -> ErrorRates:
    """Return the rates for a positive and for a negative."""
    is_pair = pd.api.types.is_list_like(error_rate, allow_sets=False)
    rates = error_rate if is_pair and len(error_rate) == 2 else [error_rate] * 2
    name = "error_rate, or each of a pair,"
    missed, invented = (
        check_real(x, name, low=0, high=0.5, closed="left") for x in rates
    )
    return missed, invented


def check_reviewer(reviewer: object) -> str | None:
    """Return a reviewer's name, which must be text."""
    if reviewer is not None and not isinstance(reviewer, str):
        raise TypeError(f"reviewer must be a name as text, or None; got {reviewer!r}.")
    return None if reviewer is None else str(reviewer)


def answer_events(
    log: Log, labels: object, names: pd.Index, reviewer: str | None
) -> list[Event]:
    """Return the event of `labels`, or none if they only repeat what was recorded."""
    _check_has_names(labels, log, names)
    rows, answers = _read_answers(labels, names)
    check_in_u(log, rows[answers != POSITIVE], names)
    is_news = (answers != log.answers[rows]) | log.awaits_second_look(rows)
    is_news |= log.reviewers(log.last_answered_in[rows]) != reviewer
    is_news &= ~log.is_known[rows]
    event = new_event("answer", rows[is_news], answers[is_news], reviewer=reviewer)
    return [event] if is_news.any() else []


def check_in_u(log: Log, rows: IndexArray, names: pd.Index) -> None:
    """Refuse to take the label off a row of P."""
    if len(known := rows[log.is_known[rows]]):
        raise ValueError(
            "These rows are known positives, and only rows of U can be reviewed: "
            f"{some_of(names[known])}. To take them out of P, change y and record "
            "labels_ in a new Review."
        )


def _read_answers(
    labels: object, names: pd.Index
) -> tuple[IndexArray, NDArray[np.int8]]:
    """Return the positions of the answered rows, once each, and their answers."""
    if not isinstance(labels, pd.Series | Mapping):
        raise TypeError(
            "labels must be a pandas Series or a dict from row to true or false; got "
            f"{type(labels).__name__}. From a table, pass "
            "table.set_index(row_column)[answer_column]."
        )
    lines = [
        (row, label, word)
        for row, label in labels.items()
        if (word := _spelling(label)) or _spelling(row)  # Sheets end in empty lines.
    ]
    positions = locate([row for row, _, _ in lines], names)
    unclear = [
        f"{plain(label)!r} for row {plain(row)!r}"
        for row, label, word in lines
        if word not in _MEANINGS
    ]
    if unclear:
        raise ValueError(
            f"These labels are unclear: {some_of(unclear, quote=False)}. Write true or "
            'false, yes or no, 1 or 0. Write "maybe" to set a row aside, and leave it '
            "blank until it is checked."
        )
    answers = np.array([_MEANINGS[word] for _, _, word in lines], dtype=np.int8)
    table = pd.DataFrame({"row": positions, "answer": answers})
    table = table[answers != UNANSWERED].drop_duplicates()
    if len(both := table["row"][table["row"].duplicated()].unique()):
        is_plain = SET_ASIDE not in table["answer"][table["row"].isin(both)].to_numpy()
        fault = "are both true and false" if is_plain else "have answers that disagree"
        raise ValueError(f"These rows {fault}: {some_of(names[both])}.")
    return table["row"].to_numpy(), table["answer"].to_numpy()


def _check_has_names(labels: object, log: Log, names: pd.Index) -> None:
    """Refuse answers to a list that are numbered by its lines, and not by its rows."""
    if not isinstance(labels, pd.Series) or len(labels) >= len(names):
        return
    if labels.index.name is not None or labels.index.dtype.kind != "i":
        return
    lines = labels.index[[_spelling(label) != "" for label in labels]]
    if not len(lines) or lines.min() < 0:
        return
    offers = [log.events[number] for number in log.numbers["offer"]]
    # A long list holds most numbers by chance, so only its whole sheet is telling.
    is_whole = labels.index.equals(pd.RangeIndex(len(labels)))
    longest = max(len(names) // 2, is_whole * len(labels))
    lists = [offer.rows for offer in offers if len(offer.rows) <= longest]
    if not any(lines.max() < len(rows) for rows in lists):
        return
    if not lines.isin(names[np.concatenate(lists)]).all():
        raise ValueError(
            "labels seems to answer a list that was handed out, but its index counts "
            "lines from 0 and does not name the rows. Read the sheet with index_col=0, "
            "or pass pd.Series(answers, index=rows). If rows 0, 1 and so on are meant, "
            "pass labels.to_dict()."
        )


def _spelling(value: object) -> str:
    if pd.isna(value) is True:
        return ""
    return str(value).strip().casefold().removesuffix(".0")
