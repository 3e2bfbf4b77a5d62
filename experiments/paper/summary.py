"""From single fits to one row a cell, with the published figures beside ours."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from experiments.paper.fits import Record
from experiments.tasks import Task

CELL = ["task", "method", "prior_factor"]
FIGURES = ["draws", "accuracy", "deviation", "f1", "seconds", "ambiguous"]
MAJORITY, RANDOM, HINDSIGHT = "Majority", "Random", "Hindsight*"


def read_published() -> pd.DataFrame:
    """Tables 1 to 3 of the supplement of Chapel, Alaya and Gasso (2020)."""
    return pd.read_csv(Path(__file__).with_name("published.csv"))


def summarize(
    cells: Sequence[tuple[Task, str, float]], records: Sequence[Record]
) -> pd.DataFrame:
    """Average over the draws. A cell without a record keeps its row, with 0 draws."""
    by_cell: dict[tuple[object, ...], list[Record]] = {}
    for record in records:
        by_cell.setdefault(tuple(record[name] for name in CELL), []).append(record)
    rows = []
    for task in dict.fromkeys(task for task, _, _ in cells):
        rows += _trivial_rows(task)
        for method, factor in (cell[1:] for cell in cells if cell[0] == task):
            cell = {"task": task.name, "method": method, "prior_factor": factor}
            fits = pd.DataFrame(by_cell.get((task.name, method, factor), []))
            rows.append(cell | _means(fits) | _effort(fits))
            if (method, factor) == ("GW 0", 1.0):
                rows.append(cell | {"method": HINDSIGHT} | _means(fits, "hindsight_"))
    published = read_published().set_index(CELL).add_prefix("published_")
    return pd.DataFrame(rows, columns=CELL + FIGURES).join(published, on=CELL).round(6)


def _means(fits: pd.DataFrame, prefix: str = "") -> Record:
    if fits.empty:
        return {"draws": 0}
    return {
        "draws": len(fits),
        "accuracy": fits[f"{prefix}accuracy"].mean(),
        "deviation": fits[f"{prefix}accuracy"].std(ddof=0),
        "f1": fits[f"{prefix}f1"].mean(),
    }


def _effort(fits: pd.DataFrame) -> Record:
    if fits.empty:
        return {}
    return {
        # The median leaves out the first fit's imports and compilation.
        "seconds": fits["seconds"].median(),
        "ambiguous": sum("AmbiguousMatchWarning" in seen for seen in fits["warnings"]),
    }


def _trivial_rows(task: Task) -> Iterator[Record]:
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
