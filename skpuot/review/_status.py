"""Where a search stands, in figures and in words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape

import numpy as np

from skpuot.pu import BiasedPositivesWarning
from skpuot.review._count import Count, ErrorRates
from skpuot.review._log import (
    COUNT,
    FIND,
    PICKED,
    SET_ASIDE,
    Log,
    Reading,
    find_reading,
)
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


def sum_up(
    log: Log,
    count: Count,
    test: RecallTest,
    goal: tuple[float, float],
    error_rates: ErrorRates,
    doubts: list[UserWarning],
) -> Status:
    """Return the status of a search. `goal` is the test's recall and confidence."""
    recall_interval = count.recall(0.05), count.recall(0.95)
    rows_to_stop = test.rows_to_pass(log)
    is_biased = any(isinstance(doubt, BiasedPositivesWarning) for doubt in doubts)
    sentences = [
        *_describe_reading(log, find_reading(log)),
        _describe_count(count, recall_interval),
        _describe_stop(rows_to_stop, *goal),
        _describe_assumptions(log, error_rates, is_biased),
        *map(str, doubts),
    ]
    return Status(
        n_read=int(log.is_reviewed.sum()),
        found=int(log.is_found.sum()),
        count=count.median,
        recall_interval=recall_interval,
        can_stop=rows_to_stop == 0,
        rows_to_stop=rows_to_stop,
        _paragraph=" ".join(sentences),
    )


def _describe_reading(log: Log, reading: Reading) -> Iterator[str]:
    """Yield sentences on what the search began with, and what has been read."""
    n_rows, n_known = int(np.sum(~log.is_known)), int(log.is_known.sum())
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
        named = set(log.reviewers(log.last_answered_in[log.is_reviewed])) - {None}
        by = f" by {_listed(sorted(named))}" if named else ""
        yield (
            f"The reading{by} has covered {_some(n_read, 'row')} "
            f"({n_read / n_rows:.0%}): {_listed(parts)}. It has found "
            f"{_some(int(log.is_found.sum()), 'positive')}."
        )
    if n_aside := int(np.sum(log.answers == SET_ASIDE)):
        yield f"Another {_some(n_aside, 'row')} could not be decided."
    if n_twice := int(np.sum(log.earlier_answers.any(axis=0))):
        yield f"A second look was taken at {_some(n_twice, 'answer')}."


def _describe_count(count: Count, recall_interval: tuple[float, float]) -> str:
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


def _describe_assumptions(log: Log, error_rates: ErrorRates, is_biased: bool) -> str:
    """Say what the count and the stop rest on."""
    known = ""
    if log.is_known.any() and not is_biased:
        known = ", and that the known positives are probably a random sample of all"
    answers = "every answer is right"
    if any(error_rates):
        missed, invented = (f"{100 * rate:.3g}%" for rate in error_rates)
        answers = f"{missed} of positives and {invented} of negatives are misjudged"
    return (
        f"The count assumes that positives grow rarer down the ranking{known}. The "
        "test assumes that the ranking is no worse than chance. Both assume that "
        f"{answers}."
    )


def _some(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _percentages(low: float, high: float) -> str:
    """Round outwards, so that 99.6% does not read as all."""
    ends = math.floor(100 * low + 1e-9), math.ceil(100 * high - 1e-9)
    return " to ".join(dict.fromkeys(f"{end}%" for end in ends))
