"""The stored cells as tables, with the published figures beside ours."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from experiments import tasks
from experiments.common import Results, Table
from experiments.paper import fits
from experiments.paper.fits import CELL, HINDSIGHT, METHODS, PAPER_TASKS

# A column's heading, and the method and prior factor under it.
Columns = dict[str, tuple[str, float]]

FIGURES = ["draws", "accuracy", "deviation", "f1", "seconds"]
NOT_RUN, NOT_APPLICABLE = "not run", "-"
TRIVIAL = {name: (name, 1.0) for name in (fits.MAJORITY, fits.RANDOM)}
ACCURACY = TRIVIAL | {name: (name, 1.0) for name in (*METHODS, HINDSIGHT)}


def read_published() -> pd.DataFrame:
    """Tables 1 to 3 of the supplement of Chapel, Alaya and Gasso (2020)."""
    return pd.read_csv(Path(__file__).with_name("published.csv"), index_col=CELL)


def tables(results: Results) -> dict[str, Table]:
    """The tasks that were run. A cell of theirs that was not has 0 draws."""
    stored = results["tables"].set_index(CELL)[FIGURES]
    present = set(stored.query("draws > 0").index.unique("task"))
    every = [
        (name, *cell) for name in present for cell in fits.cells(tasks.TASKS[name])
    ]
    every += [(name, HINDSIGHT, 1.0) for name in present]
    not_run = pd.DataFrame({"draws": 0}, pd.MultiIndex.from_tuples(every, names=CELL))
    cells = pd.concat([stored, not_run.drop(stored.index, errors="ignore")])
    cells = cells.join(read_published().add_prefix("published_")).sort_index()

    def names(group: Sequence[tasks.Task]) -> list[str]:
        return [task.name for task in group if task.name in present]

    return {
        "UCI and MNIST": _accuracy(cells, names(tasks.UCI_AND_MNIST), with_mean=True),
        "Office-Caltech": _accuracy(cells, names(tasks.OFFICE_CALTECH)),
        "ResNet-50 features": _accuracy(cells, names(tasks.OFFICE_RESNET)),
        "Without the PCA": _accuracy(cells, names(tasks.OFFICE_NO_PCA)),
        "Partial W with a wrong prior": _sweep(cells, names(PAPER_TASKS), "W 0"),
        "Partial GW with a wrong prior": _sweep(cells, names(PAPER_TASKS), "GW 0"),
        "Seconds for one fit": _timings(cells, names(PAPER_TASKS)),
    }


def _accuracy(cells: pd.DataFrame, names: list[str], with_mean: bool = False) -> Table:
    rows = [["Task", "", *ACCURACY]]
    blocks = [_select(cells, name, ACCURACY) for name in names]
    for name, block in zip(names, blocks, strict=True):
        rows += _lines(name, block)
    if with_mean and len(blocks) > 1:
        # Unlike `mean`, a sum of frames leaves a gap if any of its tasks has one.
        mean = (sum(blocks) / len(blocks)).assign(
            deviation=float("nan"), published_deviation=float("nan")
        )
        rows += _lines("Mean", mean)
    return rows


def _sweep(cells: pd.DataFrame, names: list[str], method: str) -> Table:
    columns = TRIVIAL | {f"{x:g} x prior": (method, x) for x in fits.PRIOR_FACTORS}
    rows = [["Task", "", *columns]]
    for name in names:
        if (name, method, 1.0) in cells.index:
            block = _select(cells, name, columns)
            block[["deviation", "published_deviation"]] = float("nan")
            rows += _lines(name, block)
    return rows


def _timings(cells: pd.DataFrame, names: list[str]) -> Table:
    columns = {method: (method, 1.0) for method in ("PU", "W 0", "GW 0")}
    rows = [["Task", "PU", "W 0", "W 0, published", "GW 0", "GW 0, published"]]
    for name in names:
        row = [name]
        for method, cell in _select(cells, name, columns).iterrows():
            row.append(_number(cell.seconds, ".3f") or _why_empty(cell))
            if method != "PU":
                row.append(_number(cell.published_seconds, ".1f"))
        rows.append(row)
    return rows


def _select(cells: pd.DataFrame, name: str, columns: Columns) -> pd.DataFrame:
    block = cells.reindex([(name, *cell) for cell in columns.values()])
    return block.set_axis(list(columns)).astype(float)


def _lines(name: str, block: pd.DataFrame) -> Table:
    """A task's accuracy, and under it the published one and F1, if there are any."""
    ours, published, f1 = [], [], []
    for _, cell in block.iterrows():
        ours.append(_percent(cell.accuracy, cell.deviation) or _why_empty(cell))
        published.append(_percent(cell.published_accuracy, cell.published_deviation))
        f1.append(_number(cell.f1, ".2f"))
    lines = [[name, "accuracy", *ours]]
    if any(published):
        lines.append(["", "published", *published])
    if (block["draws"] > 0).any():
        lines.append(["", "F1", *f1])
    return lines


def _percent(mean: float, deviation: float) -> str:
    text = _number(100 * mean, ".1f")
    return text if pd.isna(deviation) else f"{text} ± {100 * deviation:.1f}".strip()


def _number(value: float, spec: str) -> str:
    return "" if pd.isna(value) else format(value, spec)


def _why_empty(cell: pd.Series) -> str:
    return NOT_APPLICABLE if pd.isna(cell.draws) else NOT_RUN
