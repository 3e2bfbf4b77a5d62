"""The answers that are a random sample of each stratum of some ranking."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skpuot._utils import BoolArray, IndexArray
from skpuot.review._log import COUNT, NEVER, PICKED, Log, Reading, Strata

# Fewer picked rows could not show that they lean to the top or the bottom.
_MIN_PICKED = 50
_MAX_DEVIATIONS = 2.5


class RandomSample(NamedTuple):
    """Some `rows`, each row's stratum when they were taken, and the others on offer."""

    rows: IndexArray
    strata: Strata
    is_rest: BoolArray


def random_samples(log: Log, reading: Reading) -> Iterator[RandomSample]:
    """Yield each draw for counting, and the picked rows if they could be one too."""
    is_sampled = (reading.source == COUNT) & log.is_reviewed
    for number in np.unique(log.drawn_in[is_sampled]):
        is_rest = _was_open(log, number) & ~_is_before(log.drawn_in, number + 1)
        rows = np.flatnonzero(is_sampled & (log.drawn_in == number))
        yield RandomSample(rows, log.strata(log.ranking_before(number)), is_rest)

    strata = log.strata(log.numbers["baseline"][0])
    is_picked = (reading.source == PICKED) & log.is_reviewed & (strata >= 0)
    is_picked &= ~log.is_marked
    rows = np.flatnonzero(is_picked)
    if len(rows) >= _MIN_PICKED and 0 < log.is_found[rows].sum() < len(rows):
        is_rest = _was_open(log, log.first_answered_in[rows].min()) & ~is_picked
        if _are_spread_alike(strata[rows], strata[is_rest & (strata >= 0)]):
            yield RandomSample(rows, strata, is_rest)


def _is_before(numbers: IndexArray, number: int) -> BoolArray:
    return (numbers != NEVER) & (numbers < number)


def _was_open(log: Log, number: int) -> BoolArray:
    return log.in_u & ~_is_before(log.first_answered_in, number)


def _are_spread_alike(picked: Strata, others: Strata) -> bool:
    """Whether the choice of rows seems blind to the ranking, and so to their labels."""
    if not len(others):
        return False
    # The top strata are small but hold the positives, so their rows weigh the most.
    heights = [np.exp(-0.15 * strata) for strata in (picked, others)]
    spread = np.concatenate(heights).std() * np.sqrt(1 / len(picked) + 1 / len(others))
    return bool(abs(heights[0].mean() - heights[1].mean()) <= _MAX_DEVIATIONS * spread)
