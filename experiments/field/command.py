"""Rank rare positives in tables, papers and sightings, beside the peers.

Without --data, the stored results are printed. docs/results/field.md lists the files.
"""

import argparse
from pathlib import Path

from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from experiments.common import make_parser, results_path, rewrite_page
from experiments.field import made_up, report, scale, speed, store
from experiments.field.files import DataError
from experiments.field.measures import METHODS, seeds
from experiments.field.suites import SUITES, Task, list_tasks


def fit(method: str, task: Task, seed: int) -> dict:
    """The record of one fit, on one thread so that CPU times compare."""
    with threadpool_limits(1):
        figures = METHODS[method](task.suite, task.draw(seed), seed)
    values = task.suite, task.name, task.stamp, seed, task.source, task.set_aside
    return dict(zip(store.FIELDS, values, strict=True)) | figures


def run(method: str, tasks: list[Task], options: argparse.Namespace) -> None:
    """Make the fits that the method's file lacks."""
    stored = store.read(options.results, method).to_dict("records")
    records = {tuple(record[name] for name in store.KEY): record for record in stored}
    if options.rerun:
        stale = {(task.suite, task.name) for task in tasks}
        records = {key: row for key, row in records.items() if key[:2] not in stale}
    jobs = {
        key: delayed(fit)(method, task, seed)
        for task in tasks
        for seed in seeds(method, task.suite, options.draws)
        if (key := (task.suite, task.name, task.stamp, seed)) not in records
    }
    results = Parallel(options.n_jobs, return_as="generator")(jobs.values())
    for key, record in zip(tqdm(jobs, method, disable=not jobs), results, strict=True):
        records[key] = record
        store.write(options.results, method, list(records.values()))


def parser() -> argparse.ArgumentParser:
    parser = make_parser("field", __doc__, quick="one draw of each suite's first task")
    add = parser.add_argument
    add("--data", type=Path, help="the folder with tables/, screening/ and species/")
    add("--suites", nargs="+", choices=SUITES, default=SUITES)
    add("--methods", nargs="*", choices=METHODS, default=list(METHODS))
    add("--draws", type=int, default=5, help="seeds for each task (default: 5)")
    add("--all-species", action="store_true", help="instead of every fourth")
    add("--rerun", action="store_true", help="forget these methods' stored fits")
    add("--speed", action="store_true", help="time some fits beside the forest's")
    add(
        "--release",
        type=Path,
        help="a checkout of another release, for --speed to time",
    )
    add("--scale", action="store_true", help="measure time and memory on large tables")
    add("--made-up", action="store_true", help="try noise and separated Gaussians")
    add(
        "--results",
        type=Path,
        default=results_path("field").parent,
        help="the folder of results (default: experiments/results)",
    )
    add(
        "--write-docs",
        action="store_true",
        help="renew the tables in docs/results/field.md",
    )
    return parser


def find_tasks(options: argparse.Namespace) -> list[Task]:
    tasks = []
    for suite in options.suites:
        found = list_tasks(suite, options.data, all_species=options.all_species)
        tasks += found[:1] if options.quick else found
    if not tasks:
        raise DataError(f"{options.data} has no files of {list(options.suites)}.")
    return tasks


def main(arguments: list[str] | None = None) -> None:
    """Run the command."""
    options = parser().parse_args(arguments)
    if options.quick:
        options.draws = 1
    if options.speed and not options.data:
        parser().error("--speed needs --data.")
    if options.release and not (options.release / "skpuot/__init__.py").exists():
        parser().error(f"{options.release} is no checkout of skpuot.")
    try:
        tasks = find_tasks(options) if options.data else []
        for method in options.methods:
            try:
                run(method, tasks, options)
            except ModuleNotFoundError as error:
                print(f'{method} not run: {error}; pip install ".[experiments]"')
    except DataError as error:
        parser().error(str(error))
    if options.speed:
        with threadpool_limits(1):
            speed.run(options.results, tasks, options.release)
    if options.scale:
        scale.run(options.results, quick=options.quick)
    if options.made_up:
        made_up.run(options.results, quick=options.quick)
    tables = report.tables(options.results, tasks)
    for title, table in tables.items():
        print(f"\n{title}\n{table}")
    if options.write_docs:
        rewrite_page("field", tables)
