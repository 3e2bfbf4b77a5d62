"""The tables of docs/results/field.md, from the stored fits."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from experiments.common import Results, Table, table_of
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
BAD_MISS, WELL_SEPARATED = 3, 0.9
Cells = dict[str, str]


def tables(results: Results) -> dict[str, Table]:
    """Each table for which there are results, by title."""
    fits = defaultdict(lambda: pd.DataFrame(columns=FIELDS), results)
    own = fits["skpuot"]
    scores, found = _scores(fits), {}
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
    if len(fits["probabilities"]):
        found["probabilities"] = by_part(fits["probabilities"], probabilities)
    if len(own) and len(fits["repeats"]):
        both = fits["repeats"].merge(own, on=FIELDS, suffixes=("", "_once"))
        found["repeats"] = by_part(both, repeats)
    if len(made_up := fits["made_up"]):
        cases = made_up.groupby(["case", "positives"], sort=False)["value"]
        found["made up"] = _table([over_seeds(*key, values) for key, values in cases])
    if len(speed := fits["speed"]):
        suites = speed.groupby("suite", sort=False)
        found["time"] = _table([{"Suite": name} | times(rows) for name, rows in suites])
        if "scoring" in speed:
            timed = speed.dropna(subset="scoring").to_dict("records")
            found["scoring"] = _table([scoring_times(row) for row in timed])
    if len(scale := fits["scale"]):
        found["scale"] = _table([sizes(row) for row in scale.to_dict("records")])
    return found


def set_aside_figures(fits: Results, suite: str) -> Cells:
    """A suite's cells of the tables on the ranking, the prior and transport."""
    wanted = "set_aside and suite == @suite"
    figures = means(_scores(fits).query(wanted))
    own = fits["skpuot"].query(wanted)
    return figures if suite == "species" else figures | priors(own) | transport(own)


def _scores(fits: Results) -> pd.DataFrame:
    rivals = {x: same_draws(fits[x], fits["skpuot"]) for x in NAMES if x in fits}
    return task_means({name: rows for name, rows in rivals.items() if len(rows)})


def same_draws(fits: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """The fits on skpuot's draws, in each suite that it has begun."""
    keys, own_keys = (pd.MultiIndex.from_frame(f[DRAW]) for f in (fits, own))
    return fits[keys.isin(own_keys) | ~fits["suite"].isin(own["suite"])]


def task_means(fits: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each task, with each method's mean over the draws."""
    if not fits:
        return pd.DataFrame()
    key = ["suite", "task", "stamp", "source", "set_aside"]
    columns = {name: rows.groupby(key)["score"].mean() for name, rows in fits.items()}
    return pd.DataFrame(columns).reset_index()


def by_part(rows: pd.DataFrame, describe: Callable[[pd.DataFrame], Cells]) -> Table:
    """A line for the tuned tasks of each suite, and one for those set aside."""
    lines = []
    for suite in SUITES:
        for set_aside, part in rows[rows["suite"] == suite].groupby("set_aside"):
            tasks = f"{part['task'].nunique()} {'set aside' if set_aside else 'tuned'}"
            lines.append({"Suite": suite, "Tasks": tasks} | describe(part))
    return _table(lines)


def by_task(scores: pd.DataFrame) -> Table:
    """A line for each table and review; an asterisk marks those set aside."""
    rows = scores[scores["suite"].isin(["tables", "screening"])]
    rows = rows.sort_values(["suite", "task"], ascending=[False, True])
    return _table(
        [
            {"Task": row["task"] + " \\*" * row["set_aside"]} | means(rows.loc[[label]])
            for label, row in rows.iterrows()
        ]
    )


def _table(lines: list[Cells]) -> Table:
    return table_of(pd.DataFrame(lines))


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


def scoring_times(row: dict) -> Cells:
    return {
        "Task": row["task"],
        "100,000 new rows": f"{row['scoring']:.1f} s",
        "Times the random forest's": f"{row['scoring'] / row['forest_scoring']:.1f}",
        "One raw row": f"{1000 * row['one_row']:.1f} ms",
    }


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
    raised = fits["warnings"].fillna("").str
    is_uncertain = raised.contains("UncertainPriorWarning")
    errors = np.log(fits["prior"] / fits.get("true_prior", np.nan)).abs()
    is_easy = errors.notna() & (fits["score"] >= WELL_SEPARATED)
    return {
        "Uncertain prior": _count(is_uncertain),
        "Among bad misses": _count(is_uncertain[errors > np.log(BAD_MISS)]),
        "Among well separated": _count(is_uncertain[is_easy]),
        "Biased positives": _count(raised.contains("BiasedPositivesWarning")),
    }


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


def over_seeds(case: str, n_positive: int, values: pd.Series) -> Cells:
    return {
        "Figure": case,
        "Known positives": str(n_positive),
        "Mean": f"{values.mean():.3f}",
        "Largest": f"{values.max():.3f}",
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
