"""Habits of reading that put a count or a stop in doubt, and what to do about them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from skpuot._utils import BoolArray
from skpuot.pu import BiasedPositivesWarning
from skpuot.review._count import Count, ErrorRates
from skpuot.review._log import COUNT, UNANSWERED, Event, Log, Reading
from skpuot.review._names import some_of
from skpuot.review._stopping import RecallTest

Doubts = Iterator[UserWarning]


def about_bias(error_rates: ErrorRates) -> BiasedPositivesWarning:
    """Explain why P was left out of the evidence."""
    other_cause = (
        "more answers are wrong than error_rate says"
        if any(error_rates)
        else 'some "yes" answers are wrong, which error_rate would allow for'
    )
    return BiasedPositivesWarning(
        "The reviews found positives further down the ranking than the known ones lie. "
        f"Either P is not a random sample of the positives, or {other_cause}. Counts "
        'and recall now rest on the reviews alone. suggest(n, aim="count") sharpens '
        'them, and suggest(n, aim="verify") names the doubtful answers.'
    )


def about_skips(
    reading: Reading, names: pd.Index, count: Count, is_chosen: BoolArray
) -> Doubts:
    """Yield a warning if skipped rows could put the truth outside the interval."""
    skipped = reading.order[reading.is_skipped[reading.order]]
    if len(drawn := skipped[reading.source[skipped] == COUNT]):
        yield UserWarning(
            f"These rows were drawn for counting but skipped: {some_of(names[drawn])}. "
            "The count is off if they differ from the rows that were answered."
        )
    elif (
        len(chosen := skipped[is_chosen[skipped]]) > count.interval()[1] - count.median
    ):
        yield UserWarning(
            f"These rows were skipped or set aside: {some_of(names[chosen])}. The "
            "count takes them to be much like the rows around them, and is too low if "
            "most of them are positive."
        )


def about_hits(reading: Reading, names: pd.Index) -> Doubts:
    """Yield a warning if somebody seems to note only the hits."""
    if len(reading.between_hits):
        yield UserWarning(
            'The "no" rows seem to be missing: a list has only "yes" answers, and '
            f"these blanks between them: {some_of(names[reading.between_hits])}. "
            'Record a "no" for each row that was checked and is negative. Until then, '
            "that list says nothing about the rows that are left."
        )


def about_fears(test: RecallTest, names: pd.Index) -> Doubts:
    """Yield a warning if only rows without a yes or no keep a search from stopping."""
    if test.is_feared.any() and test.without_fear().passes():
        yield UserWarning(
            "The search could stop if these skipped rows were negative: "
            f"{some_of(names[test.rows[test.is_feared]])}. They were left blank, set "
            "aside or added late. Record a yes or a no for them."
        )


def about_dead_end(log: Log) -> Doubts:
    """Yield a warning if a search that may not stop has nothing left to find."""
    if not log.is_open.any():
        yield UserWarning(
            "No row is left to read, but wrong answers or rows that were set aside may "
            "hide too many positives. Answer those rows, take a second look with "
            'suggest(n, aim="verify"), or ask for a lower recall.'
        )


def about_blanks(log: Log, offer: Event, names: pd.Index) -> Doubts:
    """Yield a warning if an offer holds rows that were left blank twice in a row."""
    rows, n_lists = offer.rows[(offer.values == 1) & log.is_open[offer.rows]], 0
    for number in reversed(log.numbers["offer"]):
        earlier = log.events[number]
        answered = np.flatnonzero(log.answers[earlier.rows] != UNANSWERED)
        if earlier.details == offer.details and len(answered):
            rows, n_lists = (
                rows[np.isin(rows, earlier.rows[: answered[-1]])],
                n_lists + 1,
            )
        if not len(rows):
            return
        if n_lists == 2:
            yield UserWarning(
                "These rows keep coming back, as they were left blank: "
                f'{some_of(names[rows])}. To set a row aside, record "skip" or "maybe".'
            )
            return
