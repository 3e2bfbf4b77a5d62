"""The tables of docs/field.md, from the stored fits."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.common import markdown
from experiments.field import store
from experiments.field.measures import METHODS
from experiments.field.suites import SUITES, Task

NAMES = {
    "skpuot": "skpuot",
    "forest": "Forest",
    "logistic": "Logistic",
    "lightgbm": "LightGBM",
    "bagging": "Bagging",
    "nnpu": "nnPU",
    "maxent": "Maxent",
}
BAD_MISS = 3
Cells = dict[str, str]


def tables(folder: Path, tasks: list[Task]) -> dict[str, str]:
    """Markdown by title, for these tasks or else for all that are stored."""
    fits = {method: _select(store.read(folder, method), tasks) for method in METHODS}
    scores = task_means({name: fits[name] for name in NAMES if len(fits[name])})
    found = {}
    if len(scores):
        found["ranking"] = by_part(scores, means)
        found["tasks"] = by_task(scores)
    if len(own := fits["skpuot"]):
        found["differences"] = by_part(scores, differences)
        found["ways to sort"] = by_part(own, ways_to_sort)
        found["time"] = by_part(own, times)
        found["prior"] = by_part(own[own["suite"] != "species"], priors)
    if len(fits["probabilities"]):
        found["probabilities"] = by_part(fits["probabilities"], probabilities)
    if len(scale := store.read(folder, "scale")):
        found["scale"] = _table([sizes(row) for row in scale.to_dict("records")])
    return {title: table for title, table in found.items() if table}


def _select(fits: pd.DataFrame, tasks: list[Task]) -> pd.DataFrame:
    wanted = [(task.suite, task.name, task.stamp) for task in tasks]
    keys = pd.MultiIndex.from_frame(fits[["suite", "task", "stamp"]])
    return fits[keys.isin(wanted)] if tasks else fits


def task_means(fits: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each task, with each method's mean over the draws."""
    if not fits:
        return pd.DataFrame()
    key = ["suite", "task", "stamp", "source", "set_aside"]
    columns = {name: rows.groupby(key)["score"].mean() for name, rows in fits.items()}
    return pd.DataFrame(columns).reset_index()


def by_part(rows: pd.DataFrame, describe: Callable[[pd.DataFrame], Cells]) -> str:
    """A line for the tuned tasks of each suite, and one for those set aside."""
    lines = []
    for suite in SUITES:
        for set_aside, part in rows[rows["suite"] == suite].groupby("set_aside"):
            tasks = f"{part['task'].nunique()} {'set aside' if set_aside else 'tuned'}"
            lines.append({"Suite": suite, "Tasks": tasks} | describe(part))
    return _table(lines)


def by_task(scores: pd.DataFrame) -> str:
    """A line for each table and review; an asterisk marks those set aside."""
    rows = scores[scores["suite"].isin(["tables", "screening"])]
    rows = rows.sort_values(["suite", "task"], ascending=[False, True])
    return _table(
        [
            {"Task": row["task"] + " \\*" * row["set_aside"]} | means(rows.loc[[label]])
            for label, row in rows.iterrows()
        ]
    )


def _table(lines: list[Cells]) -> str:
    cells = pd.DataFrame(lines).fillna("")
    return markdown([list(cells), *cells.to_numpy().tolist()]) if lines else ""


def _complete(scores: pd.DataFrame) -> list[str]:
    """The methods that have every task, since only their means compare."""
    return [name for name in NAMES if name in scores and scores[name].notna().all()]


def means(scores: pd.DataFrame) -> Cells:
    return {NAMES[name]: f"{scores[name].mean():.3f}" for name in _complete(scores)}


def paired(gaps: pd.Series, sources: pd.Series) -> str:
    """The mean and its standard error. Tasks from one table count as one."""
    gaps = gaps.groupby(sources).mean().dropna()
    error = f" ± {gaps.sem():.3f}" if len(gaps) > 1 else ""
    return f"{gaps.mean():+.3f}{error}" if len(gaps) else ""


def differences(scores: pd.DataFrame) -> Cells:
    return {
        NAMES[name]: paired(scores["skpuot"] - scores[name], scores["source"])
        for name in _complete(scores)
        if name != "skpuot"
    }


def ways_to_sort(fits: pd.DataFrame) -> Cells:
    cells = {}
    for suffix, way in {"": "margin", "_by_probability": "probability"}.items():
        scores = fits[f"score{suffix}"]
        fresh = fits.get(f"fresh{suffix}", np.nan)
        cells[f"By {way}"] = f"{scores.mean():.3f}"
        cells[f"Fresh rows, by {way}"] = paired(fresh - scores, fits["source"])
    return cells


def times(fits: pd.DataFrame) -> Cells:
    both = fits.dropna(subset="forest_seconds")
    ratios = both["seconds"] / both["forest_seconds"]
    return {
        "Fit": f"{both['seconds'].mean():.2f} s",
        "Forest": f"{both['forest_seconds'].mean():.2f} s",
        "Ratio": f"{both['seconds'].sum() / both['forest_seconds'].sum():.1f}",
        "Largest ratio": f"{ratios.max():.1f}",
    }


def _factor(ratios: pd.Series) -> str:
    """How many times too high or too low, in geometric mean."""
    return f"{np.exp(np.log(ratios).abs().mean()):.2f}"


def priors(fits: pd.DataFrame) -> Cells:
    truth = fits["true_prior"]
    warned = fits["warnings"].fillna("").str.contains("UncertainPrior|BiasedPositives")
    is_miss = ~(fits["prior"] / truth).between(1 / BAD_MISS, BAD_MISS)
    return {
        "Off by a factor of": _factor(fits["prior"] / truth),
        "Interval holds": f"{truth.between(fits['low'], fits['high']).mean():.0%}",
        "Upper end / truth": f"{np.exp(np.log(fits['high'] / truth).mean()):.2f}",
        "Fits that warn": f"{warned.mean():.0%}",
        "Bad misses that warn": f"{warned[is_miss].sum()} of {is_miss.sum()}",
    }


def probabilities(fits: pd.DataFrame) -> Cells:
    tasks = fits.groupby("task").mean(numeric_only=True)
    wins = tasks["brier"] < tasks["base_brier"]
    shares = tasks["mean_of_all"] / tasks["share_of_all"]
    top = fits["top_sum"] / fits["top_positives"].clip(lower=1)
    return {
        "Brier / base rate's": f"{(tasks['brier'] / tasks['base_brier']).mean():.2f}",
        "Tasks better": f"{wins.sum()} of {len(wins)}",
        "Top 200 off by a factor of": _factor(top),
        "Whole table, mean / share": f"{shares.min():.2f} to {shares.max():.2f}",
    }


def sizes(row: dict) -> Cells:
    return {
        "Rows": f"{row['rows']:,}",
        "Fit": f"{row['fit_seconds']:.1f} s",
        "Scoring them": f"{row['predict_seconds']:.1f} s",
        "Peak memory": f"{row['peak_gb']:.2f} GB",
        "Pickle": f"{row['pickle_mb']:.1f} MB",
        "Positives in the top 100": str(row["top_100_positives"]),
    }
