"""Accuracy, the prior and calibration beside other methods, over ten draws.

The part "classifiers" needs ``pip install pulearn pu-toolbox``.
"""

from collections.abc import Iterable
from functools import partial

import pandas as pd

from experiments.common import Case, Options, Part, Results, Table, grid, table_of
from experiments.paper.comparison import measures
from experiments.paper.comparison.problems import OTHERS, SEVEN

SIZES = ("many", "few")
# Each part's tasks and sizes; `measures` has a function of its name.
SCOPES = {
    "skpuot": ([*SEVEN, *OTHERS], SIZES),
    "classifiers": ([*SEVEN, *OTHERS], SIZES),
    "priors": ([*SEVEN], SIZES),
    "wrong_labels": ([*SEVEN], ("many",)),
}
PEER_PARTS = "classifiers", "priors"
PEERS = {
    "forest": "Forest",
    "forest and SVM": "Forest and SVM",
    "pulearn": "pulearn",
    "pu-toolbox": "pu-toolbox",
}
ACCURACY = {
    "guided": "`PartialWPU`",
    "guide alone": "Its guide alone",
    "plain": "With `guide=None`",
    "guided, no prior": 'With `prior="auto"`',
} | PEERS
PRIOR = {
    "prior error": "Error of `prior_`",
    "best bin": "Error of best bin",
    "coverage": "Coverage of the interval",
    "width": "Its width",
    "guided calibration": "Calibration error, true prior",
    "unaided calibration": "Calibration error, estimated prior",
}


def measure(part: str, task: str, size: str, n_draws: int) -> pd.DataFrame:
    """The mean and deviation of each figure over the draws."""
    draws = [getattr(measures, part)(task, size, seed) for seed in range(n_draws)]
    figures = pd.DataFrame(draws, dtype=float).agg(["mean", "std"])
    return figures.T.reset_index(names="measure")


def cases(part: str, options: Options) -> list[Case]:
    tasks, sizes = SCOPES[part]
    if options.quick:
        tasks, sizes = ["cancer" if "cancer" in tasks else "spambase"], sizes[-1:]
    return grid(options.draws, is_peer=part in PEER_PARTS, task=tasks, size=sizes)


def tables(results: Results) -> dict[str, Table]:
    """In percent. A group's mean is blank unless all its tasks were measured."""
    figures = pd.concat(results.values())
    means = 100 * figures.pivot_table("mean", ["size", "measure"], "task")
    means = means.reindex(columns=[*SEVEN, *OTHERS])

    def at(size: str, names: Iterable[str]) -> pd.DataFrame:
        return means.reindex([(size, name) for name in names]).droplevel("size")

    def by_group(labels: dict[str, str]) -> pd.DataFrame:
        columns = {
            f"{size.capitalize()}, {group}": at(size, labels)[list(tasks)].mean(
                axis=1, skipna=False
            )
            for size in SIZES
            for group, tasks in (("tuned", SEVEN), ("set aside", OTHERS))
        }
        return pd.DataFrame(columns).rename(labels)

    by_task = pd.DataFrame()
    for size in SIZES:
        by_task[f"{size.capitalize()}, skpuot"] = at(size, ["guided"]).iloc[0]
        by_task[f"{size.capitalize()}, best peer"] = at(size, PEERS).max()
    wrong = {
        ACCURACY[model]: at("many", [f"{model}, {x}" for x in measures.WRONG_CASES])
        .loc[:, list(SEVEN)]
        .mean(axis=1, skipna=False)
        .set_axis(["Clean P", "Wrong labels", "Wrong labels, with `alpha`"])
        for model in ("guided", "plain")
    }
    found = {
        "Accuracy": by_group(ACCURACY),
        "Accuracy by task": by_task,
        "Prior and calibration": by_group(PRIOR),
        "Wrong labels": pd.DataFrame(wrong).T,
    }
    return {
        title: table_of(cells.dropna(how="all").reset_index(names=""), ".1f")
        for title, cells in found.items()
    }


PAGE = "docs/results/accuracy.md"
PARTS = {
    part: Part(partial(measure, part), partial(cases, part), draws=10)
    for part in SCOPES
}
