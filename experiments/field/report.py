"""The tables of docs/results/field.md, from the stored fits."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from experiments.common import Results, Table, filled, table_of
from experiments.field.suites import SUITES, TABLE_POSITIVES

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
        found["tasks"] = by_task(scores)
    if len(own):
        found["differences"] = by_part(scores, differences)
        many = scores["task"].str.endswith(f" {TABLE_POSITIVES[-1]}")
        found["worst task"] = by_part(scores[many], worst_task)
        if "fresh" in own:
            found["fresh rows"] = by_part(own.dropna(subset="fresh"), fresh_rows)
        with_truth = own[own["suite"] != "species"]
        if "held_out" in own:
            found["held out"] = by_part(with_truth, held_out)
        found["transport"] = by_part(with_truth, transport)
        found["prior"] = by_part(with_truth, priors)
        found["warnings"] = by_part(own, warned)
    found["probabilities"] = by_part(fits["probabilities"], probabilities)
    if len(own) and len(fits["repeats"]):
        both = fits["repeats"].merge(own, on=FIELDS, suffixes=("", "_once"))
        found["repeats"] = by_part(both, repeats)
    if len(made_up := fits["made_up"]):
        over_seeds = made_up.groupby(["case", "positives"], sort=False)["value"]
        figures = over_seeds.agg(Mean="mean", Largest="max")
        named = figures.reset_index(names=["Figure", "Known positives"])
        found["made up"] = table_of(named, ".3f")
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


def by_task(scores: pd.DataFrame) -> Table:
    """A line for each table and review; an asterisk marks those set aside."""
    rows = scores[scores["suite"].isin(["tables", "screening"])]
    rows = rows.sort_values(["suite", "task"], ascending=[False, True])
    return table_of(
        {"Task": row["task"] + " \\*" * row["set_aside"]} | means(rows.loc[[label]])
        for label, row in rows.iterrows()
    )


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


def worst_task(scores: pd.DataFrame) -> Cells:
    """Where skpuot does worst against the better of the forest and LightGBM."""
    if not {"skpuot", "forest", "lightgbm"} <= set(_complete(scores)):
        return {}
    gaps = scores["skpuot"] - scores[["forest", "lightgbm"]].max(axis=1)
    return {
        "Mean difference": paired(gaps, scores["source"]),
        "Worst": f"{gaps.min():+.3f}",
        "On": scores.loc[gaps.idxmin(), "source"],
    }


def _gap(fits: pd.DataFrame, first: str, second: str) -> str:
    both = fits.reindex(columns=[first, second])
    return paired(both[first] - both[second], fits["source"])


def held_out(fits: pd.DataFrame) -> Cells:
    return {
        "By `decision_function`": f"{fits['score'].mean():.3f}",
        "By `held_out_proba_`": f"{fits['held_out'].mean():.3f}",
    }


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
    return filled(
        seconds.eval("ratio = scoring / forest_scoring").eval("ms = 1000 * one_row"),
        "Task | 100,000 new rows | Times the random forest's | One raw row",
        "{task} | {scoring:.1f} s | {ratio:.1f} | {ms:.1f} ms",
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


def repeats(fits: pd.DataFrame) -> Cells:
    moves = (fits["prior"] - fits["prior_once"]).abs()
    return {
        "Mean move": f"{moves.mean():.3f}",
        "Largest move": f"{moves.max():.3f}",
    } | priors(fits)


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
