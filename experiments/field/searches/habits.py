"""Searches by people who skip rows, who err, and who read duplicates."""

import math

import numpy as np
import pandas as pd

from experiments.field.searches import people
from experiments.field.searches.counts import RECALL, count_figures
from experiments.field.searches.replay import draw_of, fixed_ranking
from experiments.field.suites import Task
from skpuot import Review, make_pu_pipeline

FIRST_ROUNDS = [(50, "find"), (50, "count")] * 2
N_ROUNDS, COPIED_SHARE = 10, 0.2
# Each person, and the settings of their search.
SKIPPERS = {
    "Careful": (people.Careful, {}),
    "Skips at random": (people.SkipsAtRandom, {}),
    "Skips the hard rows": (people.SkipsHardRows, {}),
    "Notes only the hits": (people.NotesOnlyHits, {}),
}
ERRING = {
    "One reader": (people.Errs, {}),
    "One, with `error_rate`": (people.Errs, {"error_rate": people.ERROR_RATE}),
    "Two readers": (people.TwoWhoErr, {"readers": 2}),
    "Two, and a third": (people.TwoAndAThird, {"readers": 2}),
}


def skipping(task: Task, seed: int) -> list[dict]:
    return [
        {"person": name} | _begin(task, seed, *how)[1] for name, how in SKIPPERS.items()
    ]


def erring(task: Task, seed: int) -> list[dict]:
    """The count after four rounds, and again at the stop or at the end of U."""
    records = []
    for name, how in ERRING.items():
        person, figures = _begin(task, seed, *how)
        figures |= _read_to_the_stop(person)
        figures |= count_figures(person.review, person.task.n_hidden, "last")
        records.append({"person": name} | figures)
    return records


def _begin(
    task: Task, seed: int, habit: type[people.Careful], settings: dict
) -> tuple[people.Careful, dict]:
    person = habit(fixed_ranking(task, seed), seed, **settings)
    for n, aim in FIRST_ROUNDS:
        person.read(n, aim)
    return person, count_figures(person.review, person.task.n_hidden)


def _read_to_the_stop(person: people.Careful) -> dict:
    batch, has_rows = math.ceil(person.task.n_rows / N_ROUNDS), True
    while has_rows and not (has_stopped := person.review.can_stop(RECALL)):
        has_rows = person.read(batch) > 0
    return {
        "stopped": has_stopped,
        "early": has_stopped and person.recall < RECALL,
        "read": person.review.report().read / person.task.n_rows,
    }


def duplicates(task: Task, seed: int) -> list[dict]:
    """Two readers screen papers of which some stand twice. The model learns."""
    draw, rng = draw_of(task, seed), np.random.default_rng(seed)
    n_papers = len(draw.y)
    copied = rng.choice(n_papers, round(COPIED_SHARE * n_papers), replace=False)
    papers = np.append(np.arange(n_papers), copied)
    y = np.append(draw.y, np.zeros(len(copied), int))
    records = []
    for keys in None, papers:
        review = Review(
            make_pu_pipeline(), draw.X[papers], y, readers=2, duplicates=keys
        )
        read = {"first": [], "second": []}
        for n, aim in FIRST_ROUNDS:
            for name, own in read.items():
                rows = review.suggest(n, aim=aim, reviewer=name)
                review.record(pd.Series(draw.y_true[papers[rows]], rows), reviewer=name)
                own.extend(papers[rows])
        new = [np.setdiff1d(own, np.flatnonzero(draw.y)) for own in read.values()]
        flow, n_hidden = review.report(), draw.y_true[draw.y == 0].sum()
        told = flow.duplicates, flow.known, flow.read, flow.unread, flow.included
        n_unread = np.sum(draw.y == 0) - len(new[0])
        true = len(copied), draw.y.sum(), len(new[0]), n_unread
        figures = {
            "has_keys": keys is not None,
            "reads": sum(map(len, read.values())),
            "repeats": sum(map(len, read.values())) - sum(map(len, new)),
            "flow_is_right": told == (*true, draw.y_true[new[0]].sum()),
        }
        records.append(figures | count_figures(review, n_hidden))
    return records
