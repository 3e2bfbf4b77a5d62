"""Searches by people with habits, and searches that have little to go on."""

import warnings
from functools import cache
from itertools import product

import numpy as np

from experiments.field.searches.measures import (
    count_figures,
    draw_of,
    fixed_ranking,
    part_of,
)
from experiments.field.searches.people import PEOPLE, Careful, Errs, NotesOnlyHits
from experiments.field.searches.replay import FixedRanking
from experiments.field.suites import Task

FIRST_ROUNDS = [(50, "find"), (50, "count")] * 2
RECALL, N_ROUNDS = 0.9, 25
N_DRAWN, N_SECOND_LOOKS, MAX_ROWS = 250, 30, 5000


def people(task: Task, seed: int) -> list[dict]:
    """Each person's count after four rounds, and then their reading to the stop."""
    records = []
    for name, habit in PEOPLE.items():
        person = habit(fixed_ranking(task, seed), seed)
        for n, aim in FIRST_ROUNDS:
            person.read(n, aim)
        record = {"person": name} | count_figures(
            person.review, person.n_hidden, "count"
        )
        if habit is not NotesOnlyHits:  # Who would get the same rows for ever.
            record |= _read_to_the_stop(person)
        records.append(record)
    return records


def _read_to_the_stop(person: Careful) -> dict:
    batch = -(-int(np.sum(person.task.y == 0)) // N_ROUNDS)
    has_rows = True
    while not (has_stopped := _may_stop(person)) and has_rows:
        has_rows = person.read(batch) > 0
    return {
        "stopped": has_stopped,
        "early": has_stopped and person.recall < RECALL,
        "read": len(person.review.labels_) / person.n_rows,
    }


def _may_stop(person: Careful) -> bool:
    with warnings.catch_warnings(record=True, action="always") as caught:
        is_done = person.review.can_stop(RECALL)
    if not any("could stop if" in str(warning.message) for warning in caught):
        return is_done
    person.catch_up()
    return person.review.can_stop(RECALL)


class ErrsUnawares(Errs):
    error_rate = 0.0


def errors(task: Task, seed: int) -> dict:
    """Counts from wrong answers: without their rate, with it, and once verified."""
    figures = {}
    for prefix, habit in {"unaware": ErrsUnawares, "aware": Errs}.items():
        person = habit(fixed_ranking(task, seed), seed)
        person.read(N_DRAWN, "count")
        figures |= _judge(person, prefix)
    person.read(N_SECOND_LOOKS, "verify")
    return figures | _judge(person, "verified")


def _judge(person: Careful, prefix: str) -> dict:
    labels = person.review.labels_
    n_wrong = int(np.sum(labels != person.task.y_true[labels.index]))
    figures = count_figures(person.review, person.n_hidden, prefix)
    return figures | {f"{prefix}_wrong": n_wrong}


@cache
def scarce_ranking(task: Task, seed: int, start: str) -> FixedRanking:
    """A fit with "few" known positives, from one to three, or with "nothing" hidden."""
    draw, n_known = draw_of(task, seed), 1 + (seed + task.stamp) % 3
    is_few = (draw.y == 0) | (draw.y.cumsum() <= n_known)
    is_kept = is_few if start == "few" else draw.y == draw.y_true
    return FixedRanking.of(part_of(draw, is_kept, MAX_ROWS))


def scarce(task: Task, seed: int) -> list[dict]:
    """Counts from few known positives, and counts of nothing."""
    records = []
    for start, aim in product(("few", "nothing"), ("none", "find", "count")):
        person = Careful(scarce_ranking(task, seed, start), seed)
        if aim != "none":
            person.read(100, aim)
        figures = count_figures(person.review, person.n_hidden, "count")
        records.append({"start": start, "aim": aim} | figures)
    return records
