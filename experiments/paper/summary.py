"""From single fits to the stored rows, of which a cell of the tables has one."""

from collections.abc import Iterator

import pandas as pd

from experiments.common import Record
from experiments.tasks import Task

CELL = ["task", "method", "prior_factor"]
MAJORITY, RANDOM, HINDSIGHT = "Majority", "Random", "Hindsight*"


def summarize(
    task: Task, method: str, factor: float, records: list[Record]
) -> Iterator[Record]:
    """A cell's means over the draws, and the cells that need no fit of their own."""
    fits = pd.DataFrame(records)
    cell = {"task": task.name, "method": method, "prior_factor": factor}
    yield from trivial_rows(task)
    effort = {
        # The median leaves out the first fit's imports and compilation.
        "seconds": fits["seconds"].median(),
        "ambiguous": sum("AmbiguousMatchWarning" in seen for seen in fits["warnings"]),
    }
    yield cell | _means(fits) | effort
    if (method, factor) == ("GW 0", 1.0):
        yield cell | {"method": HINDSIGHT} | _means(fits, "hindsight_")


def _means(fits: pd.DataFrame, prefix: str = "") -> Record:
    return {
        "draws": len(fits),
        "accuracy": fits[f"{prefix}accuracy"].mean(),
        "deviation": fits[f"{prefix}accuracy"].std(ddof=0),
        "f1": fits[f"{prefix}f1"].mean(),
    }


def trivial_rows(task: Task) -> Iterator[Record]:
    """The expected scores of the two rules that never look at the data."""
    n = task.n_unlabeled
    share, picked = int(task.prior * n) / n, max(round(task.prior * n), 1) / n
    for method, flagged in [(MAJORITY, float(share > 0.5)), (RANDOM, picked)]:
        yield {
            "task": task.name,
            "method": method,
            "prior_factor": 1.0,
            "accuracy": share * flagged + (1 - share) * (1 - flagged),
            "f1": 2 * share * flagged / (share + flagged),
        }
