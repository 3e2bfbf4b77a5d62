"""What the journal of a long search costs."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.common import timed
from experiments.field.searches.replay import Replay
from skpuot import Review

JOURNAL_ROWS, JOURNAL_ROUNDS, JOURNAL_BATCH = 1_000_000, 200, 100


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
