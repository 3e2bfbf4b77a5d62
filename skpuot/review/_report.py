"""A search's write-up: the flow of records, the reviewers, and the stop."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from importlib import import_module
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.metrics import cohen_kappa_score

from skpuot._storage import Stored
from skpuot.review._log import DISPUTED, NEGATIVE, POSITIVE, SET_ASIDE, Log
from skpuot.review._status import Status

Pair = tuple[str | None, str | None]
_ANSWERS = {"yes": POSITIVE, "no": NEGATIVE, "maybe": SET_ASIDE}


@dataclass(frozen=True)
class ReviewReport(Stored):
    """The result of :meth:`Review.report`. Its `str` is Markdown.

    The flow adds up: ``found = duplicates + known + removed + read + unread``, and
    ``read = included + excluded + undecided``.

    Attributes
    ----------
    found : int
        The records that the search has ever had.
    duplicates : int
        Those that repeat another's key.
    known : int
        The positives that came in P.
    removed : int
        The records without a yes or a no that have no value, or have left the table.
    read, unread : int
        The other records, by whether they have an answer.
    included, excluded, undecided : int
        The records with a yes, with a no, and those set aside or in dispute.
    excluded_by_reason : dict
        How many were excluded with each note. None stands for no note.
    started, ended : datetime or None
        The times of the first answer and of the last, in UTC.
    reviewers : dict
        For each reviewer, a dict of their numbers of "yes", "no" and "maybe".
    kappas : dict
        Cohen's kappa for each pair of reviewers, on the rows to which both gave a yes
        or a no. Answers that were given to settle a dispute are left out.
    kappa : float or None
        The mean of those, weighted by their rows.
    can_stop : bool
        Whether the stopping test shows the recall that was asked for.
    summary : str
        The paragraph of :meth:`Review.status`, with the stop and what it assumes.
    version : str
        The version of skpuot.

    Examples
    --------
    >>> from skpuot import PartialWPU, Review
    >>> from skpuot.datasets import make_pu_blobs
    >>> X, y, _ = make_pu_blobs(20, 100, random_state=0)
    >>> review = Review(PartialWPU(prior=0.1), X, y)
    >>> review.record(dict.fromkeys(review.suggest(5), "no"), notes="off topic")
    >>> review.report().excluded_by_reason
    {'off topic': 5}
    """

    found: int
    duplicates: int
    known: int
    removed: int
    read: int
    unread: int
    included: int
    excluded: int
    undecided: int
    excluded_by_reason: dict[str | None, int]
    started: datetime | None
    ended: datetime | None
    reviewers: dict[str | None, dict[str, int]]
    kappas: dict[Pair, float]
    kappa: float | None
    can_stop: bool
    summary: str = field(repr=False)
    version: str

    def __str__(self) -> str:
        return "\n\n".join(_sections(self)) + "\n"

    def _repr_markdown_(self) -> str:
        return str(self)


def write_report(log: Log, status: Status) -> ReviewReport:
    """Sum up a log."""
    n_things, n_in_u = int(log.roster.is_thing.sum()), int(log.in_u.sum())
    n_known, n_unread = int(log.is_known.sum()), int(log.is_open.sum())
    answered = sorted(log.numbers["answer"] + log.numbers["opinion"])
    times = [datetime.fromisoformat(t) for k in answered if (t := log.events[k].time)]
    agreements = dict(_agreements(log))
    kappas, n_rows = np.reshape(list(agreements.values()), (-1, 2)).T
    return ReviewReport(
        found=log.n_rows,
        duplicates=log.n_rows - n_things,
        known=n_known,
        removed=n_things - n_known - n_in_u,
        read=n_in_u - n_unread,
        unread=n_unread,
        included=int(log.is_found.sum()),
        excluded=int(np.sum(log.answers == NEGATIVE)),
        undecided=int(np.isin(log.answers, [SET_ASIDE, DISPUTED]).sum()),
        excluded_by_reason=_reasons(log),
        started=min(times, default=None),
        ended=max(times, default=None),
        reviewers=dict(_totals(log)),
        kappas={pair: kappa for pair, (kappa, _) in agreements.items()},
        kappa=float(kappas @ (n_rows / n_rows.sum())) if agreements else None,
        can_stop=status.can_stop,
        summary=str(status),
        version=import_module("skpuot").__version__,
    )


def _reasons(log: Log) -> dict[str | None, int]:
    """Count the excluded rows by the first note that stands with a "no"."""
    reasons = dict.fromkeys(np.flatnonzero(log.answers == NEGATIVE).tolist())
    given = dict(zip(log.opinions.reviewers, log.opinions.given, strict=True))
    for (reviewer, row), note in log.notes().items():
        if row in reasons and given[reviewer][row] == NEGATIVE:
            reasons[row] = reasons[row] or note
    return dict(Counter(reasons.values()).most_common())


def _totals(log: Log) -> Iterator[tuple[str | None, dict[str, int]]]:
    for name, given in zip(log.opinions.reviewers, log.opinions.given, strict=True):
        totals = {k: int(np.sum(given[log.in_u] == x)) for k, x in _ANSWERS.items()}
        if any(totals.values()):
            yield name, totals


def _agreements(log: Log) -> Iterator[tuple[Pair, tuple[float, int]]]:
    """Yield each pair's kappa and its number of rows, where kappa is defined."""
    opinions = zip(log.opinions.reviewers, log.opinions.independent, strict=True)
    for (first, own), (second, other) in combinations(opinions, 2):
        both = np.array([own, other])[:, log.in_u]
        both = both[:, np.isin(both, [NEGATIVE, POSITIVE]).all(axis=0)]
        if len(np.unique(both)) == 2:
            yield (first, second), (float(cohen_kappa_score(*both)), both.shape[1])


