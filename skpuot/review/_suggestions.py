"""Which rows to hand out: the best ones, a random draw, or doubtful answers."""

import numpy as np
from scipy.special import logit

from skpuot._utils import BoolArray, FloatArray, IndexArray
from skpuot.review._count import CurvePosterior, ErrorRates, answer_log_odds
from skpuot.review._log import (
    DISPUTED,
    HANDED,
    HANDED_AGAIN,
    NEVER,
    PASSED,
    UNANSWERED,
    Event,
    Log,
    Strata,
    new_event,
)
from skpuot.review._model import Ranker

# A row's chance of being among n drawn falls as (rank + n) ** -_DECAY.
_DECAY = 0.75
# Orders the doubtful answers where the user has given no rate of errors.
_USUAL_ERROR_RATES = 0.05, 0.05


def offer(
    log: Log, rows: IndexArray, n: int, aim: str, reviewer: str | None = None
) -> Event:
    """Hand out the first `n` of `rows` that the reviewer may have."""
    is_free = free_rows(log, aim, reviewer)[rows]
    end = np.flatnonzero(is_free)[:n].max(initial=-1) + 1
    is_again = (aim != "verify") & _has_other_readers(log, reviewer)[rows]
    ways = np.select([~is_free, is_again], [PASSED, HANDED_AGAIN], HANDED)
    # Open rows that are left out stay in the event: the reading has passed them over.
    kept = np.flatnonzero((is_free | (log.is_open[rows] & (aim == "find")))[:end])
    return new_event("offer", rows[kept], ways[kept], aim=aim, reviewer=reviewer)


def unless_repeated(log: Log, event: Event, before: list[Event]) -> list[Event]:
    """Return an offer, or none if it is empty or the same as the event before it."""
    last = (before or log.events)[-1]
    is_repeat = (
        last.details == event.details
        and np.array_equal(last.rows, event.rows)
        and np.array_equal(last.values, event.values)
    )
    return [event] if len(event.rows) and not is_repeat else []


def candidates(log: Log, aim: str) -> BoolArray:
    """Mark the rows that a list with some aim may hold."""
    if aim != "verify":
        return log.lacks_readers
    is_answered = log.is_reviewed | (log.answers == DISPUTED)
    return is_answered & log.is_at_hand & ~log.is_marked


def free_rows(log: Log, aim: str, reviewer: str | None) -> BoolArray:
    """Mark the rows that a reviewer may get. Somebody without a name may get any."""
    is_free, opinions = candidates(log, aim), log.opinions
    if reviewer is None:
        return is_free
    if aim == "verify":
        return is_free & ~opinions.held_by_others(reviewer)
    is_free &= opinions.of(reviewer) == UNANSWERED
    return is_free & (opinions.n_others(reviewer) < log.readers)


def _has_other_readers(log: Log, reviewer: str | None) -> BoolArray:
    return (log.opinions.n_others(reviewer) > 0) & (reviewer is not None)


def _in_order_of_lists(log: Log, is_chosen: BoolArray, lists: IndexArray) -> IndexArray:
    """Order some rows as the offers did whose numbers `lists` gives for each row."""
    parts = [np.empty(0, np.intp)]
    for number in np.unique(lists[is_chosen & (lists != NEVER)]):
        rows = log.events[number].rows
        parts.append(rows[is_chosen[rows] & (lists[rows] == number)])
    unlisted = np.flatnonzero(is_chosen & (lists == NEVER))
    return np.concatenate([*parts, unlisted[np.argsort(log.tie_breakers[unlisted])]])


def best_rows(log: Log, ranker: Ranker, n: int, reviewer: str | None) -> IndexArray:
    """Return the rows that await a reader, those the model asks for, and the best.

    The first keep the order of their lists, as a new one would betray their answers.
    """
    is_begun = free_rows(log, "find", reviewer) & _has_other_readers(log, reviewer)
    is_later = log.is_open & ~is_begun
    asked = ranker.informative_rows(log.answers != UNANSWERED, n)
    asked = asked[is_later[asked]]
    is_later[asked] = False
    begun = _in_order_of_lists(log, is_begun, log.suggested_in)
    return np.concatenate([begun, asked, ranker.order[is_later[ranker.order]]])


def drawn_rows(log: Log, ranker: Ranker, n: int, reviewer: str | None) -> IndexArray:
    """Return the drawn rows that await an answer, after drawing until there are `n`."""
    is_free, is_drawn = free_rows(log, "count", reviewer), log.drawn_in != NEVER
    pending = _in_order_of_lists(log, is_free & is_drawn, log.drawn_in)
    is_free &= ~is_drawn & ~_has_other_readers(log, reviewer)
    rows = ranker.order[is_free[ranker.order]]
    if (n_new := min(n - len(pending), len(rows))) <= 0:
        return pending
    return np.append(
        pending, rows[draw(ranker.strata(log)[rows], n_new, log.rng("draw"))]
    )


def inclusion_probabilities(strata: Strata, n: int) -> FloatArray:
    """Return each ranked row's probability of being among `n` drawn."""
    ranks = np.arange(len(strata))
    middles = np.bincount(strata, ranks)[strata] / np.bincount(strata)[strata]
    weights = (middles + n) ** -_DECAY
    # The top rows whose probability would pass 1 are taken; the others share the rest.
    scales = (n - ranks) / weights[::-1].cumsum()[::-1]
    return np.minimum(1, weights * scales.max())


def draw(strata: Strata, n: int, rng: np.random.RandomState) -> IndexArray:
    """Return `n` distinct ranks in random order, so that any start is a sample too."""
    shuffled = np.argsort(strata + rng.random_sample(len(strata)))
    ends = inclusion_probabilities(strata, n).cumsum()
    marks = rng.uniform(1e-6, 1 - 1e-6) + np.arange(n)
    return rng.permutation(shuffled[np.searchsorted(ends, marks)])


def doubtful_rows(
    log: Log, ranker: Ranker, posterior: CurvePosterior, error_rates: ErrorRates
) -> IndexArray:
    """Return the disputes, and then the answers that are most likely wrong.

    The model knows more of a row than its place on the curve does, but may have learned
    a wrong answer by heart. So both have a say.
    """
    rows = np.flatnonzero(candidates(log, "verify"))
    opinions = np.array(
        [ranker.scores(log).probabilities[rows], posterior.rates()[rows]]
    )
    log_odds = logit(opinions.clip(1e-4, 1 - 1e-4)).mean(axis=0)
    rates = error_rates if any(error_rates) else _USUAL_ERROR_RATES
    log_odds += answer_log_odds(log, rates)[rows]
    support = np.where(log.is_found[rows], log_odds, -log_odds)
    is_settled = log.answers[rows] != DISPUTED
    return rows[np.lexsort([log.tie_breakers[rows], support * is_settled, is_settled])]
