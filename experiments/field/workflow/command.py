"""Measure the metrics, sweeps and reasons on the tables with 300 positives.

Without --data, the stored results are printed. docs/results/field.md lists the files.
"""

import warnings
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from experiments.common import make_parser, results_path, rewrite_page, run_cases
from experiments.field.suites import Task, list_tasks
from experiments.field.workflow import measures, report

N_DRAWS = {"rankings": 3, "reviews": 3, "sweeps": 1, "reasons": 5}


def measure(topic: str, task: Task | None, seed: int) -> list[dict]:
    """The records of one draw, on one thread so that CPU times compare."""
    function: Callable = getattr(measures, topic)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        if task is None:
            return [function(seed)]
        names = {"table": task.source, "set_aside": task.set_aside, "seed": seed}
        return [names | record for record in function(task.draw(seed), seed)]


def main(arguments: list[str] | None = None) -> None:
    """Run the command."""
    parser = make_parser("field.workflow", __doc__)
    parser.add_argument("--data", type=Path, help="the folder with tables/")
    parser.add_argument("--topics", nargs="+", choices=N_DRAWS, default=list(N_DRAWS))
    options = parser.parse_args(arguments)
    size = 1 if options.quick else None
    for topic in options.topics if options.data else []:
        tasks = [
            t for t in list_tasks("tables", options.data) if t.name.endswith("300")
        ]
        cases = [
            (topic, task, seed)
            for task in ([None] if topic == "reasons" else tasks[:size])
            for seed in range(N_DRAWS[topic])[:size]
        ]
        found = run_cases(measure, cases, options.n_jobs)
        results = pd.DataFrame(record for records in found for record in records)
        if options.quick:
            print(results.to_string())
        else:
            path = results_path(f"workflow_{topic}")
            results.to_csv(path, index=False, float_format="%.4g", lineterminator="\n")
    if not options.quick:
        tables = report.tables()
        print(*(f"{title}\n{table}" for title, table in tables.items()), sep="\n\n")
        if options.data:
            rewrite_page("workflow", tables)
