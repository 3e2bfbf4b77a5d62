"""Which rows to hand out: the best ones, a random draw, or doubtful answers."""

import math
import warnings

import numpy as np
from scipy.special import logit

from skpuot._utils import BoolArray, FloatArray, IndexArray
from skpuot.review._count import ErrorRates, Posterior, answer_log_odds
from skpuot.review._log import NEVER, UNANSWERED, Event, Log, Strata, new_event
from skpuot.review._model import Ranker

# A row's chance of being among n drawn falls as (rank + n) ** -_DECAY.
_DECAY = 0.75
# Orders the doubtful answers where the user has given no rate of errors.
_USUAL_ERROR_RATES = 0.05, 0.05


def offer(
    log: Log, rows: IndexArray, n: int, aim: str, reviewer: str | None = None
) -> Event:
    """Hand out the first `n` of `rows` that no other reviewer holds."""
    is_free = ~held_by_others(log, reviewer)[rows]
    end = np.flatnonzero(is_free)[:n].max(initial=-1) + 1
    # The rows left out stay in the event, since the reading has passed them over.
    kept = np.flatnonzero(is_free[:end] | (aim == "find"))
    return new_event("offer", rows[kept], is_free[kept], aim=aim, reviewer=reviewer)


def unless_repeated(log: Log, event: Event, before: list[Event]) -> list[Event]:
    """Return an offer, or none if it is empty or the same as the event before it."""
    last = (before or log.events)[-1]
    is_repeat = (
        last.details == event.details
        and np.array_equal(last.rows, event.rows)
        and np.array_equal(last.values, event.values)
    )
    return [event] if len(event.rows) and not is_repeat else []


def held_by_others(log: Log, reviewer: str | None) -> BoolArray:
    """Mark the rows that another reviewer was given, and has yet to answer."""
    is_held = (log.held_in != NEVER) & (reviewer is not None)
    is_held[is_held] = log.reviewers(log.held_in[is_held]) != reviewer
    return is_held


def best_rows(log: Log, ranker: Ranker, n: int) -> IndexArray:
    """Return the open rows, best first, after any that the model asks for."""
    first = ranker.estimator._informative_rows(log.answers != UNANSWERED, n)
    is_later = log.is_open
    is_later[first] = False
    return np.append(first, ranker.order[is_later[ranker.order]])


def drawn_rows(log: Log, ranker: Ranker, n: int, reviewer: str | None) -> IndexArray:
    """Return the drawn rows that await an answer, after drawing until there are `n`."""
    is_free = log.is_open & ~held_by_others(log, reviewer)
    draws = [(number, log.events[number].rows) for number in log.numbers["draw"]]
    pending = [rows[is_free[rows] & (log.drawn_in[rows] == k)] for k, rows in draws]
    rows = ranker.order[(is_free & (log.drawn_in == NEVER))[ranker.order]]
    n_new = min(n - sum(map(len, pending)), len(rows))
    new = rows[draw(ranker.strata[rows], n_new, log.rng("draw")) if n_new > 0 else []]
    return np.concatenate([*pending, new])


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
    log: Log, ranker: Ranker, posterior: Posterior, error_rates: ErrorRates
) -> IndexArray:
    """Return the reviewed rows, those first whose answer is most likely wrong.

    The model knows more of a row than its place on the curve does, but may have learned
    a wrong answer by heart. So both have a say.
    """
    rows = np.flatnonzero(log.is_reviewed)
    opinions = np.array([ranker.scores().probabilities, posterior.rates()])[:, rows]
    log_odds = logit(opinions.clip(1e-4, 1 - 1e-4)).mean(axis=0)
    rates = error_rates if any(error_rates) else _USUAL_ERROR_RATES
    log_odds += answer_log_odds(log, rates)[rows]
    support = np.where(log.is_found[rows], log_odds, -log_odds)
    return rows[np.lexsort([log.tie_breakers[rows], support])]


def length_by_posterior(
    log: Log, posterior: Posterior, rows: IndexArray, recall: float
) -> int:
    """Return how far down the open `rows` the curve expects `recall` to be reached."""
    probabilities = posterior.probabilities()
    found = probabilities[log.is_found].sum()
    found = found + np.append(0, probabilities[rows].cumsum())
    return int(np.searchsorted(found, recall * found[-1]))


def length_by_known(
    log: Log, margins: FloatArray, rows: IndexArray, recall: float
) -> int:
    """Return how many of the open `rows` score as high as the share `recall` of P."""
    known = np.sort(margins[log.is_known & ~np.isnan(margins)])
    # A hidden positive is as likely to fall into any gap between the known ones.
    n_below = math.floor((1 - recall) * (len(known) + 1) + 1e-9)
    if n_below:
        return int(np.sum(margins[rows] >= known[:n_below][-1]))
    cause = (
        f"{len(known)} independent known positives are too few to promise a recall "
        f"above {len(known) / (len(known) + 1):.3g}"
        if len(known)
        else "This model cannot score known positives as if they were hidden"
    )
    warnings.warn(
        f"{cause}, so all rows are listed. Read down the list until can_stop says "
        "that the recall is reached.",
        stacklevel=4,
    )
    return len(rows)
