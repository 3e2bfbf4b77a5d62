"""The stored cells as tables, with the published figures beside ours."""

from collections import defaultdict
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
ACCURACY = {name: (name, 1.0) for name in (*METHODS, HINDSIGHT)}
WITH_TRIVIAL = {name: (name, 1.0) for name in (fits.MAJORITY, fits.RANDOM)} | ACCURACY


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

    uci = names(tasks.UCI_AND_MNIST)
    office = [*tasks.OFFICE_CALTECH, *tasks.OFFICE_RESNET, *tasks.OFFICE_NO_PCA]
    return {
        "UCI and MNIST": _accuracy(cells, uci, WITH_TRIVIAL) + _means(cells, uci),
        "Office-Caltech": _accuracy(cells, names(tasks.OFFICE_CALTECH), ACCURACY),
        "Mean F1 with other features": _by_features(cells, names(office)),
        "Partial W with a wrong prior": _sweep(cells, names(PAPER_TASKS), "W 0"),
        "Partial GW with a wrong prior": _sweep(cells, names(PAPER_TASKS), "GW 0"),
        "Seconds for one fit": _timings(cells, names(PAPER_TASKS)),
    }


def _accuracy(cells: pd.DataFrame, names: list[str], columns: Columns) -> Table:
    rows = [["Task", *columns]]
    for name in names:
        rows += _lines(name, _select(cells, name, columns))
    return rows


def _means(cells: pd.DataFrame, names: list[str]) -> Table:
    if len(names) < 2:
        return []
    mean = _mean_block(cells, names, WITH_TRIVIAL)
    mean[["deviation", "published_deviation"]] = float("nan")
    return _lines("Mean", mean)


def _by_features(cells: pd.DataFrame, names: list[str]) -> Table:
    """Office-Caltech with and without the PCA, averaged over the domains."""
    groups = defaultdict(list)
    for name in names:
        task = tasks.TASKS[name]
        features = {task.positives_from.name, task.unlabeled_from.name}
        if "decaf" not in features:
            title = " and ".join(sorted(tasks.FEATURE_NAMES[x] for x in features))
            groups[title, "Yes" if task.positives_from.pca else "No"].append(name)
    columns = {name: ACCURACY[name] for name in ("PUSB", "W 0", "GW 0", HINDSIGHT)}
    rows = [["Features", "PCA", "Tasks", *columns]]
    for group, own in sorted(groups.items()):
        means = _mean_block(cells, own, columns).itertuples()
        f1 = [_number(cell.f1, ".2f") or _why_empty(cell) for cell in means]
        rows.append([*group, str(len(own)), *f1])
    return rows


def _sweep(cells: pd.DataFrame, names: list[str], method: str) -> Table:
    columns = {f"{x:g}": (method, x) for x in fits.PRIOR_FACTORS if x != 1}
    rows = [["Task", *columns]]
    for name in names:
        if (name, method, 1.0) in cells.index:
            block = _select(cells, name, columns)
            block[["accuracy", "published_accuracy"]] *= 100
            rows.append([name, *_beside_published(block, "accuracy", ".1f")])
    return rows


def _timings(cells: pd.DataFrame, names: list[str]) -> Table:
    columns = {method: (method, 1.0) for method in fits.SWEPT_METHODS}
    rows = [["Task", *columns]]
    for name in names:
        block = _select(cells, name, columns)
        rows.append([name, *_beside_published(block, "seconds", ".2f")])
    return rows


def _beside_published(block: pd.DataFrame, figure: str, spec: str) -> list[str]:
    """Our figure in each cell, with the published one in brackets."""
    texts = []
    for _, cell in block.iterrows():
        ours = _number(cell[figure], spec) or _why_empty(cell)
        published = _number(cell[f"published_{figure}"], ".1f")
        texts.append(f"{ours} ({published})" if published else ours)
    return texts


def _mean_block(
    cells: pd.DataFrame, names: list[str], columns: Columns
) -> pd.DataFrame:
    # Unlike `mean`, a sum of frames leaves a gap if any of its tasks has one.
    return sum(_select(cells, name, columns) for name in names) / len(names)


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
    lines = [[name, *ours]]
    if any(published):
        lines.append(["*published*", *published])
    if (block["draws"] > 0).any():
        lines.append(["*F1*", *f1])
    return lines


def _percent(mean: float, deviation: float) -> str:
    text = _number(100 * mean, ".1f")
    return text if pd.isna(deviation) else f"{text} ± {100 * deviation:.1f}".strip()


def _number(value: float, spec: str) -> str:
    return "" if pd.isna(value) else format(value, spec)


def _why_empty(cell: pd.Series) -> str:
    return NOT_APPLICABLE if pd.isna(cell.draws) else NOT_RUN
