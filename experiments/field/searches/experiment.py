"""Simulate searches with Review: counts, shortlists, stops, readers and duplicates."""

from collections.abc import Callable

from experiments.common import Case, Options, Part, over
from experiments.field import Task, find_tasks
from experiments.field.searches import counts, habits, journal, report, stops
from experiments.field.suites import TABLE_POSITIVES

FAIR_SUITES = "tables", "screening"


def has_smallest_p(task: Task) -> bool:
    """Whether a task is its table's first, or its source has no other."""
    return task.name in (task.source, f"{task.source} {min(TABLE_POSITIVES)}")


def on(
    *suites: str, takes: Callable[[Task], bool] = has_smallest_p
) -> Callable[[Options], list[Case]]:
    """Each draw of the tasks that a part takes from these suites."""
    return lambda options: [
        task.case(seed)
        for task in find_tasks(options, suites, takes)
        for seed in range(options.draws)
    ]


PAGE = "docs/results/searches.md"
PARTS = {
    "one_fit": Part(counts.one_fit, on(*FAIR_SUITES, takes=lambda _: True), draws=2),
    "biased": Part(counts.biased, on("biased"), draws=4),
    "skipping": Part(habits.skipping, on(*FAIR_SUITES)),
    "erring": Part(habits.erring, on(*FAIR_SUITES), draws=2),
    "duplicates": Part(habits.duplicates, on("screening")),
    "stopping": Part(stops.stopping, on(*FAIR_SUITES, "biased")),
    "useless": Part(stops.useless, over(), draws=200),
    "journal": Part(journal.journal, over()),
}
tables = report.tables
