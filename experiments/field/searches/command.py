"""Simulate searches with Review: counts, shortlists, reading saved, stops and reasons.

Without --data, the stored results are printed. docs/field.md describes the files.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from experiments.common import make_parser, results_path, rewrite_page, run_cases
from experiments.field.files import DataError
from experiments.field.searches import measures, report
from experiments.field.suites import Task, list_tasks

ALL_SUITES = ("tables", "biased", "screening")
# Each part's measure, its suites (none if it makes its own data), and its draws.
PARTS = {
    "one_fit": (measures.one_fit, ALL_SUITES, 5),
    "mixed": (measures.mixed, ("tables",), 3),
    "learning": (measures.learning, ("screening",), 3),
    "linear": (measures.linear, ("screening",), 3),
    "asreview": (measures.asreview, ("screening",), 3),
    "useless": (measures.useless, (), 400),
    "reasons": (measures.reasons, (), 5),
    "cost": (measures.cost, ("tables", "screening"), 1),
}


def search(measure: Callable[..., dict], task: Task | None, seed: int) -> dict:
    """The record of one search, on one thread so that CPU times compare."""
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        if task is None:
            return {"seed": seed} | measure(seed)
        names = {"suite": task.suite, "task": task.name, "set_aside": task.set_aside}
        return names | {"seed": seed} | measure(task, seed)


def run(part: str, options: argparse.Namespace) -> Iterator[pd.DataFrame]:
    """The results so far, after each draw of all tasks."""
    measure, suites, n_draws = PARTS[part]
    n_tasks, n_draws = (1, 1) if options.quick else (None, options.draws or n_draws)
    tasks = [t for suite in suites for t in list_tasks(suite, options.data)[:n_tasks]]
    if suites and not tasks:
        raise DataError(f"{options.data} has no files of {list(suites)}.")
    cases = [(measure, t, seed) for seed in range(n_draws) for t in tasks or [None]]
    records, step = [], len(tasks) or len(cases)
    for begin in range(0, len(cases), step):
        records += run_cases(search, cases[begin : begin + step], options.n_jobs)
        yield pd.DataFrame(records).round(4)


def parser() -> argparse.ArgumentParser:
    parser = make_parser("field.searches", __doc__)
    add = parser.add_argument
    add("--data", type=Path, help="the folder with tables/ and screening/")
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    add("--draws", type=int, help="seeds for each task (default: each part's own)")
    add(
        "--results",
        type=Path,
        default=results_path("searches").parent,
        help="the folder of results (default: experiments/results)",
    )
    add("--write-docs", action="store_true", help="renew docs/searches.md's tables")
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
        try:
            for runs in run(part, options):
                results[part] = runs
                if not options.quick:
                    options.results.mkdir(parents=True, exist_ok=True)
                    runs.to_csv(paths[part], index=False)
        except DataError as error:
            parser().error(str(error))
        except ModuleNotFoundError as error:
            print(f"{part} not run: {error}; pip install asreview")
    tables = report.tables(results)
    for title, table in tables.items():
        print(f"\n{title}\n{table}")
    if options.write_docs and not options.quick:
        rewrite_page("searches", tables)
