"""Simulate searches with Review: counts, shortlists, stops, habits and costs.

Without --data, the stored results are printed. docs/results/field.md lists the files.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from threadpoolctl import threadpool_limits

from experiments.common import make_parser, results_path, rewrite_page, run_cases
from experiments.field.files import DataError
from experiments.field.searches import (
    ablation,
    abstracts,
    costs,
    habits,
    measures,
    report,
)
from experiments.field.searches.measures import has_smallest_p
from experiments.field.suites import Task, list_tasks

ALL_SUITES, FAIR_SUITES = ("tables", "biased", "screening"), ("tables", "screening")


class Part(NamedTuple):
    """A measure, its suites (none if it makes its own data), and the tasks it takes."""

    measure: Callable[..., dict | list[dict]]
    suites: tuple[str, ...]
    n_draws: int
    takes: Callable[[Task], bool] = lambda task: True


PARTS = {
    "one_fit": Part(measures.one_fit, ALL_SUITES, 2),
    "people": Part(habits.people, FAIR_SUITES, 2),
    "errors": Part(habits.errors, FAIR_SUITES, 2),
    "scarce": Part(habits.scarce, FAIR_SUITES, 2, has_smallest_p),
    "ablation": Part(ablation.ablation, ALL_SUITES, 1, lambda t: not t.set_aside),
    "mixed": Part(measures.mixed, ("tables",), 1, has_smallest_p),
    "learning": Part(measures.learning, ("screening",), 1),
    "linear": Part(measures.linear, ("screening",), 3),
    "abstracts": Part(abstracts.abstracts, ("abstracts",), 5),
    "useless": Part(measures.useless, (), 400),
    "reasons": Part(measures.reasons, (), 5),
    "pace": Part(costs.pace, FAIR_SUITES, 1, costs.is_large),
    "journal": Part(costs.journal, (), 1),
}
# The names that release 0.2 had, and where their figures are now.
FORMER_PARTS = {"asreview": "experiments.screening", "cost": "the part 'pace'"}


def search(measure: Callable, task: Task | None, seed: int) -> list[dict]:
    """The records of one measure, on one thread so that CPU times compare."""
    names = {}
    if task is not None:
        names = {"suite": task.suite, "task": task.name, "set_aside": task.set_aside}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        records = measure(seed) if task is None else measure(task, seed)
    records = [records] if isinstance(records, dict) else records
    return [names | {"seed": seed} | record for record in records]


def tasks_of(suite: str, data: Path) -> list[Task]:
    is_raw = suite == "abstracts"
    return abstracts.list_abstracts(data) if is_raw else list_tasks(suite, data)


def run(part: str, options: argparse.Namespace) -> Iterator[pd.DataFrame]:
    """The results so far, after each draw of all tasks."""
    measure, suites, n_draws, takes = PARTS[part]
    n_tasks, n_draws = (1, 1) if options.quick else (None, options.draws or n_draws)
    lists = [list(filter(takes, tasks_of(suite, options.data))) for suite in suites]
    tasks = [task for of_suite in lists for task in of_suite[:n_tasks]]
    if suites and not tasks:
        raise DataError(f"{options.data} has no files of {list(suites)}.")
    cases = [(measure, t, seed) for seed in range(n_draws) for t in tasks or [None]]
    records, step = [], len(tasks) or len(cases)
    for begin in range(0, len(cases), step):
        for found in run_cases(search, cases[begin : begin + step], options.n_jobs):
            records += found
        yield pd.DataFrame(records).round(4)


def parser() -> argparse.ArgumentParser:
    parser = make_parser("field.searches", __doc__)
    add = parser.add_argument
    add("--data", type=Path, help="the folder with tables/, screening/ and abstracts/")
    add("--parts", nargs="+", choices=PARTS | FORMER_PARTS, default=list(PARTS))
    add("--draws", type=int, help="seeds for each task (default: each part's own)")
    add(
        "--results",
        type=Path,
        default=results_path("searches").parent,
        help="the folder of results (default: experiments/results)",
    )
    add(
        "--write-docs",
        action="store_true",
        help="renew docs/results/searches.md's tables",
    )
    return parser


def main(arguments: list[str] | None = None) -> None:
    """Run the command."""
    options = parser().parse_args(arguments)
    if options.draws is not None and options.draws < 1:
        parser().error("--draws must be at least 1.")
    paths = {part: options.results / f"searches_{part}.csv" for part in PARTS}
    is_fresh = options.quick and options.data
    results = {
        part: pd.read_csv(path)
        for part, path in paths.items()
        if path.exists() and not is_fresh
    }
    for part in options.parts if options.data else ():
        if part in FORMER_PARTS:
            print(f"{part} is now measured by {FORMER_PARTS[part]}.")
            continue
        try:
            for runs in run(part, options):
                results[part] = runs
                if not options.quick:
                    options.results.mkdir(parents=True, exist_ok=True)
                    runs.to_csv(paths[part], index=False)
        except DataError as error:
            parser().error(str(error))
    tables = report.tables(results)
    for title, table in tables.items():
        print(f"\n{title}\n{table}")
    if options.write_docs and not options.quick:
        rewrite_page("searches", tables)
