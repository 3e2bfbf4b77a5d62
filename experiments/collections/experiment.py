"""A few examples of one kind or of several, and what the pool's graph adds."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

from experiments.collections import measures
from experiments.collections.measures import (
    DEFAULT,
    DIFFUSION,
    FOREST,
    LOGISTIC,
    NO_GRAPH,
    SPREADING,
)
from experiments.collections.report import tables
from experiments.collections.suite import N_EXAMPLES, TABLES, TASKS
from experiments.common import Case, Options, Part, data_folder, grid
from experiments.field import find_tasks

__all__ = ["PAGE", "PARTS", "tables"]


def collections(
    methods: list[str], sizes: tuple[int, ...] = N_EXAMPLES
) -> Callable[[Options], list[Case]]:
    def cases(options: Options) -> list[Case]:
        tasks = [replace(task, folder=data_folder(options)) for task in TASKS]
        if options.quick:
            tasks = [task for task in tasks if task.features == "rna"]
        return [
            Case(
                {"task": task.name, "set_aside": task.set_aside}
                | {"examples": size, "method": method, "seed": seed},
                (task, size, method, seed),
                is_peer=method == SPREADING,
            )
            for task, size, method, seed in product(
                tasks,
                sizes[: 1 if options.quick else None],
                methods,
                range(options.draws),
            )
        ]

    return cases


def rare_kinds(options: Options) -> list[Case]:
    axes = {"task": TABLES[options.quick :], "examples": N_EXAMPLES}
    seeds = range(options.draws)
    return grid(**axes, method=[DEFAULT], seed=seeds) + grid(
        **axes, method=[FOREST, LOGISTIC], seed=seeds, is_peer=True
    )


def other_suites(options: Options) -> list[Case]:
    return [x.case(seed) for x in find_tasks(options) for seed in range(options.draws)]


def sizes(options: Options) -> list[Case]:
    return grid(rows=[1_000] if options.quick else [10_000, 100_000])


PAGE = "docs/results/collections.md"
PARTS = {
    "one": Part(
        measures.one_kind, collections([DEFAULT, DIFFUSION, NO_GRAPH, SPREADING]), 6
    ),
    "review": Part(measures.first_rounds, collections([DEFAULT, NO_GRAPH], (5,)), 3),
    "several": Part(
        measures.several_kinds, collections([DEFAULT, DIFFUSION, SPREADING]), 3
    ),
    "absent": Part(measures.absent_kind, collections([DEFAULT], (5,)), 2),
    "rare": Part(measures.rare_kinds, rare_kinds, 5),
    "field": Part(measures.other_suites, other_suites),
    "speed": Part(measures.speed, sizes),
}
