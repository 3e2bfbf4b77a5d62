"""Measure the metrics, sweeps and reasons on the field tables."""

from collections.abc import Callable, Iterator
from functools import partial

from experiments.common import Case, Options, Part, Record, over
from experiments.field import Task, find_tasks
from experiments.field.workflow import measures, report


def measure(function: Callable, task: Task, seed: int, *method: str) -> list[Record]:
    return function(task.draw(seed), seed, *method)


def cases(options: Options, sizes: tuple[str, ...] = (" 300",)) -> Iterator[Case]:
    for task in find_tasks(options, ["tables"], lambda t: t.name.endswith(sizes)):
        key = {"table": task.name.removesuffix(" 300"), "set_aside": task.set_aside}
        for seed in range(options.draws):
            yield Case(key | {"seed": seed}, (task, seed))


def by_method(options: Options) -> list[Case]:
    """skpuot's metrics judge the peers too, so none of these is a peer's own case."""
    return [
        Case(case.key | {"method": method}, (*case.arguments, method))
        for case in cases(options)
        for method in (*measures.PEERS, "skpuot")
    ]


PAGE = "docs/results/workflow.md"
PARTS = {
    "rankings": Part(partial(measure, measures.ranking), by_method, draws=2),
    "sweeps": Part(
        partial(measure, measures.sweeps), partial(cases, sizes=(" 30", " 300"))
    ),
    "reasons": Part(measures.reasons, over(), draws=5),
}
tables = report.tables
