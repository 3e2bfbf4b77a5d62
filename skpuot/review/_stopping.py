"""Whether a search has found enough, however often that is asked.

If the recall is not reached, at least d positives are left. A row offered from among n
is then positive with a chance of at least d / n, unless the ranking is worse than
chance. So a long run of few positives is evidence of recall (Callaghan and
Müller-Hansen, 2020). A search holds many runs, and one of them is bound to look dry:
the level here is that of the whole search, with a look after every row.
"""

import math

import numpy as np

from skpuot._utils import BoolArray

# What a positive takes off the evidence, in units of one expected positive.
_SETBACK = 1.25
_MAX_EVIDENCE = 25.0
_N_STEPS = 200


def has_recall(
    is_positive: BoolArray,
    is_offered: BoolArray,
    n_found: int,
    n_rows: int,
    recall: float,
    confidence: float,
) -> bool:
    """Test whether `n_found` positives are `recall` of all those among `n_rows`.

    The masks are over the rows read, in order. `is_positive` may mark more rows than
    were found: those that must be feared to be positive.
    """
    n_missing = math.floor(n_found / recall + 1e-9) + 1 - int(is_positive.sum())
    if n_missing > n_rows - len(is_positive):
        return True
    if n_missing < 1:
        return False
    n_left = n_rows - np.arange(len(is_positive))
    surprise = -np.log1p(-n_missing / n_left)
    steps = np.where(is_positive, -_SETBACK, surprise) * is_offered
    evidence = steps[::-1].cumsum().max(initial=0)
    return is_rare(min(evidence, _MAX_EVIDENCE), n_missing, 1 - confidence)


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
