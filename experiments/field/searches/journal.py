"""What a round, a count and a journal cost, and what fitting less often loses."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.common import timed
from experiments.field.searches.measures import (
    check,
    has_smallest_p,
    n_hidden_in,
    part_of,
    start,
)
from experiments.field.searches.replay import Replay
from experiments.field.suites import Draw, Task
from skpuot import Review

N_ROWS, N_ANSWERS = 10_000, 200
JOURNAL_ROWS, JOURNAL_ROUNDS, JOURNAL_BATCH = 1_000_000, 200, 100


def is_large(task: Task) -> bool:
    """Whether a task is a screening, or the first of a table with N_ROWS in U."""
    if task.suite == "screening":
        return True
    return has_smallest_p(task) and np.sum(task.draw(0).y == 0) >= N_ROWS


def pace(task: Task, seed: int) -> dict:
    """Rounds of one answer, beside batches that are each followed by a fit.

    Times are CPU seconds. A loss is the share of U's negatives that come before a
    positive, on average, if the order of the last fit is followed to the end.
    """
    draw = task.draw(seed)
    n_known = 1 if task.suite == "screening" else len(draw.y)
    draw = part_of(draw, (draw.y == 0) | (draw.y.cumsum() <= n_known), N_ROWS)
    eager, fits = start(draw, seed), []
    while (n_read := len(eager.labels_)) < N_ANSWERS:
        fits.append(timed(lambda: eager.model_)[1])
        check(eager, draw, eager.suggest(min(5 + n_read // 8, N_ANSWERS - n_read)))
    fits.append(timed(lambda: eager.model_)[1])

    lazy = start(draw, seed)
    lazy.suggest(1)
    rounds = [
        timed(lambda: check(lazy, draw, lazy.suggest(1)))[1] for _ in range(N_ANSWERS)
    ]
    return {
        "rows": len(draw.y),
        "fit": np.median(fits),
        "first_rounds": np.mean(rounds[:100]),
        "round": np.mean(rounds),
        "loss": _loss(lazy, draw),
        "eager_loss": _loss(eager, draw),
        "estimate": timed(lazy.estimate)[1],
        "reasons": timed(lambda: lazy.shortlist(100, reasons=3), repeats=2)[1],
    }


def _loss(review: Review, draw: Draw) -> float:
    labels = np.append(review.labels_, draw.y_true[review.suggest(len(draw.y))])
    negatives_before = np.cumsum(labels == 0)
    return (
        negatives_before[labels == 1].sum() / n_hidden_in(draw) / negatives_before[-1]
    )


def journal(seed: int, n_rows: int = JOURNAL_ROWS) -> dict:
    """A long search of a large pool, in seconds on the clock.

    Names are 12 characters long. Every fifth round draws rows to count.
    """
    rng = np.random.default_rng(seed)
    y, y_true = (np.arange(n_rows) < n for n in (100, n_rows // 100))
    names = pd.Index([f"{n:012x}" for n in rng.choice(16**12, n_rows, replace=False)])
    scores = dict.fromkeys(
        ["margins", "own_fold", "probabilities"], rng.normal(2.5 * y_true)
    )
    table, truth = pd.DataFrame(scores, names), pd.Series(y_true, names)
    with tempfile.TemporaryDirectory() as folder:
        path, times = Path(folder) / "search.db", []
        review = Review(Replay(0.01), table, y, journal=path)
        for k in range(JOURNAL_ROUNDS):
            rows = review.suggest(JOURNAL_BATCH, aim="find" if k % 5 else "count")
            answers = truth[rows]
            times.append(timed(lambda x=answers: review.record(x), wall_clock=True)[1])
        resume = timed(
            lambda: Review(Replay(0.01), table, y, journal=path), wall_clock=True
        )
        return {
            "rows": n_rows,
            "megabytes": path.stat().st_size / 1e6,
            "record": np.median(times),
            "slowest_record": max(times),
            "resume": resume[1],
            "status": timed(resume[0].status, wall_clock=True)[1],
        }
