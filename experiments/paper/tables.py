"""Reproduce the tables of Chapel, Alaya and Gasso (2020).

Each finished fit is stored, so the same command resumes an interrupted run. A complete
run also rewrites experiments/results/tables.csv, and the tables and the figure of
docs/results/paper.md. With --quick, --tasks, --methods or --draws it writes only to
--output.
"""

import argparse
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from experiments.common import (
    ROOT,
    image_path,
    make_parser,
    results_path,
    rewrite_page,
)
from experiments.paper import fits, group_figure, journal, report
from experiments.paper.fits import METHODS, Fit, Record
from experiments.paper.summary import summarize
from experiments.tasks import TASKS, Task

FIGURE = "group_constraints.png"
N_DRAWS = 10
# One of each kind: one source, two domains, two kinds of features, often missing.
QUICK_TASKS = (
    "pageblocks",
    "SURF C to SURF W",
    "SURF C to DeCAF D",
    "DeCAF C to SURF D",
)


def stamp_available(tasks: Sequence[Task], *, download: bool) -> dict[Task, str]:
    """The stamp of each task whose data is there. Say what the others lack."""
    lacking = set()
    sources = {task: (task.positives_from, task.unlabeled_from) for task in tasks}
    for source in dict.fromkeys(source for pair in sources.values() for source in pair):
        try:
            source.fetch(download=download)
        except OSError as error:
            lacking.add(source)
            print(f"not run: {error}", file=sys.stderr)
    if lacking and not download:
        print("--download fetches the sets that have a public copy.", file=sys.stderr)
    return {t: journal.stamp(t) for t in tasks if lacking.isdisjoint(sources[t])}


def run_fits(
    wanted: Sequence[Fit],
    stamps: dict[Task, str],
    path: Path,
    *,
    keep_stale: bool = False,
    n_jobs: int | None = None,
) -> list[Record]:
    """A record for each fit, from the journal at `path` or else computed and added."""
    stored = journal.read(path)
    done, pending = [], []
    for fit in wanted:
        record = stored.get(fit.key)
        if record and (keep_stale or record["stamp"] == stamps[fit.task]):
            done.append(record)
        else:
            pending.append(fit)
    stamp_of = {task.name: stamp for task, stamp in stamps.items()}
    results = Parallel(n_jobs, return_as="generator_unordered")(
        delayed(fits.run)(fit) for fit in pending
    )
    with tqdm(total=len(wanted), initial=len(done), unit="fit") as progress:
        for record in results:
            journal.append(path, record | {"stamp": stamp_of[record["task"]]})
            done.append(record)
            progress.set_description(record["task"], refresh=False)
            progress.update()
    return sorted(done, key=lambda record: record["seed"])


def publish(summary: pd.DataFrame, output: Path) -> None:
    """Make a complete run the repository's current figures."""
    rewrite_page("paper", report.render_for_page(summary))
    shutil.copyfile(output / "tables.csv", results_path("tables"))
    shutil.copyfile(output / FIGURE, image_path(Path(FIGURE).stem))


def parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = make_parser("tables", __doc__, quick="four rows at 40 x 80, one draw")
    add = parser.add_argument
    add("--tasks", nargs="+", choices=TASKS, metavar="ROW", help="only these rows")
    add("--methods", nargs="+", choices=METHODS, help="only these columns")
    add("--draws", type=int, help=f"draws for each cell (default: {N_DRAWS})")
    add("--download", action="store_true", help="download the missing data sets")
    add("--output", type=Path, help="the folder to write to (default: build/tables)")
    add(
        "--keep-stale",
        action="store_true",
        help="reuse stored fits even if the code or the data have changed since",
    )
    options = parser.parse_args(arguments)
    if options.draws is not None and options.draws < 1:
        parser.error("--draws must be at least 1")
    return options


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse_arguments(arguments)
    names = options.tasks or (QUICK_TASKS if options.quick else TASKS)
    tasks = [task for name, task in TASKS.items() if name in names]
    output = options.output or ROOT / "build" / "tables"
    if options.quick:
        tasks = [replace(task, n_positive=40, n_unlabeled=80) for task in tasks]
        output /= "quick"
    seeds = range(options.draws or (1 if options.quick else N_DRAWS))

    cells = [(task, *cell) for task in tasks for cell in fits.cells(task)]
    stamps = stamp_available(tasks, download=options.download)
    wanted = [
        Fit(task, method, factor, seed)
        for task, method, factor in cells
        if task in stamps and method in (options.methods or METHODS)
        for seed in seeds
    ]
    output.mkdir(parents=True, exist_ok=True)
    try:
        records = run_fits(
            wanted,
            stamps,
            output / "fits.jsonl",
            keep_stale=options.keep_stale,
            n_jobs=options.n_jobs,
        )
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command resumes from here.")

    summary = summarize(cells, records)
    summary.to_csv(output / "tables.csv", index=False)
    group_figure.save(output / FIGURE)
    for title, table in report.render(summary).items():
        print(f"## {title}\n\n{table}\n")
    print(f"{report.LEGEND}\n\nWrote tables.csv and {FIGURE} to {output}.")
    is_partial = options.quick or options.tasks or options.methods or options.draws
    if records and not is_partial:
        publish(summary, output)
        print("Updated experiments/results/tables.csv and docs/results/paper.md.")
