"""The tables of docs/results/field.md, from the stored fits."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from experiments.common import Results, Table, filled, table_of
from experiments.field.suites import SUITES

DRAW = ["suite", "task", "stamp", "seed"]
FIELDS = [*DRAW, "source", "set_aside"]
NAMES = {
    "skpuot": "skpuot",
    "forest": "Forest",
    "logistic": "Logistic",
    "lightgbm": "LightGBM",
    "bagging": "Bagging",
    "nnpu": "nnPU",
    "maxent": "Maxent",
}
Cells = dict[str, str]


def tables(results: Results) -> dict[str, Table]:
    """Each table for which there are results, by title."""
    fits = defaultdict(lambda: pd.DataFrame(columns=FIELDS), results)
    own = fits["skpuot"]
    scores, found = task_scores(fits), {}
    if len(scores):
        found["ranking"] = by_part(scores, means)
    if len(own):
        found["differences"] = by_part(scores, differences)
        if "fresh" in own:
            found["fresh rows"] = by_part(own.dropna(subset="fresh"), fresh_rows)
        with_truth = own[own["suite"] != "species"]
        found["transport"] = by_part(with_truth, transport)
        found["prior"] = by_part(with_truth, priors)
        found["warnings"] = table_of([warned(own)])
    found["probabilities"] = by_part(fits["probabilities"], probabilities)
    if len(known := fits["known"]):
        found["known"] = table_of(
            {"Known positives": size, "Average precision": rows["score"].mean()}
            | priors(rows)
            for size, rows in known.groupby("known")
        )
    if len(speed := fits["speed"]):
        suites = speed.groupby("suite", sort=False)
        found["time"] = table_of({"Suite": name} | times(x) for name, x in suites)
        if "scoring" in speed:
            found["scoring"] = scoring_times(speed.dropna(subset="scoring"))
    found["scale"] = filled(
        fits["scale"],
        "Rows | Fit | Scoring them | Peak memory | Pickle | Positives in the top 100",
        "{rows:,} | {fit_seconds:.1f} s | {predict_seconds:.1f} s | {peak_gb:.2f} GB | "
        "{pickle_mb:.1f} MB | {top_100_positives}",
    )
    return found


def task_scores(fits: Results) -> pd.DataFrame:
    """A row for each task, with each method's mean over the draws."""
    key = ["suite", "task", "stamp", "source", "set_aside"]
    columns = {
        name: rows.groupby(key)["score"].mean()
        for name in NAMES
        if name in fits and len(rows := same_draws(fits[name], fits["skpuot"]))
    }
    return pd.DataFrame(columns).reset_index()


def same_draws(fits: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """The fits on skpuot's draws, in each suite that it has begun."""
    keys, own_keys = (pd.MultiIndex.from_frame(f[DRAW]) for f in (fits, own))
    return fits[keys.isin(own_keys) | ~fits["suite"].isin(own["suite"])]


def by_part(rows: pd.DataFrame, describe: Callable[[pd.DataFrame], Cells]) -> Table:
    """A line for the tuned tasks of each suite, and one for those set aside."""
    lines = []
    for suite in SUITES:
        for set_aside, part in rows[rows["suite"] == suite].groupby("set_aside"):
            tasks = f"{part['task'].nunique()} {'set aside' if set_aside else 'tuned'}"
            lines.append({"Suite": suite, "Tasks": tasks} | describe(part))
    return table_of(lines)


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


def _gap(fits: pd.DataFrame, first: str, second: str) -> str:
    both = fits.reindex(columns=[first, second])
    return paired(both[first] - both[second], fits["source"])


def fresh_rows(fits: pd.DataFrame) -> Cells:
    gaps = (fits["fresh"] - fits["score"]).groupby(fits["task"]).mean()
    return {
        "Change on new rows": _gap(fits, "fresh", "score"),
        "Worst": f"{gaps.min():+.3f}",
        "On": gaps.idxmin(),
    }


def transport(fits: pd.DataFrame) -> Cells:
    """What transport adds to the guide's score."""
    return {
        "Gain in average precision": _gap(fits, "score", "score_by_guide"),
        "Gain in F1": _gap(fits, "f1", "f1_by_guide"),
    }


def times(seconds: pd.DataFrame) -> Cells:
    total = seconds["skpuot"].sum() / seconds["forest"].sum()
    largest = (seconds["skpuot"] / seconds["forest"]).max()
    return {
        "Tasks": str(len(seconds)),
        "Fit": f"{seconds['skpuot'].mean():.1f} s",
        "Times the forest's": f"{total:.2f} (at most {largest:.2f})",
    }


def scoring_times(seconds: pd.DataFrame) -> Table:
    """The range over the tables."""
    figures = {
        "100,000 new rows, in s": seconds["scoring"],
        "Times the forest's": seconds["scoring"] / seconds["forest_scoring"],
        "One raw row, in ms": 1000 * seconds["one_row"],
    }
    return table_of(
        [{k: f"{x.min():.1f} to {x.max():.1f}" for k, x in figures.items()}]
    )


def factor_off(ratios: pd.Series) -> str:
    """How many times too high or too low, in geometric mean."""
    return f"{np.exp(np.log(ratios).abs().mean()):.2f}"


def priors(fits: pd.DataFrame) -> Cells:
    truth = fits["true_prior"]
    upper = np.exp(np.log(fits["high"] / truth).mean())
    return {
        "Off by a factor of": factor_off(fits["prior"] / truth),
        "Interval holds": f"{truth.between(fits['low'], fits['high']).mean():.0%}",
        "Upper end over the truth": f"{upper:.2f}",
    }


def _count(flags: pd.Series) -> str:
    return f"{flags.sum()} of {len(flags)}" if len(flags) else ""


def warned(fits: pd.DataFrame) -> Cells:
    return {"Fits with any warning": _count(fits["warnings"].notna())}


def probabilities(fits: pd.DataFrame) -> Cells:
    tasks = fits.groupby("task").mean(numeric_only=True)
    wins = tasks["brier"] < tasks["base_brier"]
    shares = tasks["mean_of_all"] / tasks["share_of_all"]
    top = fits["top_sum"] / fits["top_positives"].clip(lower=1)
    return {
        "Relative Brier score": f"{(tasks['brier'] / tasks['base_brier']).mean():.2f}",
        "Tasks better": _count(wins),
        "Top 200 off by a factor of": factor_off(top),
        "Mean over the true share": f"{shares.min():.2f} to {shares.max():.2f}",
    }
