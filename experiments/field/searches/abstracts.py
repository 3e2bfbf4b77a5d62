"""When the searches of "screening", from one paper, would have stopped."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from experiments.common import Case, Options
from experiments.field.searches.measures import read_to_the_stop
from experiments.field.searches.replay import FixedRanking
from experiments.field.suites import Draw
from experiments.screening import readers
from experiments.screening.reviews import Papers, find_reviews


def cases(options: Options) -> Iterator[Case]:
    for papers, seed in product(find_reviews(options), range(options.draws)):
        key = {"suite": "abstracts", "task": papers.name, "set_aside": papers.set_aside}
        yield Case(key | {"seed": seed}, (papers, seed))


def screened(papers: Papers, seed: int) -> Draw:
    """The papers in the order in which a search that learns has read them."""
    known = papers.start(1, seed)
    rows = np.append(known, readers.skpuot(papers, known, seed))
    frame = papers.frame.iloc[rows].reset_index(drop=True)
    return Draw(frame, (np.arange(len(rows)) == 0).astype(int), papers.truth[rows])


def abstracts(papers: Papers, seed: int) -> dict:
    """Read them again in that order, with the baseline of the first paper alone."""
    fixed = FixedRanking.of(screened(papers, seed))
    fixed = replace(fixed, scores=fixed.scores.assign(margins=-fixed.scores.index))
    return read_to_the_stop(fixed.start(seed), fixed)
