"""The table of the best open rows, and how long it must be to reach a recall."""

import math

import numpy as np
import pandas as pd

from skpuot._utils import FloatArray, IndexArray
from skpuot.inspection import find_reasons
from skpuot.review._count import CurvePosterior
from skpuot.review._judge import Judge
from skpuot.review._log import COUNT, Log, find_reading
from skpuot.review._search import Search

# Fewer draws seldom show how far down the positives go.
_MIN_DRAWS = 50


def describe_rows(search: Search, rows: IndexArray, reasons: int) -> pd.DataFrame:
    """Return each row's probability, its partner in P, and its reasons."""
    log, ranker, names = search.log, search.ranker, search.names_of_things[rows]
    if not len(rows):
        titles = [f"reason_{k + 1}" for k in range(reasons)]
        titles = ["probability", "matched_positive", *titles]
        return pd.DataFrame(index=names, columns=titles)
    columns = {
        "probability": ranker.scores(log).probabilities[rows],
        "matched_positive": ranker.matched_positives(rows).array,
    }
    if reasons:
        shuffled = np.argsort(log.tie_breakers)
        pool, positives = (
            ranker.in_x(shuffled[is_chosen[shuffled]])
            for is_chosen in (log.in_u, log.is_known | log.is_found)
        )
        X, rows = search.pool.X, ranker.in_x(rows)
        columns |= find_reasons(ranker.model, X, rows, pool, positives, reasons)
    return pd.DataFrame(columns, index=names)


def length_for_recall(judge: Judge, rows: IndexArray, recall: float) -> int:
    """Return how many of the open `rows` it takes to reach `recall`, or refuse."""
    log = judge.search.log
    margins = judge.search.ranker.scores(log).margins
    known = np.sort(margins[log.is_known & ~np.isnan(margins)])
    # A hidden positive is as likely to fall into any gap between the known ones.
    n_below = math.floor((1 - recall) * (len(known) + 1) + 1e-9)
    is_biased = False
    if judge.random_positives and n_below:
        is_biased = bool(log.is_found.any()) and judge.posterior().is_biased
        if not is_biased:
            return int(np.sum(margins[rows] >= known[n_below - 1]))
    n_drawn = int(np.sum((find_reading(log).source == COUNT) & log.is_reviewed))
    if n_drawn < min(_MIN_DRAWS, len(rows)):
        cause = _why_p_fails(known, judge.random_positives, is_biased)
        raise ValueError(
            f"shortlist(recall={recall:g}) needs the answers to {_MIN_DRAWS} random "
            f"draws, and has {n_drawn}. Record those of review.suggest("
            f'{_MIN_DRAWS - n_drawn}, aim="count") first. {cause}'
        )
    return _length_by_curve(log, judge.posterior(), rows, recall)


def _why_p_fails(known: FloatArray, is_called_random: bool, is_biased: bool) -> str:
    if not len(known):
        return "This model cannot score known positives as if they were hidden."
    if not is_called_random:
        return (
            "Or, if the known positives are a random sample of all, pass "
            "random_positives=True to Review."
        )
    if is_biased:
        return "The reviews show that the known positives are no random sample."
    return (
        f"{len(known)} independent known positives are too few to promise a recall "
        f"above {len(known) / (len(known) + 1):.3g}."
    )


def _length_by_curve(
    log: Log, posterior: CurvePosterior, rows: IndexArray, recall: float
) -> int:
    """Return how far down the open `rows` the curve expects `recall` to be reached."""
    probabilities = posterior.probabilities()
    found = probabilities[log.is_found].sum()
    found = found + np.append(0, probabilities[rows].cumsum())
    return int(np.searchsorted(found, recall * found[-1]))
