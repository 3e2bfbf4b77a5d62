"""When the searches of `experiments.screening`, from one paper, would have stopped."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from experiments.field.searches.measures import read_to_the_stop
from experiments.field.searches.replay import FixedRanking
from experiments.field.suites import Draw, Task
from experiments.screening import readers
from experiments.screening.reviews import Papers, list_reviews


def list_abstracts(data: Path) -> list[Task]:
    return [
        Task("abstracts", p.name, p.name, p.set_aside, 0, partial(screened, p))
        for p in list_reviews(data, cache=data)
    ]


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
