"""Whether a search has found enough, however often that is asked.

If the recall is not reached, at least d positives are left. A row offered from among n
is then positive with a chance of at least d / n, unless the ranking is worse than
chance. So a long run of few positives is evidence of recall (Callaghan and
Müller-Hansen, 2020). A search holds many runs, and one of them is bound to look dry:
the level here is that of the whole search, with a look after every row.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skpuot._utils import BoolArray, IndexArray
from skpuot.review._count import CountDraws
from skpuot.review._log import NEVER, PICKED, Log, Reading

# What a positive takes off the evidence, in units of one expected positive.
_SETBACK = 1.25
_MAX_EVIDENCE = 25.0
_N_STEPS = 200


@dataclass(frozen=True)
class RecallTest:
    """The test of a search as it stands. The masks are over `rows`, in their order.

    Those of them that have no yes or no, or a no that awaits a reader, are feared to be
    positive. `n_missing` more positives than were found would break the recall.
    """

    rows: IndexArray
    is_found: BoolArray
    is_feared: BoolArray
    is_offered: BoolArray
    n_rows: int
    n_missing: int
    level: float
    miss_rate: float = 0.0

    @classmethod
    def of(cls, log: Log, reading: Reading, recall: float, confidence: float) -> Self:
        """Pose the test, taking the answers to be right."""
        apart = _rows_apart(log)
        line = reading.line[~np.isin(reading.line, apart)]
        rows = np.append(apart, line)
        return cls(
            rows,
            is_found=log.is_found[rows],
            is_feared=(~log.is_reviewed | (log.lacks_readers & ~log.is_found))[rows],
            is_offered=np.append(
                np.zeros(len(apart), bool), reading.source[line] != PICKED
            ),
            n_rows=int(log.in_u.sum()),
            n_missing=_n_to_break(int(log.is_found.sum()), recall),
            level=1 - confidence if recall < 1 else 0.0,  # Only reading shows all.
        )

    def with_errors(self, count: CountDraws, recall: float, miss_rate: float) -> Self:
        """Spend half the level on how many of the answers so far are wrong."""
        n_missing = [_n_to_break(found, recall) for found in count.found] - count.missed
        level = self.level / 2
        fewest = min(int(np.quantile(n_missing, level, method="lower")), self.n_missing)
        return replace(self, n_missing=fewest, level=level, miss_rate=miss_rate)

    def without_fear(self) -> Self:
        """Suppose that the feared rows are negative."""
        return replace(self, is_feared=np.zeros_like(self.is_feared))

    def passes(self, n_negatives: int = 0) -> bool:
        """Whether the recall is reached, or would be after some more negatives."""
        n_missing = self.n_missing - int(self.is_feared.sum())
        n_read = len(self.rows) + n_negatives
        if n_missing > self.n_rows - n_read:
            return True
        if n_missing < 1 or not self.level:
            return False
        rates = (1 - self.miss_rate) * n_missing / (self.n_rows - np.arange(n_read))
        steps = -np.log1p(-rates)
        steps[: len(self.rows)][self.is_found | self.is_feared] = -_SETBACK
        steps[: len(self.rows)] *= self.is_offered
        evidence = steps[::-1].cumsum().max(initial=0)
        return is_rare(min(evidence, _MAX_EVIDENCE), n_missing, self.level)

    def rows_to_pass(self, log: Log) -> int | None:
        """Return how many more negatives it takes, or None. Passed rows come first."""
        passed = np.flatnonzero(log.lacks_readers[self.rows] & self.is_feared)

        def is_enough(n: int) -> bool:
            is_feared = self.is_feared.copy()
            is_feared[passed[:n]] = False
            return replace(self, is_feared=is_feared).passes(max(n - len(passed), 0))

        if self.passes():
            return 0
        n_open = len(passed) + self.n_rows - len(self.rows)
        n_needed = bisect_left(range(n_open + 1), True, 1, key=is_enough)
        return n_needed if n_needed <= n_open else None


def _n_to_break(n_found: int, recall: float) -> int:
    return math.floor(n_found / recall + 1e-9) + 1 - n_found


def _rows_apart(log: Log) -> IndexArray:
    """Return the added rows that the evidence on the others says nothing about.

    Those that no model has ranked are feared. Those that have all been answered need no
    test, and so cannot weaken it.
    """
    is_open = np.zeros(len(log.events), dtype=bool)
    is_open[log.entered_in[log.is_open]] = True
    numbers = [
        number
        for number in log.entries[1:]
        if not is_open[number] or log.ranking_after(number) == NEVER
    ]
    return np.flatnonzero(np.isin(log.entered_in, numbers) & log.in_u)


def is_rare(evidence: float, n_missing: int, level: float) -> bool:
    """Whether a random order shows this much evidence with at most `level` chance.

    That is at any time while `n_missing` positives or more are left. Until the next
    positive, evidence grows by an exponential amount. So the chance of reaching the
    bound, from each height below it, follows from that with one positive fewer.
    """
    heights = np.linspace(0, evidence, _N_STEPS + 1)
    after_positive = (heights[:-1] + heights[1:]) / 2 - _SETBACK
    chances = np.zeros_like(heights)
    # With more positives left than this, a dry run has no chance to speak of.
    for n_left in range(n_missing, 6 * n_missing + 20):
        survival = np.exp(-n_left / n_missing * heights)
        ends = -np.diff(survival) * np.interp(after_positive, heights, chances)
        chances = np.append(ends, survival[-1])[::-1].cumsum()[::-1] / survival
        if chances[0] > level:
            return False
    return True
