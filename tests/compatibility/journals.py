"""A search with every kind of event, and what a user can read from its journal."""

from pathlib import Path

import numpy as np
import pandas as pd

from skpuot import PartialWPU, Review

FOLDER = Path(__file__).parent / "journals"
# Made by arithmetic, since NumPy's generators may change.
STEPS = np.arange(160)
TRUTH = STEPS % 5 == 0
X = pd.DataFrame({"size": STEPS * 37 % 101 / 40 + 2 * TRUTH, "kind": STEPS % 7 / 7})
Y = TRUTH & (STEPS % 3 == 0)
TABLES = {"named": X.add_prefix("00", axis=0), "unnamed": X}


def resume(name, path, n_rows=160):
    return Review(PartialWPU(0.15), TABLES[name][:n_rows], Y[:n_rows], journal=path)


def write(name, path):
    review, truth = resume(name, path, 140), pd.Series(TRUTH, TABLES[name].index)
    review.suggest(3, reviewer="Zoë")
    review.record(truth[review.suggest(30, reviewer="Bo")], reviewer="Bo")
    review.add(TABLES[name][140:], Y[140:])
    drawn = review.suggest(20, aim="count")
    review.record(truth[drawn[:14]].to_dict() | {drawn[14]: "maybe"})
    review.record(truth[review.suggest(2, aim="verify")])
    review.forget(drawn[:1])
    review.shortlist(2)
    # A second reader, duplicates, and an export that two rows have left.
    table, y = TABLES[name].drop(truth.index[[4, 9]]), np.delete(Y, [4, 9])
    y = y | (table.index == truth.index[5])
    keys = table.index.map(dict.fromkeys(truth.index[1:4], "one").get)
    review = Review(
        PartialWPU(0.15), table, y, journal=path, readers=2, duplicates=keys
    )
    again = truth[review.suggest(12, reviewer="Zoë")] ^ (np.arange(12) == 7)
    review.record(again, reviewer="Zoë", notes="seen again")
    resume(name, path)  # The two rows return.


def observe(review):
    """Return what must stay as it is, and the count, which a release may improve."""
    reviewer = "Cy" if "note" in review.history_ else None
    return {
        "history": review.history_.to_csv(index=False).splitlines(),
        "labels": [[str(row), label] for row, label in review.labels_.items()],
        "can_stop": [review.can_stop(recall) for recall in (0.1, 0.95)],
        "open draw": list(map(str, review.suggest(6, aim="count", reviewer=reviewer))),
        "count": round(review.estimate().count),
    }
