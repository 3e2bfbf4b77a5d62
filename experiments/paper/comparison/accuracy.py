"""Measure accuracy, the prior and calibration beside other methods, over ten draws.

Each part writes ``experiments/results/accuracy_<part>.csv``, and the tables of
``docs/results/accuracy.md`` are then rebuilt from all of those files. The part
"classifiers" needs ``pip install pulearn pu-toolbox``.
"""

from collections.abc import Sequence
from itertools import product

import pandas as pd

from experiments.common import (
    make_parser,
    markdown,
    results_path,
    rewrite_page,
    run_cases,
)
from experiments.paper.comparison import measures
from experiments.paper.comparison.problems import OTHERS, SEVEN

N_DRAWS = 10
SIZES = ("many", "few")
# Each part's tasks and sizes; `measures` has a function of its name.
PARTS = {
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
    "warned": "Fits that warn",
}
CALIBRATION = {
    "guided calibration": '`guide="auto"`',
    "plain calibration": "`guide=None`",
    "unaided calibration": '`guide="auto"`, no prior',
}


def run(part: str, quick: bool = False, n_jobs: int | None = None) -> pd.DataFrame:
    """The mean and deviation over the draws, for each task, size and measure."""
    names, sizes = PARTS[part]
    cases = list(product(names, sizes, range(N_DRAWS)))
    if quick:
        cases = [("cancer" if "cancer" in names else "spambase", sizes[-1], 0)]
    results = run_cases(getattr(measures, part), cases, n_jobs)
    rows = [
        (name, size, measure, float(value))
        for (name, size, _), result in zip(cases, results, strict=True)
        for measure, value in result.items()
    ]
    draws = pd.DataFrame(rows, columns=["task", "size", "measure", "value"])
    groups = draws.groupby(["task", "size", "measure"], sort=False)["value"]
    return groups.agg(["mean", "std"]).round(5).reset_index()


def render(results: pd.DataFrame) -> dict[str, str]:
    """The tables of the docs, in percent, by title."""
    means = 100 * results.pivot_table("mean", ["size", "measure"], "task")
    means["Seven"], means["Others"] = (
        means[list(group)].mean(axis=1) for group in (SEVEN, OTHERS)
    )

    def table(rows: dict[tuple[str, str], str], columns: list[str]) -> str:
        cells = means.loc[list(rows), columns].map("{:.1f}".format).replace("nan", "")
        lines = zip(rows.values(), cells.to_numpy(), strict=True)
        return markdown([["", *columns], *([label, *line] for label, line in lines)])

    def by_size(labels: dict[str, str]) -> dict[tuple[str, str], str]:
        return {
            (size, measure): f"{label}, {size} positives"
            for size, (measure, label) in product(SIZES, labels.items())
        }

    every = [*SEVEN, "Seven", *OTHERS, "Others"]
    tables = {
        f"{title}, {size}": table({(size, m): text for m, text in rows.items()}, every)
        for size in SIZES
        for title, rows in (("Accuracy", ACCURACY), ("Prior", PRIOR))
    }
    tables["Calibration"] = table(
        by_size(CALIBRATION), ["Seven", "Others", "connect-4"]
    )
    wrong = results["measure"][results["measure"].str.contains("clean|wrong")].unique()
    tables["Wrong labels"] = table({("many", m): m for m in wrong}, [*SEVEN, "Seven"])
    return tables


def stored_results() -> pd.DataFrame:
    """The committed results of all parts."""
    return pd.concat(pd.read_csv(results_path(f"accuracy_{part}")) for part in PARTS)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = make_parser("accuracy", __doc__)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS))
    options = parser.parse_args(arguments)
    for part in options.parts:
        try:
            results = run(part, options.quick, options.n_jobs)
        except (FileNotFoundError, ModuleNotFoundError) as error:
            print(f"{part}: not run: {error}")
            continue
        print(results.to_string(index=False))
        if not options.quick:
            results.to_csv(results_path(f"accuracy_{part}"), index=False)
    if not options.quick:
        rewrite_page("accuracy", render(stored_results()))
