"""Each reader offers papers in batches, and is told their labels.

A reader returns the order in which it would have all the papers read, without those
known at the start. Once none that is relevant is left, it no longer learns.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from experiments.screening.reviews import Papers
from skpuot import Review, make_pu_pipeline


def batch_size(n_read: int) -> int:
    """Five papers, and an eighth of those that have been read."""
    return 5 + n_read // 8


def _read(
    papers: Papers, known: np.ndarray, offer: Callable[[np.ndarray, int], np.ndarray]
) -> np.ndarray:
    """Call ``offer(rows_just_answered, n)`` until every paper has been offered."""
    read, answered = known, known
    while len(read) < len(papers.truth):
        is_done = papers.truth[read].sum() == papers.truth.sum()
        size = len(papers.truth) if is_done else batch_size(len(read) - len(known))
        answered = offer(answered, size)
        read = np.append(read, answered)
    return read[len(known) :]


def search(
    frame: pd.DataFrame, papers: Papers, known: np.ndarray, seed: int
) -> np.ndarray:
    """Screen with no setting."""
    y = np.isin(np.arange(len(frame)), known) * papers.truth
    review = Review(make_pu_pipeline(random_state=seed), frame, y, random_state=seed)

    def offer(answered: np.ndarray, n: int) -> np.ndarray:
        review.record({row: papers.truth[row] for row in answered if not y[row]})
        return review.suggest(n).to_numpy()

    return _read(papers, known, offer)


def skpuot(papers: Papers, known: np.ndarray, seed: int) -> np.ndarray:
    """`Review` on the raw frame."""
    return search(papers.frame, papers, known, seed)


def embeddings(papers: Papers, known: np.ndarray, seed: int) -> np.ndarray:
    """The same, with a column of embeddings beside the text."""
    frame = papers.frame.assign(embedding=list(papers.embeddings))
    return search(frame, papers, known, seed)


def asreview(papers: Papers, known: np.ndarray, seed: int) -> np.ndarray:
    """ASReview's default model, on the raw frame, fitted after every batch."""
    from asreview import ActiveLearningCycle
    from asreview.models.models import get_ai_config

    cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
    X, is_read = cycle.transform(papers.frame), np.zeros(len(papers.truth), bool)

    def offer(answered: np.ndarray, n: int) -> np.ndarray:
        is_read[answered] = True
        cycle.fit(X[is_read], papers.truth[is_read])
        return np.flatnonzero(~is_read)[cycle.rank(X[~is_read])[:n]]

    return _read(papers, known, offer)


READERS = {reader.__name__: reader for reader in (skpuot, embeddings, asreview)}
