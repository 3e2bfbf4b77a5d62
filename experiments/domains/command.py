"""Find one class across domains: with the same columns, with a bridge, or by reviews.

Results are kept in experiments/results/domains.csv, so the command resumes, and it
renews the tables of docs/results/domains.md. The peers coral and subspace need skada.
"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from experiments.common import (
    make_parser,
    markdown,
    results_path,
    rewrite_page,
    timed,
    with_peak_memory,
)
from experiments.domains.bridges import BridgedTask, list_tasks
from experiments.domains.methods import METHODS
from experiments.domains.report import render
from experiments.domains.scale import large_fit
from experiments.domains.suites import TASKS, Task

KEY = ["suite", "method", "group", "task"]
NAMES = list(dict.fromkeys(name for suite in METHODS.values() for name in suite))


def measure(task: Task | BridgedTask, methods: Sequence[str]) -> list[dict]:
    """A record for each of some methods on one task."""
    draw, records = task.draw(), []
    for name in methods:
        method = METHODS[task.suite][name]
        figures, seconds = timed(lambda method=method: method(task, draw))
        key = dict(zip(KEY, (task.suite, name, task.group, task.name), strict=True))
        figures = {name: float(value) for name, value in figures.items()}
        records.append(key | {"split": task.split, "seconds": seconds} | figures)
    return records


def run(
    tasks: Sequence[Task | BridgedTask],
    methods: Sequence[str],
    path: Path | None,
    *,
    again: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Measure what the file at `path` lacks, saving after each task."""
    stored = pd.read_csv(path).to_dict("records") if path and path.exists() else []
    records = {tuple(record[name] for name in KEY): record for record in stored}
    jobs = []
    for task in tasks:
        wanted = [
            name
            for name in METHODS[task.suite]
            if name in methods
            and (again or (task.suite, name, task.group, task.name) not in records)
        ]
        if wanted:
            jobs.append(delayed(measure)(task, wanted))
    results = Parallel(n_jobs, return_as="generator")(jobs)
    for new in tqdm(results, total=len(jobs), unit="task"):
        records |= {tuple(record[name] for name in KEY): record for record in new}
        if path:
            table = pd.DataFrame(records.values()).sort_values(KEY).round(4)
            draft = path.with_suffix(".draft")
            table.to_csv(draft, index=False, lineterminator="\n")
            draft.replace(path)
    return pd.DataFrame(records.values()).round(4)


def measure_scale(quick: bool) -> None:
    """Print the figures of a large fit, and unless `quick` put them on the page."""
    figures = with_peak_memory(large_fit, *((200, 300) if quick else (10_000, 100_000)))
    cells = "{source:,} {pool:,} {precision:.2f} {seconds:.0f} {peak_gb:.2f}"
    head = ["Source", "Pool", "Precision", "CPU seconds", "Peak GB"]
    table = markdown([head, cells.format(**figures).split()])
    print(table)
    if not quick:
        rewrite_page("domains", {"Scale": table})


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command."""
    parser = make_parser("domains", __doc__)
    add = parser.add_argument
    add("--data", type=Path, help="the folder with tables/ and cells/snare.npz")
    add("--methods", nargs="+", choices=NAMES, default=NAMES, help="only these")
    add("--again", action="store_true", help="replace their stored results")
    add("--scale", action="store_true", help="only measure one large fit")
    options = parser.parse_args(arguments)
    if options.scale:
        return measure_scale(options.quick)
    tasks, path = (*TASKS, *list_tasks(options.data)), results_path("domains")
    if options.quick:
        small = [task for task in TASKS if task.target.domain == "dslr"]
        tasks, path = (small[0], small[-1]), None
    table = run(
        tasks, options.methods, path, again=options.again, n_jobs=options.n_jobs
    )
    tables = render(table)
    for title, text in tables.items():
        print(f"## {title}\n\n{text}\n")
    if path:
        rewrite_page("domains", tables)
