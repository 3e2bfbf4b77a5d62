"""Simulate searches with Review: counts, shortlists, stops, habits and costs."""

from collections.abc import Callable

from experiments.common import Case, Options, Part, over
from experiments.field import Task, find_tasks
from experiments.field.searches import (
    ablation,
    abstracts,
    costs,
    habits,
    measures,
    report,
)
from experiments.field.searches.measures import has_smallest_p

ALL_SUITES, FAIR_SUITES = ("tables", "biased", "screening"), ("tables", "screening")


def on(
    suites: tuple[str, ...],
    takes: Callable[[Task], bool] = lambda task: True,
    *,
    is_peer: bool = False,
) -> Callable[[Options], list[Case]]:
    """Each draw of the tasks that a part takes from these suites."""
    return lambda options: [
        task.case(seed, is_peer=is_peer)
        for task in find_tasks(options, suites, takes)
        for seed in range(options.draws)
    ]


PAGE = "docs/results/searches.md"
PARTS = {
    "one_fit": Part(measures.one_fit, on(ALL_SUITES), draws=2),
    "people": Part(habits.people, on(FAIR_SUITES), draws=2),
    "errors": Part(habits.errors, on(FAIR_SUITES), draws=2),
    "scarce": Part(habits.scarce, on(FAIR_SUITES, has_smallest_p), draws=2),
    "ablation": Part(ablation.ablation, on(ALL_SUITES, lambda t: not t.set_aside)),
    "mixed": Part(measures.mixed, on(("tables",), has_smallest_p)),
    "learning": Part(measures.learning, on(("screening",))),
    "linear": Part(measures.linear, on(("screening",), is_peer=True), draws=3),
    "abstracts": Part(abstracts.abstracts, abstracts.cases, draws=5),
    "useless": Part(measures.useless, over(), draws=400),
    "reasons": Part(measures.reasons, over(), draws=5),
    "pace": Part(costs.pace, on(FAIR_SUITES, costs.is_large)),
    "journal": Part(costs.journal, over()),
}
tables = report.tables
