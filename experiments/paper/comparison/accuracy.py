"""Accuracy, the prior and calibration beside other methods, over ten draws.

The part "classifiers" needs ``pip install pulearn pu-toolbox``.
"""

from functools import partial
from itertools import product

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
ACCURACY = {
    "guided": '`guide="auto"`',
    "guide alone": "The guide alone",
    "plain": "`guide=None`",
    "forest": "Forest",
    "forest and SVM": "Forest and SVM",
    "pulearn": "pulearn, bagging",
    "pu-toolbox": "pu-toolbox, PUSB",
    "guided, no prior": '`guide="auto"`, no prior',
    "plain, no prior": "`guide=None`, no prior",
}
PRIOR = {
    "prior error": "Error of `estimate_prior`",
    "best bin": "Error of best bin",
    "knee": "Error of the cost's knee",
    "bend": "Error of the cost's bend",
    "coverage": "Coverage of the interval",
    "width": "Its width",
}
CALIBRATION = {
    "guided calibration": '`guide="auto"`',
    "plain calibration": "`guide=None`",
    "unaided calibration": '`guide="auto"`, no prior',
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
    return grid(options.draws, is_peer=part == "classifiers", task=tasks, size=sizes)


def tables(results: Results) -> dict[str, Table]:
    """In percent. A group's mean is blank unless all its tasks were measured."""
    figures = pd.concat(results.values())
    means = 100 * figures.pivot_table("mean", ["size", "measure"], "task")
    means = means.reindex(columns=[*SEVEN, *OTHERS])
    means["Seven"], means["Others"] = (
        means[list(group)].mean(axis=1, skipna=False) for group in (SEVEN, OTHERS)
    )

    def table(rows: dict[tuple[str, str], str], columns: list[str]) -> Table:
        cells = means.reindex(list(rows))[columns].set_axis(list(rows.values()))
        return table_of(cells.dropna(how="all").reset_index(names=""), ".1f")

    def by_size(labels: dict[str, str]) -> dict[tuple[str, str], str]:
        return {
            (size, measure): f"{label}, {size} positives"
            for size, (measure, label) in product(SIZES, labels.items())
        }

    every = [*SEVEN, "Seven", *OTHERS, "Others"]
    found = {
        f"{title}, {size}": table({(size, m): text for m, text in rows.items()}, every)
        for size in SIZES
        for title, rows in (("Accuracy", ACCURACY), ("Prior", PRIOR))
    }
    found["Calibration"] = table(by_size(CALIBRATION), ["Seven", "Others", "connect-4"])
    wrong = figures["measure"][figures["measure"].str.contains("clean|wrong")].unique()
    found["Wrong labels"] = table({("many", m): m for m in wrong}, [*SEVEN, "Seven"])
    return found


PAGE = "docs/results/accuracy.md"
PARTS = {
    part: Part(partial(measure, part), partial(cases, part), draws=10)
    for part in SCOPES
}
