"""Where a search stands, in figures and in words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from itertools import compress

import numpy as np
import pandas as pd

from skpuot.review._count import CountDraws
from skpuot.review._judge import Judge
from skpuot.review._log import (
    COUNT,
    DISPUTED,
    FIND,
    PICKED,
    SET_ASIDE,
    UNANSWERED,
    Log,
    Reading,
)
from skpuot.review._rows import some_of
from skpuot.review._stopping import RecallTest

# Of fewer known positives, the share in the top 5% is too rough to report.
_MIN_KNOWN_FOR_LIFT = 10


@dataclass(frozen=True)
class Status:
    """The result of :meth:`Review.status`, which describes its attributes."""

    n_read: int
    found: int
    count: float
    recall_interval: tuple[float, float]
    can_stop: bool
    rows_to_stop: int | None
    _paragraph: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._paragraph

    def _repr_html_(self) -> str:
        low, high = self.recall_interval
        cells = {
            "Rows read": f"{self.n_read:,}",
            "Found": f"{self.found:,}",
            "Estimated total": f"{self.count:,.0f}",
            "Recall": _percentages(low, high),
            "Can stop": "yes" if self.can_stop else "no",
        }
        head = "".join(f"<th>{title}</th>" for title in cells)
        body = "".join(f"<td>{value}</td>" for value in cells.values())
        table = f"<table><tr>{head}</tr><tr>{body}</tr></table>"
        return f"<div>{table}<p>{escape(self._paragraph)}</p></div>"


def sum_up(judge: Judge, recall: float, confidence: float) -> Status:
    """Return the status of a search that aims at some recall and confidence."""
    log = judge.search.log
    judge.search.prepare_count()
    count, test = judge.count(), judge.test(recall, confidence)
    low, high, n_found = count.recall(0.05), count.recall(0.95), int(log.is_found.sum())
    if not log.is_reviewed[log.in_u].all():  # No curve can rule out one more.
        low = min(low, n_found / (n_found + 1))
    rows_to_stop = test.rows_to_pass(log)
    sentences = [
        *_describe_reading(log, judge.reading),
        _describe_count(count, (low, high)),
        _describe_stop(rows_to_stop, recall, confidence),
        *_describe_fears(test, judge.search.names_of_things),
        *_describe_assumptions(judge),
        *map(str, judge.habit_warnings()),
    ]
    return Status(
        n_read=int(log.is_reviewed.sum()),
        found=n_found,
        count=count.median,
        recall_interval=(low, high),
        can_stop=rows_to_stop == 0,
        rows_to_stop=rows_to_stop,
        _paragraph=" ".join(sentences),
    )


def _describe_reading(log: Log, reading: Reading) -> Iterator[str]:
    """Yield sentences on what the search began with, and what has been read."""
    n_rows, n_known = int(log.in_u.sum()), int(log.is_known.sum())
    known = f", with {_some(n_known, 'known positive')}" if n_known else ""
    yield f"The search covers {_some(n_rows, 'unlabeled row')}{known}."
    baseline = log.numbers["baseline"][0]
    if np.sum(log.is_known & (log.strata(baseline) >= 0)) >= _MIN_KNOWN_FOR_LIFT:
        lift = log.events[baseline].details["lift"]
        yield (
            f"The first ranking had a lift of {lift:.1f}: its top 5% held "
            f"{0.05 * lift:.0%} of the known positives, when those were held out."
        )
    if not (n_read := int(log.is_reviewed.sum())):
        yield "No row has been read yet."
    else:
        ways = {FIND: "from the top of the ranking", COUNT: "drawn at random"}
        ways[PICKED] = "chosen in other ways"
        counts = np.bincount(reading.source[log.is_reviewed], minlength=PICKED + 1)
        parts = [
            f"{counts[way]:,} {words}" for way, words in ways.items() if counts[way]
        ]
        has_read = (log.opinions.given != UNANSWERED).any(axis=1)
        named = [name for name in compress(log.opinions.reviewers, has_read) if name]
        by = f" by {_listed(sorted(named))}" if named else ""
        yield (
            f"The reading{by} has covered {_some(n_read, 'row')} "
            f"({_share(n_read, n_rows)}): {_listed(parts)}. It has found "
            f"{_some(int(log.is_found.sum()), 'positive')}."
        )
    if n_aside := int(np.sum(log.answers == SET_ASIDE)):
        yield f"Another {_some(n_aside, 'row')} could not be decided."
    if n_disputes := int(np.sum(log.answers == DISPUTED)):
        yield f"The reviewers disagree on another {_some(n_disputes, 'row')}."
    if n_twice := int(np.sum(log.in_u & (log.opinions.votes.sum(axis=0) > 1))):
        yield f"A second look was taken at {_some(n_twice, 'answer')}."
    if n_waiting := int(np.sum(log.lacks_readers & ~log.is_open)):
        yield f"A further reader has yet to see {_some(n_waiting, 'row')}."


def _describe_count(count: CountDraws, recall_interval: tuple[float, float]) -> str:
    """Say how many positives there are, and how sure that is."""
    low, high = count.interval()
    left = max(round(count.median) - round(np.median(count.found)), 0)
    return (
        f"The estimated total of positives is {count.median:,.0f} (90% interval "
        f"{low:,.0f} to {high:,.0f}), which leaves about {left:,} to find "
        f"and puts the recall at {_percentages(*recall_interval)}."
    )


def _describe_stop(rows_to_stop: int | None, recall: float, confidence: float) -> str:
    """Say how far off the stop is."""
    goal = f"a recall of {100 * recall:g}% with {100 * confidence:g}% confidence"
    if rows_to_stop == 0:
        return f"The stopping test shows {goal}, so the search can stop."
    if rows_to_stop is None:
        return (
            f"The stopping test cannot show {goal} by more reading alone, as undecided "
            "rows or wrong answers may hide too many positives."
        )
    return (
        f"The stopping test does not yet show {goal}. It will after "
        f"{_some(rows_to_stop, 'more row')}, if no more positives turn up."
    )


def _describe_fears(test: RecallTest, names: pd.Index) -> Iterator[str]:
    """Name the undecided rows, if only they keep a search from stopping."""
    if test.is_feared.any() and not test.passes() and test.without_fear().passes():
        yield (
            "The search could stop if these rows were negative: "
            f"{some_of(names[test.rows[test.is_feared]])}. They were left blank, set "
            "aside or added late, are in dispute, or await a reader."
        )


def _describe_assumptions(judge: Judge) -> Iterator[str]:
    """Say what the count and the stop rest on."""
    known = ""
    if judge.is_biased:
        yield (
            "The reviews found positives further down the ranking than the known ones "
            'lie, so either those are no random sample or some "yes" answers are '
            "wrong. The count rests on the reviews alone."
        )
    elif judge.search.log.is_known.any():
        known = ", and allows that the known positives may be the obvious ones"
        if judge.trusts_known:
            known = ", and that the known positives are probably a random sample of all"
    answers = "every answer is right"
    if any(judge.error_rates):
        missed, invented = (f"{100 * rate:.3g}%" for rate in judge.error_rates)
        answers = f"{missed} of positives and {invented} of negatives are misjudged"
        if judge.given_rates is None:
            answers += " in one reading, as the rows that were read twice suggest"
    yield (
        f"The count assumes that positives grow rarer down the ranking{known}. The "
        "test assumes that the ranking is no worse than chance. Both assume that "
        f"{answers}."
    )


def _some(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _share(part: int, whole: int) -> str:
    return "over 99%" if 0.99 * whole < part < whole else f"{part / whole:.0%}"


def _percentages(low: float, high: float) -> str:
    """Round outwards, so that 99.6% does not read as all."""
    ends = math.floor(100 * low + 1e-9), math.ceil(100 * high - 1e-9)
    if ends[0] < ends[1] == 100:
        return f"{ends[0]}% or more"
    return " to ".join(dict.fromkeys(f"{end}%" for end in ends))