def _sections(report: ReviewReport) -> Iterator[str]:
    yield "# Report of the search"
    dates = ""
    if report.started and report.ended:
        dates = f" Answers date from {report.started:%F} to {report.ended:%F} (UTC)."
    yield f"Written by skpuot {report.version}.{dates}"
    yield "## Flow of records"
    yield _table(["Records", "Number"], _flow(report))
    if report.reviewers:
        yield "## Reviewers"
        lines = [(_name(k), *x.values()) for k, x in report.reviewers.items()]
        yield _table(["Reviewer", "Yes", "No", "Maybe"], lines)
    if report.kappas:
        yield " ".join(
            f"Cohen's kappa of {_name(first)} and {_name(second)} is {kappa:.2f}."
            for (first, second), kappa in report.kappas.items()
        )
    yield "## The stop"
    yield _as_text(report.summary)


def _flow(report: ReviewReport) -> Iterator[tuple[str, int]]:
    yield "Found", report.found
    yield "Duplicates", report.duplicates
    yield "Known to be positive", report.known
    if report.removed:
        yield "Empty or withdrawn", report.removed
    yield "Unread", report.unread
    yield "Read", report.read
    yield "Read and included", report.included
    yield "Read and undecided", report.undecided
    yield "Read and excluded", report.excluded
    if any(report.excluded_by_reason):
        for reason, n_rows in report.excluded_by_reason.items():
            yield f"Excluded: {_as_text(reason or 'no reason given')}", n_rows


def _table(titles: list[str], lines: Iterable[tuple[Any, ...]]) -> str:
    rule = ["---"] + ["---:"] * (len(titles) - 1)
    cells = [[name, *(f"{n:,}" for n in numbers)] for name, *numbers in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in [titles, rule, *cells])


def _name(reviewer: str | None) -> str:
    return "(no name)" if reviewer is None else _as_text(reviewer)


def _as_text(text: str) -> str:
    """Keep Markdown from reading users' words as markup, or as the end of a cell."""
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))
