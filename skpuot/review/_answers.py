"""Read answers as they come back from a spreadsheet."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from skpuot._utils import IndexArray, check_real
from skpuot.review._count import ErrorRates
from skpuot.review._log import (
    NEGATIVE,
    PASSED,
    POSITIVE,
    SET_ASIDE,
    UNANSWERED,
    Event,
    Log,
    new_event,
)
from skpuot.review._rows import locate, plain, some_of

_MEANINGS = {"": UNANSWERED}
_MEANINGS |= dict.fromkeys(["1", "true", "yes", "y"], POSITIVE)
_MEANINGS |= dict.fromkeys(["include", "included", "relevant", "positive"], POSITIVE)
_MEANINGS |= dict.fromkeys(["0", "false", "no", "n", "not relevant"], NEGATIVE)
_MEANINGS |= dict.fromkeys(["exclude", "excluded", "irrelevant", "negative"], NEGATIVE)
_MEANINGS |= dict.fromkeys(["maybe", "unsure", "undecided", "skip", "?"], SET_ASIDE)


def check_error_rate(error_rate: Any) -> ErrorRates | None:
    """Return the rates for a positive and for a negative, or None for "auto"."""
    if isinstance(error_rate, str) and error_rate == "auto":
        return None
    is_pair = pd.api.types.is_list_like(error_rate, allow_sets=False)
    rates = error_rate if is_pair and len(error_rate) == 2 else [error_rate] * 2
    name = 'error_rate, if not "auto", or each of a pair,'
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
    log: Log, labels: object, notes: object, names: pd.Index, reviewer: str | None
) -> list[Event]:
    """Return the event of `labels`, or none if they only repeat what was recorded."""
    table = _read_answers(labels, notes, names)
    _check_has_names(labels, log, names)
    table["thing"] = log.roster.things[table["row"]]
    table = _once_each(table, names)
    rows, answers = table["thing"].to_numpy(), table["answer"].to_numpy()
    check_in_u(log, rows[answers != POSITIVE], names)
    if reviewer is None and log.readers > 1 and log.opinions.holds[:, rows].any():
        raise ValueError(
            "Several reviewers read each row, so say whose answers these are: "
            'record(labels, reviewer="Ana").'
        )
    own = log.opinions.of(reviewer)[rows]
    if reviewer is None:  # Without a name, to repeat an answer is no second opinion.
        own = np.where(own == UNANSWERED, log.answers[rows], own)
    is_news = (answers != own) | log.awaits_second_look(rows)
    texts = np.array([note or None for note in table["note"]], dtype=object)
    if any(texts):
        before = log.notes()
        is_news |= [
            text not in (None, before.get((reviewer, row)))
            for row, text in zip(rows.tolist(), texts, strict=True)
        ]
    is_news &= ~(log.is_known | log.is_marked)[rows]
    details = {
        "reviewer": reviewer,
        "notes": list(texts[is_news]) if any(texts) else None,
    }
    event = new_event("opinion", rows[is_news], answers[is_news], **details)
    return [event] if is_news.any() else []


def check_in_u(log: Log, rows: IndexArray, names: pd.Index) -> None:
    """Refuse to take the label off a row that y puts in P."""
    if len(known := rows[(log.is_known | log.is_marked)[rows]]):
        raise ValueError(
            "These rows are known positives, and only rows of U can be reviewed: "
            f"{some_of(names[known])}. To take them out of P, change y and record "
            "labels_ in a new Review."
        )


def _read_answers(labels: object, notes: object, names: pd.Index) -> pd.DataFrame:
    """Return the row, the answer and the note of each line that has an answer."""
    if not isinstance(labels, pd.Series | Mapping):
        raise TypeError(
            "labels must be a pandas Series or a dict from row to true or false; got "
            f"{type(labels).__name__}. From a table, pass "
            "table.set_index(row_column)[answer_column]."
        )
    items = zip(labels.items(), _read_notes(notes, labels), strict=True)
    lines = [
        (row, label, word, note)
        for (row, label), note in items
        if (word := _spelling(label)) or _spelling(row)  # Sheets end in empty lines.
    ]
    positions = locate([row for row, *_ in lines], names)
    unclear = [
        f"{plain(label)!r} for row {plain(row)!r}"
        for row, label, word, _ in lines
        if word not in _MEANINGS
    ]
    if unclear:
        raise ValueError(
            f"These labels are unclear: {some_of(unclear, quote=False)}. Write true or "
            'false, yes or no, include or exclude, 1 or 0. Write "maybe" to set a row '
            "aside, and leave it blank until it is checked."
        )
    answers = np.array([_MEANINGS[word] for _, _, word, _ in lines], dtype=np.int8)
    texts = pd.Series([note for *_, note in lines], dtype=object)
    table = pd.DataFrame({"row": positions, "answer": answers, "note": texts})
    return table[answers != UNANSWERED].copy()


def _read_notes(notes: Any, labels: pd.Series | Mapping[Any, Any]) -> list[str]:
    """Return a text for each of the labels, which is empty for no note."""
    rows = list(labels.keys())
    if notes is None or isinstance(notes, str):
        notes = [notes] * len(rows)
    elif isinstance(notes, pd.Series | Mapping):
        if not pd.Index(list(notes.keys())).equals(pd.Index(rows)):
            by_row, known = dict(notes.items()), set(rows)
            if odd := [k for k, x in by_row.items() if _spelling(x) and k not in known]:
                raise ValueError(
                    f"These rows have a note but no label: {some_of(odd)}."
                )
            notes = [by_row.get(row) for row in rows]
        else:
            notes = [note for _, note in notes.items()]
    elif np.ndim(notes) != 1 or len(notes) != len(rows):
        raise ValueError(
            "notes must be one text, a Series or a dict from row to text, or a list "
            f"with a text for each of the {len(rows)} labels."
        )
    return [str(note).strip() if _spelling(note) else "" for note in notes]


def _once_each(table: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """Keep one line for each thing, with a note if it has any, unless they disagree."""
    is_torn = table.groupby("thing")["answer"].transform("nunique") > 1
    if is_torn.any():
        is_plain = (table["answer"][is_torn] != SET_ASIDE).all()
        fault = "are both true and false" if is_plain else "have answers that disagree"
        rows = table["row"][is_torn].unique()
        are_copies = len(rows) > table["thing"][is_torn].nunique()
        cause = " Rows with one key in duplicates take one answer." * are_copies
        raise ValueError(f"These rows {fault}: {some_of(names[rows])}.{cause}")
    noted_first = table.sort_values("note", key=lambda x: x == "", kind="stable")
    return noted_first.drop_duplicates("thing").sort_index()


def _check_has_names(labels: object, log: Log, names: pd.Index) -> None:
    """Refuse answers to a list that are numbered by its lines, and not by its rows."""
    if not isinstance(labels, pd.Series):
        return
    if labels.index.name is not None or labels.index.dtype.kind != "i":
        return
    lines = labels.index[[_spelling(label) != "" for label in labels]]
    if not len(lines) or lines.min() < 0:
        return
    offers = (log.events[number] for number in log.numbers["offer"])
    lists = [names[offer.rows[offer.values != PASSED]] for offer in offers]
    # A long list holds most numbers by chance, so it vouches for none.
    short = [rows for rows in lists if len(rows) <= len(names) // 2]
    if short and lines.isin(short[0].append(short[1:])).all():
        return
    if any(_counts_lines(labels.index, lines, rows, len(names)) for rows in lists):
        raise ValueError(
            "labels seems to answer a list that was handed out, but its index counts "
            "lines from 0 and does not name the rows. Read the sheet with index_col=0, "
            "or pass pd.Series(answers, index=rows). If rows 0, 1 and so on are meant, "
            "pass labels.to_dict()."
        )


def _counts_lines(
    index: pd.Index, lines: pd.Index, rows: pd.Index, n_rows: int
) -> bool:
    """Whether the answered `lines` of an index seem to be those of a list of `rows`."""
    if lines.max() >= len(rows) or index.equals(rows[: len(index)]):
        return False
    if len(rows) <= n_rows // 2:
        return len(index) < n_rows
    if len(index) >= len(rows):  # The whole sheet, or a table that has more rows.
        return len(index) == len(rows) and index.max() < len(rows)
    # People answer a list from its top: would these lie much further down as names?
    as_names = rows.to_flat_index().get_indexer(lines)
    depth = len(rows) if as_names.min() < 0 else as_names.max()
    is_unbroken = lines.max() < len(lines) <= depth
    return len(lines) > 2 and bool(is_unbroken or 2 * lines.max() < depth)


def _spelling(value: object) -> str:
    if pd.isna(value) is True:
        return ""
    return str(value).strip().casefold().removesuffix(".0")
