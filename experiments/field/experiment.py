"""Rank rare positives in tables, papers and sightings, beside the peers."""

from functools import partial

from experiments.common import Case, Options, Part
from experiments.field import known, measures, report, scale, speed
from experiments.field.peers import PEERS
from experiments.field.suites import SUITES, find_tasks

ONLY_ON = {"maxent": ["species"], "probabilities": ["tables"]}


def cases(method: str, options: Options) -> list[Case]:
    # A species' draws differ in the seed alone, so only the closest rivals repeat.
    n_species_draws = options.draws if method in ("skpuot", "forest") else 1
    return [
        task.case(seed, is_peer=method in PEERS)
        for task in find_tasks(options, ONLY_ON.get(method, SUITES))
        for seed in range(n_species_draws if task.suite == "species" else options.draws)
    ]


PAGE = "docs/results/field.md"
PARTS = {
    method: Part(
        partial(measures.measure, method),
        partial(cases, method),
        draws=5 if method in report.NAMES else 3,
    )
    for method in measures.METHODS
} | {
    "known": Part(known.measure, known.cases, draws=3),
    "speed": Part(speed.measure, speed.cases),
    "scale": Part(scale.measure, scale.cases),
}
OPTIONS = {"--all-species": {"action": "store_true", "help": "not only every fourth"}}
tables = report.tables
