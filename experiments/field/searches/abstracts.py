"""When the searches of "screening", from one paper, would have stopped."""

from dataclasses import replace
from functools import partial

import numpy as np

from experiments.common import Case, Options
from experiments.field.searches.measures import read_to_the_stop
from experiments.field.searches.replay import FixedRanking
from experiments.field.suites import Draw, Task
from experiments.screening import readers
from experiments.screening.reviews import Papers, find_reviews


def cases(options: Options) -> list[Case]:
    tasks = [
        Task("abstracts", p.name, p.name, p.set_aside, p.stamp, partial(screened, p))
        for p in find_reviews(options)
    ]
    return [task.case(seed) for task in tasks for seed in range(options.draws)]


def screened(papers: Papers, seed: int) -> Draw:
    """The papers in the order in which a search that learns has read them."""
    known = papers.start(1, seed)
    rows = np.append(known, readers.skpuot(papers, known, seed))
    frame = papers.frame.iloc[rows].reset_index(drop=True)
    return Draw(frame, (np.arange(len(rows)) == 0).astype(int), papers.truth[rows])


def abstracts(task: Task, seed: int) -> dict:
    """Read them again in that order, with the baseline of the first paper alone."""
    fixed = FixedRanking.of(task.draw(seed))
    fixed = replace(fixed, scores=fixed.scores.assign(margins=-fixed.scores.index))
    return read_to_the_stop(fixed.start(seed), fixed)
